"""Rows whose model answers over HTTP, from a loopback server in another process."""

from benchmarks.doors.script import Exchange
from benchmarks.provider import prompt
from groundcall import tool


def numbered(number):
    async def function(order_id: str, amount: float, note: str):
        return "ok"

    description = f"Do step {number} for an order, as rule {number * 7919 % 10007} says."
    return tool(function, effect="read", name=f"tool_{number}", description=description)


def turns_on(model):
    def turns(door, size, samples):
        door.open([numbered(number) for number in range(20)], model)
        for sample in samples:
            door.meet()
            with sample:
                door.play(Exchange(prompt(size)))
            assert len(door.calls(status="ok")) == size

    return turns


def declaring(door, size, samples):
    for sample in samples:
        with sample:
            door.open([numbered(number) for number in range(size)])


def among_many_tools(door, size, samples):
    door.open([numbered(number) for number in range(size)], "openai:gpt-4o")
    for sample in samples:
        door.meet()
        with sample:
            door.play(Exchange(prompt()))
        assert len(door.calls(status="ok")) == 1
