"""The local model, as the loop uses it."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from importlib.util import find_spec
from typing import TypeVar

from groundcall.core.errors import MissingExtraError, ModelError, UsageError
from groundcall.models.local.client import CLIENTS
from groundcall.models.local.server import Server, serving
from groundcall.schema import Provider
from groundcall.wire.exchange import Completion, Definition, FormatName, Request
from groundcall.wire.formats import FORMATS
from groundcall.wire.outputs import asking_for

T = TypeVar("T")

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""The model that `local` names."""
SETTINGS = {"temperature": 0, "max_tokens": 512}
"""Small models ramble, and on a CPU each hundred tokens cost seconds. An agent's own settings win."""


class LocalModel:
    """A model that llama.cpp serves on loopback. Nothing is downloaded or started until it is needed.

    Args:
        source: The path of a GGUF file, or a hub name: `OWNER/REPOSITORY`, with `:Q8_0` or `:FILE` to
            choose among its files.
        format: The wire format to speak to the server.
        context: The most tokens that a conversation may have. Memory grows with it.
        template: The text of a Jinja chat template, in place of the file's own.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] = DEFAULT,
        *,
        format: FormatName = "chat",
        context: int = 8192,
        template: str = "",
    ) -> None:
        if format not in CLIENTS:
            raise UsageError(f"format is one of {', '.join(CLIENTS)}, not {format!r}.")
        if context < 1:
            raise UsageError(f"context is a number of tokens, such as 8192, not {context!r}.")
        if not all(map(find_spec, ("xllamacpp", "huggingface_hub", "gguf"))):
            raise MissingExtraError("The local model", "local")
        self._source, self._format, self._context, self._template = (
            os.fspath(source),
            format,
            context,
            template,
        )
        self._server: Server | None = None

    @property
    def name(self) -> str:
        return f"local:{self._source}"

    @property
    def provider(self) -> Provider:
        return FORMATS[self._format].provider

    def __repr__(self) -> str:
        return f"LocalModel({self._source!r}, format={self._format!r})"

    def start(self) -> None:
        """Download and load the model now, and not at the first request."""
        self._running()

    def _running(self) -> Server:
        if self._server is None or not self._server.alive:
            from groundcall.models.local.weights import gguf_file

            self._server = serving(gguf_file(self._source), self._context, self._template)
        return self._server

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        """One model turn, streamed if `on_text` is given."""
        server = self._server if self._server and self._server.alive else await _abandonable(self._running)
        if request.tools and not server.takes_tools:
            raise ModelError(
                f"The chat template of {self.name} would hide the tools from the model. "
                "Choose a model that was trained to call tools, or pass LocalModel(template=...)."
            )
        request = replace(request, settings={**SETTINGS, **request.settings})
        if request.output is None:
            return await self._ask(server, self._format, request, on_text)
        # llama.cpp enforces tools or an output schema, never both, so the tools get their turn first.
        if not request.tools:
            return await self._typed(server, request, request.output, on_text)
        first = await self._ask(server, self._format, replace(request, output=None), None)
        if first.message.requests:
            return first
        second = await self._typed(server, request, request.output, on_text)
        return replace(second, usage=first.usage + second.usage)

    async def _typed(
        self, server: Server, request: Request, output: Definition, on_text: Callable[[str], None] | None
    ) -> Completion:
        # Only Chat Completions enforces the schema, and it does not show it to the model.
        schema = {"name": output.name, "schema": output.compiled(self.provider).schema}
        settings = {**request.settings, "response_format": {"type": "json_schema", "json_schema": schema}}
        instructions = asking_for(output, self.provider, request.instructions)
        return await self._ask(
            server, "chat", Request(request.messages, instructions, settings=settings), on_text
        )

    async def _ask(
        self, server: Server, format: FormatName, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        return await CLIENTS[format](self.name, server).complete(request, on_text)


async def _abandonable(work: Callable[[], T]) -> T:
    """Run in a daemon thread, so that Ctrl-C need not wait for a download to end."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="groundcall-local", daemon=True).start()
    return await asyncio.wrap_future(future)
