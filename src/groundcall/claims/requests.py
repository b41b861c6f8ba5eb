"""Whether the user has just asked for a deed, so that the receipt of an earlier one does not back it."""

from groundcall.claims import english, verbs
from groundcall.claims.actions import Profile, terms_in
from groundcall.claims.deeds import Deed, Form
from groundcall.claims.sentences import split
from groundcall.claims.words import amounts_in, keys_in, noun, plain
from groundcall.core.cached import cached_property


class Request:
    """The user's latest `message`. If that is a yes, they ask for what the model's `offer` proposed."""

    def __init__(self, message: str, offer: str) -> None:
        self._message, self._offer = message, offer

    def wants_another(self, deed: Deed, earlier: Profile) -> bool:
        """Whether `deed` would be taken for the answer to this request, and not for news of `earlier`."""
        if deed.form is Form.STATE or _names(deed, earlier):
            return False
        wishes = [wish for kinds, wish in self._wishes if not kinds.isdisjoint(deed.kinds or earlier.kinds)]
        if any(_is_for_another(wish, earlier) for wish in wishes):
            return True
        if english.LOOKS_BACK.found_in(deed.clause.lower()):
            return False
        return any(not _is_for_the_same(wish, earlier) for wish in wishes)

    @cached_property
    def _wishes(self) -> list[tuple[set[str], str]]:
        """Each sentence that asks for a write, with the kinds that it asks for."""
        wishes = _wishes_in(self._message)
        return wishes + _wishes_in(self._offer) if _agrees(self._message) else wishes


def asks_for_a_write(message: str) -> bool:
    """By its own words, or by a yes to something."""
    return bool(_wishes_in(message)) or _agrees(message)


def takes_back(message: str) -> bool:
    """Whether the user no longer wants something: "Wait, don't cancel it"."""
    return english.TAKES_BACK.found_in(plain(message).lower())


def _agrees(message: str) -> bool:
    return english.AGREES.opens(plain(message[:100]).lower())


def _wishes_in(text: str) -> list[tuple[set[str], str]]:
    wishes = []
    for sentence in map(plain, split(text)):
        lowered = sentence.lower()
        if english.ASKS_FOR_NEWS.found_in(lowered):
            continue
        named = [verbs.KIND_OF_VERB.get(verb) for verb in english.WISHED_VERB.regex.findall(lowered)]
        named += [verbs.KIND_OF_NOUN.get(thing) for thing in english.WISHED_THING.regex.findall(lowered)]
        kinds = {kind for kind in named if kind and kind != verbs.ANY}
        if english.THE_SAME_AGAIN.found_in(lowered):
            kinds = set(verbs.KIND_OF_VERB.values())
        if kinds:
            wishes.append((kinds, sentence))
    return wishes


def _names(deed: Deed, receipt: Profile) -> bool:
    """By its record, its amount or a word of its label."""
    has_key = not receipt.keys.keys().isdisjoint(deed.keys)
    has_amount = not receipt.numbers.isdisjoint(amounts_in(deed.clause))
    return has_key or has_amount or _has_its_label(deed.clause, receipt)


def _has_its_label(text: str, receipt: Profile) -> bool:
    """A result also has words such as "refunded" and "success", which fit any call."""
    shared = (terms_in(text) & receipt.terms) - english.VAGUE
    return any(noun(word) not in receipt.things and not verbs.names_a_write(word) for word in shared)


def _is_for_another(wish: str, earlier: Profile) -> bool:
    shapes = set(earlier.keys.values())
    has_other_key = any(key not in earlier.keys and shape in shapes for key, shape in keys_in(wish).items())
    return has_other_key or english.ANOTHER.found_in(wish.lower())


def _is_for_the_same(wish: str, earlier: Profile) -> bool:
    """A user who has not heard that it was done asks again: "Just refund it!"."""
    has_key = not earlier.keys.keys().isdisjoint(keys_in(wish))
    return has_key or _has_its_label(wish, earlier) or english.ENDS_IN_IT.found_in(wish.lower())
