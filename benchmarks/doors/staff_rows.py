"""Rows for what staff do. An agent first fills the ledger."""

import contextlib

from benchmarks import ledgers
from benchmarks.doors import customer_doors
from benchmarks.doors.shop import Shop
from benchmarks.doors.steps import asking_for, small_talk


@contextlib.contextmanager
def _desk(ledger, shop, **refund_options):
    with contextlib.closing(customer_doors.Blocking(ledger)) as desk:
        desk.open(shop.tools(needs_approval=True, **refund_options))
        desk.meet()
        yield desk


def _waiting_call(desk, shop):
    desk.play(asking_for(shop.texts.order_id(), 20))
    return desk.run.pending[-1].id


def edit(door, size, samples):
    """Reading a call and approving another amount, when its conversation has so many messages."""
    shop = Shop()
    with _desk(door.ledger, shop) as desk:
        desk.play(*small_talk(shop, size))
        for sample in samples:
            id = _waiting_call(desk, shop)
            with sample:
                door.approve(id, "maria", amount=15)
            assert door.ledger.call(id).replaced_by


def two_approvers(door, size, samples):
    """Both read a call and approve it, while so many other customers' calls wait."""
    shop = Shop()
    with _desk(door.ledger, shop, approvers=2) as desk:
        for _ in range(size):
            _waiting_call(desk, shop)
            desk.meet()
        for sample in samples:
            id = _waiting_call(desk, shop)
            with sample:
                door.approve(id, "maria")
                door.approve(id, "sam")
            assert door.ledger.call(id).status == "approved"
            desk.meet()


def filters(door, size, samples):
    """One customer's calls on one record, among so many calls."""
    ledgers.build(door.ledger.address, size).close()
    wanted = door.ledger.calls(tool="get_order", limit=100)
    for sample in samples:
        call = wanted.pop()
        with sample:
            found = door.find(call.scope["customer_id"], call.arguments["order"])
        assert call.id in found


def erase(door, size, samples):
    """One customer with twenty calls, among so many calls."""
    ledgers.build(door.ledger.address, size).close()
    for number, sample in enumerate(samples):
        scope = {"customer_id": f"c_{number}"}
        assert door.ledger.calls(scope=scope)
        with sample:
            door.erase(scope["customer_id"])
        assert not door.ledger.calls(scope=scope)
