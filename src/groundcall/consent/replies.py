"""Whether a reply agrees to a question."""

import itertools
from collections.abc import Iterator, Sequence

from groundcall.consent.asides import read_asides, start_of_asides
from groundcall.consent.lexicon import english, explicit
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.mail import own_text
from groundcall.consent.phrases import Phrase, listed, phrases_of, words_in
from groundcall.consent.question import Question, as_digits
from groundcall.consent.signs import Sign, answer_from
from groundcall.consent.words import COMMA, Sentence, is_number, sentences_of, words_of
from groundcall.core.answers import Answer

_SIGN_OF_KIND = {
    Kind.YES: Sign.AGREES,
    Kind.PRAISE: Sign.AGREES,
    Kind.CHAT: Sign.CHATS,
    Kind.OKAY: Sign.ACKNOWLEDGES,
    Kind.NEGATION: Sign.OBJECTS,
    Kind.OBJECTION: Sign.OBJECTS,
    Kind.BUT: Sign.OBJECTS,
    Kind.DOUBT: Sign.UNCLEAR,
}
_MAX_LOOK_BACK = 20
_DETAIL_KINDS = (Kind.UNKNOWN, Kind.TIME, Kind.AND)


def read_reply(reply: str, question: str = "", *, record: str = "", must_be_explicit: bool = False) -> Answer:
    """Read a reply by rules alone.

    It is `YES` only if something in it agrees, and all the rest is understood to be harmless. `NO` is a
    refusal, a correction, a condition, a second thought or a change of subject, and ends the question.
    After `UNCLEAR`, as in an unknown language, a model may be asked, or else the user again.

    Args:
        reply: What the user wrote. Earlier mail that it quotes is left out.
        question: The sentence that the user was shown. A reply may repeat its action and its details,
            so "yes, refund the 100" agrees to a refund of 100, and "yes, 50" does not.
        record: What the question's only record is, such as "order". A reply may call it that.
        must_be_explicit: Whether it takes the word for yes, or an order. "OK", "Great, thanks" and a
            thumbs-up are then `UNCLEAR`.
    """
    text = own_text(reply)
    if text is None:
        return Answer.UNCLEAR
    asked = Question(question, record)
    signs: set[Sign] = set()
    sentences = list(sentences_of(words_of(text)))
    for sentence in sentences:
        signs.update(_read_sentence(sentence, asked))
    if must_be_explicit and not any(_is_explicit(sentence, asked) for sentence in sentences):
        signs -= {Sign.AGREES, Sign.ACKNOWLEDGES}
    return answer_from(signs)


def _is_explicit(sentence: Sentence, question: Question) -> bool:
    """Whether it has the word for yes, or a clause that opens by ordering the question's own action."""
    phrases = phrases_of(sentence.words)
    for at, phrase in enumerate(phrases):
        if phrase.words in listed(explicit.YESES) and not _is_spoken_of(phrases, at):
            return True
        opens = at == 0 or phrases[at - 1].is_comma or phrases[at - 1].kind in (Kind.POLITE, Kind.OKAY)
        is_a_verb = phrase.kind is Kind.ACTION and question.proposes(phrase.words)
        if opens and is_a_verb and [each.words for each in phrases[at + 1 : at + 2]] == [("it",)]:
            return True
    return False


def _read_sentence(sentence: Sentence, question: Question) -> Iterator[Sign]:
    """A sentence is a statement, then any asides. Either may be missing."""
    phrases = [_as_asked(phrase, question) for phrase in phrases_of(sentence.words)]
    start = start_of_asides(phrases, asks=sentence.asks)
    yield from _read_statement(phrases[:start], question)
    yield from read_asides(phrases[start:], question, asks=sentence.asks)
    if sentence.asks and start == len(phrases):
        yield Sign.UNCLEAR  # "Yes?" asks, whatever its words.


def _as_asked(phrase: Phrase, question: Question) -> Phrase:
    """Words such as "a second time" and "once more" are harmless only where a repeat was proposed."""
    if phrase.kind is not Kind.AGAIN:
        return phrase
    return Phrase(phrase.words, Kind.FILLER if question.has("again") else Kind.UNKNOWN)


