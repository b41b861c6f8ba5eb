"""A loopback server for all three wire formats, which refuses what the providers document refusing.

    with ProviderServer([call("refund", {"order": "o1"}), error(500), say("Done.")]) as server:
        model = server.model("anthropic")    # or put server.env in the environment, for any SDK
        ...
        server.requests[-1].body, server.refused

The script is a list with one step for each accepted request, or a function from the request (a
`Received`) to a step. A string stands for `say`, and steps add up: `say("One moment.") + call(...)`.
"""

from tests.support.providers.contents import PDF, PNG
from tests.support.providers.server import FORMATS, KEY, ProviderServer, Received
from tests.support.providers.steps import (
    broken,
    call,
    cut_off,
    drop,
    ending,
    error,
    refusal,
    say,
    stall,
    verbatim,
)

__all__ = [
    "FORMATS",
    "KEY",
    "PDF",
    "PNG",
    "ProviderServer",
    "Received",
    "broken",
    "call",
    "cut_off",
    "drop",
    "ending",
    "error",
    "refusal",
    "say",
    "stall",
    "verbatim",
]
