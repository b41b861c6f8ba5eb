"""What every adapter shares: the run's context, one call from request to outcome, and the verdict."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from groundcall.core.blocking import attempts
from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject, digest, dumps, loads
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import Status
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording, conclude
from groundcall.ledger.records import Call, Run
from groundcall.wire.exchange import FormatName
from groundcall.wire.formats import FORMATS
from groundcall.wire.history import read_history

RUNNING_WAIT = 30.0
CUT_OFF = "{"
"""Stands for arguments that the token limit cut short, and that somebody has since closed into valid JSON."""


class Adapter:
    """The gate as a framework meets it. One serves every conversation, and keeps none of them.

    With `pause=False`, a call that waits for approval is answered `pending`, and the run goes on.
    """

    def __init__(self, gate: Gate, *, pause: bool = True) -> None:
        if not isinstance(gate, Gate):
            raise DeclarationError("An adapter takes a Gate. Write GatedTools(Gate(tools, ledger=...)).")
        self.gate, self.pause = gate, pause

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
        origin: object,
    ) -> Call:
        """Take a request, or take it up again. `history` is None in an agent that another agent prompted.

        `origin` tells this request from an identical one, and is the same each time that the run is resumed.
        """
        caller, deps = caller_in(context), deps_in(context)
        is_recorded = self._is_write(name) or self._may_wait(name)
        if history is None and is_recorded:
            raise UsageError(
                f"'{name}' was called by an agent that runs inside a tool, whose prompt a model wrote. "
                "Give this tool to the agent that talks to the user."
            )
        began = self.gate.ledger.database.now()
        call = await self.gate.acall(
            name,
            arguments,
            **caller,
            deps=deps,
            history=None if history is None else _instructed(context, history),
            request_id=digest([caller["conversation"], origin, name, arguments]) if is_recorded else None,
            format=format,
        )
        # What has only just run is not reconciled yet: its destination may not show it so soon.
        if call.status is Status.UNKNOWN and call.started_at and call.started_at >= began:
            return call
        return await self._follow(call, deps)

    async def _follow(self, call: Call, deps: Any) -> Call:
        """Execute what is approved, reconcile what is unknown, and wait for what runs elsewhere."""
        if call.status in (Status.APPROVED, Status.RUNNING, Status.UNKNOWN):
            async for _ in attempts(RUNNING_WAIT):
                call = await self.gate.aresume(call.id, deps=deps)
                if call.status is not Status.RUNNING:
                    break
        return call

    async def _verdict(
        self, history: Iterable[object], context: Any, wording: Wording | None, earlier: Sequence[Call] = ()
    ) -> Run:
        """`earlier` are calls of other turns that the model has just been told of."""
        messages = read_history(_instructed(context, history))
        turn = last_turn(messages)
        text = turn[-1].text if turn and turn[-1].role == "model" and not turn[-1].requests else ""
        run = await self.gate.averdict(text, **caller_in(context), history=messages, wording=wording)
        calls = {call.id: call for call in (*earlier, *run.calls, *self._kept_from_gate(turn, run))}
        if len(calls) == len(run.calls):
            return run
        return conclude(msgspec.structs.replace(run, calls=list(calls.values())), wording)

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
            # A paused call has no answer either, and neither has one whose result was edited afterwards.
            taken = {dumps(call.arguments) for call in run.calls if call.tool == tool.name}
            if len(taken) < len(asked[name]):
                yield Call(
                    id=f"unrecorded_{name}",
                    tool=tool.name,
                    status=Status.FAILED,
                    message="The request was stopped before it could be carried out.",
                    effect=tool.effect,
                    conversation=run.conversation,
                    created_at=run.created_at,
                )


def last_turn(messages: Sequence[Message]) -> Sequence[Message]:
    """What has come since the user last spoke."""
    spoke = next((at for at in reversed(range(len(messages))) if messages[at].role == "user"), -1)
    return messages[spoke + 1 :]


def caller_in(context: Any) -> dict[str, Any]:
    caller = {name: field_of(context, name) for name in ("conversation", "scope")}
    if missing := [name for name, value in caller.items() if value is None]:
        raise UsageError(
            f"The run's context has no {' and no '.join(missing)}. Give it a dict or an object with both, "
            "such as {'conversation': 'c1', 'scope': {'customer_id': 'c_17'}}. The scope may be {}."
        )
    return caller


def deps_in(context: Any) -> Any:
    return field_of(context, "deps", context)


def is_object(arguments: str) -> bool:
    try:
        return isinstance(loads(arguments), dict)
    except ValueError:
        return False


def _instructed(context: Any, history: Iterable[object]) -> Iterable[object]:
    instructions = field_of(context, "instructions")
    return [Message("system", instructions), *history] if isinstance(instructions, str) else history


def field_of(holder: Any, name: str, default: Any = None) -> Any:
    """Frameworks let a context or a state be a dict or an object."""
    return holder.get(name, default) if isinstance(holder, Mapping) else getattr(holder, name, default)
