"""The ledger as one person may see and change it. Every limit of an `Access` is enforced here, and only here.

Pages get nothing else. What lies outside the limits is left out of lists and counts, and is a 404 when it is
asked for by its id. Lists and single lookups use the same test, in the ledger's own index.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import datetime
from typing import Any, Literal, Unpack

from msgspec.structs import replace

from groundcall import watch
from groundcall.console.access import Access
from groundcall.console.refusal import Refusal, missing
from groundcall.console.text import MOST_COUNTED
from groundcall.core.jsontext import JsonObject
from groundcall.ledger import facets
from groundcall.ledger.conditions import Bounds, Kind
from groundcall.ledger.costs import Costs
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.queries import Listing, SearchOptions, StoredMessage
from groundcall.ledger.records import Call, Run, Total
from groundcall.ledger.search import Filters
from groundcall.staff.view import CallView, view_of

Decision = Literal["approve", "deny", "settle", "dismiss"]


@dataclass(frozen=True, slots=True)
class RunView:
    run: Run
    scope: JsonObject
    is_recorded: bool
    """Whether the ledger knows what the customer was given. Then `run.delivered` is all of it."""
    is_withheld: bool
    """Its words may tell of a write that this person may not see, so they have been taken out."""
    may_open: bool
    """False for a run that they come across in a conversation, and that called none of their tools."""


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Some of a conversation's messages, oldest first, and the calls and runs that they belong to."""

    messages: list[StoredMessage]
    positions: range
    """Of all that were read, with those that were left out."""
    calls: dict[str, Call]
    runs: dict[str, RunView]


@dataclass(frozen=True, slots=True)
class Figures:
    over_time: dict[datetime, watch.Rate]
    by_argument: dict[tuple[str, ...], watch.Rate]
    """By tool, argument and source."""
    alerts: list[watch.Alert]
    changes: list[watch.Change]


