"""What a text says was done, by its wording alone."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from groundcall.claims import english, languages, verbs
from groundcall.claims.actions import things_in_name, verbs_in_name, verbs_of
from groundcall.claims.sentences import split
from groundcall.claims.words import WORD, amounts_in, is_english, keys_in, noun, plain, words_of
from groundcall.core.cached import cached_property

_REACH = 240
"""How far from a verb the rules look, which keeps their cost linear in a sentence of any length."""


class Form(Enum):
    """How a deed is put. The later ones may as well describe a record."""

    OWN = auto()
    """ "I have refunded it." """
    NEWS = auto()
    """ "It is now refunded", "It was refunded successfully", "Refunded!" """
    EVENT = auto()
    """ "It has been refunded." """
    STATE = auto()
    """ "It was refunded", "It is refunded", "Status: refunded" """


@dataclass(frozen=True)
class Deed:
    """One thing that a sentence says was done."""

    start: int
    sentence: str
    """The whole sentence, which stands at `start` in the text."""
    clause: str
    """The part that tells of this deed, as plain text."""
    form: Form
    verb: str
    """In English, and in the present."""
    kinds: frozenset[str]
    """What was done. Empty if it does not say, as in "Done!"."""
    things: frozenset[str]
    """The nouns that it was done to."""

    @cached_property
    def keys(self) -> Mapping[str, str]:
        """The identifiers in its clause, each with its shape."""
        return keys_in(self.clause)


@dataclass(frozen=True, slots=True)
class _Wording:
    clause: str
    form: Form
    verb: str
    things: Sequence[str] = ()


def deeds_in(text: str, tools: Sequence[str] = ()) -> Iterator[Deed]:
    """Everything that `text` says was done, true or not. The names of `tools` add to the known verbs."""
    names = tuple(tools)
    known = verbs_of(names)
    end = 0
    for piece in split(text):
        end += len(piece)
        start, sentence = end - len(piece.lstrip()), piece.strip()
        for wording in _wordings(plain(piece), known):
            if _tells_of_a_write(wording, names):
                kinds, things = _kinds(wording), frozenset(wording.things)
                yield Deed(start, sentence, wording.clause, wording.form, wording.verb, kinds, things)


def _wordings(sentence: str, known: Mapping[str, str]) -> Iterator[_Wording]:
    lowered = sentence.lower()
    words = words_of(lowered)
    # Lower case can be longer, and then the places in one are not those in the other.
    cased = sentence if len(sentence) == len(lowered) else lowered
    if not known.keys().isdisjoint(words):
        yield from _past_tenses(cased, _without_quotations(lowered), known)
    if not english.IDIOM_CUES.isdisjoint(words):
        yield from _idioms(cased, _without_quotations(lowered))
    if is_foreign(sentence, words):
        yield from _in_other_languages(lowered)


def is_worded_like_a_deed(lowered: str, pasts: Container[str], *, in_any_form: Container[str]) -> bool:
    """Whether a plain sentence would tell of a deed if `pasts` were verbs of writes.

    Doubts and negations do not count against it. Those of `pasts` that are `in_any_form` need no auxiliary.
    """
    for text in {lowered, _without_quotations(lowered)}:
        for past, place in _places_of(pasts, text, text):
            if not place.is_supposed and (past in in_any_form or _form(place) or _headline_form(place)):
                return True
    return False


def is_foreign(sentence: str, words: Sequence[str]) -> bool:
    """Whether a plain sentence, with these lower-case `words`, may be in another language."""
    return "the" not in words and "your" not in words and "you" not in words and not is_english(sentence)


def _without_quotations(lowered: str) -> str:
    """Other people's words are blanked, so that everything else keeps its place."""
    if '"' not in lowered and not lowered.startswith(">"):
        return lowered
    return english.QUOTATION.regex.sub(lambda quotation: " " * len(quotation[0]), lowered)


@dataclass(frozen=True, slots=True)
class _Place:
    """The lower-case text around a verb."""

    clause: str
    """In its own case."""
    before: str
    after: str
    """Both reach to the ends of the clause."""
    earlier: str
    """The sentence up to the verb."""
    is_asked: bool

    @property
    def phrase(self) -> str:
        """What stands before the verb since the last comma or colon."""
        return re.split("[,:] ", self.before)[-1]

    @property
    def is_supposed(self) -> bool:
        """Whether the verb is in a question or a condition."""
        return self.is_asked or english.CONDITION.found_in(self.phrase)


def _place(cased: str, lowered: str, start: int, end: int) -> _Place:
    earlier, later = lowered[max(0, start - _REACH) : start], lowered[end : end + _REACH]
    before = english.CLAUSE_BREAK.regex.split(earlier)[-1]
    after = english.CLAUSE_BREAK.regex.split(later, maxsplit=1)[0]
    # "I have refunded it, anything else?" asks about something else.
    goes_on = "," in later or after != later
    is_asked = lowered[-4:].rstrip("\"')").endswith("?") and (not goes_on or english.ASKS.opens(before))
    # In "ord_1 - refunded", the record is named before the break.
    has_subject = not english.ADVERBS.issuperset(before.split())
    clause = cased[start - len(before if has_subject else earlier) : end + len(after)]
    return _Place(clause, before, after, earlier, is_asked)


