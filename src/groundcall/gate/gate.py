"""The gate, for those who keep their own loop or framework."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from groundcall.core import spans
from groundcall.core.blocking import blocking
from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject, digest, storable
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import Status
from groundcall.gate import arguments as parsing
from groundcall.gate import buttons, entry, honesty, verdict
from groundcall.gate.call_record import no_such_tool
from groundcall.gate.driver import Driver, keep_for_approver
from groundcall.gate.facts import Caller, Request
from groundcall.gate.lookups import resolve
from groundcall.gate.mixups import Mixups
from groundcall.gate.phrases import ENGLISH, Phrases
from groundcall.gate.reviewer import Reviewer
from groundcall.gate.stop import Stop
from groundcall.gate.worker import Worker
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.mentions import token
from groundcall.grounding.source import Mentioned, Source, Unchecked
from groundcall.grounding.transcript import RequestFacts, Transcript
from groundcall.ledger import questions, tags
from groundcall.ledger.conversation import SHARED, as_scope
from groundcall.ledger.ledger import Address, Ledger
from groundcall.ledger.records import Button, Call, Lookup, Run
from groundcall.schema import Provider
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import FormatName
from groundcall.wire.formats import FORMATS, Format
from groundcall.wire.history import read_history

if TYPE_CHECKING:
    from groundcall.models.base import Model

MAX_RESULT = 50_000

History = Iterable[object] | Grounding | None


class Gate:
    """Stands between a model's call and your function.

    `gate.ledger` is its `Ledger`, and `gate.tools` has the tools that a model may call, by name.

    Args:
        tools: What a model may call.
        ledger: A `Ledger`, a path or a URL. By default GROUNDCALL_LEDGER, or else one in memory.
        routed: Tools for the application alone. No model is offered them or can name them.
        max_result: The most characters of a result that a model is sent. The ledger keeps the rest.
        on_pending: Told of a call when it starts to wait for approval, and by a worker again if that fails.
        reader: A model that reads a user's reply where the rules cannot tell whether it is a yes.
        review: Gives each write a second opinion.
        phrases: What users read, in your words or language.
        model: Labels the lookups, so that an alert can say what changed.
        prompt_version: Labels them too.
    """

    def __init__(
        self,
        tools: Iterable[Tool[..., Any]],
        *,
        ledger: Ledger | Address | None = None,
        routed: Iterable[Tool[..., Any]] = (),
        max_result: int = MAX_RESULT,
        on_pending: Callable[[Call], object] | None = None,
        reader: "str | Model | None" = None,
        review: Reviewer | None = None,
        phrases: Phrases = ENGLISH,
        model: str = "",
        prompt_version: str = "",
    ) -> None:
        if not isinstance(review, Reviewer | None):
            raise DeclarationError("review takes a Reviewer, as in review=Reviewer('anthropic:NAME').")
        if not isinstance(phrases, Phrases):
            raise DeclarationError(
                "phrases takes a Phrases, as in phrases=Phrases(done='Erledigt: {action}.')."
            )
        self.reader, self.phrases = _model(reader), phrases
        self.ledger = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        self.routed = _by_name(routed)
        self.tools = {name: tool for name, tool in _by_name(tools).items() if name not in self.routed}
        self.model, self.prompt_version = model, prompt_version
        self.driver = Driver({**self.tools, **self.routed}, self.ledger, max_result, on_pending, review)
        self._callable = {**{tool.definition.name: tool for tool in self.tools.values()}, **self.tools}
        self._in_history = self._callable
        self._provider: Provider = "openai"
        self._mixups = Mixups()
        self._require_lasting_ledger()

    def under(self, lead: "Gate", others: Iterable[Tool[..., Any]]) -> "Gate":
        """A copy for an agent in a team. It has the lead's ledger, and its reviewer and notifier by default.

        Its model cannot call the `others`, but their results are understood and their calls can be resumed.
        """
        twin, driver = copy.copy(self), self.driver
        tools = {**{tool.name: tool for tool in others}, **driver.tools}
        on_pending = driver.on_pending or lead.driver.on_pending
        twin.ledger, twin.phrases = lead.ledger, lead.phrases
        twin.driver = Driver(
            tools, lead.ledger, driver.max_result, on_pending, driver.reviewer or lead.driver.reviewer
        )
        twin._in_history = {tool.definition.name: tool for tool in tools.values()} | self._callable
        twin._require_lasting_ledger()
        return twin

    def _require_lasting_ledger(self) -> None:
        for tool in self.driver.tools.values():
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

        Args:
            name: The tool that the model asked for.
            arguments: As the model wrote them: JSON text, or a mapping.
            conversation: Your id for the chat. Without it, all calls in one scope share a conversation.
            scope: Who is asking, such as `{"customer_id": "c_17"}`. Sources and tools get it as `ctx.scope`.
            history: The messages so far, in any API's form; or `Unchecked` where they cannot be seen.
            deps: What tools and hooks get as `ctx.deps`.
            request_id: Unique within the scope. A second delivery gets the first call back, and another
                call under the same id raises `UsageError`.
            format: The API that wrote the arguments, if not the last one given to `schemas`; or
                "plain" for arguments that follow the tool's own JSON Schema.
        """
        tool = self.find(name)
        if tool and history is None and (tool.needs_history or (tool.is_write and self.driver.reviewer)):
            raise UsageError(
                f"'{name}' acts only on what the conversation bears out, so the gate needs history=. "
                "Pass the messages so far."
            )
        caller = self._caller(conversation, scope, history, deps)
        request_tags = tags_of_request(request_id, caller.conversation.scope, name, arguments)
        provider = None if format == "plain" else _format(format).provider if format else self._provider
        request, store = Request(name, arguments, provider, tags=request_tags), self.ledger.store
        # A read would run before any commit had checked the guess.
        if tool and tool.needs_claim and entry.enter_on_a_guess(store, caller, request_tags):
            call = await entry.take_on_a_guess(self.driver, tool, request, caller, self.reader)
        elif first := await entry.enter(store, caller, self.reader, request_tags):
            return first
        else:
            call = await self.take(entry.placed(request, caller), caller)
        if call.is_write:
            self._mixups.note_write(caller)
        await caller.conversation.save()
        if call.status is Status.PENDING and call.conversation != caller.conversation.id:
            await keep_for_approver(caller, call)
        store.guesses.remember(caller.conversation)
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
        any_content, this_content = tags_of_request(request_id, as_scope(scope), name, arguments)
        return await self.ledger.store.first_call(any_content, this_content if other_than else None)

    async def take(self, request: Request, caller: Caller) -> Call:
        """A model's request, for a caller who has opened the conversation and will save it."""
        with spans.execute_tool(request.name, request.provider_id) as span:
            if tool := self.find(request.name):
                return span.call(await self.driver.take(tool, request, caller))
            return span.call(no_such_tool(request, caller, list(self.tools)))

    async def aresume(self, call_id: str, *, deps: Any = None) -> Call:
        """Execute an approved call, or reconcile an unknown one. Safe to call again, from anywhere."""
        return await self.driver.resume(await self.ledger.acall(call_id), deps)

    async def aresume_ready(
        self,
        *,
        deps: Any = None,
        concurrency: int = 1,
        only: Callable[[Call], bool] | None = None,
        on_call: Callable[[Call], object] | None = None,
    ) -> list[Call]:
        """Resume every unknown and approved call to these tools, oldest first. Returns those that it moved.

        Calls on one record go in the order of the queue, across all workers, so one that stays approved keeps
        the later ones back. If anything raises, the calls in hand are finished first.
        It also tells `on_pending` of the calls that it has not been told of yet.

        Args:
            deps: What tools and hooks get as `ctx.deps`.
            concurrency: How many calls may be in hand at once, from 1 to 256.
            only: Asked just before each try at a call. If it says no, the call is left as it is.
            on_call: Told of each call as soon as it moves.
        """
        moved = []

        def report(call: Call) -> None:
            moved.append(call)
            if on_call:
                on_call(call)

        await Worker(self.driver, deps=deps, concurrency=concurrency, only=only, on_call=report).work_once()
        return moved

    async def aconfirm(self, call_id: str, *, scope: Mapping[str, Any] | None = None) -> None:
        """The user pressed Yes under a held call. The same call then goes ahead, once.

        Give `scope` when the id comes from a customer: another's call raises `ScopeError`. A question that
        is over, as the user has written since, raises `DecisionError`.
        """
        call, conversation = await buttons.find(self.ledger, call_id, scope)
        await buttons.press(conversation, call, Button("confirm", call_id))

    async def adecline(self, call_id: str, *, scope: Mapping[str, Any] | None = None) -> None:
        """The user pressed No, or None of these. The question is over, and a held call is `cancelled`."""
        call, _ = await buttons.find(self.ledger, call_id, scope)
        await buttons.decline(self.ledger, call)

    async def achoose(self, call_id: str, key: str, *, scope: Mapping[str, Any] | None = None) -> None:
        """The user pressed the candidate with this `key`. A write may then take that record."""
        call, conversation = await buttons.find(self.ledger, call_id, scope)
        await buttons.press(conversation, call, Button("choose", call_id, str(key)))

    async def averdict(
        self,
        text: str = "",
        *,
        conversation: str | None = None,
        scope: Mapping[str, Any] | None = None,
        history: History = None,
        wording: verdict.Wording | None = None,
        other_calls: Callable[[Run], Iterable[Call]] | None = None,
    ) -> Run:
        """How the calls since the user last spoke ended. Show its `text` in place of the model's.

        Give it the `conversation` and `scope` that the calls had. It raises `UsageError` if it can tell that
        this turn's writes went to another conversation.
        `other_calls` is for adapters, which know of calls that bear on this turn and were not made in it.
        """
        caller = self._caller(conversation, scope, history, None)
        opened = caller.conversation
        await entry.enter(self.ledger.store, caller, self.reader)
        found, now = await opened.calls_of_turn(), self.ledger.now()
        if not other_calls and not any(call.is_write for call in found):
            await self._mixups.check(caller, self.driver.tools)
        run = Run(id="", conversation=opened.id, model_text=text, calls=found, created_at=now, phase="ended")
        if other_calls:
            run = replace(run, calls=list({call.id: call for call in (*other_calls(run), *found)}.values()))
        run = replace(run, usage=sum((call.usage for call in found), caller.take_spent()))
        run = await honesty.screen(run, self.driver.tools, caller, self.phrases)
        run = verdict.conclude(run, wording, self.phrases)
        if not (run.calls or run.notices or opened.state.questions):
            return run  # The gate had no part in this turn, so it keeps nothing of it.
        shown = {notice.call for notice in run.notices if notice.asks}
        return await opened.keep_verdict(run, lambda state: questions.show_only(state, shown))

    async def alookups(
        self, name: str, arguments: Any, *, scope: Mapping[str, Any] | None = None, deps: Any = None
    ) -> list[Lookup]:
        """Only look a call's identifiers up: no check, no function and no record."""
        tool = self.find(name)
        if tool is None:
            return []
        caller = self._caller(None, scope, None, deps)
        context = functools.partial(self.driver.context, caller, "")
        resolved = await resolve(tool, Request(name, arguments, self._provider), caller, context)
        return list(resolved.lookups)

    call = blocking(acall)
    first_call = blocking(afirst_call)
    resume = blocking(aresume)
    resume_ready = blocking(aresume_ready)
    confirm = blocking(aconfirm)
    decline = blocking(adecline)
    choose = blocking(achoose)
    verdict = blocking(averdict)
    lookups = blocking(alookups)

    def transcript(self, messages: list[Message], instructions: str = "") -> Transcript:
        return Transcript(messages, self._request_facts, instructions)

    def _request_facts(self, request: ToolRequest) -> RequestFacts:
        tool = self._in_history.get(request.name)
        try:
            sites = tool.plan.sites(parsing.read(request.arguments)) if tool else []
        except Stop:
            sites = []
        return RequestFacts(
            echoed={token(site.value) for site in sites if site.source is Mentioned},
            looked_up={token(site.value) for site in sites if isinstance(site.source, Source)},
            trusted=tool.trusted if tool else None,
        )

    def _caller(
        self, name: str | None, scope: Mapping[str, Any] | None, history: History, deps: Any
    ) -> Caller:
        stored = as_scope(scope)
        conversation = self.ledger.store.conversation(
            SHARED + digest(stored) if name is None else name, stored
        )
        unseen = history is None or history is Unchecked
        return Caller(
            conversation,
            deps=deps,
            transcript=None if unseen else self.transcript(read_history(history)),  # type: ignore[arg-type]
            hears_replies=history is not None,
            shows_holds=True,
            model=self.model,
            prompt_version=self.prompt_version,
        )


def _model(given: "str | Model | None") -> "Model | None":
    if given is None:
        return None
    from groundcall.models import resolve_model  # A gate with no model of its own loads no HTTP client.

    return resolve_model(given)


def tags_of_request(request_id: str | None, scope: JsonObject, name: str, arguments: Any) -> tuple[str, ...]:
    """The names under which the ledger finds the answer to a request that is delivered again."""
    if request_id is None:
        return ()
    try:
        content: object = parsing.read(arguments)
    except Stop:
        content = storable(str(arguments))
    return tags.request(request_id, scope, [str(name), content])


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
            if hasattr(tool, "as_tool"):
                raise DeclarationError("An agent is not a tool. Pass agent.as_tool(name, description).")
            name = getattr(tool, "__name__", repr(tool))
            raise DeclarationError(
                f"{name} is not a tool. Declare it with @tool(effect='read'), or its effect."
            )
        if on_wire.setdefault(tool.definition.name, tool) is not tool:
            raise DeclarationError(f"Two tools are called '{tool.definition.name}'. Give one another name=.")
    return {tool.name: tool for tool in on_wire.values()}
