"""Questions that come with a yes.

"Yes. What's their phone number?" agrees, and asks for a fact. "Yes, can I undo it?" has not decided. A
clause may ask about anything, as long as it is English and does not object, doubt the action, or propose
that something else be done.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache

from groundcall.consent.lexicon import questions, spelling
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.phrases import Phrase, Table, listed, phrases_of, words_in
from groundcall.consent.question import Question, as_digits
from groundcall.consent.signs import Sign
from groundcall.consent.spelling import is_english
from groundcall.consent.words import is_number

_OPENER_KINDS = (Kind.ASKS, Kind.WANTS, Kind.AUXILIARY)
_SUBJECT_KINDS = (Kind.FILLER, Kind.CHAT, Kind.UNKNOWN, Kind.TIME, Kind.ACTION)
_SKIPPED_KINDS = (Kind.POLITE, Kind.BUT)
_MAX_WORDS_WITHOUT_A_VERB = 3
_MAX_PHRASES_OF_A_REQUEST = 12
_MAX_WORDS_OF_A_BARE_OPENER = 2
_LEADS_UP = f"{questions.REPORTS}, if, you"
_SHOWS_A_QUESTION = f"{questions.QUESTION_WORDS}, {questions.AUXILIARIES}, if, whether, about, they"


class _Role(Enum):
    HARMLESS = auto()
    DOUBT = auto()


def start_of_asides(phrases: Sequence[Phrase], *, asks: bool) -> int:
    """Where a sentence stops stating and starts to ask. Its length, if it never does.

    `asks` says that it ends in a question mark, which makes a question of "It arrives when?" and "Address?".
    """
    clause_start = 0
    for at, phrase in enumerate(phrases):
        if phrase.kind in (Kind.ASKS, Kind.WANTS):
            return _with_its_but(phrases, at)
        if phrase.kind is Kind.AUXILIARY:
            if at == clause_start:
                return _with_its_but(phrases, at)
        elif phrase.is_comma or phrase.kind not in _SUBJECT_KINDS:
            clause_start = at + 1
        elif phrase.kind is Kind.UNKNOWN and (asks or _starts_a_request(phrases, clause_start, at)):
            return _with_its_but(phrases, clause_start)
    return len(phrases)


def _starts_a_request(phrases: Sequence[Phrase], clause_start: int, at: int) -> bool:
    """As "phone number please" does, with no opener and no question mark."""
    if not _names_information(phrases[at].words):
        return False
    clause, _ = next(_clauses(phrases[clause_start : at + _MAX_PHRASES_OF_A_REQUEST]))
    words = _words_of(clause)
    is_bare = all(_has([word], questions.IN_A_REQUEST) or _names_information([word]) for word in words)
    return is_bare and "to" not in words


def _words_of(phrases: Sequence[Phrase]) -> list[str]:
    return [word for phrase in phrases for word in phrase.words]


def _with_its_but(phrases: Sequence[Phrase], start: int) -> int:
    """A "but" that leads straight to a question is part of it. Any other is an objection."""
    while start and (phrases[start - 1].is_comma or phrases[start - 1].kind in _SKIPPED_KINDS):
        start -= 1
    return start


def read_asides(phrases: Sequence[Phrase], question: Question, *, asks: bool) -> Iterator[Sign]:
    """A sign for each clause, so that an order cannot ride along behind a question."""
    if any(phrase.kind is Kind.BUT for phrase in phrases):
        yield Sign.HESITATES
    opener = Phrase((), Kind.WANTS)
    for clause, follows_and in _clauses(phrases):
        words = _words_of(clause)
        if opener.words and tuple(words) in listed(questions.LOOSE_ENDS):
            continue
        if clause[0].kind in _OPENER_KINDS:
            is_reported = _has(opener.words, questions.REPORTS)
            opener = clause[0]
            if not is_reported and _is_a_condition(words, asks=asks):
                yield Sign.OBJECTS
            elif not clause[1:] and (opener.kind is Kind.WANTS or _has(words, questions.REPORTS)):
                yield Sign.CHATS  # "Tell me," only leads up to a question, and "the one I want" asks nothing.
            else:
                yield _read_clause(opener, words[len(opener.words) :], question)
        elif follows_and and opener.words and _goes_on_asking(words):
            yield _read_clause(Phrase(("if",), Kind.ASKS), words[1:], question)
        elif clause[0].kind is Kind.ACTION and question.is_opposed_by(clause[0].words):
            yield Sign.OBJECTS
        elif _is_part_of_a_question(clause, opener if follows_and else None, asks=asks):
            yield _read_clause(Phrase((), Kind.ASKS), words, question)
        elif _without_padding(words):
            sign = _read_clause(Phrase((), Kind.WANTS), words, question)
            yield Sign.UNCLEAR if _is_an_order(clause) and sign is not Sign.OBJECTS else sign


def _has(words: Sequence[str], wanted: str) -> bool:
    return not words_in(wanted).isdisjoint(words)


def _clauses(phrases: Sequence[Phrase]) -> Iterator[tuple[list[Phrase], bool]]:
    """Cut at each comma and "and". Says of each clause whether it follows an "and"."""
    clause: list[Phrase] = []
    follows_and = False
    for phrase in phrases:
        if phrase.is_comma or phrase.kind in (Kind.AND, Kind.BUT):
            if clause:
                yield clause, follows_and
            clause, follows_and = [], phrase.kind is Kind.AND or (follows_and and not clause)
        elif phrase.kind is not Kind.POLITE or (clause and phrase.words == ("so",)):
            clause.append(phrase)
    if clause:
        yield clause, follows_and


def _is_a_condition(words: Sequence[str], *, asks: bool) -> bool:
    """Tells "when it arrives" from "when does it arrive", by the word that comes next."""
    if not _has(words[:1], questions.CONJUNCTIONS):
        return False
    if asks:
        return _has(words[1:2], questions.PEOPLE)
    return not _has(words[1:2], questions.AUXILIARIES) and words[1:2] != ["exactly"]


def _goes_on_asking(clause: Sequence[str]) -> bool:
    """As "and if they have parking" does. "And if it costs too much" starts a condition."""
    if clause[0] != "if":
        return False
    words = _without_harmless(clause[1:])
    judges = any(phrase.kind is Kind.PRAISE for phrase in phrases_of(words))
    return not judges and not _has(words, questions.PEOPLE) and not _has(words, questions.DEGREES)


def _is_an_order(clause: Sequence[Phrase]) -> bool:
    return clause[0].kind is Kind.ACTION or _has(clause[0].words[:1], questions.ORDERS)


def _is_part_of_a_question(clause: Sequence[Phrase], continued: Phrase | None, *, asks: bool) -> bool:
    """Whether a clause with no opener asks, and is no request. `continued` opened what it is added to."""
    if _is_an_order(clause):
        return False
    words = _words_of(clause)
    has_a_verb = any(phrase.kind is Kind.AUXILIARY or phrase.words[0] == "they" for phrase in clause)
    if any(phrase.kind is Kind.ASKS for phrase in clause) or (asks and has_a_verb):
        return True  # "It arrives when?", "The flat is furnished?"
    if asks and words[-1].endswith(("ed", "able", "friendly")) and len(words) <= _MAX_WORDS_WITHOUT_A_VERB:
        return True  # "Pets allowed?"
    if continued is None or continued.kind is Kind.WANTS:
        return False
    # "And fresh pasta" goes on asking. "And wrap the gift" and "and the cable too" do not.
    is_an_item = not _has(words[1:2], questions.AFTER_AN_ORDER) and not _has(words, questions.ADDITIONS)
    return is_an_item or _names_information(words) or has_a_verb


def _read_clause(opener: Phrase, body: Sequence[str], question: Question) -> Sign:
    """`opener` has no words if the clause has none of its own, and only goes on from another."""
    # The words of "could you tell me if" and "can I have" have been read, and are no condition or proposal.
    is_a_set_phrase = len(opener.words) > _MAX_WORDS_OF_A_BARE_OPENER
    only_leads_up = is_a_set_phrase or opener.kind is Kind.WANTS or _has(opener.words, _LEADS_UP)
    asked = [*body] if only_leads_up else [*opener.words, *body]
    if _objects(asked, question):
        return Sign.OBJECTS
    if _doubts(asked, question) or not is_english([*opener.words, *body]):
        return Sign.UNCLEAR

    if opener.kind is Kind.WANTS and not _has(body, questions.QUESTION_WORDS):
        is_for_a_fact = _is_a_request(body)
    elif _has(opener.words, questions.REPORTS) and not _has([*opener.words, *body], _SHOWS_A_QUESTION):
        is_for_a_fact = _names_information(body)  # Unlike "tell my wife" and "check the stock".
    elif _proposes(opener, body):
        is_for_a_fact = _has(body[:1], "i, we") and _is_a_request(body)  # "Would I be able to get the name?"
    else:
        is_for_a_fact = not _checks_the_action(opener, asked, question)
    if not is_for_a_fact:
        return Sign.UNCLEAR
    # A bare "when?" can only be about the action, and so can "when will it be sent?".
    names_the_action = any(phrase.kind is Kind.ACTION for phrase in phrases_of(_without_harmless(body)))
    return (
        Sign.INQUIRES if not body or names_the_action or _has(body, questions.ABOUT_PRICE) else Sign.ASKS_FACT
    )


def _objects(words: Sequence[str], question: Question) -> bool:
    for phrase in phrases_of(_without_harmless(words)):
        if phrase.kind in (Kind.NEGATION, Kind.OBJECTION):
            return True
        if phrase.kind is Kind.TIME and not question.has(phrase.words[0]):
            return True
        if phrase.kind is Kind.ACTION and question.is_opposed_by(phrase.words):
            return True
    return False


def _doubts(words: Sequence[str], question: Question) -> bool:
    if any(role is _Role.DOUBT for _, role in _roles().split(words)):
        return True
    rest = _without_harmless(words)
    if any(word != "one" and is_number(as_digits(word)) and not question.has(word) for word in rest):
        return True
    # "Tell me the price and if it is low go ahead."
    return any(phrase.kind is Kind.YES and phrase.words != ("exactly",) for phrase in phrases_of(rest))


def _proposes(opener: Phrase, body: Sequence[str]) -> bool:
    """As "Could it go to my work address?" does, unlike "Can I buy wine there?"."""
    if opener.kind is not Kind.AUXILIARY or not _has(opener.words, questions.PROPOSES):
        return False
    is_about_a_place = _has(body[:1], "i, we") and "there" in body[-1:]
    return not is_about_a_place or _has(body[1:], "it, this, that, the, my")


def _checks_the_action(opener: Phrase, asked: list[str], question: Question) -> bool:
    """As "Is it for Mario?" does, and "Which order?", which has no words but those of the question."""
    words = [*opener.words, *asked]
    is_open = _has(words, questions.QUESTION_WORDS)
    verbs = asked[:1] if opener.words else asked
    takes_yes_or_no = _has(opener.words, "if, whether") or _has(verbs, questions.AUXILIARIES)
    rest = _without_harmless(asked)
    if takes_yes_or_no and not is_open and "there" not in rest[-1:]:
        is_a_guess = _has(asked[:1], "is, was") and _has(asked[1:2], "the, a") and _offers_a_value(asked[1:])
        is_a_check = any(is_found for _, is_found in _checks().split(rest))
        if is_a_check or (is_a_guess and _has(asked, questions.GUESSED)):
            return True
    has_a_set_phrase = len(rest) < len(asked) and asked[-2:] != ["or", "not"]
    has_a_topic = has_a_set_phrase or _names_information(asked) or _has(asked, questions.ABOUT_PRICE)
    if has_a_topic or _has(words, questions.WHERE_AND_WHEN):
        return False
    named = [word for word in [*opener.words, *rest] if not _is_small(word)]
    return all(question.has(word) for word in named)


def _is_small(word: str) -> bool:
    lists = [
        spelling.SMALL_WORDS,
        spelling.BEFORE_A_NAME,
        spelling.BEFORE_A_WORD,
        questions.SELVES,
        _LEADS_UP,
    ]
    return any(word in words_in(each) for each in lists)


def _names_information(words: Sequence[str]) -> bool:
    return _has(words, questions.INFORMATION) or _has(words, questions.PRICES)


def _offers_a_value(words: Sequence[str]) -> bool:
    """As "get me the Oakland location" and "is the name Lopes" do, which may be corrections.

    Other words offer none where they say whose information is wanted: "the address of the clinic".
    """
    is_named = False
    for at, word in enumerate(words):
        if is_named and _has([word], questions.OWNER_LINKS):
            return words[-1].endswith("ed") and words[-2] not in ("is", "be", "get", "it's")
        if _names_information([word]):
            is_named = True
        elif not _has([word], questions.IN_A_REQUEST):
            is_the_owner = word.endswith("s") or _has(words[at + 1 : at + 3], questions.CONTACTS)
            if is_named or not is_the_owner or is_number(as_digits(word)):
                return True
    return False


def _is_a_request(words: Sequence[str]) -> bool:
    """Whether these words ask for information and no more, whatever opened them."""
    return _names_information(words) and not _offers_a_value(_without_padding(words))


def _without_padding(words: Sequence[str]) -> list[str]:
    return [word for found, is_padding in _padding().split(words) if not is_padding for word in found]


def _without_harmless(words: Sequence[str]) -> list[str]:
    return [word for found, role in _roles().split(words) if role is not _Role.HARMLESS for word in found]


@cache
def _roles() -> Table[_Role]:
    return Table([(_Role.HARMLESS, questions.HARMLESS), (_Role.DOUBT, questions.DOUBTS)])


@cache
def _padding() -> Table[bool]:
    return Table([(True, questions.PADDING)])


@cache
def _checks() -> Table[bool]:
    return Table([(True, questions.CHECKS)])
