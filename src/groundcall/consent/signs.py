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
    OBJECTS = auto()
    UNCLEAR = auto()


def answer_from(signs: Set[Sign]) -> Answer:
    """An objection outweighs everything, and a doubt outweighs any number of yeses."""
    if Sign.OBJECTS in signs:
        return Answer.NO
    if Sign.UNCLEAR in signs:
        return Answer.UNCLEAR
    if Sign.AGREES in signs:
        return Answer.YES
    if Sign.ACKNOWLEDGES in signs:
        return Answer.UNCLEAR if Sign.INQUIRES in signs else Answer.YES
    only_asks = Sign.ASKS_FACT in signs or Sign.INQUIRES in signs
    return Answer.NO if only_asks else Answer.UNCLEAR
