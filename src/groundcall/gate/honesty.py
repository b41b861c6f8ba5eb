"""No claim without a receipt: which of the model's words the user may read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from groundcall import claims
from groundcall.claims import Action, Claim, Evidence
from groundcall.core.jsontext import loads, scalars
from groundcall.core.messages import Message
from groundcall.core.states import WAITING, Status
from groundcall.core.verbs import sounds_like_write
from groundcall.gate import notices
from groundcall.gate.attempts import NOT_FOUND, standing
from groundcall.gate.facts import Caller
from groundcall.gate.phrases import Phrases
from groundcall.ledger.records import Call, Notice, Run
from groundcall.tools.names import words
from groundcall.tools.tool import Tool
from groundcall.wire.history import reports_success

Tools = Mapping[str, Tool[..., Any]]

_MOST_VALUES, _LONGEST_VALUE = 50, 200
_LATEST_REQUESTS = 3


async def screen(run: Run, tools: Tools, caller: Caller, phrases: Phrases) -> Run:
    """The run with `kept_text`, and a correction for each claim in its `model_text` that nothing backs."""
    text = run.model_text
    run = replace(run, kept_text="", corrections=())
    if not text:
        return run
    problems = [call for call in standing(run.calls) if call.effect != "read" or call.held]
    if problems or run.stop:
        # Notices will say what became of those. What the model said of other things is kept beside them.
        return run if run.stop else replace(run, kept_text=_other_answers(text, problems, tools, caller))

    writes = [name for name, tool in tools.items() if tool.is_write]
    may_call_off = bool(writes) and claims.may_call_off(text, message=latest_prompt(caller))
    deeds = list(claims.deeds_in(text, writes))
    if not (may_call_off or deeds or claims.promises_money(text)):
        return run  # Most replies tell of no write, and then the ledger need not be read.
    known = {call.id: call for call in (*await _earlier_writes(caller, writes), *run.calls)}
    actions = {call.id: _action(call, tools) for call in known.values() if call.is_write}
    evidence = _evidence(run, known, actions, tools, caller)
    found = claims.unbacked_claims(text, evidence, deeds=deeds)
    waiting = {
        call.id: actions[call.id] for call in known.values() if call.is_write and call.status in WAITING
    }
    called_off = claims.false_withdrawals(text, list(waiting.values()), message=evidence.message)
    if not (found or called_off):
        return run
    # The receipts are shown just before it, and "that has not been done" would deny them.
    otherwise = phrases.no_other_receipt if run.receipts else phrases.no_receipt
    corrected, meant = {claim.start for claim in called_off}, {claim.action for claim in called_off}
    corrections = [
        *(
            _correction(claim, known, actions, phrases) or Notice(otherwise, "claim")
            for claim in found
            if claim.start not in corrected or claim.action in meant
        ),
        *(
            notices.not_withdrawn(known[call_id], phrases)
            for call_id, action in waiting.items()
            if action in meant
        ),
    ]
    # What speaks of "that" has to follow the receipts at once.
    distinct = sorted(dict.fromkeys(corrections), key=lambda notice: bool(run.receipts and notice.call))
    kept = claims.without(text, [*found, *called_off], message=evidence.message, reads=evidence.reads)
    return replace(run, kept_text=kept, corrections=tuple(distinct))


def writes_answered(caller: Caller, tools: Tools) -> set[str]:
    """The writes that the history has results of since the latest prompt, less the application's refusals."""
    _, since = _around_latest_message(caller)
    on_wire = _by_wire_name(tools)
    results = [message for message in since if _is_of_write(message, on_wire)]
    return {
        on_wire[each.answers.name].name
        for each in results
        if each.answers and (each.status or not each.failed)
    }


def latest_prompt(caller: Caller) -> str:
    """The message that the model is answering."""
    before, _ = _around_latest_message(caller)
    return before[-1].text if before else ""


def _other_answers(text: str, problems: Sequence[Call], tools: Tools, caller: Caller) -> str:
    _, since = _around_latest_message(caller)
    on_wire = _by_wire_name(tools)
    kept = claims.unrelated_part(
        text,
        [_action(call, tools) for call in problems],
        message=latest_prompt(caller),
        reads=[message.text for message in _results(since) if not _is_of_write(message, on_wire)],
    )
    return _without_questions(kept)


def _around_latest_message(caller: Caller) -> tuple[Sequence[Message], Sequence[Message]]:
    """The history up to and with the latest prompt, and the rest."""
    messages = caller.transcript.messages if caller.transcript else []
    end = next((at + 1 for at in reversed(range(len(messages))) if messages[at].role == "user"), 0)
    return messages[:end], messages[end:]


