"""The ledger, as applications, approvers and operators use it."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from groundcall.core.blocking import threaded
from groundcall.core.errors import DecisionError, UsageError
from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.ledger import calls, leases, rates, retention, runs, tables
from groundcall.ledger.conversation import history
from groundcall.ledger.database import Address, Database, Transaction
from groundcall.ledger.migrations import migrate
from groundcall.ledger.records import Call, Run

PAGE = 1000


class Ledger:
    """The record of every conversation, run, call and decision.

    `url` is a SQLAlchemy URL or the path of a SQLite file. Without one, `GROUNDCALL_LEDGER` names
    it, or else the ledger is kept in memory. Nothing is opened until it is first used.
    A process that has been silent for `lease` seconds is taken for dead.
    """

    def __init__(
        self,
        url: Address | None = None,
        *,
        lease: float = 30.0,
        clock: Callable[[], float] = lambda: time.time(),
    ) -> None:
        if not (isinstance(lease, int | float) and lease > 0):
            raise UsageError(f"lease is a number of seconds above zero, not {lease!r}.")
        url = url or os.environ.get("GROUNDCALL_LEDGER")
        self.is_named = bool(url)
        self.database = database = Database(url, clock)
        database.prepare = migrate
        self.keeper = leases.Keeper(database, lease)

    def __repr__(self) -> str:
        return f"Ledger({str(self.database)!r})"

    def approve(self, id: str, *, by: str, reason: str = "") -> Call:
        """Record an approval. It executes nothing; `resume` or a worker does. You authenticate `by`."""
        return self._decide(id, Status.APPROVED, by, reason, "Approved, and not done yet.")

    def deny(self, id: str, *, by: str, reason: str = "") -> Call:
        """Refuse a call. The model and the user are told the reason."""
        return self._decide(id, Status.DENIED, by, reason, f"Not done: approval was denied. {reason}".strip())

    def cancel(self, id: str, *, by: str = "user", reason: str = "") -> Call:
        """Withdraw a call that is pending, or approved and not yet started."""
        return self._decide(id, Status.CANCELLED, by, reason, "Not done: the request was withdrawn.")

    def _decide(self, id: str, status: Status, by: str, reason: str, message: str) -> Call:
        by, reason, message = _name(by), storable(reason), storable(message)

        def decide(transaction: Transaction) -> Call:
            call = leases.current(transaction, id)
            if _is_second_click(call, status, by):
                return call
            if call.status is not Status.PENDING and (
                call.status is not Status.APPROVED or call.status is status
            ):
                raise DecisionError(f"Call {id} is {call.status}, and only a waiting call can be {status}.")
            return calls.move(transaction, call, status, by=by, reason=reason, message=message)

        return self.database.write(decide, durable=True)

    def settle(self, id: str, *, happened: bool, by: str, reason: str = "", result: Any = None) -> Call:
        """Say whether an `unknown` call had its effect, which unblocks its records."""
        if not isinstance(happened, bool):
            raise UsageError(f"happened must be True or False, not {happened!r}.")
        by, status = _name(by), Status.OK if happened else Status.FAILED
        changes = {"result_json": dumps(result)} if happened else {"message": "Not done: this was checked."}

        def settle(transaction: Transaction) -> Call:
            call = leases.current(transaction, id)
            if _is_second_click(call, status, by):
                return call
            if call.status is not Status.UNKNOWN:
                raise DecisionError(f"Call {id} is {call.status}, and only an unknown call can be settled.")
            lock = leases.lock_of(transaction, call)
            if not happened and lock and lock.may_be_running(transaction.now):
                raise DecisionError(
                    f"The function of call {id} is still running, so it may yet happen. "
                    "Wait for it to end, or stop its process."
                )
            leases.release(transaction, str(call.holder))
            return calls.move(transaction, call, status, by=by, reason=storable(reason), **changes)

        return self.database.write(settle, durable=True)

    def call(self, id: str) -> Call:
        """The call as it stands now."""

        def unless_overdue(transaction: Transaction) -> Call | None:
            call = calls.get(transaction, id)
            return None if leases.is_overdue(transaction, call) else call

        return self.database.read(unless_overdue) or self.database.write(lambda t: leases.current(t, id))

    def pending(self, *, limit: int = PAGE, after: str | None = None) -> list[Call]:
        """Calls that wait for approval, oldest first. For the next page, pass the last id as `after`."""
        return self.calls(status="pending", limit=limit, after=after)

    def calls(
        self,
        *,
        status: str | None = None,
        conversation: str | None = None,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
    ) -> list[Call]:
        self.catch_up()
        where = {"status": status, "conversation": conversation}
        return [calls.decode(body) for body in self._page(tables.calls, where, limit, after, newest_first)]

    def run(self, id: str) -> Run:
        """The run as it last ended, with its calls as they stand now."""
        return self.database.write(lambda transaction: runs.get(transaction, id))

    def runs(
        self,
        *,
        status: str | None = None,
        conversation: str | None = None,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
    ) -> list[Run]:
        """Runs without their calls; `run` has those."""
        where = {"status": status, "conversation": conversation}
        return [runs.decode(body) for body in self._page(tables.runs, where, limit, after, newest_first)]

    def messages(self, conversation: str) -> list[Message]:
        """An agent's whole history. The gate alone keeps one only while a call waits for approval."""
        return self.database.read(lambda transaction: history(transaction, conversation))

    def conversations(self) -> Iterator[str]:
        """Every conversation's id, a page at a time."""
        after = None
        while ids := self._page(tables.conversations, {}, PAGE, after, False, "id"):
            yield from ids
            after = ids[-1]

    def _page(
        self,
        table: sa.Table,
        where: dict[str, str | None],
        limit: int,
        after: str | None,
        newest_first: bool,
        column: str = "body",
    ) -> Sequence[str]:
        if not isinstance(limit, int) or limit < 0:
            raise UsageError(f"limit is a whole number from zero up, not {limit!r}.")
        given = {name: storable(value) for name, value in where.items() if value is not None}
        query = sa.select(table.c[column]).limit(limit)
        if given.keys() == {"status", "conversation"}:
            # The sum keeps SQLite off the index on status, which would lead it through every conversation.
            query = query.where(table.c.status + "" == given.pop("status"))
        query = query.filter_by(**given)
        query = query.order_by(table.c.id.desc() if newest_first else table.c.id)
        if after is not None:
            query = query.where(
                table.c.id < storable(after) if newest_first else table.c.id > storable(after)
            )
        return self.database.read(lambda transaction: transaction.connection.scalars(query).all())

    def catch_up(self) -> None:
        """Expire overdue approvals, and mark as `unknown` the calls whose process has died."""
        while overdue := self.database.read(lambda transaction: leases.overdue(transaction, PAGE)):
            self.database.write(
                lambda transaction: [leases.current_if_kept(transaction, id) for id in overdue]
            )
            if len(overdue) < PAGE:
                return

    def resolution_rate(self, *, since: datetime | None = None, **where: str) -> rates.Rate:
        """Narrow it by `tool`, `argument`, `source`, `model` or `prompt_version`. `since` is to the hour."""
        return self.resolution_rates((), since=since, **where).get((), rates.Rate({}))

    def resolution_rates(
        self, by: Sequence[str], *, since: datetime | None = None, **where: str
    ) -> dict[tuple[Any, ...], rates.Rate]:
        """The rate for each combination of the dimensions in `by`, which may also hold `hour`."""
        return self.database.read(lambda transaction: rates.grouped(transaction, by, since, where))

    def purge(self, older_than: timedelta | None = None, *, conversation: str | None = None) -> int:
        """Delete idle conversations, or one by its id, with their runs and calls. Returns how many.

        One with a call that is still open is kept. Deleted receipts no longer count in running totals.
        """
        if older_than is None and conversation is None:
            raise UsageError("Say what to purge: older_than=timedelta(days=90), or conversation=ID.")
        if older_than is not None and not (isinstance(older_than, timedelta) and older_than >= timedelta()):
            raise UsageError(f"older_than is an age, such as timedelta(days=90), not {older_than!r}.")
        self.catch_up()
        self.database.write(retention.purge_locks)
        columns = tables.conversations.c
        wanted = columns.updated_at <= self.database.clock() - (older_than or timedelta()).total_seconds()
        if conversation is not None:
            wanted &= columns.id == storable(conversation)
        total = 0
        while count := self.database.write(lambda transaction: retention.purge_batch(transaction, wanted)):
            total += count
        return total

    def bound_size(self, transaction: Transaction) -> None:
        if self.database.in_memory:
            retention.trim_memory(transaction)

    def close(self) -> None:
        """Drop the connections. The ledger opens new ones if it is used again."""
        self.keeper.catch_up()
        self.database.close()

    aapprove = threaded(approve)
    adeny = threaded(deny)
    acancel = threaded(cancel)
    asettle = threaded(settle)
    acall = threaded(call)
    apending = threaded(pending)
    acalls = threaded(calls)
    arun = threaded(run)
    aruns = threaded(runs)
    amessages = threaded(messages)
    aresolution_rate = threaded(resolution_rate)
    aresolution_rates = threaded(resolution_rates)
    apurge = threaded(purge)


def _is_second_click(call: Call, status: Status, by: str) -> bool:
    return call.status is status and bool(call.moves) and call.moves[-1].by == by


def _name(by: str) -> str:
    if not isinstance(by, str) or not by.strip():
        raise UsageError("Say who decides: by= takes a name or an email address.")
    return storable(by)
