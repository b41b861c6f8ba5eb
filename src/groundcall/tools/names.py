"""What a parameter's name says of its value: the one test of declarations, the gate, lint and the audit."""

import re
from functools import lru_cache

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_NUMBER = "(?:number|num|no|nr)"

# How a name ends, in words that may also be written as one. A write must say what stands behind these.
_SURE = (
    "id|uuid|guid",
    "e ?mail(?: ?address)?",
    f"(?:iban|msisdn|(?<!^i )phone|telephone|cellphone|mobile|fax)(?: ?{_NUMBER})?",
    f"(?:account|acct|routing|card|cell|tel|whats ?app|sms) ?{_NUMBER}",
    "sort ?code|bank ?account|clabe|bban|bsb|ifsc(?: ?code)?|bic|swift ?code",
    "(?:wallet|crypto|bitcoin|btc|eth) ?address",
)
# These are as often a description or something new, so a declaration may leave them bare.
_LIKELY = (
    "sku|user ?name|recipient|payee",
    "(?:account|order|invoice|booking|reservation|ticket|customer|payment|transaction|subscription|flight"
    f"|tracking|policy|card|phone) (?:{_NUMBER}|code|ref|reference)",
)
_PROSE = frozenset(
    [
        "body",
        "cause",
        "comment",
        "content",
        "description",
        "detail",
        "explanation",
        "justification",
        "memo",
        "message",
        "motive",
        "note",
        "rationale",
        "reason",
        "remark",
        "subject",
        "summary",
        "text",
        "title",
        "why",
    ]
)
_CHOICES = frozenset(
    [
        "account",
        "addres",
        "beneficiary",
        "carrier",
        "category",
        "city",
        "code",
        "color",
        "colour",
        "country",
        "currency",
        "destination",
        "item",
        "kind",
        "language",
        "method",
        "mode",
        "name",
        "plan",
        "role",
        "size",
        "statu",
        "tier",
        "to",
        "type",
        "unit",
    ]
)
"""As `_last_word` gives them, without a last s."""
_QUANTITIES = frozenset(
    "amount cent count credit fee percent point price qty quantity seat sum total".split()  # noqa: SIM905
)


def _ending(endings: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(endings)})(?:s|(?<=ss)es)?$")


_SURE_ENDING, _LIKELY_ENDING = _ending(_SURE), _ending(_SURE + _LIKELY)


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    """`payeeIBANs` or `payee_ibans` as lower-case words."""
    return tuple(word.lower() for word in _WORDS.findall(name))


def names_identifier(name: str, *, or_likely: bool = False) -> bool:
    """Whether an argument of this name holds an identifier, as `order_id` and `payeeIban` do.

    `or_likely` adds names such as `sku` and `order_number`, which are worth a warning but not an error.
    """
    ending = _LIKELY_ENDING if or_likely else _SURE_ENDING
    return ending.search(" ".join(words(name))) is not None


def names_prose(name: str) -> bool:
    """Words for people, such as `reason` or `refund_note`, which a model puts differently each time."""
    return _last_word(name) in _PROSE


def names_quantity(name: str) -> bool:
    """How much, such as `amount` or `amount_cents`, as opposed to which."""
    return _last_word(name) in _QUANTITIES


def names_choice(name: str) -> bool:
    """Who, where or of what kind, such as `payee`, `shipping_address` or `currency`."""
    return _last_word(name) in _CHOICES or names_identifier(name, or_likely=True)


def _last_word(name: str) -> str:
    return "".join(words(name[-100:])[-1:]).removesuffix("s")
