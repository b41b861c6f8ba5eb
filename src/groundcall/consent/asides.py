"""Questions that come with a yes.

"Yes. What's their phone number?" agrees, and asks for a fact. "Yes, can I undo it?" has not decided.
"""

from collections.abc import Iterator, Sequence, Set
from enum import Enum, auto
from functools import cache

from groundcall.consent.lexicon import actions, facts
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.phrases import Phrase, Table, phrases_of, words_in
from groundcall.consent.question import Question, as_digits
from groundcall.consent.signs import Sign
from groundcall.consent.words import is_number

_OPENER_KINDS = (Kind.ASKS, Kind.WANTS, Kind.AUXILIARY)
_SUBJECT_KINDS = (Kind.FILLER, Kind.UNKNOWN, Kind.TIME, Kind.ACTION)
# A question may name things that no list has, as in "Where is the dentist's office?".
_MAX_UNKNOWN_WORDS = 6


class _Role(Enum):
    ABOUT_THE_ACTION = auto()
    PRICE = auto()
    FACT = auto()
    FEATURE = auto()
    LINK = auto()


_TOPICS = frozenset({_Role.PRICE, _Role.FACT, _Role.FEATURE})


def start_of_asides(phrases: Sequence[Phrase], *, asks: bool) -> int:
    """Where a sentence stops stating and starts to ask. Its length, if it never does.

    `asks` says that it ends in a question mark, which makes a question of "It arrives when?" and "Address?".
    """
    clause_start = 0
    for at, phrase in enumerate(phrases):
        if phrase.kind in (Kind.ASKS, Kind.WANTS):
            return at
        if phrase.kind is Kind.AUXILIARY:
            if at == clause_start:
                return at
        elif phrase.is_comma or phrase.kind not in _SUBJECT_KINDS:
            clause_start = at + 1
        elif asks and phrase.kind is Kind.UNKNOWN:
            return clause_start
    return len(phrases)


def read_asides(phrases: Sequence[Phrase], question: Question, *, asks: bool) -> Iterator[Sign]:
    """A sign for each clause, so that an order cannot ride along behind a question."""
    opener = Phrase((), Kind.WANTS)
    is_reported = False
    for number, (clause, follows_and) in enumerate(_clauses(phrases)):
        kinds = [phrase.kind for phrase in clause]
        if number > 0 and _is_empty(clause):
            continue
        if kinds[0] in _OPENER_KINDS:
            opener = clause[0]
            is_reported |= not words_in(facts.REPORTS).isdisjoint(opener.words)
            if not is_reported and _is_a_condition(clause, asks=asks):
                yield Sign.OBJECTS
            elif clause[1:] or not is_reported:  # "Tell me," only leads up to the question.
                yield _read_clause(opener, clause[1:], question)
        elif is_reported and follows_and and clause[0].words == ("if",):
            yield _read_clause(Phrase((), Kind.ASKS), clause[1:], question)
        elif kinds[0] is Kind.ACTION:
            yield Sign.OBJECTS if question.is_opposed_by(clause[0].words) else Sign.UNCLEAR
        else:
            # "The address and the phone number" goes on as it began. Other fragments may be requests.
            kind = opener.kind if follows_and else Kind.WANTS
            yield _read_clause(Phrase((), Kind.ASKS if Kind.ASKS in kinds else kind), clause, question)


def _is_a_condition(clause: Sequence[Phrase], *, asks: bool) -> bool:
    """Tells "when it arrives" from "when does it arrive", by the word that comes next."""
    first, *rest = [word for phrase in clause for word in phrase.words]
    if first not in words_in(facts.CONJUNCTIONS):
        return False
    if asks:
        return not words_in(facts.PEOPLE).isdisjoint(rest[:1])
    return words_in(facts.AFTER_A_QUESTION_WORD).isdisjoint(rest[:1])


def _is_empty(clause: Sequence[Phrase]) -> bool:
    """As the ends of "where is it from and going to" and "is it far, by any chance" are."""
    words = [word for phrase in clause for word in phrase.words]
    if clause[0].kind in _OPENER_KINDS or not words_in(actions.SMALL_WORDS).isdisjoint(words):
        return False  # With "the" or "it", the clause names something.
    return all(role is _Role.LINK for _, role in _roles().split(words))


def _clauses(phrases: Sequence[Phrase]) -> Iterator[tuple[list[Phrase], bool]]:
    """Cut at each comma and "and". Says of each clause whether it follows an "and"."""
    clause: list[Phrase] = []
    follows_and = False
    for phrase in phrases:
        if phrase.is_comma or phrase.kind is Kind.AND:
            if clause:
                yield clause, follows_and
            clause, follows_and = [], phrase.kind is Kind.AND
        elif clause or phrase.kind is not Kind.POLITE:
            clause.append(phrase)
    if clause:
        yield clause, follows_and


