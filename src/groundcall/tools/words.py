"""What a parameter's name suggests of its value, where its type does not say."""

import functools
import re

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PROSE = """body cause comment content description detail explanation justification memo message motive note
    rationale reason remark subject summary text title why"""
_QUANTITIES = "amount cent count credit fee percent point price qty quantity seat sum total"


def names_prose(name: str) -> bool:
    """Words for people, such as `reason` or `refund_note`, which a model puts differently each time."""
    return _last_word(name) in _PROSE.split()


def names_quantity(name: str) -> bool:
    """How much, such as `amount` or `amount_cents`, as opposed to which."""
    return _last_word(name) in _QUANTITIES.split()


@functools.lru_cache(maxsize=1024)
def _last_word(name: str) -> str:
    words = _WORD.findall(name[-100:])
    return words[-1].lower().removesuffix("s") if words else ""
