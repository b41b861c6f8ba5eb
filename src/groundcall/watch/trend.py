"""The failure rate over time, and the changes that could explain it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

import msgspec

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.lookups import Setup
from groundcall.ledger.rates import Rate

Kind = Literal["prompt_version", "model", "tool_version"]
KINDS: tuple[Kind, ...] = ("prompt_version", "model", "tool_version")


class Change(msgspec.Struct, frozen=True):
    """The first call under another prompt, model or tool definition."""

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
    """The rate by the start of each UTC hour or day that had identifiers, oldest first."""
    if step not in ("hour", "day"):
        raise UsageError(f"step is 'hour' or 'day', not {step!r}.")
    seconds = 3600 if step == "hour" else 86400
    start = since and datetime.fromtimestamp(since.timestamp() // seconds * seconds, UTC)
    rates = ledger.resolution_rates([step], since=start, **where)
    return {datetime.fromtimestamp(number * seconds, UTC): rate for (number,), rate in rates.items()}


def changes(ledger: Ledger, *, since: datetime | None = None) -> list[Change]:
    """Each prompt version, model and tool definition that followed another, oldest first.

    Each is listed once, so two that run side by side are one change, and a rollback is none.
    """
    found = first_uses(ledger.lookups.setups())
    return [change for change in found if since is None or change.at.timestamp() >= since.timestamp()]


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
