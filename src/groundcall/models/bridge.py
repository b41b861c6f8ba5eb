"""Any model that pydantic-ai has. Importing this does not import pydantic-ai."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.models.hosted import DEFAULT_RETRIES, DEFAULT_TIMEOUT
from groundcall.schema import Provider
from groundcall.wire.exchange import Completion, Request

if TYPE_CHECKING:
    from pydantic_ai.models import Model


class PydanticAI:
    """A model that pydantic-ai speaks to: `pydantic-ai:PROVIDER:NAME`. Nothing is opened until it is asked.

    Args:
        model: A pydantic-ai model, or its name for one, such as `google:gemini-3-pro-preview`.
        timeout: Seconds to wait for a reply, or for the next piece of a stream.
        max_retries: Further attempts after a passing failure.
        strict: False to send no schema as strict, which also happens once a server refuses one.
    """

    prefix = "pydantic-ai"

    def __init__(
        self,
        model: "str | Model",
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_retries: int = DEFAULT_RETRIES,
        strict: bool = True,
    ) -> None:
        if find_spec("pydantic_ai") is None:
            raise MissingExtraError("A pydantic-ai model", "pydantic-ai")
        if timeout <= 0 or max_retries < 0:
            raise UsageError("A model needs a timeout above 0 and max_retries of 0 or more.")
        from groundcall.models.bridge_client import BridgeClient, name_of

        self.name = f"{self.prefix}:{name_of(model)}"
        self._client = BridgeClient(model, self.name, timeout=timeout, max_retries=max_retries, strict=strict)

    @property
    def provider(self) -> Provider:
        return self._client.profile.dialect

    def __repr__(self) -> str:
        return f"PydanticAI({self.name.partition(':')[2]!r})"

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        """One model turn, streamed if `on_text` is given. Raises `ModelError` once retries are spent."""
        return await self._client.complete(request, on_text)
