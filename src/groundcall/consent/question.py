"""The question that the user was shown, as far as it decides what a reply means."""

from collections.abc import Iterable, Sequence
from functools import cache

from groundcall.consent.lexicon import actions
from groundcall.consent.lexicon.languages import FALSE_FRIENDS
from groundcall.consent.mail import MAX_REPLY
from groundcall.consent.phrases import Table, Words, listed, words_in
from groundcall.consent.words import MARKS, is_number, words_of
from groundcall.core.cached import cached_property


class Question:
    """A reply may repeat the question's action and its details. Anything new in it is a change."""

    def __init__(self, text: str, record: str = "") -> None:
        self._text = text[:MAX_REPLY]
        self.record = words_of(record)
        """What its only record is, such as "order", which the text may not say."""

    @cached_property
    def words(self) -> list[str]:
        return [word for word in words_of(self._text) if word not in MARKS]

    @cached_property
    def action(self) -> str | None:
        """The first verb alone counts: "Book the room, free to cancel" is no cancellation."""
        return next((action for _, action in _verbs().split(self.words) if action), None)

    def proposes(self, verb: Words) -> bool:
        """Whether this is a verb of the lexicon that names the question's own action."""
        return verb in _verbs().meanings and _verbs().meanings[verb] == self.action

    def is_opposed_by(self, verb: Words) -> bool:
        """As a refund is by "cancel that", and the cancellation of an order by "ship it"."""
        action = _verbs().meanings[verb]
        if action in actions.UNDOING:
            return action != self.action
        return self.action in actions.UNDOING and not words_in(actions.OBJECTS[action]).isdisjoint(self.words)

    def allows_object(self, verb: Words, word: str) -> bool:
        """Whether this is a usual object of the verb, as in "book the table", and the question has no other.

        "Book the car" is no yes to "Book the room?".
        """
        objects = words_in(actions.OBJECTS.get(_verbs().meanings[verb], ""))
        return word in objects and (not self.proposes(verb) or objects.isdisjoint(self.words))

    def is_repeated_by(self, words: Sequence[str]) -> bool:
        """Whether the question has all these words, in this order.

        Order tells "3 tickets" from "2 tickets on May 3". One part of "A and B" may be meant as that
        part alone, so it is not a repetition.
        """
        names_every_part = not words_in(actions.EVERY_PART).isdisjoint(words)
        asked = self.words if names_every_part else self._without_settlement
        if "and" in asked and not names_every_part:
            return False
        if not _currencies(words) <= _currencies(asked):
            return False
        remaining = iter(_details(asked))
        return all(detail in remaining for detail in _details(words))

    @cached_property
    def _without_settlement(self) -> list[str]:
        """Its words, less an ending such as "and refund $29 to your card", which is no second thing to do."""
        if self.words.count("and") != 1:
            return self.words
        at = self.words.index("and")
        action, ending = self.words[:at], self.words[at + 1 :]
        verb, amount = ending[:1], ending[1 : ending.index("to") if "to" in ending else None]
        settles = tuple(verb) in listed(actions.SETTLES) and not self.proposes(tuple(verb))
        is_an_amount = all(is_number(word) or word == "you" or _currencies([word]) for word in amount)
        return action if settles and is_an_amount else self.words

    def has(self, word: str) -> bool:
        """Whether the question has this word or number anywhere."""
        return as_digits(word) in self._vocabulary

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {as_digits(word) for word in self.words}

    def rules_out(self, yes: Words) -> bool:
        """Whether the question is in a language where this word for yes means something else."""
        return not words_in(FALSE_FRIENDS.get(yes[0], "")).isdisjoint(self.words)


def as_digits(word: str) -> str:
    """A number's name in digits. Any other word is returned as it is."""
    names = listed(actions.NUMBERS)
    return str(names.index((word,))) if (word,) in names else word


def _details(words: Iterable[str]) -> list[str]:
    details: list[str] = []
    for word in words:
        if word in words_in(actions.SMALL_WORDS) or _currencies([word]):
            continue
        if details and details[-1] in words_in(actions.DIRECTIONS):
            details[-1] += " " + as_digits(word)
        else:
            details.append(as_digits(word))
    return details


def _currencies(words: Sequence[str]) -> set[str]:
    return {sign for sign, names in actions.CURRENCIES.items() if not words_in(names).isdisjoint(words)}


@cache
def _verbs() -> Table[str]:
    return Table([*actions.UNDOING.items(), *actions.DOING.items()])
