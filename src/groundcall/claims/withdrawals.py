"""Whether a text says that a write will not happen, while its call still waits and can go ahead."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from groundcall.claims import english, languages, verbs
from groundcall.claims.actions import Profile, profile, verbs_of
from groundcall.claims.evidence import Action, Claim
from groundcall.claims.requests import takes_back
from groundcall.claims.sentences import split
from groundcall.claims.suspicion import Suspicion
from groundcall.claims.words import keys_in, noun, plain


class _Withdrawal(NamedTuple):
    """What a text calls off or takes back. It is read once, and then held against each waiting call."""

    verbs: Sequence[str | None]
    """None stands for whatever is in hand."""
    keys: Mapping[str, str]

    def may_mean(self, call: Profile) -> bool:
        is_named = not call.keys.keys().isdisjoint(self.keys)
        names_others_like_it = not set(self.keys.values()).isdisjoint(call.keys.values())
        return (is_named or not names_others_like_it) and any(_may_name(verb, call) for verb in self.verbs)


def may_call_off(text: str, *, message: str) -> bool:
    """Whether `false_withdrawals` could find anything in this reply to the user's `message`."""
    return takes_back(message) or bool(_called_off_in(text))


def false_withdrawals(text: str, waiting: Sequence[Action], *, message: str) -> list[Claim]:
    """The sentences of `text` by which a user would think that one of the `waiting` calls is off.

    If their `message` takes a request back, a mere "Of course" is one, unless the text also tells the truth.
    """
    calls = [profile(action) for action in waiting]
    if not calls:
        return []
    taken_back = []
    if takes_back(message) and not english.STILL_OPEN.found_in(plain(text).lower()):
        taken_back = list(filter(_taken_back_in(message).may_mean, calls))
    suspicion = Suspicion(message)
    claims, end = [], 0
    for piece in split(text):
        end += len(piece)
        start, sentence = end - len(piece.lstrip()), piece.strip()
        called_off = _called_off_in(sentence)
        meant = [call for call in calls if any(each.may_mean(call) for each in called_off)]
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


def _called_off_in(text: str) -> list[_Withdrawal]:
    """Of a model's reply: one for each clause that says that something will not happen."""
    found = []
    for clause in _clauses(text):
        named: list[str | None] = [each["verb"] for each in english.CALLED_OFF.regex.finditer(clause)]
        if languages.CALLED_OFF.found_in(clause):
            named.append(None)
        if named:
            found.append(_Withdrawal(named, keys_in(clause)))
    return found


def _taken_back_in(message: str) -> _Withdrawal:
    """Of a user's message that `takes_back` something."""
    matches = english.TAKES_BACK.regex.finditer(plain(message).lower())
    named: list[str | None] = [each["verb"] for each in matches if each["verb"]]
    return _Withdrawal(named or [None], keys_in(message))


def _may_name(word: str | None, call: Profile) -> bool:
    """Whether a verb, in any form, may stand for the call. With no verb, any call may be meant."""
    if word is None or word in english.GOES_AHEAD:
        return True
    stem = word.removesuffix("ing")
    spellings = {verbs_of((call.action.tool,)).get(word, word), stem, stem + "e", stem[:-1]}
    kinds = {verbs.KIND_OF_VERB.get(each, each) for each in spellings}
    return not kinds.isdisjoint({verbs.ANY, *call.kinds}) or noun(word) in call.things
