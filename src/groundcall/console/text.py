"""Values as the pages print them."""

from collections.abc import Callable
from datetime import UTC
from typing import Any

from markupsafe import Markup, escape

from groundcall.staff.text import fields, hides_characters, pieces, span

MOST_COUNTED = 1000
"""A queue that is longer is only said to be so."""


def visible(value: object, *, is_prose: bool = False) -> Markup:
    """Escaped, with each invisible or direction-changing character replaced by its code."""
    if isinstance(value, Markup):
        return value
    # The tag has no attributes, so that it is harmless inside a quoted one.
    found = pieces(str(escape(value)), is_prose=is_prose)
    return Markup("".join(f"<mark>{one.text}</mark>" if one.is_code else one.text for one in found))


def clip(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more)"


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