def _read_clause(opener: Phrase, rest: Sequence[Phrase], question: Question) -> Sign:
    """`opener` has no words if the clause has none of its own, and only goes on from another."""
    body = [word for phrase in rest for word in phrase.words]
    if _objects(body, question):
        return Sign.OBJECTS

    topics_of_opener = [word for word in opener.words if _roles().meanings.get((word,)) in _TOPICS]
    parts = list(_roles().split([*topics_of_opener, *body]))
    roles = {role for _, role in parts}
    others = phrases_of(_without_harmless([word for words, role in parts if role is None for word in words]))
    if _Role.ABOUT_THE_ACTION in roles or _suggests_a_change(opener, body, roles):
        return Sign.UNCLEAR
    if any(phrase.kind in (Kind.YES, Kind.DOUBT) for phrase in others):
        return Sign.UNCLEAR  # "Tell me the price and if it is low go ahead."

    unknown = [word for phrase in others if phrase.kind is not Kind.POLITE for word in phrase.words]
    if not _are_names(unknown, body, is_question=opener.kind is not Kind.WANTS):
        return Sign.UNCLEAR
    if roles & _TOPICS:
        # A bare "when?" can only be about the action.
        is_beside_the_point = body and _Role.PRICE not in roles and words_in(facts.SELVES).isdisjoint(body)
        return Sign.ASKS_FACT if is_beside_the_point else Sign.INQUIRES
    return Sign.INQUIRES if unknown and _asks_about_others(opener, body) else Sign.UNCLEAR


def _suggests_a_change(opener: Phrase, body: Sequence[str], roles: Set[_Role | None]) -> bool:
    """As "I want delivery" and "Could it go to my work address?" do, unlike "Can I buy wine there?"."""
    if opener.kind is Kind.WANTS:
        return _Role.FEATURE in roles
    proposes = opener.kind is Kind.AUXILIARY and not words_in(facts.PROPOSES).isdisjoint(opener.words)
    return proposes and not (_Role.FEATURE in roles and "there" in body)


def _asks_about_others(opener: Phrase, body: Sequence[str]) -> bool:
    """Whether a question on a topic that no list has is about somebody or something beside the action."""
    if not opener.words or opener.kind is Kind.WANTS:
        return False
    return not words_in(facts.OTHERS).isdisjoint(body) and words_in(facts.SELVES).isdisjoint(body)


def _objects(body: Sequence[str], question: Question) -> bool:
    """`body` leaves out the opener, since the "if" of "do you know if" is no condition."""
    for phrase in phrases_of(_without_harmless(body)):
        if phrase.kind in (Kind.NEGATION, Kind.OBJECTION):
            return True
        if phrase.kind is Kind.TIME and not question.has(phrase.words[0]):
            return True
        if phrase.kind is Kind.ACTION and question.is_opposed_by(phrase.words):
            return True
    return False


def _without_harmless(words: Sequence[str]) -> list[str]:
    return [word for found, is_harmless in _harmless().split(words) if not is_harmless for word in found]


def _are_names(unknown: Sequence[str], body: Sequence[str], *, is_question: bool) -> bool:
    """Whether these words can only be saying whose fact is wanted.

    Outside a question they must stand as its owner, since "get me the Oakland location" is a change.
    """
    if len(unknown) > _MAX_UNKNOWN_WORDS:
        return False
    if not all(word.isascii() and word.isalpha() and not is_number(as_digits(word)) for word in unknown):
        return False
    return is_question or all(_is_an_owner(word, body) for word in unknown)


def _is_an_owner(word: str, body: Sequence[str]) -> bool:
    """As "clinic" is in "the address of the clinic", "the clinic's rating" and "the clinic address"."""
    at = body.index(word) if word in body else 0
    is_fact = [_roles().meanings.get((each,)) in (_Role.FACT, _Role.PRICE) for each in body]
    if any(is_fact[:at]):
        return not words_in(facts.OWNER_LINKS).isdisjoint(body[is_fact.index(True) : at])
    is_possessive = word.endswith("s") and any(is_fact)
    return is_possessive or not words_in(facts.CONTACTS).isdisjoint(body[at + 1 : at + 2])


@cache
def _harmless() -> Table[bool]:
    return Table([(True, facts.HARMLESS_PHRASES)])


@cache
def _roles() -> Table[_Role]:
    return Table(
        [
            (_Role.ABOUT_THE_ACTION, facts.ABOUT_THE_ACTION),
            (_Role.PRICE, facts.PRICES),
            (_Role.FACT, facts.FACTS),
            (_Role.FEATURE, facts.FEATURES),
            (_Role.LINK, facts.LINKS),
        ]
    )
