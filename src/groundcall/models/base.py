"""What the loop needs of a model."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from groundcall.schema import Provider
from groundcall.wire.exchange import Completion, Request


@runtime_checkable
class Model(Protocol):
    """What an agent needs of a model. Any object with these members will do; `complete` is async."""

    @property
    def name(self) -> str:
        """As the ledger records it, such as `openai:gpt-4o`."""

    @property
    def provider(self) -> Provider:
        """The strict dialect that its tool arguments and typed output arrive in."""

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        """One model turn, streamed if `on_text` is given. Raises `ModelError` once retries are spent."""
