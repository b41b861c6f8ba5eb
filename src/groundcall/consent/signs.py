"""What the parts of a reply show, and the answer that they add up to."""

from collections.abc import Set
from enum import Enum, auto

from groundcall.core.answers import Answer


class Sign(Enum):
    """A harmless part shows nothing, and has no sign."""

    AGREES = auto()
    ACKNOWLEDGES = auto()
    """As "OK" does. It agrees, though "OK, how much is it?" is still weighing."""
    ASKS_FACT = auto()
    INQUIRES = auto()
    """Asks for something that may bear on the decision, such as the price."""
    HESITATES = auto()
    """As the "but" of "yes, but who directed it?" does. It takes a clear yes to outweigh this."""
    CHATS = auto()
    """Says something in everyday words, which could be a brush-off after a mere "OK"."""
    OBJECTS = auto()
    UNCLEAR = auto()


def answer_from(signs: Set[Sign]) -> Answer:
    """An objection outweighs everything, and a doubt outweighs any number of yeses."""
    if Sign.OBJECTS in signs:
        return Answer.NO
    if Sign.UNCLEAR in signs:
        return Answer.UNCLEAR
    if Sign.AGREES in signs:
        only_asks_facts = Sign.ASKS_FACT in signs and Sign.INQUIRES not in signs
        return Answer.UNCLEAR if Sign.HESITATES in signs and not only_asks_facts else Answer.YES
    if Sign.ACKNOWLEDGES in signs:
        is_weighing = not signs.isdisjoint({Sign.INQUIRES, Sign.HESITATES, Sign.CHATS})
        return Answer.UNCLEAR if is_weighing else Answer.YES
    only_asks = Sign.ASKS_FACT in signs or Sign.INQUIRES in signs
    return Answer.NO if only_asks else Answer.UNCLEAR
