"""The failure rate over time, and the changes that could explain it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

import msgspec

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.lookups import Setup
from groundcall.ledger.rates import Rate
from groundcall.ledger.versions import Use

Kind = Literal["prompt_version", "model", "tool_version"]
KINDS: tuple[Kind, ...] = ("prompt_version", "model", "tool_version")

_IN_CHARGE, _TAKING_OVER = 20, 5
"""So many lookups in a row show that a version serves alone, and then that another has taken its place."""


class Change(msgspec.Struct, frozen=True):
    """The first call under another prompt, model or tool definition, or the return of an earlier one."""

    at: datetime
    kind: Kind
    before: str
    after: str
    tool: str | None = None
    """Whose definition changed. None for the other kinds."""

    def to_dict(self) -> JsonObject:
        """As JSON, with the sentence in `text`."""
        return {**msgspec.to_builtins(self), "text": str(self)}

    def __str__(self) -> str:
        if self.kind == "tool_version":
            return (
                f"the definition of {self.tool} changed" if self.before else f"{self.tool} was first called"
            )
        what = self.kind.replace("_", " ")
        return f"the {what} changed from {self.before or '(none)'} to {self.after or '(none)'}"


def rate_over_time(
    ledger: Ledger, step: Literal["hour", "day"] = "day", *, since: datetime | None = None, **where: str
) -> dict[datetime, Rate]:
    """The rate by the start of each UTC hour or day that had identifiers, oldest first.

    `where` narrows it by `tool`, `argument`, `source`, `model` or `prompt_version`.
    """
    if step not in ("hour", "day"):
        raise UsageError(f"step is 'hour' or 'day', not {step!r}.")
    seconds = 3600 if step == "hour" else 86400
    start = since and datetime.fromtimestamp(since.timestamp() // seconds * seconds, UTC)
    rates = ledger.resolution_rates([step], since=start, **where)
    return {datetime.fromtimestamp(number * seconds, UTC): rate for (number,), rate in rates.items()}


def changes(
    ledger: Ledger, *, since: datetime | None = None, tools: Collection[str] | None = None
) -> list[Change]:
    """Each prompt version, model and tool definition that followed another, oldest first.

    Two that run side by side are one change. A prompt or model that takes over again, in a rollback or a
    second release, is another. `tools` keeps those that were seen in calls to these.
    """
    setups = [setup for setup in ledger.lookups.setups() if tools is None or setup.tool in tools]
    found = first_uses(setups)
    start = since.astimezone(UTC) if since else datetime.fromtimestamp(0, UTC)
    if any(change.tool is None for change in found):
        uses = ledger.queries.versions_in_use(since=start)
        found += _returns([use for use in uses if tools is None or use.tool in tools], setups)
    return sorted((change for change in found if change.at >= start), key=attrgetter("at"))


class _Streak(NamedTuple):
    """Lookups of one tool in a row, under one version."""

    version: str
    first_at: float
    last_at: float
    lookups: int


def _returns(uses: Iterable[Use], setups: Iterable[Setup]) -> list[Change]:
    """Each time that a version which had been used before took the place of one that served alone."""
    first_used: dict[tuple[str, Kind, str], float] = {}
    for setup in setups:
        for kind in KINDS:
            first_used.setdefault((setup.tool, kind, getattr(setup, kind)), setup.at)
    by_tool = defaultdict(list)
    for use in uses:
        by_tool[use.tool].append(use)

    seen = []
    for tool, its_uses in by_tool.items():
        for kind in ("prompt_version", "model"):
            in_charge = None
            for streak in _streaks(its_uses, kind):
                if in_charge and streak.version != in_charge.version and streak.lookups >= _TAKING_OVER:
                    if first_used.get((tool, kind, streak.version), streak.first_at) < in_charge.last_at:
                        at = datetime.fromtimestamp(streak.first_at, UTC)
                        seen.append(Change(at, kind, in_charge.version, streak.version))
                    in_charge = None
                if streak.lookups >= _IN_CHARGE:
                    in_charge = streak

    # Every tool sees the same release, each at its own next call.
    found, latest = [], dict[Kind, str]()
    for change in sorted(seen, key=attrgetter("at")):
        if latest.get(change.kind) != change.after:
            found.append(change)
        latest[change.kind] = change.after
    return found


def _streaks(uses: Iterable[Use], kind: Kind) -> Iterator[_Streak]:
    """One that follows an hour or a day with several versions is taken to have begun in that."""
    began = None
    for version, group in groupby(uses, key=attrgetter(kind)):
        in_a_row = list(group)
        if version is not None:
            lookups = sum(use.lookups for use in in_a_row)
            yield _Streak(version, began or in_a_row[0].at, in_a_row[-1].at, lookups)
        began = in_a_row[-1].at if version is None else None


def first_uses(setups: Iterable[Setup]) -> list[Change]:
    """The changes among `setups`, which are oldest first."""
    seen: dict[tuple[str, Kind], dict[str, None]] = defaultdict(dict)
    found: dict[tuple[Kind, str, str | None], Change] = {}
    for setup in setups:
        for kind in KINDS:
            # Judged for each tool, so that a second agent on the same ledger is not a change to the first.
            earlier, value = seen[setup.tool, kind], getattr(setup, kind)
            if value not in earlier:
                tool = setup.tool if kind == "tool_version" else None
                if earlier and (kind, value, tool) not in found:
                    found[kind, value, tool] = Change(
                        datetime.fromtimestamp(setup.at, UTC), kind, next(reversed(earlier)), value, tool
                    )
                earlier[value] = None
    return list(found.values())
