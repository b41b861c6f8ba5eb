"""Values as a person should read them. What a model wrote must not look like anything else."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from groundcall.ledger.records import Call, Lookup

_UNUSUAL = re.compile(r"[^ -~\n\t\r]|\r(?!\n)")
# Printable by Python's measure, but drawn as nothing: fillers, variation selectors and blank Braille.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)
_ORDINARY_IN_PROSE = re.compile(
    "|".join(
        [
            "[\u00a0\u2002-\u200a\u202f\u3000]",  # Spaces that take up room.
            "[\U0001f000-\U0001faff]",  # Emoji, also those that are newer than this Python.
            "(?<=[^\x00-\x7f\ufe00-\ufe0f])[\ufe0e\ufe0f]|\ufe0f(?=\u20e3)",  # A red heart, or a keycap.
            "(?<=[^\x00-\x7f\u200c\u200d])[\u200c\u200d]",  # In a Persian or Hindi word, or between emoji.
            "(?<=[\u0590-\u06ff])[\u200e\u200f]",  # A mark of direction after a Hebrew or Arabic letter.
            "(?<=\U0001f3f4)[\U000e0061-\U000e007a]{5}\U000e007f",  # The flag of Scotland, say.
        ]
    )
)
_MOST_ZEROS = 100


class Piece(NamedTuple):
    text: str
    is_code: bool
    """The text, such as `U+202E`, stands for a character that could not be seen."""


def pieces(text: str, *, is_prose: bool = False) -> Iterator[Piece]:
    """The text, with each invisible or direction-changing character replaced by its code.

    In an argument any of them may change what is done. With `is_prose`, for what people write to each other,
    those that ordinary writing needs are left alone.
    """
    start = ordinary_until = 0
    for match in _UNUSUAL.finditer(text):
        character, at = match[0], match.start()
        if at < ordinary_until or (character.isprintable() and not _BLANK.match(character)):
            continue
        if is_prose and (ordinary := _ORDINARY_IN_PROSE.match(text, at)):
            ordinary_until = ordinary.end()
            continue
        yield Piece(text[start:at], is_code=False)
        yield Piece(f"U+{ord(character):04X}", is_code=True)
        start = match.end()
    yield Piece(text[start:], is_code=False)


def spelled(text: str, *, is_prose: bool = False) -> str:
    """`pieces` as plain text, in which a code reads `<U+202E>`."""
    return "".join(f"<{one.text}>" if one.is_code else one.text for one in pieces(text, is_prose=is_prose))


class Field(NamedTuple):
    path: str
    """Such as `items[0].id`."""
    text: str
    is_blank: bool
    """The text is our word for a value with nothing in it."""
    lookup: Lookup | None


def fields(value: Any, lookups: tuple[Lookup, ...] = ()) -> list[Field]:
    """Every leaf of some arguments or of a record, with the lookup that it came from."""
    found = {(one.argument, one.value if one.key is None else one.key): one for one in lookups}
    rows = []
    for path, pattern, leaf in _leaves(value, "", "") if value else ():
        is_blank = leaf is None or leaf in ("", [], {})
        text = ("none" if leaf is None else "empty") if is_blank else written(leaf)
        rows.append(Field(path, text, is_blank, found.get((pattern, text))))
    return rows


def _leaves(value: Any, path: str, pattern: str) -> Iterator[tuple[str, str, Any]]:
    if value and isinstance(value, dict):
        dot = "." if path else ""
        for name, member in value.items():
            yield from _leaves(member, f"{path}{dot}{name}", f"{pattern}{dot}{name}")
    elif value and isinstance(value, list):
        for index, member in enumerate(value):
            yield from _leaves(member, f"{path}[{index}]", f"{pattern}[]")
    else:
        yield path, pattern, value


def written(value: Any) -> str:
    """One leaf. A model may write 1E+3, and an approver must read 1000."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        return f"{number:f}" if abs(number.adjusted()) <= _MOST_ZEROS else str(number)
    return str(value)


def hides_characters(call: Call) -> bool:
    """Whether any of its arguments holds a character that is shown as its code."""
    return any(piece.is_code for row in fields(call.arguments) for piece in pieces(row.path + row.text))


def span(moment: datetime, now: datetime) -> str:
    """Such as `3 hours ago` or `in 6 days`."""
    seconds = (moment - now).total_seconds()
    for unit, length, least in (("day", 86_400, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        # Rounded down, so that a deadline is never further off than it reads.
        if (count := int(abs(seconds) // length)) >= least:
            amount = f"{count} {unit}{'s' if count > 1 else ''}"
            return f"in {amount}" if seconds > 0 else f"{amount} ago"
    return "within a minute" if seconds > 1 else "just now"
