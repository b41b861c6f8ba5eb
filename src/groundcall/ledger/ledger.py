"""The ledger, as applications, approvers and operators use it."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from groundcall.core.blocking import threaded
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import Message
from groundcall.core.states import MESSAGES, Status
from groundcall.ledger import calls, leases, rates, retention, runs, tables
from groundcall.ledger.alerts import AlertStore
from groundcall.ledger.database import Address, Database, Transaction
from groundcall.ledger.lookups import LookupLog
from groundcall.ledger.migrations import is_ledger, migrate
from groundcall.ledger.queries import PAGE, Queries
from groundcall.ledger.records import Call, Run
from groundcall.ledger.run_store import RunStore
from groundcall.ledger.store import DID_NOT_HAPPEN, Change, Store

__all__ = ["Address", "Ledger"]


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
        if url is None:
            url = os.environ.get("GROUNDCALL_LEDGER") or None
        self.is_named = url is not None
        self.database = database = Database(url, clock)
        database.prepare = migrate
        self.keeper = leases.Keeper(database, lease)
        self.store = Store(database, self.keeper)
        self.run_store = RunStore(database, self.keeper)
        self.queries = Queries(database)
        self.lookups = LookupLog(database)
        self.alerts = AlertStore(database, self.keeper)

    def __repr__(self) -> str:
        return f"Ledger({self.address!r})"

    @property
    def address(self) -> str:
        """Where the ledger is, fit to print: it holds no password."""
        return str(self.database)

    @property
    def in_memory(self) -> bool:
        """Whether it ends with this process, and no other process can see it."""
        return self.database.in_memory

    @property
    def clock(self) -> Callable[[], float]:
        """What the ledger tells the time by, in seconds since 1970."""
        return self.database.clock

    def now(self) -> datetime:
        """The time by the ledger's clock, in UTC."""
        return self.database.now()

    def exists(self) -> bool:
        """Whether its address holds a ledger already. Any other use would create one there."""
        file = self.queries.sqlite_file
        return (file is None or file.is_file()) and is_ledger(self.database)

    def approve(self, id: str, *, by: str, reason: str = "") -> Call:
        """Record an approval. It executes nothing; `resume` or a worker does. You authenticate `by`."""
        return self._decide(id, Status.APPROVED, by, reason, "Approved, and not done yet.")

    def deny(self, id: str, *, by: str, reason: str = "") -> Call:
        """Refuse a call. The model and the user are told the reason."""
        return self._decide(id, Status.DENIED, by, reason, f"{MESSAGES[Status.DENIED]} {reason}".strip())

    def cancel(self, id: str, *, by: str = "user", reason: str = "") -> Call:
        """Withdraw a call that is pending, approved and not yet started, or held for the user."""
        return self._decide(id, Status.CANCELLED, by, reason, MESSAGES[Status.CANCELLED])

    def _decide(self, id: str, status: Status, by: str, reason: str, message: str) -> Call:
        return self.store.vote(id, status, by=_name(by), reason=storable(reason), message=storable(message))

    def settle(self, id: str, *, happened: bool, by: str, reason: str = "", result: Any = None) -> Call:
        """Say whether an `unknown` call had its effect, which unblocks its records."""
        if not isinstance(happened, bool):
            raise UsageError(f"happened must be True or False, not {happened!r}.")
        if happened:
            outcome = Change(Status.OK, {"result_json": dumps(result)}, storable(reason))
        else:
            outcome = Change(Status.FAILED, DID_NOT_HAPPEN, storable(reason))
        return self.store.settle(id, outcome, by=_name(by))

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
        return self.queries.list_calls(
            status=status, conversation=conversation, limit=limit, after=after, newest_first=newest_first
        )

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
        return self.queries.list_runs(
            status=status, conversation=conversation, limit=limit, after=after, newest_first=newest_first
        )

    def messages(self, conversation: str) -> list[Message]:
        """An agent's whole history. The gate alone keeps one only while a call waits for approval."""
        return self.queries.messages(conversation)

    def conversations(self) -> Iterator[str]:
        """Every conversation's id, a page at a time."""
        return self.queries.conversation_ids()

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

        One with a call that is still open is kept. So are the digests and sums that stop a repeat
        and hold a `Limit`, for as long as they do.
        """
        if older_than is None and conversation is None:
            raise UsageError("Say what to purge: older_than=timedelta(days=90), or conversation=ID.")
        if older_than is not None and not (isinstance(older_than, timedelta) and older_than >= timedelta()):
            raise UsageError(f"older_than is an age, such as timedelta(days=90), not {older_than!r}.")
        self.catch_up()
        self.database.write(retention.purge_outlived)
        columns = tables.conversations.c
        wanted = columns.updated_at <= self.database.clock() - (older_than or timedelta()).total_seconds()
        if conversation is not None:
            wanted &= columns.id == storable(conversation)
        total = 0
        while count := self.database.write(lambda transaction: retention.purge_batch(transaction, wanted)):
            total += count
        return total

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


def _name(by: str) -> str:
    if not isinstance(by, str) or not by.strip():
        raise UsageError("Say who decides: by= takes a name or an email address.")
    return storable(by)
