"""Reading the user's message as the answer to what they were just asked.

Rules read it first. Where they cannot tell, the `reader` model is asked, if there is one. Whatever the
message is, it ends every open question: only a clear yes, or a clear pick, leaves anything behind.
"""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from groundcall.core.answers import Answer
from groundcall.core.messages import Message, Usage
from groundcall.core.prices import priced
from groundcall.gate.facts import Caller
from groundcall.grounding.mentions import same_value
from groundcall.ledger import questions
from groundcall.ledger.conversation_state import ConversationState, Question

if TYPE_CHECKING:
    from groundcall.consent import Pick
    from groundcall.models.base import Model

_MOST_READ_BY_MODEL = 10

Reading = tuple[Answer, Sequence[str]]
"""Whether the reply is a yes to a question, and the holds that it frees."""


async def hear(caller: Caller, reader: "Model | None") -> None:
    """Does nothing unless the user has spoken since a question was put, so it is safe to call again."""
    conversation = caller.conversation
    turn, asked = conversation.state.turn, questions.to_be_answered(conversation.state)
    if not asked:
        return
    reply = _newest(caller.transcript.messages) if caller.transcript else ""
    # Only the very next message can answer, and only what the user was shown.
    fresh = [each for each in asked if each.turn == turn - 1 and (each.shown or each.answer)]
    lists = {each.candidates for each in fresh if len(each.candidates) > 1}
    readers = [reader if place < _MOST_READ_BY_MODEL else None for place in range(len(fresh))]
    readings = await asyncio.gather(
        *(
            _read(question, reply, model, caller.spent, has_rival_list=len(lists) > 1)
            for question, model in zip(fresh, readers, strict=True)
        )
    )

    def note(state: ConversationState) -> None:
        still_open = questions.to_be_answered(state) if state.turn == turn else []
        for question, (answer, freed) in zip(fresh, readings, strict=True):
            # A button's yes reaches into this turn only if no call has used it.
            is_spent = question.answer and question.agreement not in state.replies
            if question in still_open and not is_spent:
                questions.hold(state, freed, freed=True)
                if question.agreement:
                    questions.agree(state, question, answer)
        if still_open:
            questions.close_answered(state)

    await conversation.aupdate(note)


def _newest(messages: Sequence[Message]) -> str:
    return next((message.text for message in reversed(messages) if message.is_from_user), "")


async def _read(
    question: Question, reply: str, reader: "Model | None", spent: list[Usage], *, has_rival_list: bool
) -> Reading:
    from groundcall import consent  # Its word lists are loaded only once somebody has been asked.

    if question.answer:
        # An application may follow its button with a message of its own, to set the model going.
        stands = question.answer == Answer.YES and consent.read_reply(reply, question.text) is not Answer.NO
        return (Answer.YES if stands else Answer.NO), ()
    if question.candidates:
        picked = await _read_pick(question, reply, reader, spent, has_rival_list=has_rival_list)
        return picked.answer, [questions.hold_name(question.source, key) for key in picked.keys]

    # After a receipt or a refusal, "OK, thanks" only closes the conversation. No model may read more into it.
    must_be_explicit = question.is_repeat or question.was_refused
    answer = consent.read_reply(
        reply, question.text, record=question.record, must_be_explicit=must_be_explicit
    )
    if answer is Answer.UNCLEAR and (typed := _typed_again(question, reply)):
        return Answer.UNCLEAR, typed
    if answer is Answer.UNCLEAR and question.was_refused:
        return Answer.NO, ()  # Their no stands, however often the question is put.
    if answer is Answer.UNCLEAR and reader and not must_be_explicit:
        answer, usage = await consent.ask_reader(reader, question.text, reply)
        spent.append(priced(usage, reader.name))
    return answer, ()


async def _read_pick(
    question: Question, reply: str, reader: "Model | None", spent: list[Usage], *, has_rival_list: bool
) -> "Pick":
    from groundcall import consent

    candidates = [(candidate.key, candidate.label) for candidate in question.candidates]
    picked = consent.read_pick(reply, candidates)
    if has_rival_list:
        # Each list is numbered from 1, so only a pick that holds in any order can be told to mean this one.
        rotated = consent.read_pick(reply, [*candidates[1:], candidates[0]])
        is_by_name = set(rotated.keys) == set(picked.keys) and len(picked.keys) < len(candidates)
        return picked if is_by_name else consent.Pick(Answer.UNCLEAR)
    if picked.answer is Answer.UNCLEAR and reader:
        picked, usage = await consent.ask_reader_to_pick(reader, reply, candidates)
        spent.append(priced(usage, reader.name))
    return picked


def _typed_again(question: Question, reply: str) -> list[str]:
    """The holds of a call whose record or value the user has typed alone, or asked for, in place of a yes."""
    from groundcall import consent

    keys = {name: name.partition(":")[2] for name in question.holds}
    return [
        name
        for name, key in keys.items()
        if same_value(reply.strip(" .!\n")) == same_value(key) or consent.asks_for(reply, key, question.text)
    ]
