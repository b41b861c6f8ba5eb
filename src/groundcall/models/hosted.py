"""Models behind an HTTP API: attempts, retries and errors, over either transport."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from groundcall.core.cached import cached_property
from groundcall.core.errors import ModelError, UsageError
from groundcall.core.log import log
from groundcall.core.messages import Message
from groundcall.models.failures import Failure
from groundcall.models.fallbacks import Fallback, fallbacks_for
from groundcall.models.reply_reader import ReplyReader
from groundcall.models.transport import Transport, is_http
from groundcall.schema import Provider
from groundcall.wire import anthropic
from groundcall.wire.base import Outgoing
from groundcall.wire.exchange import Completion, Request
from groundcall.wire.formats import FORMATS, Format
from groundcall.wire.outputs import unfenced
from groundcall.wire.profiles import Profile, profile_of

DEFAULT_TIMEOUT = 600
DEFAULT_RETRIES = 2
_MOST_BAD_CALLS = 2
_BAD_CALL = (
    "Your last tool call was not made, because the server found it invalid. Correct it. The server said: "
)


class HostedModel(ABC):
    """A model behind an HTTP API. Nothing is opened until the first request.

    Args:
        name: The provider's name for the model.
        client: Your own SDK client, blocking or async. It supplies the address and credentials.
        base_url: In place of the SDK's environment variable.
        api_key: In place of the SDK's environment variable.
        timeout: Seconds to wait for a reply, or for the next piece of a stream. The client's, else 600.
        max_retries: Further attempts after a passing failure. The client's, else 2.
        strict: False to send no schema as strict, which also happens once a server refuses one.
        defer_tools: Whether a tool that is added later is declared at its place in the history, which
            keeps the cached prefix. By default, only on the providers' own servers and models that can.
    """

    prefix: ClassVar[str]
    _format: ClassVar[Format]
    _variables: ClassVar[str]
    _home: ClassVar[str]

    def __init__(
        self,
        name: str,
        *,
        client: Any = None,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
        max_retries: int | None = None,
        strict: bool = True,
        defer_tools: bool | None = None,
    ) -> None:
        if client is not None:
            self._check_client(client, also_addressed=bool(base_url or api_key))
        if timeout is None:
            timeout = getattr(client, "timeout", None)
            timeout = getattr(timeout, "read", timeout) or DEFAULT_TIMEOUT
        if max_retries is None:
            max_retries = getattr(client, "max_retries", DEFAULT_RETRIES)
        if not name or timeout <= 0 or max_retries < 0:
            raise UsageError("A model needs a name, a timeout above 0 and max_retries of 0 or more.")
        self._model, self._client, self._base_url, self._api_key = name, client, base_url, api_key
        self._timeout: float = timeout
        self._max_retries: int = max_retries
        self._strict, self._defer_tools = strict, defer_tools
        self._logged: set[str] = set()
        # As an SDK would, unless the key is yet to come, as from a `.env` that is loaded after the import.
        given = {name: value for name, value in os.environ.items() if name.startswith(self._variables)}
        self._environment = given if given.get(f"{self._variables}_API_KEY") else os.environ

    def _check_client(self, client: Any, *, also_addressed: bool) -> None:
        if not hasattr(client, "chat" if self.provider == "openai" else "messages"):
            raise UsageError(
                f"{type(self).__name__} needs a client of the {self.provider} package, "
                f"not {type(client).__name__}."
            )
        if also_addressed:
            raise UsageError("A client brings its own address and key. Set base_url and api_key on it.")

    @property
    def name(self) -> str:
        return f"{self.prefix}:{self._model}"

    @property
    def provider(self) -> Provider:
        return self._format.provider

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._model!r})"

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        """One model turn, streamed if `on_text` is given. Raises `ModelError` once retries are spent."""
        profile = self._profile
        for setting in profile.left_out.intersection(request.settings):
            self._log_once(f"`{setting}`", "this model does not take it")
        outgoing = self._written(request, profile, streamed=on_text is not None)
        given_up: dict[Fallback, Failure] = {}
        retries = bad_calls = 0
        while True:
            reader = ReplyReader(self._format, request, on_text, self._timeout)
            try:
                completion = await reader.of(self._transport.post(self._format.path, outgoing))
                break
            except Failure as caught:
                failure = caught
            # A second attempt would say other words than those that the user has already read.
            if reader.delivered:
                raise self._error(failure, retries + 1)
            if fallback := self._way_around(failure, request, profile, tried=given_up):
                given_up[fallback] = failure
                profile = profile.updated(fallback.facts)
            elif failure.is_bad_call and bad_calls < _MOST_BAD_CALLS:
                bad_calls += 1
                note = Message("note", _BAD_CALL + self._quoted(failure), failed=True)
                request = replace(request, messages=[*request.messages, note], memo={})
            elif failure.retry and retries < self._max_retries:
                await asyncio.sleep(failure.delay(retries))
                retries += 1
                continue
            else:
                raise self._error(failure, retries + 1)
            outgoing = self._written(request, profile, streamed=on_text is not None)
        # Only now is it known that these features were the cause.
        for fallback, failure in given_up.items():
            self._profile = self._profile.updated(fallback.facts)
            self._log_once(fallback.feature, self._quoted(failure))
        if completion.message.raw is not None:
            self._format.mark(completion.message, request, profile)
        if request.output:
            completion.message.text = unfenced(completion.message.text)
        return completion

    def _written(self, request: Request, profile: Profile, *, streamed: bool) -> Outgoing:
        try:
            return self._format.write(self._model, request, stream=streamed, profile=profile)
        except (TypeError, UnicodeError) as error:
            raise UsageError(f"The settings and messages for {self.name} must be JSON: {error}.") from None

    def _way_around(
        self, failure: Failure, request: Request, profile: Profile, *, tried: Container[Fallback]
    ) -> Fallback | None:
        """A feature that the server has refused, that the request has, and that it can do without."""
        for fallback in fallbacks_for(failure):
            without = self._written(request, profile.updated(fallback.facts), streamed=False)
            if fallback not in tried and without != self._written(request, profile, streamed=False):
                return fallback
        return None

    def _log_once(self, feature: str, reason: str) -> None:
        if feature not in self._logged:
            self._logged.add(feature)
            log.warning("%s goes on without %s: %s.", self.name, feature, reason)

    def _quoted(self, failure: Failure) -> str:
        url = urlsplit(self._transport.url)
        return failure.quoted([*self._transport.secrets, url.password or "", url.query])

    def _error(self, failure: Failure, attempts: int) -> ModelError:
        code = failure.error.code if failure.error else None
        return ModelError(
            self._wording(failure, attempts), status=failure.status, code=code, kind=failure.kind
        )

    def _wording(self, failure: Failure, attempts: int) -> str:
        url = urlsplit(self._transport.url)
        detail = self._quoted(failure)
        advice = failure.advice.format(
            key_variable="in your client" if self._client else f"{self._variables}_API_KEY",
            url_variable="base_url" if self._client or self._base_url else f"{self._variables}_BASE_URL",
        )
        tries = f" ({attempts} attempts)" if attempts > 1 else ""
        where = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        return f"{self.name} at {where} {failure.what}{tries}{detail and ': '}{detail}. {advice}".rstrip()

    def _is_home(self, url: str) -> bool:
        return urlsplit(url).hostname == urlsplit(self._home).hostname

    @cached_property
    def _profile(self) -> Profile:
        """What the table knows of the model. What its server refuses is added as it is learned."""
        known = profile_of(
            self._model, host=urlsplit(self._transport.url).hostname or "", client=self._client
        )
        defer_tools = known.defer_tools if self._defer_tools is None else self._defer_tools
        return known._replace(strict=self._strict, defer_tools=defer_tools)

    @cached_property
    def _transport(self) -> Transport:
        if self._client is not None:
            from groundcall.models.sdk import SdkTransport

            return SdkTransport(self._client, self._timeout)
        from groundcall.models.direct import DirectTransport

        url = (self._base_url or self._setting("BASE_URL") or self._home).strip()
        key = (self._api_key or self._setting("API_KEY")).strip()
        key, headers = self._credentials(key)
        custom = self._custom_headers()
        if not is_http(url):
            raise ModelError(
                f"The base URL for {self.name} is not an HTTP address. "
                f"Set {self._variables}_BASE_URL or base_url to one like {self._home}."
            )
        # A server of one's own often needs no key.
        if not key and not custom and self._is_home(url):
            raise ModelError(f"{self.name} needs an API key. Set {self._variables}_API_KEY, or pass api_key.")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ModelError(f"The API key for {self.name} has characters that no key has. Copy it again.")
        if (key or "authorization" in custom) and urlsplit(url).username is not None:
            raise ModelError(f"{self.name} has both an API key and a login in its base URL. Keep one.")
        secrets = [key, *(value.removeprefix("Bearer ") for value in custom.values())]
        return DirectTransport(url, headers | custom, *secrets)

    def _custom_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self._setting("CUSTOM_HEADERS").split("\n") if ":" in line]
        headers = {name.strip().lower(): value.strip() for name, _, value in lines}
        if not all(re.fullmatch(r"[a-z0-9_.-]+: [ -~]*", f"{name}: {v}") for name, v in headers.items()):
            raise ModelError(f"{self._variables}_CUSTOM_HEADERS must be lines of `Name: value`, in ASCII.")
        return headers

    def _setting(self, name: str) -> str:
        return self._environment.get(f"{self._variables}_{name}", "").strip()

    @abstractmethod
    def _credentials(self, key: str) -> tuple[str, dict[str, str]]:
        """The secret in use, and the headers that every request carries."""


class _OpenAI(HostedModel):
    _variables = "OPENAI"
    _home = "https://api.openai.com/v1"

    def _credentials(self, key: str) -> tuple[str, dict[str, str]]:
        headers = {
            "authorization": key and f"Bearer {key}",
            "openai-organization": self._setting("ORG_ID"),
            "openai-project": self._setting("PROJECT_ID"),
        }
        return key, {name: value for name, value in headers.items() if value}


class OpenAIResponses(_OpenAI):
    """A model on OpenAI's Responses API: `openai:NAME`. See `HostedModel` for the options."""

    prefix = "openai"
    _format = FORMATS["responses"]


class OpenAIChat(_OpenAI):
    """A model on any Chat Completions server: `openai-chat:NAME`. See `HostedModel` for the options."""

    prefix = "openai-chat"
    _format = FORMATS["chat"]


class AnthropicMessages(HostedModel):
    """A model on Anthropic's Messages API: `anthropic:NAME`. See `HostedModel` for the options."""

    prefix = "anthropic"
    _format = FORMATS["anthropic"]
    _variables = "ANTHROPIC"
    _home = "https://api.anthropic.com"

    def _credentials(self, key: str) -> tuple[str, dict[str, str]]:
        headers = {"anthropic-version": anthropic.VERSION}
        if key:
            return key, headers | {"x-api-key": key}
        token = self._setting("AUTH_TOKEN")
        return token, headers | {"authorization": f"Bearer {token}"} if token else headers
