"""The options that narrow a list of calls or of runs."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from cyclopts import Parameter

from groundcall.cli.options import Many
from groundcall.cli.targets import parse_scope
from groundcall.core.errors import UsageError
from groundcall.ledger.search import Filters


@Parameter(name="*", group="Filters")
@dataclass(frozen=True, kw_only=True)
class FilterOptions:
    """Every one that is given has to match.

    Args:
        scope: KEY=VALUE, such as customer_id=c_17. Repeatable.
        record: A record's key, or what a model supplied for one.
        tool: A tool's name.
        failing: An argument whose identifier was not found, or was ambiguous.
        conversation: A conversation's id.
        since: From this date or time, such as 2027-03-01 or 2027-03-01T14:30+01:00. UTC unless it says.
        until: Before this date or time.
        day: On this date, in UTC.
    """

    scope: Many = None
    record: str | None = None
    tool: str | None = None
    failing: str | None = None
    conversation: str | None = None
    since: str | None = None
    until: str | None = None
    day: str | None = None

    @property
    def is_narrowed(self) -> bool:
        return self != NO_FILTERS

    def for_ledger(self) -> Filters:
        since, until = self._period()
        return Filters(
            scope=parse_scope(self.scope or ()),
            record=self.record,
            tool=self.tool,
            failing=self.failing,
            conversation=self.conversation,
            since=since,
            until=until,
        )

    def _period(self) -> tuple[date | None, date | None]:
        if self.day is None:
            return _moment("--since", self.since), _moment("--until", self.until)
        if self.since is not None or self.until is not None:
            raise UsageError("Give either --day, or --since and --until.")
        try:
            day = date.fromisoformat(self.day)
            return day, day + timedelta(days=1)
        except (ValueError, OverflowError):
            raise UsageError(f"--day takes a date such as 2027-03-01, not {self.day!r}.") from None


NO_FILTERS = FilterOptions()


def _moment(option: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{option} takes 2027-03-01 or 2027-03-01T14:30, not {text!r}.") from None
