"""Putting a held call or a list of candidates to the user, and finding out whether they agreed."""

import re

from msgspec.structs import replace

from groundcall.core.answers import Answer
from groundcall.core.jsontext import JsonObject, digest, scalars
from groundcall.core.states import Status
from groundcall.gate import attempts, notices
from groundcall.gate.facts import Caller
from groundcall.gate.phrases import ENGLISH, Phrases
from groundcall.ledger import questions
from groundcall.ledger.conversation_state import ConversationState, Question
from groundcall.ledger.past import Earlier
from groundcall.ledger.records import Call

_NUMBER = re.compile(r"\d+")
_PRICE = re.compile(r"(?<=[$€£])\d[\d,.]*+|(?<![\d,.])\d[\d,.]*+(?= ?(?:[$€£]|USD|EUR|GBP))")
# In "refund order A7 with amount 5 and reason late", the "and" joins no two things to choose between.
_AS_ONE_THING = Phrases(and_last="{others}, {last}")


def agreement(call: Call, *, repeat_of: Earlier | None = None) -> str:
    """Names what a yes is a yes to.

    A yes to "go ahead?" is none to "a second time?", and a yes to a charge of $20 is none to one of $80.
    """
    name = f":{call.fingerprint}"
    figures = _NUMBER.findall(call.description)
    return f"{name} {digest([figures, repeat_of and repeat_of.id])[:12]}" if figures or repeat_of else name


async def answer(caller: Caller, name: str) -> Answer | None:
    """What the user said to this in this turn, by the ledger, since another process may have spent a yes."""
    conversation = caller.outermost.conversation
    if name in conversation.state.replies:
        await conversation.refresh()
    return questions.answer_to(conversation.state, name)


async def use_yes(caller: Caller, name: str) -> bool:
    return await caller.outermost.conversation.aupdate(lambda state: questions.use_yes(state, name))


async def ask_to_agree(caller: Caller, call: Call, supplied: JsonObject) -> None:
    """`call.held` has the name of the agreement, and then the holds that the question is about."""
    name, *holds = call.held
    records = [lookup.source for lookup in call.lookups if lookup.key is not None]
    user = caller.outermost

    def ask(state: ConversationState) -> None:
        question = Question(
            call.id,
            state.turn,
            shown=user.shows_holds,
            topic=digest([call.tool, sorted(attempts.spelled(call))]),
            holds=tuple(holds),
            agreement=name,
            text=_in_words(call),
            arguments=supplied,
            record=records[0] if len(records) == 1 else "",
            is_repeat=call.status is Status.DUPLICATE,
            was_refused=call.last_answer is Answer.NO,
        )
        questions.ask(state, question)

    await user.conversation.aupdate(ask)


def _in_words(call: Call) -> str:
    """What a reply is read against. It may repeat these words, as in "yes, both" or "yes, again"."""
    records = sum(lookup.key is not None for lookup in call.lookups)
    several = any(lookup.argument.endswith("[]") for lookup in call.lookups) and records > 1
    return "".join(
        [
            notices.describe(
                _without_rival_amounts(call), _AS_ONE_THING if len(call.lookups) == records == 1 else ENGLISH
            ),
            (", both of them" if records == 2 else ", all of them") if several else "",
            ", again, for a second time, once more" if call.status is Status.DUPLICATE else "",
            "?",
        ]
    )


def _without_rival_amounts(call: Call) -> Call:
    """A refund of 5 gets no yes from "yes, refund $40", even if the order's label says $40."""
    values = set(map(str, scalars(call.arguments))) - {each.key for each in call.lookups}
    if not any(_NUMBER.match(value) for value in values):
        return call
    return replace(
        call, lookups=tuple(replace(each, label=_PRICE.sub("", each.label)) for each in call.lookups)
    )


async def ask_to_pick(caller: Caller, call: Call) -> None:
    """Hold the candidates of a call whose identifiers were not found, or were ambiguous."""
    user = caller.outermost
    lists = {(lookup.source, lookup.candidates) for lookup in call.lookups if lookup.candidates}

    def ask(state: ConversationState) -> None:
        for source, candidates in lists:
            names = {questions.hold_name(source, each.key): each.key for each in candidates}
            held = [name for name, key in names.items() if not _is_meant(user, state, name, key)]
            question = Question(
                call.id,
                state.turn,
                shown=user.shows_holds,
                topic=digest([call.id, list(names)]),
                holds=tuple(held),
                source=source,
                candidates=candidates,
            )
            questions.ask(state, question)

    if lists:
        await user.conversation.aupdate(ask)


def _is_meant(user: Caller, state: ConversationState, name: str, key: str) -> bool:
    """A model's typo does not put in doubt the record that the user has just typed or picked."""
    if held := state.holds.get(name):
        return held.freed and held.turn == state.turn
    return user.transcript is not None and user.transcript.typed(key, within=1)
