"""The pages that only read."""

from collections.abc import Sequence
from typing import get_args

from starlette.responses import Response

from groundcall import watch
from groundcall.console import chart, setbacks, timeline
from groundcall.console.visit import Refusal, Visit
from groundcall.core.states import Status
from groundcall.ledger.records import Call, Run, RunStatus

_ROWS = 50
_CARDS = 20
_MESSAGES = 100
_RUN_MESSAGES = 1000
_EVENTS = 20
_RELATED = 10


def overview(visit: Visit) -> Response:
    ledger, name = visit.ledger, visit.query("period")
    name = name if name and name in chart.PERIODS else "week"
    period = chart.PERIODS[name]
    start = period.start(ledger.now())
    where = {
        key: value for key in ("tool", "argument") if (value := visit.query(key)) and value.isprintable()
    }
    rates = watch.rate_over_time(ledger, "hour" if period.is_hourly else "day", since=start, **where)
    alerts = [
        alert
        for alert in watch.alerts(ledger, since=start)
        if all(getattr(alert, key) == value for key, value in where.items())
    ]
    events: list[watch.Alert | watch.Change] = [*alerts[:_EVENTS]]
    changes = watch.changes(ledger, since=start)
    events += changes[-_EVENTS:]
    arguments = ledger.resolution_rates(["tool", "argument", "source"], since=start, **where)
    worst = sorted(arguments.items(), key=lambda row: (-row[1].failed, -row[1].unverified))
    return visit.page(
        "overview.html",
        periods=chart.PERIODS,
        period=name,
        where=where,
        total=watch.Rate.of(rates.values()),
        chart=chart.draw(period, start, rates, events),
        older_events=len(alerts) + len(changes) - len(events),
        arguments=worst[:_ROWS],
        other_arguments=len(worst[_ROWS:]),
    )


def approvals(visit: Visit) -> Response:
    return _queue(
        visit, Status.PENDING, not_done=() if visit.query("after") else setbacks.latest(visit.ledger)
    )


def unknown(visit: Visit) -> Response:
    return _queue(visit, Status.UNKNOWN)


def _queue(visit: Visit, status: Status, *, not_done: Sequence[Call] = ()) -> Response:
    """`not_done` are calls that were approved and then could not run."""
    found = visit.ledger.calls(status=status.value, limit=_CARDS + 1, after=visit.query("after"))
    cards = [(call, timeline.last_said(visit.ledger, call.conversation)) for call in found[:_CARDS]]
    return visit.page(
        "queue.html",
        status=status,
        cards=cards,
        after=_next(found, _CARDS),
        not_done=not_done[:_RELATED],
        more_not_done=len(not_done) > _RELATED,
    )


def calls(visit: Visit) -> Response:
    status = visit.query("status")
    found = visit.ledger.calls(status=status, limit=_ROWS + 1, after=visit.query("after"), newest_first=True)
    return visit.page(
        "calls.html", statuses=list(Status), status=status, calls=found[:_ROWS], after=_next(found, _ROWS)
    )


def runs(visit: Visit) -> Response:
    status = visit.query("status")
    found = visit.ledger.runs(status=status, limit=_ROWS + 1, after=visit.query("after"), newest_first=True)
    return visit.page(
        "runs.html",
        statuses=get_args(RunStatus),
        status=status,
        runs=found[:_ROWS],
        after=_next(found, _ROWS),
    )


def _next(found: Sequence[Call | Run], shown: int) -> str | None:
    return found[shown - 1].id if len(found) > shown else None


def call(visit: Visit, id: str, *, refused: str = "") -> Response:
    """`refused` says why the decision that was just sent was not recorded."""
    ledger, found = visit.ledger, current_call(visit, id)
    related = ledger.queries.writes_to_same_records(found, limit=_RELATED + 1)
    return visit.page(
        "call.html",
        code=409 if refused else 200,
        refused=refused,
        call=found,
        repeated=ledger.queries.calls_by_id([found.repeat_of]).get(found.repeat_of or ""),
        related=related[:_RELATED],
        more_related=len(related) > _RELATED,
        timeline=timeline.read(ledger, found.conversation, _MESSAGES),
    )


def current_call(visit: Visit, id: str) -> Call:
    if not visit.ledger.queries.has_call(id):
        raise _missing("call", id)
    return visit.ledger.call(id)


def run(visit: Visit, id: str) -> Response:
    if not visit.ledger.queries.has_run(id):
        raise _missing("run", id)
    found = visit.ledger.run(id)
    steps, earlier = timeline.read(visit.ledger, found.conversation, _RUN_MESSAGES, run=found.id)
    # A crash can leave a call that no message reports.
    reported = {step.call.id for step in steps if step.call}
    unreported = [timeline.Step(None, call) for call in found.calls if call.id not in reported]
    return visit.page("run.html", run=found, timeline=timeline.Timeline([*steps, *unreported], earlier))


def conversation(visit: Visit) -> Response:
    ledger, id, before = visit.ledger, visit.query("id") or "", visit.query("before") or ""
    if not ledger.queries.has_conversation(id):
        raise _missing("conversation", id)
    ledger.catch_up()
    found = ledger.queries.latest_calls(id, limit=_ROWS + 1, after=visit.query("after"))
    position = int(before) if before.isdecimal() and len(before) < 10 else None
    return visit.page(
        "conversation.html",
        id=id,
        timeline=timeline.read(ledger, id, _MESSAGES, before=position),
        runs=ledger.runs(conversation=id, limit=_ROWS, newest_first=True),
        calls=found[:_ROWS],
        after=_next(found, _ROWS),
    )


def find(visit: Visit) -> Response:
    id = (visit.query("id") or "").strip()
    if visit.ledger.queries.has_call(id):
        return visit.redirect("calls", id)
    if visit.ledger.queries.has_run(id):
        return visit.redirect("runs", id)
    if visit.ledger.queries.has_conversation(id):
        return visit.redirect("conversation", id=id)
    raise _missing("call, run or conversation", id)


def _missing(kind: str, id: str) -> Refusal:
    return Refusal(
        404, "Not in this ledger", f"There is no {kind} '{id[:500]}'. Check the id; it may have been purged."
    )
