"""The hosted models' client, pointed at the local server."""

from groundcall.core.cached import cached_property
from groundcall.models.direct import DirectTransport
from groundcall.models.failures import Failure
from groundcall.models.hosted import AnthropicMessages, HostedModel, OpenAIChat, OpenAIResponses
from groundcall.models.local.server import Server
from groundcall.models.transport import Transport
from groundcall.wire.exchange import FormatName
from groundcall.wire.profiles import Profile

TIMEOUT = 1800
"""Requests take turns, and a CPU needs minutes to read a full context."""


class _Client(HostedModel):
    def __init__(self, name: str, server: Server) -> None:
        super().__init__("local", timeout=TIMEOUT, max_retries=0)
        self._name, self._server = name, server

    @property
    def name(self) -> str:
        return self._name

    @cached_property
    def _transport(self) -> Transport:
        url = self._server.url + ("/v1" if self.provider == "openai" else "")
        # llama.cpp drops a connection after a stream without saying so.
        headers = {"authorization": f"Bearer {self._server.key}", "connection": "close"}
        # The conversation stays on this machine, whatever HTTP_PROXY says.
        return DirectTransport(url, headers, self._server.key, use_proxy=False)

    @cached_property
    def _profile(self) -> Profile:
        return Profile("local", cache="off")  # llama.cpp keeps its cache without being asked.

    def _wording(self, failure: Failure, attempts: int) -> str:
        detail = failure.quoted([self._server.key])
        if failure.kind == "too_long":
            advice = "Start a new conversation, or raise LocalModel(context=...)."
            return f"{self.name} is out of room: {detail}. {advice}"
        if self._server.has_died():
            return f"The server of {self.name} stopped, perhaps for lack of memory. Try again to restart it."
        return f"{self.name} {failure.what}{detail and ': '}{detail}."


class _Responses(_Client, OpenAIResponses): ...


class _Chat(_Client, OpenAIChat): ...


class _Anthropic(_Client, AnthropicMessages): ...


CLIENTS: dict[FormatName, type[_Client]] = {"responses": _Responses, "chat": _Chat, "anthropic": _Anthropic}
