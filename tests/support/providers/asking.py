"""Values and a stand-in for the loop, for tests that drive a model directly."""

import msgspec

from groundcall.core.messages import Message
from groundcall.wire.exchange import Definition, Request


def definition(name, *, optional=0):
    extra = {f"extra{number}": {"type": "string"} for number in range(optional)}
    properties = {"order": {"type": "string"}, **extra}
    schema = {
        "type": "object",
        "properties": properties,
        "required": ["order"],
        "additionalProperties": False,
    }
    return Definition(name, f"Does {name}.", schema)


TOOLS = (definition("refund"), definition("look_up"))
HELLO = Request([Message("user", "Hello")], tools=TOOLS)


def answered(message):
    return [message, *(Message("tool", f"result {n}", answers=r) for n, r in enumerate(message.requests))]


def stored(messages):
    """The messages as they come back from the ledger."""
    return msgspec.json.decode(msgspec.json.encode(messages), type=list[Message])
