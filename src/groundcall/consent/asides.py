"""Questions that come with a yes.

"Yes. What's their phone number?" agrees, and asks for a fact. "Yes, can I undo it?" has not decided. A
clause is harmless if it asks for a kind of fact or for what others have, and nothing in it bears on the
action. It may then hold words that no list has, a few at a time.
"""

from collections.abc import Iterator, Sequence, Set
from enum import Enum, auto
from functools import cache

from groundcall.consent.lexicon import actions, facts
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.phrases import Phrase, Table, Words, phrases_of, words_in
from groundcall.consent.question import Question, as_digits
from groundcall.consent.signs import Sign
from groundcall.consent.words import is_number, is_plain_word

_OPENER_KINDS = (Kind.ASKS, Kind.WANTS, Kind.AUXILIARY)
_SUBJECT_KINDS = (Kind.FILLER, Kind.UNKNOWN, Kind.TIME, Kind.ACTION)
# English keeps coming back to its small words. A longer run without one may be another language.
_MAX_UNKNOWN_IN_A_ROW = 3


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
            # "The address and the phone number" goes on as it began. Other fragments may be requests,
            # unless they have the verb of a question: "The flat is furnished?".
            is_question = Kind.ASKS in kinds or (asks and Kind.AUXILIARY in kinds)
            kind = opener.kind if follows_and else Kind.WANTS
            yield _read_clause(Phrase((), Kind.ASKS if is_question else kind), clause, question)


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
    asks_about_others = any(is_found for _, is_found in _about_others().split([*opener.words, *body]))
    if asks_about_others and words_in(facts.SELVES).isdisjoint(body):
        roles.add(_Role.FEATURE)
    if _Role.ABOUT_THE_ACTION in roles or not roles & _TOPICS or _suggests_a_change(opener, body, roles):
        return Sign.UNCLEAR

    runs = _unknown_runs(parts)
    unknown = {word for run in runs for word in run}
    if not all(_could_be_a_name(run) for run in runs) or _has_a_tail(body, unknown):
        return Sign.UNCLEAR
    if _offers_a_value(opener, body, roles, unknown=unknown):
        return Sign.UNCLEAR
    # A bare "when?" can only be about the action.
    is_beside_the_point = body and _Role.PRICE not in roles and words_in(facts.SELVES).isdisjoint(body)
    return Sign.ASKS_FACT if is_beside_the_point else Sign.INQUIRES


def _suggests_a_change(opener: Phrase, body: Sequence[str], roles: Set[_Role | None]) -> bool:
    """As "I want delivery" and "Could it go to my work address?" do, unlike "Can I buy wine there?"."""
    if opener.kind is Kind.WANTS:
        return _Role.FEATURE in roles
    proposes = opener.kind is Kind.AUXILIARY and not words_in(facts.PROPOSES).isdisjoint(opener.words)
    return proposes and not (_Role.FEATURE in roles and "there" in body)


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


def _unknown_runs(parts: Sequence[tuple[Words, _Role | None]]) -> list[list[str]]:
    """Each stretch of words that have no role, without its polite ones."""
    runs: list[list[str]] = [[]]
    for words, role in parts:
        if role is None:
            runs[-1] += words
        else:
            runs.append([])
    return [
        [word for phrase in phrases_of(run) if phrase.kind is not Kind.POLITE for word in phrase.words]
        for run in map(_without_harmless, runs)
    ]


def _has_a_tail(body: Sequence[str], unknown: Set[str]) -> bool:
    """Whether the clause ends in unknown words that do more than name something."""
    known = [word for word in body if word not in unknown]
    if not known or body[-1] not in unknown:
        return False
    if known[-1] in words_in(facts.LAST_SUBJECTS):
        return True
    # It goes on where the question could have ended, as in "is the total inflated" but not "a cheap room".
    return _roles().meanings.get((known[-1],)) in (_Role.FACT, _Role.PRICE) and {"a", "an"}.isdisjoint(known)


def _could_be_a_name(run: Sequence[str]) -> bool:
    if any(phrase.kind in (Kind.YES, Kind.DOUBT) for phrase in phrases_of(run)):
        return False  # "Tell me the price and if it is low go ahead."
    are_plain = all(is_plain_word(word) and not is_number(as_digits(word)) for word in run)
    return are_plain and len(run) <= _MAX_UNKNOWN_IN_A_ROW


def _offers_a_value(
    opener: Phrase, body: Sequence[str], roles: Set[_Role | None], *, unknown: Set[str]
) -> bool:
    """As "Is the name Lopes?" and "get me the Oakland location" do, which may be corrections.

    Unknown words offer none where they say whose fact is wanted: "the address of the clinic".
    """
    is_request = opener.kind is Kind.WANTS
    is_open = not words_in(facts.QUESTION_WORDS).isdisjoint([*opener.words, *body])
    if is_open or (not is_request and roles & _TOPICS != {_Role.FACT}):
        return False
    if body and body[-1] in unknown and body[-1].endswith("ed"):
        return True  # "I need the date of the transfer postponed."
    topics = [at for at, word in enumerate(body) if _roles().meanings.get((word,)) in _TOPICS]
    for at, word in enumerate(body):
        if word in words_in(facts.OWNER_LINKS) and topics and at > topics[0]:
            break
        if word not in unknown or not topics:
            continue
        is_owner = word.endswith("s") or not words_in(facts.CONTACTS).isdisjoint(body[at + 1 : at + 3])
        if at > topics[-1] or (is_request and not is_owner):
            return True
    return False


@cache
def _about_others() -> Table[bool]:
    return Table([(True, facts.ABOUT_OTHERS)])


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
