"""What a new deploy has to do about the calls that are in the ledger already."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass

import sqlalchemy as sa

from groundcall.core.states import Status
from groundcall.ledger import calls, counters, leases, outdated, tables
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.records import Call, Counter

Identify = Callable[[Call], Call]
"""Gives a stored call the fingerprints, records and locks that it would have today. It does no I/O."""

_calls = tables.calls.c


@dataclass(frozen=True, slots=True)
class Backlog:
    outdated_tools: list[str]
    """Those with calls of format 0001."""
    unsettled: list[Call]
    """Running and unknown calls, which must block their records under today's names too."""
    new_counters: list[tuple[str, Counter]]
    tools_with_calls: set[str]
    """The tools whose stored calls have to be identified anew for any of that."""

    @property
    def is_empty(self) -> bool:
        return not (self.tools_with_calls or self.new_counters)


def find(
    transaction: Transaction, tools: Collection[str], declared: Collection[tuple[str, Counter]]
) -> Backlog:
    outdated_tools = [tool for tool in tools if outdated.exist(transaction, tool)]
    query = sa.select(_calls.body).where(_calls.status.in_([Status.RUNNING, Status.UNKNOWN]))
    found = map(calls.decode, transaction.connection.scalars(query))
    unsettled = [call for call in found if call.tool in tools and call.records]
    new = [(tool, counter) for tool, counter in declared if not counters.is_ready(transaction, tool, counter)]
    used = [tool for tool, _ in new if calls.has_any(transaction, tool)]
    return Backlog(
        outdated_tools, unsettled, new, {*outdated_tools, *used, *(call.tool for call in unsettled)}
    )


def work_off(database: Database, backlog: Backlog, identify: Identify) -> None:
    """Any number of processes may do this at once."""
    if backlog.outdated_tools:
        outdated.update(database, backlog.outdated_tools, identify)
    for call in backlog.unsettled:
        if names := set(identify(call).locks) - set(call.locks):
            database.write(functools.partial(_block_too, call.id, names))
    for tool, counter in backlog.new_counters:
        counters.declare(database, tool, counter, identify)


def _block_too(call_id: str, names: Collection[str], transaction: Transaction) -> None:
    call = calls.find(transaction, call_id, to_change=True)
    if call and call.status in (Status.RUNNING, Status.UNKNOWN):
        leases.add_locks(transaction, call, names)
