"""Values as a person should read them. What a model wrote must not look like anything else."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from groundcall.ledger.records import Call, Lookup

_UNUSUAL = re.compile(r"(?:[^ -~\n\t\r]|\r(?!\n))+")
# Printable by Python's measure, but drawn as nothing: fillers, variation selectors and blank Braille.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)
_MOST_ZEROS = 100
MOST_COUNTED = 1000
"""A queue that is longer is only said to be so."""


def _is_hidden(character: str) -> bool:
    return not character.isprintable() or bool(_BLANK.match(character))


def _spell(run: re.Match[str]) -> str:
    if run[0].isprintable() and not _BLANK.search(run[0]):
        return run[0]
    # The tag has no attributes, so that it is harmless inside a quoted one.
    return "".join(f"<mark>U+{ord(c):04X}</mark>" if _is_hidden(c) else c for c in run[0])


def visible(value: object) -> Markup:
    """Escaped, with each invisible or direction-changing character replaced by its code."""
    return value if isinstance(value, Markup) else Markup(_UNUSUAL.sub(_spell, escape(value)))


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
        text = ("none" if leaf is None else "empty") if is_blank else _written(leaf)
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


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        # A model may write 1E+3, and an approver must read 1000.
        number = Decimal(str(value))
        return f"{number:f}" if abs(number.adjusted()) <= _MOST_ZEROS else str(number)
    return str(value)


def hides_characters(call: Call) -> bool:
    return any("<mark>" in visible(row.path + row.text) for row in fields(call.arguments))


def clip(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more)"


def span(moment: datetime, now: datetime) -> str:
    """Such as `3 hours ago` or `in 6 days`."""
    seconds = (moment - now).total_seconds()
    for unit, length, least in (("day", 86_400, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        # Rounded down, so that a deadline is never further off than it reads.
        if (count := int(abs(seconds) // length)) >= least:
            amount = f"{count} {unit}{'s' if count > 1 else ''}"
            return f"in {amount}" if seconds > 0 else f"{amount} ago"
    return "within a minute" if seconds > 1 else "just now"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


FILTERS: dict[str, Callable[..., Any]] = {
    "clip": clip,
    "counted": lambda count: f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}",
    "fields": fields,
    "hides_characters": hides_characters,
    "number": "{:,}".format,
    "percent": percent,
    "span": span,
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
    "words": lambda name: name.replace("_", " "),
}
