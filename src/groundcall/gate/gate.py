"""The gate, for those who keep their own loop or framework."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from typing import Any, Literal, TypeVar

from groundcall.core import spans
from groundcall.core.blocking import blocking
from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject, digest, storable
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import Status
from groundcall.gate import holds, parsing, repeats, verdict
from groundcall.gate.attempt import Ask, Attempt, Caller, Stop
from groundcall.gate.resolving import resolve
from groundcall.gate.steps import Steps, no_such_tool
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.mentions import token
from groundcall.grounding.source import Mentioned, Source, Unchecked
from groundcall.grounding.transcript import Transcript
from groundcall.ledger import calls, leases, runs
from groundcall.ledger.conversation import Conversation, as_scope
from groundcall.ledger.database import Address, Job, Transaction
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, ConversationState, Lookup, Run
from groundcall.schema import Provider
from groundcall.tools.context import SHARED
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import FormatName
from groundcall.wire.formats import FORMATS, Format
from groundcall.wire.history import read_history

T = TypeVar("T")

MAX_RESULT = 50_000
_HISTORIES_KEPT = 50

History = Iterable[object] | Grounding | None


class Gate:
    """Stands between a model's call and your function.

    `routed` tools are for the application alone: no model is offered them or can name them.
    A model is sent at most `max_result` characters of a result; the ledger keeps the rest.
    `on_pending(call)` is told when a call starts to wait for approval.
    `model` and `prompt_version` label the lookups, so that an alert can say what changed.
    """

    def __init__(
        self,
        tools: Iterable[Tool[..., Any]],
        *,
        ledger: Ledger | Address | None = None,
        routed: Iterable[Tool[..., Any]] = (),
        max_result: int = MAX_RESULT,
        on_pending: Callable[[Call], object] | None = None,
        model: str = "",
        prompt_version: str = "",
    ) -> None:
        self.ledger = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        self.routed = _by_name(routed)
        self.tools = {name: tool for name, tool in _by_name(tools).items() if name not in self.routed}
        self.model, self.prompt_version = model, prompt_version
        self.steps = Steps({**self.tools, **self.routed}, self.ledger, max_result, on_pending)
        self._callable = {**{tool.definition.name: tool for tool in self.tools.values()}, **self.tools}
        self._provider: Provider = "openai"
        for tool in self.steps.tools.values():
            if tool.outlives_process and not self.ledger.is_named:
                raise DeclarationError(
                    f"Tool '{tool.name}' is irreversible or waits for someone, so it needs a ledger that "
                    "outlives this process. Pass ledger='sqlite:///ledger.db', or set GROUNDCALL_LEDGER."
                )

    def schemas(self, format: FormatName = "responses") -> list[JsonObject]:
        """The `tools` of a request to that API."""
        wire = _format(format)
        self._provider = wire.provider
        return wire.tool_schemas([tool.definition for tool in self.tools.values()])

    def find(self, name: str) -> Tool[..., Any] | None:
        """The tool that a model means by this name."""
        return self._callable.get(name) if isinstance(name, str) else None

    async def acall(
        self,
        name: str,
        arguments: str | bytes | Mapping[str, Any] | None = None,
        *,
        conversation: str | None = None,
        scope: Mapping[str, Any] | None = None,
        history: History = None,
        deps: Any = None,
        request_id: str | None = None,
        format: FormatName | Literal["plain"] | None = None,
    ) -> Call:
        """Take one call through every step. Send its `reply` to the model, whatever its status.

        `history` is the messages so far, in any API's form; or `Unchecked` where they cannot be seen.
        `format` is the API that wrote the arguments, if not the last one given to `schemas`; or
        "plain" for arguments that follow the tool's own JSON Schema.
        """
        tool = self.find(name)
        if tool and tool.needs_history and history is None:
            raise UsageError(
                f"'{name}' acts only on what the conversation bears out, so the gate needs history=. "
                "Pass the messages so far."
            )
        caller = self._caller(conversation, scope, history, deps)
        request = _request(request_id, caller.conversation.scope, name, arguments)

        def redelivered(transaction: Transaction) -> Call | None:
            first = repeats.redelivered(transaction, request)
            # Before `ctx.bind`, everyone's scope is the same, and their request ids can be too.
            if first and not first.scope.items() <= caller.conversation.scope.items():
                raise repeats.reused_request()
            return repeats.join(transaction, caller.conversation, first) if first else None

        if first := await self._open(caller, redelivered):
            return first
        provider = None if format == "plain" else _format(format).provider if format else self._provider
        call = await self.take(Ask(name, arguments, provider, _step(caller), request=request), caller)
        await caller.conversation.save()
        if call.status is Status.PENDING:
            await caller.keep_history(call)
        return call

    async def afirst_call(
        self,
        request_id: str,
        *,
        scope: Mapping[str, Any] | None = None,
        other_than: tuple[str, Any] | None = None,
    ) -> Call | None:
        """The call that was made under this `request_id` and `scope`, as it stands now, if there is one.

        `other_than` is a tool's name and arguments. If the id was used for just those, the answer is None.
        """
        name, arguments = other_than or ("", None)
        any_content, this_content = _request(request_id, as_scope(scope), name, arguments)

        def find(transaction: Transaction) -> Call | None:
            made = calls.tagged(transaction, any_content)
            if not made or (other_than and calls.tagged(transaction, this_content, 1)):
                return None
            # Deliveries that raced can have left a refusal beside the call that went ahead.
            first = next((call for call in reversed(made) if call.locks), made[-1])
            return leases.current(transaction, first.id)

        return await self.ledger.database.awrite(find)

    async def take(self, ask: Ask, caller: Caller) -> Call:
        """A model's request, for a caller who has opened the conversation and will save it."""
        with spans.execute_tool(ask.name, ask.provider_id) as span:
            if tool := self.find(ask.name):
                return span.call(await self.steps.take(tool, ask, caller))
            return span.call(no_such_tool(ask, caller, list(self.tools)))

    async def aresume(self, call_id: str, *, deps: Any = None) -> Call:
        """Execute an approved call, or reconcile an unknown one. Safe to call again, from anywhere."""
        return await self.steps.resume(await self.ledger.acall(call_id), deps)

    async def aresume_ready(
        self,
        *,
        deps: Any = None,
        only: Callable[[Call], bool] | None = None,
        on_call: Callable[[Call], object] | None = None,
    ) -> list[Call]:
        """Resume every unknown and approved call to these tools, oldest first. Returns those that it moved.

        `only` is asked just before each call is resumed, and `on_call` is told of each as soon as it moves.
        """
        moved = []
        async for call in self._ready():
            if call.tool in self.steps.tools and (only is None or only(call)):
                now = await self.steps.resume(call, deps, as_worker=True)
                if now.status not in (call.status, Status.RUNNING):
                    moved.append(now)
                    if on_call:
                        on_call(now)
        return moved

    async def _ready(self) -> AsyncIterator[Call]:
        # Unknown calls come first, since they block their records.
        for status in (Status.UNKNOWN, Status.APPROVED):
            after = None
            while page := await self.ledger.acalls(status=status.value, after=after, limit=100):
                after = page[-1].id
                for call in page:
                    yield call

    async def aconfirm(self, call_id: str) -> None:
        """Say that the user agreed to a held call, as by a button. The same call then goes ahead."""
        call = await self.ledger.acall(call_id)
        if not call.held:
            raise UsageError(f"Call {call_id} is {call.status}, and holds no question that yes would answer.")
        conversation = Conversation(self.ledger.database, call.conversation, call.scope)
        await conversation.aupdate(
            lambda state: holds.free(state, [n for n in call.held if n in state.holds])
        )

    async def averdict(
        self,
        text: str = "",
        *,
        conversation: str | None = None,
        scope: Mapping[str, Any] | None = None,
        history: History = None,
        wording: verdict.Wording | None = None,
    ) -> Run:
        """How the calls since the user last spoke ended. Show its `text` in place of the model's."""
        caller = self._caller(conversation, scope, history, None)
        opened = caller.conversation
        found = await self._open(caller, lambda t: runs.calls_of_turn(t, opened.id, opened.state.turn))
        now = opened.database.now()
        run = Run(id="", conversation=opened.id, model_text=text, calls=found, created_at=now, phase="ended")
        return verdict.conclude(run, wording)

    async def alookups(
        self, name: str, arguments: Any, *, scope: Mapping[str, Any] | None = None, deps: Any = None
    ) -> list[Lookup]:
        """Only look a call's identifiers up: no check, no function and no record."""
        tool = self.find(name)
        if tool is None:
            return []
        attempt = Attempt(tool, self._caller(None, scope, None, deps), "", Ask(name, arguments))
        try:
            attempt.supplied = parsing.decode(tool, parsing.read(arguments), self._provider)
            await resolve(attempt)
        except Stop:
            pass
        return [found.lookup for found in attempt.found]

    call = blocking(acall)
    first_call = blocking(afirst_call)
    resume = blocking(aresume)
    resume_ready = blocking(aresume_ready)
    confirm = blocking(aconfirm)
    verdict = blocking(averdict)
    lookups = blocking(alookups)

    def transcript(self, messages: list[Message], instructions: str = "") -> Transcript:
        return Transcript(messages, self._echoes, instructions)

    def _echoes(self, request: ToolRequest) -> tuple[Collection[str], Collection[str]]:
        tool = self.find(request.name)
        try:
            sites = tool.plan.sites(parsing.read(request.arguments)) if tool else []
        except Stop:
            sites = []
        echoed = {token(site.value) for site in sites if site.source is Mentioned}
        return echoed, {token(site.value) for site in sites if isinstance(site.source, Source)}

    def _caller(
        self, name: str | None, scope: Mapping[str, Any] | None, history: History, deps: Any
    ) -> Caller:
        stored = as_scope(scope)
        conversation = Conversation(
            self.ledger.database, SHARED + digest(stored) if name is None else name, stored
        )
        unseen = history is None or history is Unchecked
        transcript = None if unseen else self.transcript(read_history(history))  # type: ignore[arg-type]
        return Caller(
            conversation, deps, transcript, history is not None, True, self.model, self.prompt_version
        )

    async def _open(self, caller: Caller, then: Job[T]) -> T:
        conversation = caller.conversation
        messages = caller.transcript.messages if caller.transcript else []
        said = [message.text for message in messages if message.role == "user"]

        def open_(transaction: Transaction) -> T:
            conversation.open(transaction, lambda state: _hear(state, said, transaction.now))
            if messages and conversation.state.mirrored_until > transaction.now:
                conversation.mirror(transaction, messages)
            self.ledger.bound_size(transaction)
            return then(transaction)

        return await conversation.database.awrite(open_)