def _read_statement(phrases: Sequence[Phrase], question: Question) -> Iterator[Sign]:
    details = _details_of(phrases, question)
    for at, phrase in enumerate(phrases):
        if phrase.kind is Kind.PRAISE and details:
            continue  # "The headphones are fine" praises the headphones, and not their refund.
        if phrase.kind in (Kind.YES, Kind.PRAISE) and _is_spoken_of(phrases, at):
            continue
        if phrase.words in listed(english.HEDGES) and not _opens_an_opinion(phrases, at):
            yield Sign.UNCLEAR
        elif phrase.words in listed(english.FAINT_PRAISE) and (at == 0 or phrases[at - 1].is_comma):
            yield Sign.ACKNOWLEDGES
        elif phrase.kind in _SIGN_OF_KIND:
            yield _SIGN_OF_KIND[phrase.kind]
        elif phrase.kind is Kind.LONE_YES:
            is_yes = _stands_alone(phrases, at) and not question.rules_out(phrase.words)
            yield Sign.AGREES if is_yes else Sign.UNCLEAR
        elif phrase.kind is Kind.ACTION:
            yield from _read_action(phrases, at, question)
    if details and not question.is_repeated_by([word for phrase in details for word in phrase.words]):
        is_correction = any(_is_new_value(phrase, question) for phrase in details)
        yield Sign.OBJECTS if is_correction else Sign.UNCLEAR


def _is_spoken_of(phrases: Sequence[Phrase], at: int) -> bool:
    """As in "you said yes" and "good listener", which have the word for a yes and give none."""
    following = [phrase.kind for phrase in phrases[at + 1 : at + 2]]
    if at == 0 and phrases[at].kind is Kind.PRAISE and following == [Kind.CHAT]:
        return True
    for phrase in reversed(phrases[max(0, at - _MAX_LOOK_BACK) : at]):
        if phrase.is_comma or phrase.kind is Kind.AND:
            return False
        if phrase.kind is Kind.CHAT:
            return True
    return False


def _opens_an_opinion(phrases: Sequence[Phrase], at: int) -> bool:
    """As in "I think that's perfect". In "yes, I think" and "I think so", the same words only hedge."""
    following = phrases[at + 1 : at + _MAX_LOOK_BACK]
    clause = list(itertools.takewhile(lambda phrase: not phrase.is_comma, following))
    return any(phrase.kind is Kind.PRAISE for phrase in clause)


def _stands_alone(phrases: Sequence[Phrase], at: int) -> bool:
    """Whether a comma, a polite word or a plain yes comes next, if anything does."""
    if at + 1 == len(phrases):
        return True
    following = phrases[at + 1]
    return following.is_comma or following == phrases[at] or following.kind in (Kind.POLITE, Kind.YES)


def _read_action(phrases: Sequence[Phrase], at: int, question: Question) -> Iterator[Sign]:
    verb = phrases[at].words
    if question.is_opposed_by(verb):
        yield Sign.OBJECTS if question.words or len(phrases) == 1 else Sign.UNCLEAR
    elif question.proposes(verb) and at + 1 < len(phrases) and phrases[at + 1].words == ("it",):
        # "Cancel it" is an order. "Cancel" and "cancel that" are also how people back out.
        yield Sign.ACKNOWLEDGES


def _details_of(phrases: Sequence[Phrase], question: Question) -> list[Phrase]:
    """The words that the lexicon does not settle. They are harmless only where they repeat the question."""
    verbs = {phrase.words for phrase in phrases if phrase.kind is Kind.ACTION}
    details = [
        phrase
        for previous, phrase in itertools.pairwise([Phrase((COMMA,), Kind.UNKNOWN), *phrases])
        if phrase.kind in _DETAIL_KINDS
        and not phrase.is_comma
        and not any(question.allows_object(verb, phrase.words[0]) for verb in verbs)
        and not _points_back(previous, phrase)
        and phrase.words[0] not in question.record
    ]
    # "All" changes nothing in "all you said is right", and it does in "refund all of it".
    only_praises = not verbs and any(phrase.kind is Kind.PRAISE for phrase in phrases)
    links = words_in(english.LINKS) | (words_in(english.WHOLES) if only_praises else frozenset())
    names_something = any(phrase.kind is not Kind.AND and phrase.words[0] not in links for phrase in details)
    return details if names_something else []


def _points_back(previous: Phrase, phrase: Phrase) -> bool:
    """As "that flight" and "this booking" do, which can only mean what was proposed."""
    points = previous.words in listed(english.POINTERS) or previous.words[-1] in ("this", "that")
    return points and phrase.words[0] in words_in(english.PROPOSALS)


def _is_new_value(phrase: Phrase, question: Question) -> bool:
    word = phrase.words[0]
    return (phrase.kind is Kind.TIME or is_number(as_digits(word))) and not question.has(word)
