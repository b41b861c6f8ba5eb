"""What has been spent under each budget. It is kept in the running totals that limits use."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from groundcall.core.ids import new_id
from groundcall.ledger import totals
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction


class Charge(NamedTuple):
    account: str
    amount: Decimal
    window: float | None
    """For how many seconds it counts. None is for ever."""


async def spent(conversation: Conversation, accounts: Collection[str]) -> dict[str, Decimal | None]:
    return await conversation.database.awrite(lambda transaction: totals.read(transaction, accounts))


async def charge(conversation: Conversation, charges: Sequence[Charge]) -> None:
    request = new_id("request")

    def add(transaction: Transaction) -> None:
        # Sorted, so that two transactions never wait for each other's rows.
        for account, amount, window in sorted(charges, key=lambda each: each.account):
            if window is None:
                totals.add_for_good(transaction, account, amount)
            else:
                totals.add(transaction, account, request, amount, transaction.now + window)

    await conversation.database.awrite(add)
