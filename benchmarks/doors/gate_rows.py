"""Rows for what the gate does with a call: making it, reading its result, repeats and limits."""

from datetime import timedelta

from benchmarks.doors.script import Exchange
from benchmarks.doors.shop import Shop
from benchmarks.doors.steps import asking_for, looking_up, refund_of, small_talk
from groundcall import Limit, Source, tool
from groundcall.testing import call

_PARCELS_IN_A_KILOBYTE = 4


def reads(door, size, samples):
    shop = Shop()
    door.open(shop.tools())
    for sample in samples:
        door.meet()
        exchange = looking_up(shop, size)
        with sample:
            door.play(exchange)
        assert len(door.calls(status="ok")) == size


def writes(door, size, samples):
    shop = Shop()
    door.open(shop.tools())
    for sample in samples:
        door.meet()
        exchange = asking_for(shop.texts.order_id(), *range(1, size + 1))
        with sample:
            door.play(exchange)
        assert len(door.calls(status="ok")) == size


def parallel_writes(door, size, samples):
    """All on one record, in as few steps as the door allows."""
    shop = Shop()
    door.open(shop.tools())
    for sample in samples:
        door.meet()
        order = shop.texts.order_id()
        calls = [refund_of(order, amount) for amount in range(1, size + 1)]
        steps = [calls[at : at + door.most_at_once] for at in range(0, size, door.most_at_once)]
        with sample:
            door.play(Exchange(f"Please refund {order}.", steps))
        assert shop.done.count(order) == size


def one_more_message(door, size, samples):
    shop = Shop()
    door.open(shop.tools())
    door.meet()
    door.play(*small_talk(shop, size))
    for sample in samples:
        exchange = looking_up(shop)
        with sample:
            door.play(exchange)


def result_of_a_read(door, size, samples):
    _big_result(door, size, samples, looking_up)


def result_of_a_write(door, size, samples):
    _big_result(door, size, samples, lambda shop: asking_for(shop.texts.order_id(), 20))


def _big_result(door, size, samples, exchange_in):
    shop = Shop()
    door.open(shop.tools())
    shop.result = {"parcels": [shop.texts.parcel() for _ in range(size * _PARCELS_IN_A_KILOBYTE)]}
    for sample in samples:
        door.meet()
        exchange = exchange_in(shop)
        with sample:
            door.play(exchange)
        assert len(door.calls(status="ok")) == 1


def repeat(door, size, samples):
    """A write that has been made already, among so many on its record."""
    shop = Shop()
    door.open(shop.tools())
    door.meet()
    order = shop.texts.order_id()
    door.play(asking_for(order, *range(1, size + 1)))
    for amount, sample in enumerate(samples):
        with sample:
            door.play(asking_for(order, amount % size + 1))
    assert len(shop.done) == size


def limit(door, size, samples):
    """One more write under two limits, when so many receipts count towards them."""
    shop = Shop()
    daily = Limit("amount", 10**9, per="tenant", within=timedelta(days=1))
    door.open(shop.tools(needs_approval=Limit("amount", 10**9, per="order"), check=daily))
    door.meet()
    order = shop.texts.order_id()
    door.play(asking_for(order, *range(1, size + 1)))
    for amount, sample in enumerate(samples, size + 1):
        door.meet()
        with sample:
            door.play(asking_for(order, amount))
        assert door.calls(status="ok")


def vocabulary_miss(door, size, samples):
    shop = Shop()

    async def in_stock(product: str):
        """How many there are of a product."""

    products = Source.of("product", [f"{shop.texts.thing()} {number}" for number in range(size)])
    door.open([tool(in_stock, effect="read", ground={"product": products})])
    for sample in samples:
        door.meet()
        wanted = f"{shop.texts.thing()} XL"
        with sample:
            door.play(Exchange(f"Do you have the {wanted}?", [[call("in_stock", product=wanted)]]))
        assert door.calls(status="unresolved")


def notifications(door, size, samples):
    """So many calls start to wait, and staff are told of each."""
    shop, told = Shop(), []
    door.open(shop.tools(needs_approval=True), on_pending=told.append)
    for sample in samples:
        door.meet()
        told.clear()
        orders = [shop.texts.order_id() for _ in range(size)]
        with sample:
            door.play(Exchange(f"Refund {', '.join(orders)}.", [[refund_of(order)] for order in orders]))
        assert len(told) == size


def adopted(door, size, samples):
    """Writes to a tool of pydantic-ai. `benchmarks.adapters` times the frameworks' own loops."""
    from groundcall.integrations.pydantic_ai import adopt

    shop = Shop()

    async def refund(order: str, amount: int, reason: str = "") -> str:
        """Refund part of an order."""
        return "refunded"

    door.open([adopt(refund, effect="irreversible", ground={"order": shop.orders}, needs_approval=False)])
    for sample in samples:
        door.meet()
        exchange = asking_for(shop.texts.order_id(), *range(1, size + 1))
        with sample:
            door.play(exchange)
        assert len(door.calls(status="ok")) == size
