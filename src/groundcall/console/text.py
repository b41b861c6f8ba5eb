"""Values as the pages print them."""

import functools
from collections.abc import Callable
from datetime import UTC
from typing import Any

from markupsafe import Markup, escape

from groundcall.core.jsontext import storable
from groundcall.ledger.facets import as_text
from groundcall.ledger.records import Call
from groundcall.staff.money import dollars, runs_counted
from groundcall.staff.standing import Tone, history_of, state_of
from groundcall.staff.text import Field, fields, pieces, span

MOST_COUNTED = 1000
"""A queue that is longer is only said to be so."""

RUN_STATUSES: dict[str, tuple[str, Tone]] = {
    "completed": ("Completed", "good"),
    "needs_approval": ("Waited for approval", "warn"),
    "needs_input": ("Asked the customer", "warn"),
    "needs_review": ("Outcome was unknown", "bad"),
    "running": ("Not finished", "warn"),
    "stopped": ("Stopped", "plain"),
    "failed": ("Failed", "bad"),
}
_OUTCOMES: dict[str, tuple[str, Tone]] = {
    "resolved": ("found", "good"),
    "unresolved": ("not found", "bad"),
    "ambiguous": ("more than one match", "bad"),
    "outage": ("could not be looked up", "bad"),
    "mentioned": ("in the conversation", "plain"),
    "unmentioned": ("not in the conversation", "bad"),
    "unverified": ("not checked", "warn"),
}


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


def troubled_first(call: Call) -> list[Field]:
    """Its arguments for a row, which has room for a few. The identifier that went wrong has to be one."""

    def is_fine(field: Field) -> bool:
        return field.lookup is None or field.lookup.outcome in ("resolved", "mentioned", "unverified")

    return sorted(fields(call.arguments, call.lookups), key=is_fine)


FILTERS: dict[str, Callable[..., Any]] = {
    "as_text": as_text,
    "clip": clip,
    "counted": lambda count: f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}",
    "dollars": dollars,
    "fields": fields,
    "history": history_of,
    "minute": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}",
    "number": "{:,}".format,
    "outcome": _OUTCOMES.__getitem__,
    "percent": percent,
    # What people write to each other, where a heart or a no-break space is nothing odd.
    "prose": functools.partial(visible, is_prose=True),
    "run_status": RUN_STATUSES.__getitem__,
    "runs_counted": runs_counted,
    "span": span,
    "state": state_of,
    "troubled_first": troubled_first,
    # The value of a field, which has to come back as it was.
    "typed": lambda text: escape(storable(text)),
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
}
