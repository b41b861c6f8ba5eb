"""One page of a list, and the way to those on either side of it.

A page is named by the row that it follows (`after`) or precedes (`before`), and never by a number, so no
row is skipped when colleagues work on the same queue.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from groundcall.console.visit import Visit
from groundcall.ledger.queries import Listing

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    rows: list[T]
    before: str | None
    after: str | None
    """The parameter that leads to each neighbour, if there is one."""
    is_first: bool
    """It was asked for with neither."""
    is_cut_short: bool
    """The search gave up before the page was full, so more may match further on."""


def page_of(
    visit: Visit,
    search: Callable[..., Listing[T]],
    id_of: Callable[[T], str],
    *,
    size: int,
    newest_first: bool,
) -> Page[T]:
    """`search` takes the ledger's `limit`, `after` and `newest_first`."""
    before = visit.query("before")
    start, is_backwards = before or visit.query("after"), before is not None
    found = search(limit=size + 1, after=start, newest_first=newest_first != is_backwards)
    rows = found.rows[:size]
    onward = id_of(rows[-1]) if len(found.rows) > size else found.stopped_at
    back = None
    if start:
        nearest = id_of(rows[0]) if rows else start
        behind = search(limit=1, after=nearest, newest_first=newest_first == is_backwards)
        back = nearest if behind.rows or behind.stopped_at else None
    is_cut_short = found.stopped_at is not None and len(rows) < size
    if is_backwards:
        return Page(rows[::-1], before=onward, after=back, is_first=False, is_cut_short=is_cut_short)
    return Page(rows, before=back, after=onward, is_first=not start, is_cut_short=is_cut_short)
