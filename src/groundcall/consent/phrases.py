"""Finding the lexicon's phrases among a reply's words. Tables are built at their first use."""

import itertools
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from groundcall.consent.lexicon import actions
from groundcall.consent.lexicon.english import ENGLISH, OFTEN_MISTYPED, THANKS_FOR, UNSPOKEN
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.lexicon.languages import LANGUAGES
from groundcall.consent.words import COMMA, is_plain_word, words_of

Meaning = TypeVar("Meaning")
Words = tuple[str, ...]

_CHOICE = re.compile(r"\(([^()]*)\)")
_REPEATED_LETTER = re.compile(r"([^\W\d])\1+")
_LONG_WORD = 7
# Not `LONE_YES`: "anoo" is how Japanese hesitates.
_STRETCHED_KINDS = (Kind.YES, Kind.OKAY, Kind.NEGATION, Kind.POLITE)


@cache
def listed(text: str) -> tuple[Words, ...]:
    """The phrases of one of the lexicon's lists, in order, with their choices written out."""
    phrases = []
    for entry in text.split(","):
        choices = [part.split("|") for part in _CHOICE.split(entry.replace("\n", " "))]
        phrases += [tuple(words_of(" ".join(parts))) for parts in itertools.product(*choices)]
    return tuple(phrase for phrase in phrases if phrase)


@cache
def words_in(text: str) -> frozenset[str]:
    """Every word in one of the lexicon's lists."""
    return frozenset(itertools.chain.from_iterable(listed(text)))


class Table(Generic[Meaning]):
    """Phrases and their meanings, from pairs of a meaning and a list. A phrase keeps its first meaning."""

    def __init__(self, lists: Iterable[tuple[Meaning, str]]) -> None:
        self.meanings: dict[Words, Meaning] = {}
        self._longest: dict[str, int] = {}
        for meaning, text in lists:
            for phrase in listed(text):
                self.meanings.setdefault(phrase, meaning)
                self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def split(self, words: Sequence[str]) -> Iterator[tuple[Words, Meaning | None]]:
        """Cut words into the longest phrases, from the left. A word that starts none has no meaning."""
        start = 0
        while start < len(words):
            phrase = tuple(words[start : start + self._longest.get(words[start], 1)])
            while len(phrase) > 1 and phrase not in self.meanings:
                phrase = phrase[:-1]
            yield phrase, self.meanings.get(phrase)
            start += len(phrase)


@dataclass(frozen=True, slots=True)
class Phrase:
    words: Words
    kind: Kind

    @property
    def is_comma(self) -> bool:
        return self.words == (COMMA,)


def phrases_of(words: Sequence[str]) -> list[Phrase]:
    """Every word, as part of a phrase of some kind. Marks are `UNKNOWN`."""
    spelt = [_as_meant(word) for word in words if word not in words_in(UNSPOKEN)]
    phrases: list[Phrase] = []
    for found, kind in _kinds().split(spelt):
        if kind is None and phrases and phrases[-1].words in listed(THANKS_FOR) and is_plain_word(found[0]):
            phrases[-1] = Phrase(phrases[-1].words + found, Kind.POLITE)
        else:
            phrases.append(Phrase(found, kind or Kind.UNKNOWN))
    return phrases


def _as_meant(word: str) -> str:
    """Reads "yesss" as "yes", "nooo" as "no" and "corrct" as "correct". A known word is left alone."""
    meanings = _kinds().meanings
    if (word,) in meanings:
        return word
    shorter = _REPEATED_LETTER.sub(r"\1", word)
    if len(shorter) > 1 and meanings.get((shorter,)) in _STRETCHED_KINDS:
        return shorter
    return _slips().get(word, word)


@cache
def _slips() -> dict[str, str]:
    """Each often mistyped word, by its forms with one letter wrong.

    The first letter is kept, since "might" is no "right". So is every letter of a short word, which can
    only be dropped, doubled or swapped: "words" is no "works".
    """
    slips = {}
    for word in words_in(OFTEN_MISTYPED):
        for at in range(1, len(word) - 1):
            before, letter, after = word[:at], word[at], word[at + 1 :]
            slips[before + after] = word
            slips[before + letter * 2 + after] = word
            slips[before + after[0] + letter + after[1:]] = word
        if len(word) >= _LONG_WORD:
            slips[word[:-1]] = word
            for at, letter in itertools.product(range(1, len(word) + 1), string.ascii_lowercase):
                slips[word[:at] + letter + word[at:]] = word
                slips[word[:at] + letter + word[at + 1 :]] = word
    return slips


@cache
def _kinds() -> Table[Kind]:
    verbs = {Kind.ACTION: ",".join([*actions.UNDOING.values(), *actions.DOING.values()])}
    sources = [ENGLISH, {Kind.POLITE: THANKS_FOR}, verbs, *LANGUAGES.values()]
    return Table((kind, source[kind]) for kind in Kind for source in sources if kind in source)
