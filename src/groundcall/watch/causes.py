"""From a detector's climb to an alert: when it began, and what changed then."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from groundcall.core.ids import new_id
from groundcall.ledger.lookups import Background, LookupSetup, Setup, StreamKey
from groundcall.watch.alert import Alert, Example
from groundcall.watch.drift import Drift
from groundcall.watch.trend import KINDS, Change, first_uses

_EXAMPLES = 3
_MOST_CHANGES = 10
_MOST_LOOKUPS = 10_000
_DOUBT = 10
"""The true start may lie as far before the estimate as it takes the new rate to fail this many times."""
_USUAL = 100
"""So many lookups before that show what was in use."""
_LEAD_SECONDS = 600
"""Another tool's result is read some turns before it leads to a failure."""


class Failure(NamedTuple):
    number: int
    """Among its stream's observations."""
    lookup: int
    at: float
    call: str
    who: str
    """A digest of the conversation's id."""


def explain(background: Background, key: StreamKey, drift: Drift, climb: Sequence[Failure]) -> Alert:
    """The alert for a stream whose detector has found `drift`. `climb` is the failures that it spans."""
    tool, argument, source = key
    since, at = min(failure.at for failure in climb), max(failure.at for failure in climb)
    first, last = min(failure.lookup for failure in climb), max(failure.lookup for failure in climb)
    doubt = round(_DOUBT / drift.recent)

    # Whatever the argument's name, since renaming it is one of the changes to find.
    earlier = background.before(tool, source, id=first, limit=doubt + _USUAL)
    during = background.between(tool, source, first=first, last=last, limit=_MOST_LOOKUPS)
    usual, around = earlier[doubt:] or earlier[-1:], [*reversed(earlier[:doubt]), *during]

    start = min([since, *(row.at for row in around)]) - _LEAD_SECONDS
    setups = background.setups()
    own = _own_changes(tool, usual, around) if usual else _first_call(setups, tool, start)
    others = (c for c in first_uses(setups) if c.tool not in (None, tool) and start <= c.at.timestamp() <= at)
    return Alert(
        id=new_id("alert"),
        tool=tool,
        argument=argument,
        source=source,
        since=datetime.fromtimestamp(since, UTC),
        at=datetime.fromtimestamp(at, UTC),
        baseline=drift.baseline,
        recent=drift.recent,
        lookups=drift.ago,
        examples=tuple(Example(failure.call) for failure in climb[-_EXAMPLES:]),
        changes=tuple(sorted([*own, *others][:_MOST_CHANGES], key=lambda change: change.at)),
    )


def _own_changes(tool: str, usual: Sequence[LookupSetup], around: Sequence[LookupSetup]) -> Iterator[Change]:
    """Read from the lookups themselves, which also show a rollback. `usual` is newest first."""
    for kind in KINDS:
        new = {getattr(row, kind) for row in around if row.outcome != "resolved"}
        new -= {getattr(row, kind) for row in usual}
        for row in around:
            if (value := getattr(row, kind)) in new:
                new.remove(value)
                whose = tool if kind == "tool_version" else None
                yield Change(datetime.fromtimestamp(row.at, UTC), kind, getattr(usual[0], kind), value, whose)


def _first_call(setups: Sequence[Setup], tool: str, start: float) -> Iterator[Change]:
    first = next((setup for setup in setups if setup.tool == tool), None)
    if first and first.at >= start:
        yield Change(datetime.fromtimestamp(first.at, UTC), "tool_version", "", first.tool_version, tool)