def _hear(state: ConversationState, said: list[str], now: float) -> None:
    """A history may be trimmed, so a new last message counts as a turn, as does a longer list."""
    count, last, _ = state.heard
    if not said or (digest(said[-1]) == last and len(said) <= count):
        return
    whole = digest(said)[:12]
    # A framework that resumes a paused run brings back an old history. The user has not spoken.
    if len(said) >= count or whole not in state.heard_before:
        state.turn += 1
        state.heard = (len(said), digest(said[-1]), now)
        state.heard_before = (*state.heard_before[1 - _HISTORIES_KEPT :], whole)


def _step(caller: Caller) -> int:
    """Where the model's latest turn begins, if it asked for several calls. Responses lists each alone."""
    messages = caller.transcript.messages if caller.transcript else []
    place, requests = len(messages), 0
    while place and messages[place - 1].role == "tool":
        place -= 1
    while place and messages[place - 1].role == "model":
        place -= 1
        requests += len(messages[place].requests)
    return place + 1 if requests > 1 else 0


def _request(request_id: str | None, scope: JsonObject, name: str, arguments: Any) -> tuple[str, ...]:
    if request_id is None:
        return ()
    try:
        content: object = parsing.read(arguments)
    except Stop:
        content = storable(str(arguments))
    return repeats.request_tags(request_id, scope, [str(name), content])


def _format(name: str) -> Format:
    for wire in FORMATS.values():
        if wire.name == name:
            return wire
    raise UsageError(f"There is no format {name!r}. Use one of: {', '.join(FORMATS)}.")


def _by_name(tools: Iterable[Tool[..., Any]]) -> dict[str, Tool[..., Any]]:
    if callable(tools) or not isinstance(tools, Iterable):
        raise DeclarationError("tools is a list. Write tools=[your_tool].")
    on_wire: dict[str, Tool[..., Any]] = {}
    for tool in tools:
        if not isinstance(tool, Tool):
            name = getattr(tool, "__name__", repr(tool))
            raise DeclarationError(
                f"{name} is not a tool. Declare it with @tool(effect='read'), or its effect."
            )
        if on_wire.setdefault(tool.definition.name, tool) is not tool:
            raise DeclarationError(f"Two tools are called '{tool.definition.name}'. Give one another name=.")
    return {tool.name: tool for tool in on_wire.values()}
