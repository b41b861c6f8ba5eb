"""A call is reviewed once, although the model makes it again after an objection or after the user's yes."""

from typing import Any

from msgspec.structs import replace

from groundcall.gate.facts import Caller
from groundcall.gate.reviewer import Reviewer
from groundcall.grounding.transcript import Transcript
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.records import Call, Review
from groundcall.tools.tool import Tool


async def fresh(reviewer: Reviewer, tool: Tool[..., Any], call: Call, caller: Caller) -> Review:
    transcripts: list[Transcript] = []
    each: Caller | None = caller
    while each and each.transcript:
        transcripts.insert(0, each.transcript)
        each = each.outer
    review, usage = await reviewer.review(call, tool.description, transcripts, caller.conversation.now())
    caller.spent.append(usage)
    return review


def recalled(conversation: Conversation, call: Call) -> Review | None:
    """Of this turn or the last. After that, the dialogue is no longer the one that was reviewed."""
    review = conversation.state.reviews.get(call.fingerprint)
    return review if review and _is_recent(conversation.state, review) else None


async def remember(conversation: Conversation, call: Call) -> None:
    review = call.review

    def note(state: ConversationState) -> None:
        state.reviews = {name: each for name, each in state.reviews.items() if _is_recent(state, each)}
        if review:
            state.reviews[call.fingerprint] = replace(review, turn=state.turn)

    if review:
        await conversation.aupdate(note)


async def forget(conversation: Conversation, call: Call) -> None:
    """Once a call has gone ahead, the same one again is another call."""
    if call.fingerprint in conversation.state.reviews:
        await conversation.aupdate(lambda state: state.reviews.pop(call.fingerprint, None))


def _is_recent(state: ConversationState, review: Review) -> bool:
    return review.turn >= state.turn - 1
