"""How a run ends: its verdict is drawn and stored, and its conversation is given back."""

import contextlib
from collections.abc import Callable

from msgspec.structs import replace

from groundcall.agent import state
from groundcall.agent.progress import Progress
from groundcall.agent.state import Trigger
from groundcall.core.jsontext import dumps
from groundcall.core.messages import SHOWN_NOTE, Message, ToolRequest
from groundcall.core.states import OPEN
from groundcall.gate import verdict
from groundcall.ledger import history, questions
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.records import Call, Delivery, Run


async def end(progress: Progress, *, is_shown: bool) -> Run:
    """`is_shown` is False if an error is raised, so that the application gets no text to show."""
    conversation, lead = progress.conversation, progress.lead
    if waiting := [call.id for call in progress.calls.values() if call.status in OPEN]:
        progress.update(await progress.runs.current(conversation, waiting))
    ended = replace(progress.so_far(), ended_at=conversation.now())
    run = verdict.conclude(ended, lead.wording, lead.gate.phrases)
    run = _with_delivery(progress, run, is_shown=is_shown)
    shown = {notice.call for notice in run.notices if notice.asks and is_shown}
    if run.notices and is_shown and not history.unanswered(conversation.messages)[1]:
        conversation.messages.append(Message("note", SHOWN_NOTE + dumps(run.text), failed=True))
    offered, window = progress.offered, progress.viewport.window

    def remember(stored: ConversationState) -> None:
        questions.show_only(stored, shown)
        stored.offered, stored.window = offered, window

    known = conversation.state
    has_changed = known.questions or (offered, window) != (known.offered, known.window)
    await progress.runs.end(progress.lease, conversation, run, remember if has_changed else None)
    if is_shown and progress.speaker:
        progress.speaker.end_with(run.text)
    return run


async def break_off(
    progress: Progress, reason: str, may_write: Callable[[ToolRequest], bool], *, is_shown: bool
) -> Run:
    """The phase stays, so `resume` can take the run up again."""
    conversation = progress.conversation
    progress.run = state.move(progress.run, Trigger.BROKEN_OFF, reason)
    if progress.run.phase == "talking":
        progress.run = replace(progress.run, model_text="")
    with contextlib.suppress(Exception):  # What broke the run off is the error to report.
        await progress.take_in_nested()
        stored = await progress.runs.calls(conversation, progress.run.id)
        progress.update(stored)
        own = [call for call in stored if call.run == progress.run.id]
        # An answer of "interrupted" would leave no trace of a write, and let the model claim it.
        if not any(map(may_write, _not_taken(conversation.messages, own))):
            conversation.messages += history.closing(conversation.messages, own)
        return await end(progress, is_shown=is_shown)
    return unstored(progress)


def unstored(progress: Progress) -> Run:
    """The verdict for when the ledger cannot be reached."""
    return verdict.conclude(progress.so_far(), phrases=progress.lead.gate.phrases)


def _not_taken(messages: list[Message], made: list[Call]) -> list[ToolRequest]:
    """The requests that have no call yet. `resume` takes them; a new message closes them."""
    step, requests = history.unanswered(messages)
    taken = {call.position for call in made if call.step == step}
    return [request for position, request in requests.items() if position not in taken]


def _with_delivery(progress: Progress, run: Run, *, is_shown: bool) -> Run:
    """Record what the user gets, since it cannot be worked out from the history afterwards."""
    speaker, conversation = progress.speaker, progress.conversation
    if speaker:
        text = speaker.all_with(run.text) if is_shown else "".join(speaker.spoken)
    else:
        text = run.text if is_shown else ""
    delivery = Delivery(text, conversation.now(), len(conversation.messages), is_whole=is_shown)
    return replace(run, delivered=(*run.delivered, delivery)) if text else run
