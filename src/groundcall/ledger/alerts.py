"""The alerts that watchers have raised, and which destination has had each.

An alert's body is the watcher's own text, which the ledger keeps without reading it.
"""

import functools
from collections.abc import Awaitable, Callable, Mapping

import sqlalchemy as sa

from groundcall.ledger import tables
from groundcall.ledger.database import Database, Statement, Transaction
from groundcall.ledger.leases import Keeper, leased

_alerts, _deliveries = tables.alerts.c, tables.deliveries.c
_MARK = Statement(lambda insert: insert(tables.deliveries).on_conflict_do_nothing())


class AlertStore:
    """Reached as `ledger.alerts`."""

    def __init__(self, database: Database, keeper: Keeper) -> None:
        self._database = database
        self._keeper = keeper

    def bodies(self, *, limit: int | None = None) -> list[str]:
        """The newest `limit` alerts, or all of them, newest first."""
        query = sa.select(_alerts.body).order_by(_alerts.id.desc()).limit(limit)
        return self._database.read(lambda transaction: list(transaction.connection.scalars(query)))

    async def deliver(self, destination: str, send: Callable[[str], Awaitable[bool]]) -> None:
        """Give `send` the body of each alert that `destination` has not had, oldest first.

        `send` says whether it arrived; if not, it stays due. While another watcher is delivering to the
        same destination, this does nothing.
        """
        database, due = self._database, functools.partial(_due, destination)
        if not await database.aread(due):
            return
        async with leased(self._keeper, "watch") as lease:
            if await database.awrite(lambda transaction: lease.take(transaction, [f"alerts {destination}"])):
                return
            # Read again: until the lock was taken, another watcher could still deliver them.
            for id, body in await database.aread(due):
                await database.awrite(lambda transaction: lease.fence(transaction, 1))
                if await send(body):
                    await database.awrite(functools.partial(_mark, destination, id), durable=True)


def insert(transaction: Transaction, bodies: Mapping[str, str]) -> None:
    """Keep new alerts, given by their ids."""
    for id, body in bodies.items():
        transaction.connection.execute(tables.alerts.insert().values(id=id, body=body))


def _due(destination: str, transaction: Transaction) -> list[tuple[str, str]]:
    delivered = sa.exists().where(_deliveries.alert == _alerts.id, _deliveries.destination == destination)
    query = sa.select(_alerts.id, _alerts.body).where(~delivered).order_by(_alerts.id)
    return [(id, body) for id, body in transaction.connection.execute(query)]


def _mark(destination: str, id: str, transaction: Transaction) -> None:
    transaction.execute(_MARK, alert=id, destination=destination)
