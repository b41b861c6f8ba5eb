"""The ledger, as applications, approvers and operators use it."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Unpack

from groundcall.core.blocking import threaded
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.ledger import (
    calls,
    costs,
    decisions,
    erasure,
    journal,
    leases,
    rates,
    retention,
    runs,
    tables,
)
from groundcall.ledger.alerts import AlertStore
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.database import Address, Database, Transaction
from groundcall.ledger.decisions import word_of
from groundcall.ledger.erasure import Erasure
from groundcall.ledger.lookups import LookupLog
from groundcall.ledger.migrations import is_ledger, migrate
from groundcall.ledger.queries import PAGE, Queries
from groundcall.ledger.records import Call, Run
from groundcall.ledger.run_store import RunStore
from groundcall.ledger.search import Filters
from groundcall.ledger.sharing import Said
from groundcall.ledger.store import Store
from groundcall.ledger.work_queue import WorkQueue

__all__ = ["Address", "Ledger"]


class Ledger:
    """The record of every conversation, run, call and decision. Nothing is opened until it is first used.

    Args:
        url: A SQLAlchemy URL or the path of a SQLite file. Without one, `GROUNDCALL_LEDGER` names it,
            or else the ledger is kept in memory.
        lease: A process that has been silent for this many seconds is taken for dead.
        clock: Gives the time in seconds since 1970. Replace it in tests.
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
        database.prepare, database.upkeep = _prepare, journal.catch_up
        self.keeper = leases.Keeper(database, lease)
        self.store = Store(database, self.keeper)
        self.run_store = RunStore(database, self.keeper)
        self.work_queue = WorkQueue(database)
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

    def approve(
        self,
        id: str,
        *,
        by: str,
        reason: str = "",
        note: str = "",
        arguments: Mapping[str, Any] | None = None,
        seen: int | None = None,
    ) -> Call:
        """Record an approval. It executes nothing; `resume` or a worker does.

        The call stays `pending` until as many different people have approved as its tool asks for.

        Args:
            id: The call's.
            by: Who approves. You authenticate them.
            reason: Why, for the record.
            note: For staff alone.
            arguments: Those to change. A new call is then returned, which takes every step but the asking,
                with this as its first approval. The first call can never run.
            seen: How many messages of `said_since` they were shown. If the customer has written more by now,
                `NewMessagesError` is raised and nothing is decided.
        """
        return self.store.vote(id, Status.APPROVED, word_of(by, reason, note, seen), arguments)

    def deny(self, id: str, *, by: str, reason: str = "", note: str = "", seen: int | None = None) -> Call:
        """Refuse a call. One denial ends it. The model and the user are told `reason`, and never `note`."""
        return self.store.vote(id, Status.DENIED, word_of(by, reason, note, seen))

    def cancel(self, id: str, *, by: str = "user", reason: str = "") -> Call:
        """Withdraw a call that is pending, approved and not yet started, or held for the user."""
        return self.store.vote(id, Status.CANCELLED, word_of(by, reason))

    def settle(
        self,
        id: str,
        *,
        happened: bool,
        by: str,
        reason: str = "",
        result: Any = None,
        was: str | None = None,
    ) -> Call:
        """Say whether an `unknown` call had its effect, which unblocks its records.

        Settling it the other way later corrects a mistake.

        Args:
            id: The call's.
            happened: Whether the effect took place.
            by: Who found that out.
            reason: How they know, for the record.
            result: What to keep as the call's result, if it happened.
            was: The status that they were shown. If a colleague has changed that meanwhile,
                `DecisionError` is raised.
        """
        if not isinstance(happened, bool):
            raise UsageError(f"happened must be True or False, not {happened!r}.")
        word, result_json = word_of(by, reason), dumps(result) if happened else None
        return self.database.write(lambda t: decisions.settle(t, id, word, result_json, was), durable=True)

    def dismiss(self, id: str, *, by: str, note: str = "") -> Call:
        """Say that an approved call which was not done, or one done twice, has been dealt with."""
        word = word_of(by, "", note)
        return self.database.write(lambda transaction: decisions.dismiss(transaction, id, word))

    def said_since(self, id: str) -> list[Said]:
        """What the customer has written since asking for a call, in every conversation that shares it."""
        return self.queries.said_since(id)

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
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Call]:
        """Those that match every filter given, oldest first. For more, pass the last id as `after`."""
        self.catch_up()
        return self.queries.list_calls(limit=limit, after=after, newest_first=newest_first, **filters)

    def run(self, id: str) -> Run:
        """The run as it last ended, with its calls as they stand now."""
        return self.database.write(lambda transaction: runs.get(transaction, id))

    def runs(
        self,
        *,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Run]:
        """The same for runs, without their calls; `run` has those. A run matches by any call that it made."""
        return self.queries.list_runs(limit=limit, after=after, newest_first=newest_first, **filters)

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
        journal.catch_up(self.database)
        return self.database.read(lambda transaction: rates.grouped(transaction, by, since, where))

    def costs(self, since: datetime, *, prompt_version: str | None = None) -> dict[str, costs.Costs]:
        """The tokens and dollars of the runs that began at `since` or later, by the model of each run.

        An agent inside another's tool counts once, as part of the outer run. A time with no zone is in UTC.
        """
        return costs.by_model(self.database, since, prompt_version)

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
        journal.catch_up(self.database)
        self.database.write(retention.purge_outlived)
        columns = tables.conversations.c
        wanted = columns.updated_at <= self.database.clock() - (older_than or timedelta()).total_seconds()
        if conversation is not None:
            wanted &= columns.id == storable(conversation)
        total = 0
        while count := self.database.write(lambda transaction: retention.purge_batch(transaction, wanted)):
            total += count
        if total:
            self.database.scrub(thoroughly=False)
        return total

    def erase(self, *, scope: Mapping[str, Any], by: str = "erasure") -> Erasure:
        """Withdraw one customer's waiting calls, and delete their conversations, from the files too.

        `scope` matches on the keys given. A conversation with a running or unknown call is kept and reported.
        So that nothing is paid twice, the digests and sums that a purge keeps are kept here too.
        """
        wanted = as_scope(scope)
        if not wanted or None in wanted.values():
            raise UsageError("Say whose data to erase, as in scope={'customer_id': 'c_17'}.")
        self.catch_up()
        return erasure.erase(self.database, wanted, word_of(by).by)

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
    aerase = threaded(erase)
    adismiss = threaded(dismiss)
    asaid_since = threaded(said_since)


def _prepare(database: Database) -> None:
    migrate(database)
    journal.keep_short(database)
