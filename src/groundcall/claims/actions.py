"""What a tool's name and a call's values say about an action."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from groundcall.claims import english, verbs
from groundcall.claims.evidence import Action
from groundcall.claims.words import amounts_in, keys_in, noun, numbers_in, words_of, words_of_name


@dataclass(frozen=True, slots=True)
class Profile:
    """An action, in the terms that a deed is compared by."""

    action: Action
    kinds: frozenset[str]
    """What it does. With `ANY` among them, its name does not tell."""
    side_effects: frozenset[str]
    things: frozenset[str]
    """The nouns of its name."""
    keys: Mapping[str, str]
    """Each with its shape."""
    terms: frozenset[str]
    """The keys, words and numbers of its values, by which a sentence can single it out."""
    nouns: frozenset[str]
    """Its terms and its things, each in the spelling that `noun` gives."""
    numbers: frozenset[Decimal]
    has_amount: bool
    has_currency: bool
    gives_money_back: bool
    """Whether its own name or values speak of a refund or a payout."""


def profile(action: Action) -> Profile:
    """Works out what `action` does, and to what."""
    kinds, side_effects, things = _read_name(action.tool, action.description)
    values = " ; ".join(action.values)
    # `set_status("cancelled")` cancels.
    known = verbs_of(())
    named = {verbs.KIND_OF_VERB.get(known.get(value.lower(), value.lower())) for value in action.values}
    terms, has_currency = terms_in(values), bool(amounts_in(values))
    return Profile(
        action,
        kinds=kinds | {kind for kind in named if kind and kind != verbs.ANY},
        side_effects=side_effects,
        things=things,
        keys=keys_in(values),
        terms=terms,
        nouns=frozenset(map(noun, terms | things)),
        numbers=frozenset(numbers_in(values)),
        has_amount=has_currency or _has_bare_amount(action.values),
        has_currency=has_currency,
        gives_money_back=english.GIVES_MONEY_BACK.found_in(f"{action.tool} {values}".lower()),
    )


def terms_in(text: str) -> frozenset[str]:
    """The words that could tell one record from another."""
    return frozenset(word for word in words_of(text.lower()) if len(word) > 2) - english.COMMON


@lru_cache(256)
def verbs_of(tools: tuple[str, ...]) -> Mapping[str, str]:
    """Each past form that tells of a write, with its verb. The names of `tools` add theirs."""
    every = [*(verb for tool in tools for verb in verbs_in_name(tool)), *verbs.KIND_OF_VERB]
    return {past: verb for verb in every for past in verbs.past_forms(verb) if past not in verbs.NEVER_DEEDS}


@lru_cache(4096)
def verbs_in_name(tool: str) -> tuple[str, ...]:
    """The first verb that is known. Failing that, any word might be the verb."""
    words = words_of_name(tool)
    known = [word for word in words if word in verbs.KIND_OF_VERB]
    # `order_cancel` cancels, and `order_pizza` orders.
    surely = [word for word in known if word not in ("order", "file", "email", "message", "record")]
    if surely:
        return (surely[0],)
    return (
        (words[0],) if known and known[0] == words[0] else tuple(word for word in words if word not in known)
    )


def things_in_name(tool: str) -> frozenset[str]:
    """Its nouns."""
    own_verbs = [verb for verb in verbs_in_name(tool) if verb in verbs.KIND_OF_VERB]
    return (
        frozenset(noun(word) for word in words_of_name(tool) if word not in own_verbs) - english.PREPOSITIONS
    )


@lru_cache(4096)
def _read_name(tool: str, description: str) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """Its kinds, its side effects and its things."""
    own_verbs = verbs_in_name(tool)
    is_known = any(verb in verbs.KIND_OF_VERB for verb in own_verbs)
    things = things_in_name(tool)
    described = [noun(word) for word in words_of(description.lower())]

    kinds = {verbs.KIND_OF_VERB.get(verb, verb) for verb in own_verbs}
    if not is_known or verbs.ANY in kinds or not verbs.CARRIERS.isdisjoint(own_verbs):
        kinds |= {verbs.KIND_OF_NOUN[thing] for thing in things if thing in verbs.KIND_OF_NOUN}
    if not is_known or kinds == {verbs.ANY}:
        kinds |= {verbs.KIND_OF_VERB[word] for word in described[:1] if word in verbs.KIND_OF_VERB}
    if len(kinds) > 1 and "manage" not in own_verbs:
        kinds.discard(verbs.ANY)

    side_effects = {effect for kind in kinds for effect in verbs.SIDE_EFFECTS.get(kind, ())}
    if not is_known:
        side_effects.add("change")
    if not verbs.PRICED.isdisjoint(things) and "address" not in things:
        side_effects |= verbs.MONEY
    side_effects |= verbs.MONEY.intersection(described)
    return frozenset(kinds), frozenset(side_effects), things


def _has_bare_amount(values: tuple[str, ...]) -> bool:
    """A whole number may as well be the record's key, unless another value is."""
    numbers = [value for value in values if value.replace(".", "", 1).isdecimal()]
    if len(numbers) > 1 or any("." in number or len(number) < 4 for number in numbers):
        return True
    return bool(numbers) and any(keys_in(value) for value in values if value not in numbers)