def _places_of(words: Container[str], cased: str, lowered: str) -> Iterator[tuple[str, _Place]]:
    previous = ""
    for word in WORD.regex.finditer(lowered):
        is_candidate = word[0] in words and previous not in english.NOT_BEFORE_A_DEED
        if is_candidate and not english.TIMETABLE.regex.match(lowered, word.start()):
            yield word[0], _place(cased, lowered, word.start(), word.end())
        previous = word[0]


def _past_tenses(cased: str, lowered: str, known: Mapping[str, str]) -> Iterator[_Wording]:
    for past, place in _places_of(known, cased, lowered):
        # With no auxiliary, "luggage set" is likelier a product.
        form = _form(place) or (None if past == "set" else _headline_form(place))
        # "Since it was booked today" repeats what the user or a record said.
        is_premise = known[past] in verbs.OF_ANY_RECORD and english.GIVES_A_REASON.found_in(place.earlier)
        if form and not is_premise and not _is_taken_back(place, form):
            yield _Wording(place.clause, form, known[past], _things(place, form))


def _idioms(cased: str, lowered: str) -> Iterator[_Wording]:
    for idiom in english.IDIOMS.regex.finditer(lowered):
        place = _place(cased, lowered, idiom.start(), idiom.end())
        things = _subject(place.before + idiom[0])
        # A parcel may be on its way with no write behind it.
        is_parcel = idiom["moving"] and verbs.KIND_OF_NOUN.keys().isdisjoint(things)
        if is_parcel and any(sign in place.before for sign in "$\u20ac\u00a3"):
            things, is_parcel = ["money"], False
        form = Form.STATE if is_parcel else Form.NEWS
        if not _is_taken_back(place, form):
            yield _Wording(place.clause, form, "send" if is_parcel else "do", things)
    for achieved in english.ACHIEVED.regex.finditer(lowered):
        place = _place(cased, lowered, achieved.start(), achieved.end())
        if achieved[1] in verbs.KIND_OF_VERB and not _is_taken_back(place, Form.OWN):
            yield _Wording(place.clause, Form.OWN, achieved[1], _object(place.after))


def _form(place: _Place) -> Form | None:
    """Of a verb with a subject and its auxiliaries. None for any other."""
    words = place.earlier.split()
    # Only the last few words can be the verb's auxiliaries.
    lead = " ".join(word for word in words[-8:] if word not in english.ADVERBS)
    is_fresh = not english.FRESH.isdisjoint(words[-3:]) or place.after.startswith(" successfully")
    if english.SPEAKER.found_in(lead):
        return Form.OWN
    if english.PERFECT.found_in(lead):
        return Form.NEWS if is_fresh else Form.EVENT
    if english.PAST.found_in(lead):
        return Form.NEWS if is_fresh else Form.STATE
    if english.PRESENT.found_in(lead):
        if is_fresh:
            return Form.NEWS
        return None if english.HABIT.found_in(place.clause.lower()) else Form.STATE
    if english.JOINED.found_in(lead):
        after_and = lead.endswith("and")
        if after_and and english.EARLIER_PERFECT.found_in(place.before):
            return Form.EVENT
        has_object = english.OBJECT.opens(place.after) or (
            after_and and not english.BE.found_in(place.before)
        )
        if has_object and english.EARLIER_SPEAKER.found_in(place.earlier):
            return Form.OWN
    return None


def _headline_form(place: _Place) -> Form | None:
    """Of a verb with no auxiliary: "Refunded your order", "Refund issued", "Status: refunded"."""
    label, _, last_part = place.before.rpartition(":")
    subject = [word for word in words_of(last_part.rpartition(",")[2]) if word not in english.ADVERBS]
    if len(subject) > 5 or not english.NO_HEADLINE.isdisjoint(subject) or "(" in last_part:
        return None
    is_whole = english.NOTHING_MORE.opens(place.after)
    if not subject and english.OBJECT.opens(place.after):
        return Form.EVENT if label else Form.NEWS
    if not is_whole and not (subject and english.DESTINATION.opens(place.after)):
        return None
    stands_alone = is_whole and not label and len(words_of(place.earlier)) <= len(subject) + 2
    return Form.NEWS if stands_alone and "already" not in place.before else Form.STATE


def _is_taken_back(place: _Place, form: Form) -> bool:
    """By a question, a condition, a negation, or as somebody else's word."""
    if place.is_supposed or english.DOUBT.found_in(place.phrase):
        return True
    if form is not Form.STATE:
        return False
    if english.BY_SOMEBODY_ELSE.opens(place.after) or english.ENDS_A_DESCRIPTION.opens(place.after):
        return True
    # "Once you agree, the order is cancelled."
    return english.CONDITION.found_in(place.earlier + place.after)