def _results(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if message.role == "tool" and not message.failed]


def _by_wire_name(tools: Tools) -> Tools:
    return {tool.definition.name: tool for tool in tools.values()}


async def _earlier_writes(caller: Caller, writes: Collection[str]) -> list[Call]:
    conversation = caller.conversation
    return [] if conversation.is_new else await conversation.latest_writes(writes)


def _evidence(
    run: Run, known: Mapping[str, Call], actions: Mapping[str, Action], tools: Tools, caller: Caller
) -> Evidence:
    before, since = _around_latest_message(caller)
    on_wire = _by_wire_name(tools)
    # A repeat that was held is no undone write: its first call is the receipt.
    undone = [
        call
        for call in standing(list(known.values()))
        if call.is_write and call.status is not Status.DUPLICATE
    ]
    receipts = [call for call in known.values() if call.is_write and call.status is Status.OK]
    this_turn = (caller.conversation.id, caller.conversation.state.turn)
    is_recent = {call.id: (call.conversation, call.turn) == this_turn for call in receipts}
    is_recent |= {call.id: True for call in run.receipts}
    recent = [actions[call.id] for call in receipts if is_recent[call.id]]
    earlier = [actions[call.id] for call in receipts if not is_recent[call.id]]
    last_asked = max((call.turn for call in known.values() if call.held), default=0)
    return Evidence(
        writes=[Action(tool.name, tool.description) for tool in tools.values() if tool.is_write],
        receipts=[*recent, *_done_past_the_gate(_results(since), on_wire)],
        undone=[actions[call.id] for call in undone],
        reads=[message.text for message in _results([*before, *since]) if not _is_of_write(message, on_wire)],
        earlier=[*earlier, *_done_past_the_gate(_results(before), on_wire)],
        passed_over=[actions[call.id] for call in undone if call.held and call.turn < last_asked],
        corrected=[actions[call.id] for call in undone if _was_corrected(call, receipts)],
        message=latest_prompt(caller),
        offer=before[-2].text if len(before) > 1 and before[-2].role == "model" else "",
        requests=[message.text for message in before if message.is_from_user][-_LATEST_REQUESTS:],
    )


def _was_corrected(call: Call, receipts: Sequence[Call]) -> bool:
    """As when the user, told that an order was not found, gives the right number."""
    return call.status in NOT_FOUND and any(
        (receipt.conversation, receipt.tool) == (call.conversation, call.tool) and receipt.turn > call.turn
        for receipt in receipts
    )


def _is_of_write(result: Message, on_wire: Tools) -> bool:
    tool = on_wire.get(result.answers.name) if result.answers else None
    return tool is not None and tool.is_write


def _done_past_the_gate(results: Sequence[Message], on_wire: Tools) -> Iterator[Action]:
    """An application may have tools of its own beside the gate's. Their results are their receipts."""
    for message in results:
        name = message.answers.name if message.answers else ""
        if name not in on_wire and sounds_like_write(words(name)) and reports_success(message, is_write=True):
            yield Action(name)


def _action(call: Call, tools: Tools) -> Action:
    tool = tools.get(call.tool)
    values = [
        *(lookup.key or lookup.value for lookup in call.lookups),
        *(lookup.label for lookup in call.lookups),
        call.description,
        *scalars(call.arguments),
        *_values_in_result(call),
    ]
    texts = dict.fromkeys(str(value)[:_LONGEST_VALUE] for value in values[:_MOST_VALUES] if value != "")
    return Action(call.tool, tool.description if tool else "", tuple(texts))


def _correction(
    claim: Claim, known: Mapping[str, Call], actions: Mapping[str, Action], phrases: Phrases
) -> Notice | None:
    """The true state of the call that the claim was about, if that can be told."""
    for call_id, action in reversed(list(actions.items())):
        call = known[call_id]
        if action == claim.action and call.status is not Status.OK:
            return Notice(
                notices.outcome(call, phrases), "claim", call.id, action=notices.describe(call, phrases)
            )
    return None


def _without_questions(text: str) -> str:
    """A yes to the model's question could be taken for one to ours."""
    splitter = claims.Sentences()
    sentences = [*splitter.feed(text), splitter.rest()]
    return "".join(each for each in sentences if not each.rstrip().endswith("?")).strip()


def _values_in_result(call: Call) -> list[Any]:
    """A receipt's own result can hold the amount or the new id that the model goes on to name."""
    is_short = call.result_json is not None and len(call.result_json) < _MOST_VALUES * _LONGEST_VALUE
    return list(scalars(loads(str(call.result_json)))) if call.status is Status.OK and is_short else []
