"""What every adapter shares: the run's context, one call from request to outcome, and the verdict."""

import itertools
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from groundcall.core.blocking import attempts
from groundcall.core.errors import DecisionError, DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject, digest, dumps, loads
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import WAITING, Status
from groundcall.gate.gate import Gate, tags_of_request
from groundcall.gate.verdict import Wording
from groundcall.integrations import edits
from groundcall.integrations.adoption import AdoptedTool, Native, Visit
from groundcall.integrations.screen import Screen
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.decisions import word_of
from groundcall.ledger.records import Call, Run
from groundcall.ledger.tags import OWN_REQUEST
from groundcall.wire.endings import Ending
from groundcall.wire.exchange import FormatName
from groundcall.wire.formats import FORMATS
from groundcall.wire.history import read_history

RUNNING_WAIT = 30.0
"""Seconds for which a resume waits for a call that runs elsewhere. Then the model is told `running`."""

_BY_EDIT, _BY_REJECTION = "an edit in the framework", "a rejection in the framework"
"""Who withdrew a call, as the ledger has it."""
_EDITED = "This request was edited. The status is that of the tool and arguments given here, and of no other."

_NO_ARGUMENTS = "{"
"""Stands for the arguments of a stopped reply. It is not JSON, so the gate records an `invalid` call."""
_STOPPED: dict[Ending, str] = {
    "refusal": "Not done: the reply that asked for this was refused or filtered.",
    "cut_off": "Not done: the reply that asked for this did not end properly. Ask again if need be.",
}


@dataclass(frozen=True, slots=True)
class Answer:
    """The call that a request came to."""

    call: Call
    is_edited: bool = False
    """The request has had other arguments too, so the model cannot know which of them the call has."""

    def is_plain_success(self, visit: Visit) -> bool:
        """Whether an adopted tool has just done what the model asked, so that its own result says it all."""
        is_as_asked = not (self.is_edited or self.call.edit_of)
        return visit.has_returned and self.call.status is Status.OK and is_as_asked

    def own_error(self, visit: Visit) -> Exception | None:
        """What an adopted tool has just raised, if that is for its framework to handle."""
        is_as_asked = not (self.is_edited or self.call.edit_of)
        return visit.raised if self.call.status is Status.FAILED and is_as_asked else None

    @property
    def reply(self) -> str:
        """The JSON text to send to the model."""
        call = self.call
        if not self.is_edited:
            return call.reply
        fields = msgspec.json.decode(call.reply, type=dict[str, msgspec.Raw])
        edit = {"note": _EDITED, "tool": call.tool, "arguments": msgspec.Raw(dumps(call.arguments))}
        return msgspec.json.encode({**fields, "call": call.id, "edit": edit}).decode()


class Rejection(NamedTuple):
    """A request that the framework answered in the gate's place."""

    identity: Sequence[object]
    """As `Adapter._take` was given it."""
    told: str = ""
    """The result that the model got, where that may be the gate's own in other words."""


class _Request(NamedTuple):
    """As the framework has it now, which may be after an edit."""

    name: str
    arguments: Any
    format: FormatName
    identity: Sequence[object]


