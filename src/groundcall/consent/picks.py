"""Which of some numbered candidates a reply picks.

Each word that points at candidates gives the set of those that it could mean. A clause such as "the
blue lamp" picks the one candidate that is in all of its sets. Other words are passed over if they are
English, and do not refuse, ask or doubt.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from groundcall.consent.answers import Pick
from groundcall.consent.candidates import Candidates
from groundcall.consent.dates import is_date, with_whole_dates
from groundcall.consent.lexicon import actions, places, questions
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.mail import own_text
from groundcall.consent.phrases import Table, Words, listed, phrases_of, words_in
from groundcall.consent.question import as_digits
from groundcall.consent.replies import read_reply
from groundcall.consent.spelling import is_english
from groundcall.consent.words import COMMA, MARKS, QUESTION_MARK, STOP, is_number, is_plain_word, words_of
from groundcall.core.answers import Answer

_HARMLESS_KINDS = (Kind.YES, Kind.OKAY, Kind.LONE_YES, Kind.POLITE, Kind.ACTION)
_REFUSING_KINDS = (Kind.NEGATION, Kind.OBJECTION, Kind.BUT, Kind.ASKS)
_NAMING_KINDS = (Kind.UNKNOWN, Kind.TIME, Kind.CHAT, Kind.AUXILIARY)
_ORDINARY_KINDS = (Kind.UNKNOWN, Kind.FILLER, Kind.CHAT, Kind.AUXILIARY, Kind.WANTS)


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
    words: list[str] = field(default_factory=list)
    """All its words, with "one" in place of each that points at candidates."""
    has_ordinary_words: bool = False
    """Whether some of them neither point nor are known to be harmless."""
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
    if len(candidates) == 1 and _accepts_the_only_one(text):
        return Pick(Answer.YES, (candidates[0][0],))

    shown = Candidates(candidates, text)
    words = _without_amounts(with_whole_dates(shown.with_whole_keys(words_of(text))), shown)
    clauses = _read_clauses(words, shown)
    if QUESTION_MARK in words or any(clause.refuses for clause in clauses):
        return Pick(Answer.NO)
    if any(clause.is_unclear or not _is_understood(clause) for clause in clauses):
        return Pick(Answer.UNCLEAR)
    if any(clause.is_negated for clause in clauses) and not _wanted(clauses):
        return Pick(Answer.NO)
    picked = _picked(clauses, shown.size)
    if not picked:
        return Pick(Answer.UNCLEAR)
    return Pick(Answer.YES, tuple(candidates[at][0] for at in sorted(picked)))


def _accepts_the_only_one(text: str) -> bool:
    words = words_of(text)
    points_at_it = tuple(word for word in words if word not in (COMMA, STOP)) in listed(places.THAT_ONE)
    return points_at_it or read_reply(text) is Answer.YES


def _without_amounts(words: Sequence[str], shown: Candidates) -> list[str]:
    """Leaves out the "$20" of "refund $20 of the kettle". That of "the $20 kettle" has to fit its label."""
    currencies = words_in(",".join(actions.CURRENCIES.values()))
    left_out: set[int] = set()
    for at, pair in enumerate(itertools.pairwise(words)):
        numbers = [word for word in pair if is_number(word) and not shown.fitting(word)]
        is_a_part = not words_in(places.PART_OF).isdisjoint(words[at + 2 : at + 3])
        if numbers and not currencies.isdisjoint(pair) and (is_a_part or shown.is_key_mentioned):
            left_out |= {at, at + 1}
    return [word for at, word in enumerate(words) if at not in left_out]


def _is_understood(clause: _Clause) -> bool:
    """Whether its ordinary words can be passed over."""
    if not clause.has_ordinary_words:
        return True
    if clause.is_negated or clause.takes_all or (clause.places and not clause.descriptions):
        return False  # "I have 2" and "it is my first time" name no place.
    if clause.follows_and and not clause.points and clause.words[0] not in words_in(places.REMARKS):
        return False  # "The lamp and the sofa" asks for something that is not on the list.
    asks = clause.words[0] in words_in(f"{questions.AUXILIARIES}, {questions.PROPOSES}")
    orders = any(phrase.kind is Kind.ACTION for phrase in phrases_of(clause.words))
    facts = words_in(questions.INFORMATION).intersection(clause.words) - words_in(places.FILLERS)
    if asks or (facts and not orders) or not words_in(places.MISGIVINGS).isdisjoint(clause.words):
        return False
    if clause.words[-1] in words_in(places.ALL_IS_WELL):
        return False
    is_a_remark = clause.words[0] in words_in(places.REMARKS) and all(map(is_plain_word, clause.words))
    return is_a_remark or is_english(clause.words)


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
        is_a_remark = any(clause.has_ordinary_words and not clause.follows_and for clause in wanted[1:])
        if refused or is_a_remark or not is_list:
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
        is_numeric = is_number(as_digits(phrase[0])) or is_date(phrase[0])
        if role is None and not ends_clause and not is_numeric:
            others.append(phrase[0])
            continue
        _read_other_words(others, clause, shown)
        others.clear()
        if not ends_clause and role is not _Role.AND:
            clause.words += phrase if role is _Role.FILLER and phrase != ("#",) else ["one"]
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
    digits = word if is_date(word) else as_digits(word).rstrip("stndrh")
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
        clause.words += ["one"] if fitting and phrase.kind in _NAMING_KINDS else phrase.words
        if phrase.kind is Kind.NEGATION and not clause.points:
            clause.is_negated = True
        elif phrase.kind in _REFUSING_KINDS:
            clause.refuses = True
        elif phrase.kind is Kind.OKAY and len(clause.words) > len(phrase.words):
            clause.is_unclear = True  # "OK, the lamp" picks it. "The lamp was OK" rules it out.
        elif phrase.kind in _HARMLESS_KINDS:
            continue
        elif fitting and phrase.kind in _NAMING_KINDS:
            clause.descriptions.append(fitting)
        elif phrase.kind in _ORDINARY_KINDS:
            clause.has_ordinary_words = True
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
