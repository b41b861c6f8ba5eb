"""Rows for what only an agent has: instructions, a window, budgets and teams."""

from datetime import timedelta

from benchmarks.doors.script import Exchange, one_by_one
from benchmarks.doors.shop import Shop
from benchmarks.doors.steps import asking_for, looking_up
from groundcall import Agent, Budget
from groundcall.testing import call

_SENTENCES_IN_A_KILOBYTE = 16


def instructions(door, size, samples):
    """A write, under so many kilobytes of instructions that a function writes for each run."""
    shop = Shop()
    policy = shop.texts.from_model(size * _SENTENCES_IN_A_KILOBYTE)
    door.open(shop.tools(), instructions=lambda ctx: f"You serve {ctx.scope['customer_id']}. {policy}")
    for sample in samples:
        door.meet()
        order = shop.texts.order_id()
        with sample:
            door.play(asking_for(order, 20))
        assert order in shop.done


def max_context(door, size, samples):
    """So many mails are read in one run, in a window that holds about ten."""
    door.open(Shop().tools(), max_context=4000)
    for sample in samples:
        door.meet()
        with sample:
            door.play(Exchange("What does my mail say?", one_by_one([call("read_mail")] * size)))
        assert len(door.calls(status="ok")) == size


def budgets(door, size, samples):
    shop = Shop()
    door.open(shop.tools(), budget=[Budget(usd=5), Budget(usd=5000, per="tenant", within=timedelta(days=1))])
    for sample in samples:
        door.meet()
        exchange = looking_up(shop, size)
        with sample:
            door.play(exchange)
        assert len(door.calls(status="ok")) == size


def handoffs(door, size, samples):
    """Two agents pass a conversation to and fro, and each reads once when it has it."""
    shop = Shop()
    tools = shop.tools()
    billing = Agent(door.model, name="billing", tools=tools, ledger=door.ledger, reader=False)
    door.open(tools, name="desk", handoffs=[billing])
    billing.handoffs.append(door.agent)
    for sample in samples:
        door.meet()
        exchange, steps = looking_up(shop, size), []
        for number, read in enumerate(exchange.steps):
            steps += [[call("transfer_to_desk" if number % 2 else "transfer_to_billing")], read]
        with sample:
            door.play(Exchange(exchange.said, steps))
        assert len(door.calls(status="ok")) == size


def as_tool(door, size, samples):
    """So many tasks for an inner agent, which reads once for each and names what it found."""
    shop = Shop()
    clerk = Agent(door.model, tools=[shop.get_order()], ledger=door.ledger, reader=False)
    door.open([clerk.as_tool("clerk", "Looks orders up.")])
    for sample in samples:
        door.meet()
        orders, turns = [shop.texts.order_id() for _ in range(size)], []
        for order in orders:
            answer = f"{order} has one parcel. {shop.texts.from_model(2)}"
            turns += [[call("clerk", task=f"Where is {order}?")], [call("get_order", order=order)], answer]
        with sample:
            door.play(Exchange(f"Where are {', '.join(orders)}?", turns))
        assert len(door.calls(tool="get_order", status="ok")) == size
