"""Which of some numbered candidates a reply picks.

Each word that points at candidates gives the set of those that it could mean. A clause such as "the
blue lamp" picks the one candidate that is in all of its sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from groundcall.consent.answers import Pick
from groundcall.consent.candidates import Candidates
from groundcall.consent.lexicon import places
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.mail import own_text
from groundcall.consent.phrases import Table, Words, phrases_of
from groundcall.consent.question import as_digits
from groundcall.consent.replies import read_reply
from groundcall.consent.words import MARKS, QUESTION_MARK, is_number, words_of
from groundcall.core.answers import Answer

_HARMLESS_KINDS = (Kind.YES, Kind.OKAY, Kind.LONE_YES, Kind.POLITE, Kind.ACTION)
_REFUSING_KINDS = (Kind.NEGATION, Kind.OBJECTION, Kind.ASKS)


class _Role(Enum):
    """What a phrase does in a pick. A place has its number for a role."""

    NO_PICK = auto()
    LAST = auto()
    BOTH = auto()
    ALL = auto()
    AND = auto()
    OPTION = auto()
    FILLER = auto()


@dataclass
class _Clause:
    """What the words up to a mark or an "and" say."""

    follows_and: bool = False
    is_negated: bool = False
    places: list[set[int]] = field(default_factory=list)
    """For each number or place, the candidates that it could mean."""
    descriptions: list[set[int]] = field(default_factory=list)
    """The same for each key, and each word of a label."""
    takes_all: bool = False
    refuses: bool = False
    is_unclear: bool = False

    @property
    def points(self) -> bool:
        return bool(self.places or self.descriptions or self.takes_all)


def read_pick(reply: str, candidates: Sequence[tuple[str, str]]) -> Pick:
    """Read a reply to a list by rules alone.

    A candidate is picked by its key, by its place, or by words that fit its label alone. A yes picks an
    only candidate. Naming one in a question or a refusal is no pick.

    Args:
        reply: What the user wrote.
        candidates: The key and the label of each, in the order in which they were numbered from 1.
    """
    text = own_text(reply)
    if text is None or not candidates:
        return Pick(Answer.UNCLEAR)
    if len(candidates) == 1 and read_reply(text) is Answer.YES:
        return Pick(Answer.YES, (candidates[0][0],))

    shown = Candidates(candidates, text)
    words = shown.with_whole_keys(words_of(text))
    clauses = _read_clauses(words, shown)
    if QUESTION_MARK in words or any(clause.refuses for clause in clauses):
        return Pick(Answer.NO)
    if any(clause.is_unclear for clause in clauses):
        return Pick(Answer.UNCLEAR)
    if any(clause.is_negated for clause in clauses) and not _wanted(clauses):
        return Pick(Answer.NO)
    picked = _picked(clauses, shown.size)
    if not picked:
        return Pick(Answer.UNCLEAR)
    return Pick(Answer.YES, tuple(candidates[at][0] for at in sorted(picked)))


def _wanted(clauses: Sequence[_Clause]) -> list[_Clause]:
    """The clauses that ask for a candidate. A bare "no" takes back all that came before it."""
    wanted: list[_Clause] = []
    for clause in clauses:
        if clause.is_negated and not clause.points:
            wanted.clear()
        elif clause.points and not clause.is_negated:
            wanted.append(clause)
    return wanted


def _picked(clauses: Sequence[_Clause], size: int) -> set[int]:
    """Empty unless every clause is certain, and they agree with each other."""
    wanted = _wanted(clauses)
    meant = [_meant_by(clause, size) for clause in wanted]
    if not all(meant):
        return set()
    picked: set[int] = set().union(*meant)
    refused = [clause for clause in clauses if clause.is_negated and clause.points]
    if any(not _meant_by(clause, size) or picked & _meant_by(clause, size) for clause in refused):
        return set()
    if len(wanted) > 1 and len(picked) > 1:
        # "First, the lamp" is no list of two, and in "not 1, 2 and 3" the "not" may reach to the end.
        is_list = wanted[-1].follows_and or len({bool(clause.places) for clause in wanted}) == 1
        if refused or not is_list:
            return set()
    return picked


def _meant_by(clause: _Clause, size: int) -> set[int]:
    """One candidate, or all of them. Empty if that is not certain."""
    everyone = set(range(size))
    described = everyone.intersection(*clause.descriptions)
    if clause.takes_all:
        return everyone if described == everyone and not clause.places else set()
    if clause.places and 1 < len(described) < size:
        return set()  # "The second lamp" may count the lamps, or the whole list.
    meant = described.intersection(*clause.places)
    return meant if len(meant) == 1 else set()


def _read_clauses(words: Sequence[str], shown: Candidates) -> list[_Clause]:
    clauses = [_Clause()]
    others: list[str] = []
    previous: _Role | int | None = None
    for phrase, role in [*_roles().split(words), ((".",), None)]:
        clause = clauses[-1]
        ends_clause = phrase[0] in MARKS or (phrase == ("but",) and clause.is_negated)
        if role is None and not ends_clause and not is_number(as_digits(phrase[0])):
            others.append(phrase[0])
            continue
        _read_other_words(others, clause, shown)
        others.clear()
        if ends_clause:
            clauses.append(_Clause())
        elif role is _Role.AND:
            clauses.append(_Clause(follows_and=True, is_negated=clause.is_negated))
        elif role is None or (phrase == ("one",) and _is_number_one(clause, words)):
            _read_number(phrase[0], clause, shown, is_place=previous is _Role.OPTION)
        else:
            _read_role(phrase, role, clause, shown)
        previous = role
    return clauses


def _is_number_one(clause: _Clause, words: Sequence[str]) -> bool:
    """It is in "one and three" and "number one". It is not in "the blue one" or "the one with a lid"."""
    return not clause.points and "the" not in words and "a" not in words


def _read_number(word: str, clause: _Clause, shown: Candidates, *, is_place: bool) -> None:
    digits = as_digits(word).rstrip("stndrh")
    at_place = shown.at_place(digits)
    if is_place:
        clause.places.append(at_place)
        return
    fitting = shown.fitting(word) | shown.fitting(digits)
    if at_place:
        clause.places.append(at_place | fitting)
    else:
        clause.descriptions.append(fitting)


def _read_role(phrase: Words, role: _Role | int, clause: _Clause, shown: Candidates) -> None:
    if isinstance(role, int) or role is _Role.LAST:
        place = role if isinstance(role, int) else shown.size
        # "First" may also be the label "First class".
        in_labels = shown.fitting(phrase[0]) if len(phrase) == 1 else set()
        clause.places.append(shown.at_place(str(place)) | in_labels)
    elif role in (_Role.ALL, _Role.BOTH):
        clause.takes_all = True
        clause.is_unclear |= bool(shown.fitting(phrase[-1])) or (role is _Role.BOTH and shown.size != 2)
    elif role is _Role.NO_PICK:
        clause.refuses = True


def _read_other_words(words: Sequence[str], clause: _Clause, shown: Candidates) -> None:
    for phrase in phrases_of(words):
        fitting = set.intersection(*(shown.fitting(word) for word in phrase.words))
        if phrase.kind is Kind.NEGATION and not clause.points:
            clause.is_negated = True
        elif phrase.kind in _REFUSING_KINDS:
            clause.refuses = True
        elif phrase.kind in _HARMLESS_KINDS:
            continue
        elif fitting and phrase.kind in (Kind.UNKNOWN, Kind.TIME):
            clause.descriptions.append(fitting)
        else:
            clause.is_unclear = True


@cache
def _roles() -> Table[_Role | int]:
    lists: list[tuple[_Role | int, str]] = [
        (_Role.NO_PICK, places.NO_PICK),
        *enumerate(places.PLACES, start=1),
        (_Role.LAST, places.LAST),
        (_Role.BOTH, places.BOTH),
        (_Role.ALL, places.ALL),
        (_Role.AND, places.AND),
        (_Role.OPTION, places.OPTION),
        (_Role.FILLER, places.FILLERS),
    ]
    return Table(lists)
