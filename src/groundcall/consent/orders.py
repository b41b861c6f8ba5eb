"""Whether a message that has a value in it plainly asks for that value to be used.

People also quote a value to warn of it or to ask about it, in more ways than a list could hold. So an order
is known by its form: it opens with a verb that fits the action, and every other word is a harmless one.
"""

import re
from collections.abc import Sequence
from functools import cache

from groundcall.consent.lexicon import actions, explicit
from groundcall.consent.mail import own_text
from groundcall.consent.phrases import Table, Words, listed, words_in
from groundcall.consent.question import Question
from groundcall.consent.words import COMMA, QUESTION_MARK, STOP, is_number, words_of
from groundcall.grounding.mentions import Passage, Wanted

_QUOTATION_MARK = re.compile("[\"\u201c\u201d\u201e\u00ab\u00bb]|(?<!\\w)['\u2018]")


def asks_for(message: str, value: object, action: str) -> bool:
    """True of "Please pay 80 euros to X". False of "Do not pay X", "Is X theirs?" and whatever is unclear.

    Args:
        message: What the user wrote.
        value: The X that stands in it.
        action: What would be done with the value, in words or as a tool's name.
    """
    passage = Passage(own_text(message) or "")
    span = passage.find(Wanted(value))
    if span is None or _QUOTATION_MARK.search(passage.text):
        return False
    words = words_of(f"{passage.text[: span[0]]} it {passage.text[span[1] :]}")
    phrases = list(_openings().split([word for word in words if word not in (COMMA, STOP)]))
    start = next((at for at, (_, opens) in enumerate(phrases) if not opens), len(phrases))
    order = [word for phrase, _ in phrases[start:] for word in phrase]
    if any(phrase in listed(explicit.ASKS_POLITELY) for phrase, _ in phrases[:start]):
        order = [word for word in order if word != QUESTION_MARK]
    return bool(order) and _fits((order[0],), Question(action)) and _is_harmless(order[1:], Question(action))


def _fits(verb: Words, action: Question) -> bool:
    if list(verb) == action.words[:1] or action.proposes(verb):
        return True
    return verb in listed(explicit.GIVES_A_VALUE) and action.action not in actions.UNDOING


def _is_harmless(words: Sequence[str], action: Question) -> bool:
    known = words_in(",".join([explicit.IN_AN_ORDER, *actions.CURRENCIES.values()]))
    return all(word in known or is_number(word) or action.has(word) for word in words)


@cache
def _openings() -> Table[bool]:
    return Table([(True, explicit.LEADS_TO_AN_ORDER), (True, explicit.ASKS_POLITELY)])
