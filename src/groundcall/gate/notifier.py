"""Telling staff of a pending call, until that has succeeded."""

from collections.abc import Callable, Collection

from groundcall.core.errors import LedgerError
from groundcall.core.hooks import call_with
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.ledger.records import Call
from groundcall.ledger.store import Store
from groundcall.results import finished, read_result

OnPending = Callable[[Call], object]

_AT_A_TIME = 100


async def tell(store: Store, on_pending: OnPending, call_id: str) -> bool:
    """False if it failed. A crash between the telling and its record means that staff are told twice."""
    try:
        async with store.lease(f"telling-{call_id}") as lease:
            call = await store.take_notification(lease, call_id)
            if call is None:
                return True  # Another process is at it or has done it, or the call no longer waits.
            is_delivered = await _deliver(on_pending, call)
            await store.end_notification(lease, call_id, is_delivered=is_delivered)
            return is_delivered
    except LedgerError as error:
        log.warning("Staff will be told of %s by a worker. %s", call_id, error)
        return False


async def tell_all_due(store: Store, on_pending: OnPending, tools: Collection[str]) -> None:
    """Stops at the first failure, since the rest go to the same place, and approved calls are waiting."""
    for call_id in await store.due_notifications(tools, _AT_A_TIME):
        if not await tell(store, on_pending, call_id):
            return


async def _deliver(on_pending: OnPending, call: Call) -> bool:
    try:
        result = await finished(await call_with(on_pending, call))
    except Exception:
        log.exception("on_pending raised. Call %s still waits, and a worker will tell of it again.", call.id)
        return False
    if read_result(result, is_write=True).status is Status.OK:
        return True
    log.error(
        "on_pending returned a failure. Call %s still waits, and a worker will tell of it again.", call.id
    )
    return False
