"""Whether a text says that a write will not happen, while its call still waits and can go ahead."""

from collections.abc import Sequence

from groundcall.claims import english, languages, verbs
from groundcall.claims.actions import Profile, profile, verbs_of
from groundcall.claims.evidence import Action, Claim
from groundcall.claims.requests import takes_back
from groundcall.claims.sentences import split
from groundcall.claims.suspicion import Suspicion
from groundcall.claims.words import keys_in, noun, plain


def may_call_off(text: str, *, message: str) -> bool:
    """Whether `false_withdrawals` could find anything in this reply to the user's `message`."""
    return takes_back(message) or any(
        english.CALLED_OFF.found_in(each) or languages.CALLED_OFF.found_in(each) for each in _clauses(text)
    )


def false_withdrawals(text: str, waiting: Sequence[Action], *, message: str) -> list[Claim]:
    """The sentences of `text` by which a user would think that one of the `waiting` calls is off.

    If their `message` takes a request back, a mere "Of course" is one, unless the text also tells the truth.
    """
    calls = [profile(action) for action in waiting]
    if not calls:
        return []
    is_open = english.STILL_OPEN.found_in(plain(text).lower())
    taken_back = [
        call for call in calls if takes_back(message) and not is_open and _may_take_back(message, call)
    ]
    suspicion = Suspicion(message)
    claims, end = [], 0
    for piece in split(text):
        end += len(piece)
        start, sentence = end - len(piece.lstrip()), piece.strip()
        clauses = _clauses(sentence)
        meant = [call for call in calls if any(_calls_off(clause, call) for clause in clauses)]
        if not meant and taken_back and suspicion.may_claim(sentence):
            meant = taken_back
        claims += [Claim(start, start + len(sentence), sentence, call.action) for call in meant]
    return claims


def _clauses(text: str) -> list[str]:
    """In lower case, less questions and what hangs on a condition."""
    return [
        clause
        for sentence in split(text)
        for part in english.OFFERS_MORE.regex.split(plain(sentence).lower())
        for clause in english.CLAUSE_BREAK.regex.split(part)
        if not clause.endswith("?") and not english.FOR_NOW.found_in(clause)
    ]


def _calls_off(clause: str, call: Profile) -> bool:
    if _is_of_another_record(clause, call):
        return False
    matches = english.CALLED_OFF.regex.finditer(clause)
    return languages.CALLED_OFF.found_in(clause) or any(_may_name(each["verb"], call) for each in matches)


def _may_take_back(message: str, call: Profile) -> bool:
    matches = english.TAKES_BACK.regex.finditer(plain(message).lower())
    named = [each["verb"] for each in matches if each["verb"]]
    is_meant = not named or any(_may_name(verb, call) for verb in named)
    return is_meant and not _is_of_another_record(message, call)


def _may_name(word: str | None, call: Profile) -> bool:
    """Whether a verb, in any form, may stand for the call. With no verb, any call may be meant."""
    if word is None or word in english.GOES_AHEAD:
        return True
    stem = word.removesuffix("ing")
    spellings = {verbs_of((call.action.tool,)).get(word, word), stem, stem + "e", stem[:-1]}
    kinds = {verbs.KIND_OF_VERB.get(each, each) for each in spellings}
    return not kinds.isdisjoint({verbs.ANY, *call.kinds}) or noun(word) in call.things


def _is_of_another_record(text: str, call: Profile) -> bool:
    keys = keys_in(text)
    return call.keys.keys().isdisjoint(keys) and not set(keys.values()).isdisjoint(call.keys.values())
