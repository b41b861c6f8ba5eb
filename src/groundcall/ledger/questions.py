"""What has been put to the user, and what they answered. These change a conversation's state, with no I/O.

Three things are kept:

- A `Question` is a held call, or a list of candidates. It is open until the user's next message.
- A `Reply` is the answer to a held call. It lasts for one turn, and a yes is good for one call.
- A `Hold` is a record or a value that a write may not take, until the user has picked it.
"""

from collections.abc import Collection, Iterable

from groundcall.core.answers import Answer
from groundcall.core.errors import DecisionError, UsageError
from groundcall.core.states import Status
from groundcall.ledger.conversation_state import ConversationState, Hold, Question, Reply
from groundcall.ledger.records import Call, Candidate

_MAX_HOLDS, _MAX_QUESTIONS = 1000, 100


def hold_name(source: str, key: str) -> str:
    return f"{source}:{key}"


def hold(state: ConversationState, names: Iterable[str], *, freed: bool = False) -> None:
    for name in names:
        state.holds.pop(name, None)
        state.holds[name] = Hold(state.turn, freed=freed)
    while len(state.holds) > _MAX_HOLDS:
        del state.holds[next(iter(state.holds))]


def ask(state: ConversationState, question: Question) -> None:
    """Words no longer answer an earlier question on its topic: a yes to 50 would be one to 100 too."""
    others = [each for each in state.questions if each.answer or not _is_the_same(each, question)]
    for other in others:
        other.shown = other.shown and other.topic != question.topic
    listed = {name for each in others if each.candidates and not each.answer for name in each.holds}
    if question.agreement and question.holds and listed.issuperset(question.holds):
        question.shown = False  # The user is shown the list, and not the model's guess from it.
    hold(state, question.holds)
    state.questions = [*others, question][-_MAX_QUESTIONS:]


def _is_the_same(one: Question, other: Question) -> bool:
    return (one.agreement, one.topic) == (other.agreement, other.topic)


def show_only(state: ConversationState, call_ids: Collection[str | None]) -> None:
    """Words can answer only what the user has just been shown. Buttons can still answer the others."""
    for question in state.questions:
        question.shown = question.call in call_ids


def agree(state: ConversationState, question: Question, answer: Answer) -> None:
    state.replies[question.agreement] = Reply(answer, state.turn, question.holds)


def pick(state: ConversationState, source: str, keys: Iterable[str]) -> None:
    hold(state, [hold_name(source, key) for key in keys], freed=True)


def answer_to(state: ConversationState, agreement: str) -> Answer | None:
    """What the user said to this call in this turn, if they were asked."""
    reply = state.replies.get(agreement)
    return reply.answer if reply and reply.turn == state.turn else None


def use_yes(state: ConversationState, agreement: str) -> bool:
    """Spend a yes, if there is one. The records of its call are the user's choice from then on."""
    if answer_to(state, agreement) is not Answer.YES:
        return False
    names = state.replies.pop(agreement).holds
    hold(state, [name for name in names if not name.startswith("Mentioned:")], freed=True)
    return True


# Buttons


def require_question(call: Call) -> None:
    if not (call.held or call.did_you_mean):
        raise UsageError(f"Call {call.id} is {call.status}, and holds no question for the user.")


def open_question(state: ConversationState, call: Call, key: str | None = None) -> Question:
    """The question that a button under this call answers. With `key`, the list that has that candidate."""
    require_question(call)
    if key is None and not call.held:
        raise UsageError(
            f"Call {call.id} asks which candidate is meant, and yes would not answer that. Use choose."
        )
    if key is not None and key not in [candidate.key for candidate in call.did_you_mean]:
        keys = ", ".join(candidate.key for candidate in call.did_you_mean) or "it has none"
        raise UsageError(f"{key!r} is not a candidate of call {call.id}. Choose one of: {keys}.")
    for question in _questions_of(state, call):
        fits = key is None or any(candidate.key == key for candidate in question.candidates)
        if question.turn == state.turn and fits:
            return question
    raise DecisionError(
        f"The question of call {call.id} is over, as the conversation has gone on. It has to be asked again."
    )


def _questions_of(state: ConversationState, call: Call) -> list[Question]:
    """A model that repeats a held call makes a new one, whose question is still this one's."""
    own = [each for each in state.questions if each.call == call.id]
    is_held = call.held and call.status is not Status.CANCELLED
    return own or [
        each for each in state.questions if is_held and each.agreement == call.held[0] and not each.answer
    ]


def press(state: ConversationState, call: Call, key: str | None = None) -> Question:
    """The user's yes to a held call, or their choice of `key`. A second click changes nothing."""
    question, answer = open_question(state, call, key), Answer.YES if key is None else f"key {key}"
    if question.answer and question.answer != answer:
        raise DecisionError(f"The question of call {call.id} has been answered otherwise.")
    if not question.answer and key is None:
        agree(state, question, Answer.YES)
    elif key is not None:
        pick(state, question.source, [key])
    question.answer = answer
    return question


def decline(state: ConversationState, call: Call) -> None:
    """The user's no. It also takes back a yes that has not been used."""
    for question in _questions_of(state, call):
        is_unused = question.agreement and answer_to(state, question.agreement) is Answer.YES
        if question.answer not in ("", Answer.NO) and not is_unused:
            raise DecisionError(f"The user has already agreed to call {call.id}, and that has been acted on.")
        question.answer = Answer.NO
        if question.agreement:
            agree(state, question, Answer.NO)
    # A yes in words ends its question, and must be taken back all the same.
    if call.held and answer_to(state, call.held[0]) is Answer.YES:
        del state.replies[call.held[0]]


def to_be_answered(state: ConversationState) -> list[Question]:
    """The questions of earlier turns. The user has spoken since, which ends each of them."""
    return [each for each in (*state.questions, *_of_format_0001(state)) if each.turn < state.turn]


def close_answered(state: ConversationState) -> None:
    state.questions = [each for each in state.questions if each.turn >= state.turn]
    state.replies = {name: reply for name, reply in state.replies.items() if reply.turn >= state.turn}
    for held in state.holds.values():
        held.shown = False


def _of_format_0001(state: ConversationState) -> list[Question]:
    """That format kept no questions, only which holds had been shown."""
    found: dict[tuple[str, int], Question] = {}
    for name, held in state.holds.items():
        source, _, key = name.partition(":")
        if held.shown and not source:
            found[name, held.turn] = Question("", held.turn, shown=True, agreement=name)
        elif held.shown:
            listed = found.setdefault((source, held.turn), Question("", held.turn, shown=True, source=source))
            listed.candidates += (Candidate(key),)
    return list(found.values())