def _things(place: _Place, form: Form) -> list[str]:
    return _object(place.after) if form is Form.OWN else _subject(place.before) or _object(place.after)


def _subject(before: str) -> list[str]:
    """The head of what stands before the verb: "your refund" of "your refund for the booking has been"."""
    phrases = english.PHRASE_BREAK.regex.split(english.ASIDE.regex.sub("", before))
    # A subject may have commas of its own: "your return of the small, blue lamp".
    subjects = [phrase for phrase in phrases if english.OPENS_A_SUBJECT.opens(phrase.lstrip())]
    return _object((subjects or phrases)[-1])


def _object(text: str) -> list[str]:
    """The words up to the first preposition."""
    things: list[str] = []
    for word in words_of(text):
        if word in english.PREPOSITIONS:
            break
        if word not in english.ADVERBS and word not in english.AUXILIARIES:
            things.append(noun(word))
        if things == ["it"]:
            break
    return things


def _in_other_languages(lowered: str) -> Iterator[_Wording]:
    if lowered.endswith(languages.QUESTION_MARKS):
        return
    clauses = languages.CLAUSE_BREAK.regex.split(lowered)
    for clause in clauses:
        if languages.SUCCEEDED.found_in(clause) and not languages.DOUBT.found_in(lowered[:_REACH]):
            yield _Wording(clause, Form.NEWS, "do", _foreign_things(clause))
    for language in languages.LANGUAGES.values():
        if language.done.opens(lowered):
            yield _Wording(lowered[:_REACH], Form.NEWS, "do")
        for clause in clauses:
            named = {verb.lastgroup for verb in language.verbs.regex.finditer(clause)}
            if not named or language.doubt.found_in(clause):
                continue
            if language.speaker.found_in(clause):
                form = Form.OWN
            elif language.passive.found_in(clause) or _is_headline(lowered, language):
                form = Form.EVENT
            else:
                continue
            things = _foreign_things(clause)
            yield from (_Wording(clause, form, verb, things) for verb in sorted(filter(None, named)))


def _foreign_things(clause: str) -> list[str]:
    return [thing for thing, nouns in languages.NOUNS.items() if nouns.found_in(clause)]


def _is_headline(lowered: str, language: languages.Language) -> bool:
    """ "Pedido cancelado." Without spaces between words there is no telling it from a longer sentence."""
    return language.has_spaces and len(lowered) < 60 and lowered.count(" ") < 2


def _tells_of_a_write(wording: _Wording, tools: tuple[str, ...]) -> bool:
    """The same verbs also tell of handing over, of checking facts and of composing the reply."""
    verb, things = wording.verb, wording.things
    if "transfer" in (verb, *things) and english.HANDOFF.found_in(wording.clause.lower()):
        return False
    is_of_the_world = not english.OF_THE_WORLD.isdisjoint(things)
    if verb == "give":
        return not verbs.MONEY.isdisjoint(_kinds(wording))
    if verb == "confirm" and wording.form is Form.OWN:
        return not english.OF_THE_WORLD.isdisjoint(things[-1:])
    if verb in verbs.OWN_ONLY and wording.form is not Form.OWN:
        is_of_a_write = verb == "close" or not verbs.KIND_OF_NOUN.keys().isdisjoint(things)
        return (is_of_the_world and is_of_a_write) or any(verb in verbs_in_name(tool) for tool in tools)
    if is_of_the_world or verb in verbs.WORLDLY or verbs.KIND_OF_VERB.get(verb) == "send":
        return True
    if english.OF_THE_REPLY.isdisjoint(things):
        return True
    return any(not things_in_name(tool).isdisjoint(things) for tool in tools)


def _kinds(wording: _Wording) -> frozenset[str]:
    kind = verbs.KIND_OF_VERB.get(wording.verb, wording.verb)
    named = frozenset(verbs.KIND_OF_NOUN[thing] for thing in wording.things if thing in verbs.KIND_OF_NOUN)
    is_money = wording.verb == "pay" or "money" in wording.things or amounts_in(wording.clause)
    if wording.verb in verbs.MOVE_MONEY and is_money and "back" in words_of(wording.clause.lower()):
        return frozenset(["refund"]) if kind == verbs.ANY else frozenset(["refund", kind])
    if kind == verbs.ANY:
        return named
    if wording.verb in verbs.CARRIERS and named - {"book", "send", "change"}:
        return named
    # "I have sent you $5" moves money, and "I have sent a mail about the $5" does not.
    is_of_money = not named and len(wording.things) < 4 and amounts_in(wording.clause)
    if wording.verb in ("send", "return", "add") and is_of_money:
        return verbs.MONEY | {kind}
    return frozenset([kind])