class Adapter:
    """The gate as a framework meets it. One serves every conversation, and keeps none of them.

    Several processes may resume one run. One executes its call, and the others wait up to 30 seconds for it.
    """

    def __init__(
        self,
        gate: Gate,
        *,
        pause: bool = True,
        conversation: str = "conversation",
        scope: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(gate, Gate):
            raise DeclarationError("An adapter takes a Gate. Write GatedTools(Gate(tools, ledger=...)).")
        if isinstance(scope, str | Mapping) or not all(isinstance(name, str) for name in scope or ()):
            raise DeclarationError("scope lists fields of the run's context, as in scope=['customer_id'].")
        self.gate, self.pause = gate, pause
        self._conversation_field, self._scope_fields = conversation, scope
        for tool in gate.tools.values():
            if not pause and tool.lacks_context and tool.needs_approval:
                raise DeclarationError(
                    f"Tool '{tool.name}' takes its framework's context, so only the run that asked can "
                    "execute it once it is approved. Leave out pause=False, or give it needs_approval=False."
                )
        self._set_up()

    def _set_up(self) -> None:
        """Make what the framework is given, such as its own form of each tool."""

    def _screen(self, answer: Answer) -> Screen:
        return Screen(answer.call, self.gate.driver.max_result)

    def _caller(self, context: Any) -> dict[str, Any]:
        """The `conversation` and `scope` of a run."""
        scope_fields = ["scope"] if self._scope_fields is None else self._scope_fields
        found = {name: field_of(context, name) for name in (self._conversation_field, *scope_fields)}
        if missing := [name for name, value in found.items() if value is None]:
            raise UsageError(
                f"The run's context has no {' and no '.join(missing)}. Give it a dict or an object, "
                "such as {'conversation': 'c1', 'scope': {'customer_id': 'c_17'}}. The scope may be {}. Or "
                "name your own fields, as in GatedTools(gate, conversation='chat_id', scope=['customer_id'])."
            )
        scope = found["scope"] if self._scope_fields is None else {name: found[name] for name in scope_fields}
        return {"conversation": str(found[self._conversation_field]), "scope": scope}

    def _refuse_tools_of_others(self, own: type[Native]) -> None:
        for tool in self.gate.tools.values():
            if isinstance(tool, AdoptedTool) and not isinstance(tool.native, own):
                raise DeclarationError(
                    f"Tool '{tool.name}' was adopted from another framework. "
                    "Import adopt and GatedTools from the same module."
                )

    def _schemas(self, format: FormatName) -> list[JsonObject]:
        # Not `gate.schemas`, which would change the format that the application's own calls default to.
        return FORMATS[format].tool_schemas([tool.definition for tool in self.gate.tools.values()])

    def _is_write(self, name: str) -> bool:
        tool = self.gate.find(name)
        return tool is not None and tool.is_write

    def _may_wait(self, name: str) -> bool:
        tool = self.gate.find(name)
        return tool is not None and tool.outlives_process

    def _pauses(self, call: Call) -> bool:
        return self.pause and call.status is Status.PENDING

    async def _take(
        self,
        name: str,
        arguments: Any,
        context: Any,
        history: Iterable[object] | None,
        format: FormatName,
        identity: Sequence[object],
        ending: Ending,
    ) -> Answer:
        """Take a request, or take it up again. `history` is None in an agent that another agent prompted.

        `identity` tells this request from every other. It is the same each time that the run is resumed,
        also if the framework has edited the request. `ending` is that of the reply which made it.
        """
        caller, deps = self._caller(context), deps_in(context)
        is_recorded = self._is_write(name) or self._may_wait(name)
        if history is None and is_recorded:
            raise UsageError(
                f"'{name}' was called by an agent that runs inside a tool, whose prompt a model wrote. "
                "Give this tool to the agent that talks to the user."
            )
        told = None if history is None else _instructed(context, history)

        async def ask(given: Any, request_id: str | None) -> Call:
            return await self.gate.acall(
                name, given, **caller, deps=deps, history=told, request_id=request_id, format=format
            )

        if ending != "done":
            # Not even arguments that look whole: a framework closes cut-off JSON, and 100 becomes 10.
            return Answer(msgspec.structs.replace(await ask(_NO_ARGUMENTS, None), message=_STOPPED[ending]))
        if not is_recorded:
            return Answer(await ask(arguments, None))
        began = self.gate.ledger.now()
        answer = await self._take_version(ask, _Request(name, arguments, format, identity), context)
        call = answer.call
        # What has only just run is not reconciled yet: its destination may not show it so soon.
        if call.status is Status.UNKNOWN and call.started_at and call.started_at >= began:
            return answer
        return Answer(await self._follow(call, deps), answer.is_edited)

    async def _take_version(
        self, ask: Callable[[Any, str], Awaitable[Call]], request: _Request, context: Any
    ) -> Answer:
        """One request has one effect at most, however often the framework edits it.

        Each version of a request has a numbered `request_id`, which the gate gives to one set of arguments
        only, whatever the process. A version is taken only once the one before it can never run.
        """
        caller, identity, version = self._caller(context), request.identity, 0
        while True:
            request_id = _request_id(caller, identity, version)
            try:
                call = await ask(request.arguments, request_id)
            except UsageError:
                earlier = await self.gate.afirst_call(
                    request_id, scope=caller["scope"], other_than=(request.name, request.arguments)
                )
                if earlier is None:
                    raise
                version += 1
                if last := await self._make_way(earlier, request, context, version):
                    return Answer(last, is_edited=True)
                continue
            # A resume can bring back arguments that an edit has since replaced.
            newest = await self._newest(caller, identity, since=version + 1) if _gives_way(call) else None
            return Answer(newest or call, is_edited=version > 0 or newest is not None)

    async def _make_way(self, earlier: Call, edit: _Request, context: Any, version: int) -> Call | None:
        """End the call that `edit` replaces. Returns it if it is too late for that.

        An edit is approved only by the person whom the context names. Whoever approved the earlier call has
        not seen it, and nothing says which way of changing a value is the safe one. So an edit that bears
        no name starts afresh, as if the model had asked for it.
        """
        caller, editor = self._caller(context), field_of(context, "edited_by")
        request_id = _request_id(caller, edit.identity, version)
        while not await self.gate.afirst_call(request_id, scope=caller["scope"]):
            changes = None
            if editor is not None and earlier.status in WAITING:
                provider = FORMATS[edit.format].provider
                changes = edits.changes(earlier, self.gate.find(edit.name), edit.arguments, provider)
            if changes is None:
                earlier = await self._withdraw(earlier, by=_BY_EDIT)
                return None if _gives_way(earlier) else earlier
            # Under the version's id, so that a later resume neither repeats the edit nor counts as a vote.
            names = tags_of_request(request_id, as_scope(caller["scope"]), edit.name, edit.arguments)
            try:
                await self.gate.ledger.store.edit_once(earlier.id, word_of(editor), changes, names)
            except DecisionError:
                now = await self._as_it_stands(earlier)
                if now.id == earlier.id and not _gives_way(now):
                    return now
                earlier = now
        return None

    async def _newest(
        self, caller: Mapping[str, Any], identity: Sequence[object], *, since: int = 0
    ) -> Call | None:
        """The call of a request's last version, if it has one numbered `since` or higher."""
        newest = None
        for version in itertools.count(since):
            call = await self.gate.afirst_call(_request_id(caller, identity, version), scope=caller["scope"])
            if call is None:
                break
            newest = call
        return newest

    async def _withdraw_rejected(self, rejections: Iterable[Rejection], context: Any) -> None:
        """Withdraw the paused calls that the framework has turned down, so that no worker pays them."""
        for identity, told in rejections if self.pause else ():
            call = await self._newest(self._caller(context), identity)
            if call and (self._pauses(call) or call.approved_by) and call.id not in told:
                await self._withdraw(call, by=_BY_REJECTION)

    async def _withdraw(self, call: Call, *, by: str) -> Call:
        """The call as it then stands: withdrawn, unless it has started or ended."""
        while call.status in WAITING:
            try:
                return await self.gate.ledger.acancel(call.id, by=by)
            except DecisionError:
                call = await self._as_it_stands(call)
        return call

    async def _as_it_stands(self, call: Call) -> Call:
        """The call read afresh, or the one that staff have made of it."""
        call = await self.gate.ledger.acall(call.id)
        while call.replaced_by:
            call = await self.gate.ledger.acall(call.replaced_by)
        return call

    async def _follow(self, call: Call, deps: Any) -> Call:
        """Execute what is approved, reconcile what is unknown, and wait for what runs elsewhere."""
        if call.status in (Status.APPROVED, Status.RUNNING, Status.UNKNOWN):
            async for _ in attempts(RUNNING_WAIT):
                call = await self.gate.aresume(call.id, deps=deps)
                if call.status is not Status.RUNNING:
                    break
        return await self._follow(await self._as_it_stands(call), deps) if call.replaced_by else call

    async def _verdict(
        self, history: Iterable[object], context: Any, wording: Wording | None, earlier: Sequence[Call] = ()
    ) -> Run:
        """`earlier` are calls of other turns that the model has just been told of."""
        messages = read_history(_instructed(context, history))
        turn = last_turn(messages)
        text = turn[-1].text if turn and turn[-1].role == "model" and not turn[-1].requests else ""
        return await self.gate.averdict(
            text,
            **self._caller(context),
            history=messages,
            wording=wording,
            other_calls=lambda run: (*earlier, *self._kept_from_gate(turn, run)),
        )

    def _kept_from_gate(self, turn: Sequence[Message], run: Run) -> Iterable[Call]:
        """Writes that the framework refused by itself, as for bad JSON. The ledger has no row for them."""
        answered = [message.answers for message in turn if message.status]
        asked: dict[str, set[str]] = {}
        last_asked: dict[str, list[ToolRequest]] = {}
        for message in turn:
            for name in filter(self._is_write, dict.fromkeys(request.name for request in message.requests)):
                # A later attempt takes the place of an earlier one.
                last_asked[name] = [request for request in message.requests if request.name == name]
                asked.setdefault(name, set()).update(request.arguments for request in last_asked[name])
        for name, requests in last_asked.items():
            tool = self.gate.find(name)
            if tool is None or all(request in answered for request in requests):
                continue
            if isinstance(tool, AdoptedTool):
                # It answers in its own words, so a good try after broken JSON is known only by the count.
                asked[name] = {*filter(is_object, asked[name]), *(each.arguments for each in requests)}
            # A paused call has no answer either, and neither has one whose result was edited afterwards.
            taken = {dumps(call.arguments) for call in run.calls if call.tool == tool.name}
            if len(taken) < len(asked[name]):
                yield Call(
                    id=f"unrecorded_{name}",
                    tool=tool.name,
                    status=Status.FAILED,
                    message="The request was stopped before it could be carried out.",
                    cause="error",
                    # What it was about is not known, so no call that did run may pass for another try at it.
                    subjects=(f"unrecorded_{name}",),
                    effect=tool.effect,
                    conversation=run.conversation,
                    created_at=run.created_at,
                )


def _request_id(caller: Mapping[str, Any], identity: Sequence[object], version: int) -> str:
    first = OWN_REQUEST + digest([caller["conversation"], *identity])
    return f"{first} edit {version}" if version else first


def _gives_way(call: Call) -> bool:
    """Whether an edit may take its place. Any other end of a call, even a refusal, ends its request.

    The gate refuses without a lock, so a rival edit may be going ahead under the same `request_id`.
    """
    return call.status is Status.CANCELLED and call.moves[-1].by == _BY_EDIT


def last_turn(messages: Sequence[Message]) -> Sequence[Message]:
    """What has come since the user last spoke."""
    spoke = next((at for at in reversed(range(len(messages))) if messages[at].is_from_user), -1)
    return messages[spoke + 1 :]


def deps_in(context: Any) -> Any:
    """A context that holds only what `ctx` has anyway is none, so that a worker needs none for its calls."""
    fields = context if isinstance(context, Mapping) else getattr(context, "__dict__", None)
    is_bare = fields is not None and set(fields) <= {"conversation", "scope", "instructions", "edited_by"}
    has_methods = any(callable(member) for name, member in vars(type(context)).items() if name[0] != "_")
    is_plain_data = isinstance(context, dict) or not has_methods
    return field_of(context, "deps", None if is_bare and is_plain_data else context)


def is_object(arguments: str) -> bool:
    try:
        return isinstance(loads(arguments), dict)
    except ValueError:
        return False


def _instructed(context: Any, history: Iterable[object]) -> Sequence[object]:
    instructions = field_of(context, "instructions")
    return [Message("system", instructions), *history] if isinstance(instructions, str) else list(history)


def field_of(holder: Any, name: str, default: Any = None) -> Any:
    """Frameworks let a context or a state be a dict or an object."""
    return holder.get(name, default) if isinstance(holder, Mapping) else getattr(holder, name, default)