class PermittedLedger:
    """Serves one request."""

    def __init__(self, ledger: Ledger, access: Access) -> None:
        self.access = access
        self.now = ledger.now
        self._ledger, self._queries = ledger, ledger.queries
        self._bounds = Bounds(access.tools, access.scopes)
        self._is_limited = self._bounds != Bounds()
        self._has_caught_up = False

    def visible(self, kind: Kind, ids: Iterable[str | None]) -> set[str]:
        """Those of these calls or runs that are there for this person."""
        wanted = [id for id in ids if id]
        return self._queries.ids_within(kind, wanted, self._bounds) if wanted else set()

    def has_conversation(self, id: str) -> bool:
        return self._queries.is_conversation_within(id, self._bounds)

    # Calls

    def count(self, filters: Filters) -> int:
        self._catch_up()
        return self._queries.count_matching(filters, bounds=self._bounds, up_to=MOST_COUNTED + 1)

    def calls(self, filters: Filters, **options: Unpack[SearchOptions]) -> Listing[Call]:
        self._catch_up()
        options["bounds"] = self._bounds
        return self._queries.find_calls(filters, **options)

    def latest_calls(self, conversation: str, *, limit: int, after: str | None) -> list[Call]:
        self._catch_up()
        return self._queries.latest_calls(conversation, limit=limit, after=after, bounds=self._bounds)

    def call(self, id: str) -> Call:
        if not self.visible("call", [id]):
            raise missing("call", id)
        return self._ledger.call(id)

    def view(self, call: Call) -> CallView:
        """Of a call that this object gave."""
        if not self._is_limited:
            return view_of(self._ledger, call)
        view = view_of(self._ledger, call, may_see=lambda other: bool(self.visible("call", [other.id])))
        return changed(view, totals=tuple(total for total in view.totals if self._may_see_total(call, total)))

    def parameters(self, call: Call) -> JsonObject | None:
        return self._queries.parameters(call)

    def decide(self, decision: Decision, id: str, **details: Any) -> Call:
        """`details` are the other arguments of the ledger's method of that name."""
        self.call_to_decide(id)
        decided: Call = getattr(self._ledger, decision)(id, by=self.access.name, **details)
        return decided

    def call_to_decide(self, id: str) -> Call:
        call = self.call(id)
        if self.access.read_only:
            raise Refusal(403, "You may only read", "Nothing was changed. Ask a colleague who may decide.")
        return call

    def _may_see_total(self, call: Call, total: Total) -> bool:
        """It is for one of the call's own records, or stays within one of the person's scopes."""
        if self.access.scopes is None or any(name in call.arguments for name in total.per):
            return True
        counted = {key: value for key, value in call.scope.items() if key in total.per}
        return any(facets.matches(counted, scope) for scope in self.access.scopes)

    def _catch_up(self) -> None:
        if not self._has_caught_up:
            self._ledger.catch_up()
            self._has_caught_up = True

    # Runs and messages

    def runs(self, filters: Filters, **options: Unpack[SearchOptions]) -> Listing[RunView]:
        options["bounds"] = self._bounds
        found = self._queries.find_runs(filters, **options)
        return Listing(self._run_views(found.rows), found.stopped_at)

    def run(self, id: str) -> RunView:
        """With the calls that the person may see."""
        if not self.visible("run", [id]):
            raise missing("run", id)
        run = self._ledger.run(id)
        visible = self.visible("call", [call.id for call in run.calls])
        return self._run_views([replace(run, calls=[call for call in run.calls if call.id in visible])])[0]

    def scope_of(self, conversation: str) -> JsonObject:
        self._require_conversation(conversation)
        return self._queries.scopes_of([conversation]).get(conversation, {})

    def messages(self, conversation: str, *, limit: int, run: str | None, before: int | None) -> Excerpt:
        """The latest `limit` below the position `before`, of one run or of all."""
        if not self.has_conversation(conversation):
            return Excerpt([], range(0), {}, {})
        found = self._queries.latest_messages(conversation, limit=limit, run=run, before=before)[::-1]
        calls = self._queries.calls_by_id(self.visible("call", [stored.message.call for stored in found]))
        runs = self._queries.runs_by_id(stored.run for stored in found)
        views = {view.run.id: view for view in self._run_views(list(runs.values()))}
        kept = [stored for stored in found if self._may_read(stored, calls, views.get(stored.run or ""))]
        positions = range(found[0].position, found[-1].position + 1) if found else range(0)
        return Excerpt(kept, positions, calls, views)

    def _require_conversation(self, id: str) -> None:
        if not self.has_conversation(id):
            raise missing("conversation", id)

    def _may_read(self, stored: StoredMessage, calls: Collection[str], run: RunView | None) -> bool:
        message = stored.message
        if message.call and self._is_limited:
            return message.call in calls
        if self.access.tools is None or message.role == "user":
            return True
        if message.role == "tool":
            return message.answers is not None and message.answers.name in self.access.tools
        # A note repeats what became of calls, and may be of any run's.
        return message.role != "note" and not (run and run.is_withheld)

    def _run_views(self, runs: Sequence[Run]) -> list[RunView]:
        if not runs:
            return []
        scopes = self._queries.scopes_of(run.conversation for run in runs)
        unrecorded = self._queries.runs_without_deliveries(runs)
        visible = self.visible("run", [run.id for run in runs]) if self._is_limited else None
        views = []
        for run in runs:
            is_withheld = self._has_hidden_write(run)
            views.append(
                RunView(
                    replace(run, **_NO_WORDS) if is_withheld else run,
                    scopes.get(run.conversation, {}),
                    is_recorded=bool(run.delivered) or (run.id not in unrecorded and bool(run.ended_at)),
                    is_withheld=is_withheld,
                    may_open=visible is None or run.id in visible,
                )
            )
        return views

    def _has_hidden_write(self, run: Run) -> bool:
        tools = self.access.tools
        if tools is None:
            return False
        told_of = self._queries.calls_by_id(notice.call for notice in (*run.notices, *run.corrections))
        calls = [*self._ledger.run(run.id).calls, *told_of.values()]
        return any(call.is_write and call.tool not in tools for call in calls)

    # Figures. They are counted by tool and never by scope, so a person with scopes gets none.

    def tool_names(self) -> list[str]:
        if self.access.tools is not None or self.access.scopes is not None:
            return sorted(self.access.tools or ())
        return sorted({setup.tool for setup in self._ledger.lookups.setups()})

    def costs(self, since: datetime) -> dict[str, Costs]:
        """By model. They are summed over all customers and tools, so a person with limits gets none."""
        return {} if self._is_limited else self._ledger.costs(since)

    def figures(
        self, step: Literal["hour", "day"], since: datetime, where: Mapping[str, str]
    ) -> Figures | None:
        """`where` narrows them to a `tool` or an `argument`."""
        if self.access.scopes is not None:
            return None
        ledger, tools = self._ledger, self.access.tools
        parts = [dict(where)]
        if tools is not None:
            parts = [{**where, "tool": tool} for tool in set(tools) if where.get("tool", tool) == tool]

        over_time: dict[datetime, watch.Rate] = {}
        by_argument: dict[tuple[str, ...], watch.Rate] = {}
        for part in parts:
            by_argument |= ledger.resolution_rates(["tool", "argument", "source"], since=since, **part)
            for at, rate in watch.rate_over_time(ledger, step, since=since, **part).items():
                over_time[at] = watch.Rate.of([over_time[at], rate]) if at in over_time else rate
        alerts = [
            replace(alert, changes=tuple(one for one in alert.changes if self._may_see_change(one)))
            for alert in watch.alerts(ledger, since=since)
            if any(all(getattr(alert, key) == value for key, value in part.items()) for part in parts)
        ]
        return Figures(over_time, by_argument, alerts, watch.changes(ledger, since=since, tools=tools))

    def _may_see_change(self, change: watch.Change) -> bool:
        return self.access.tools is None or change.tool is None or change.tool in self.access.tools


_NO_WORDS: Mapping[str, Any] = {
    **dict.fromkeys(["text", "model_text", "kept_text", "reason", "explanation"], ""),
    **dict.fromkeys(["notices", "corrections", "delivered"], ()),
    **dict.fromkeys(["output", "output_json"]),
}
