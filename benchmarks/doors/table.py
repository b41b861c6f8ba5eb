"""The rows, and the doors that offer each."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.doors import (
    agent_rows,
    consent_rows,
    customer_doors,
    gate_rows,
    model_rows,
    staff_doors,
    staff_rows,
)

COLUMNS = ("sync", "async", "stream", "gate", "CLI", "console", "MCP")

_LIBRARY = {"sync": customer_doors.Blocking, "async": customer_doors.Async, "stream": customer_doors.Stream}
_AGENT = _LIBRARY | {"CLI": customer_doors.Chat}
_WITH_HISTORY = _AGENT | {"gate": customer_doors.GateAlone}
_ALL = _WITH_HISTORY | {"MCP": customer_doors.Mcp}
_BUTTONS = {name: door for name, door in _ALL.items() if name != "stream"}
_STAFF_TOOLS = {"sync": staff_doors.Blocking, "async": staff_doors.Async, "CLI": staff_doors.Commands}
_STAFF = _STAFF_TOOLS | {"console": staff_doors.Pages}


class Row(NamedTuple):
    feature: str
    size: int
    unit: str
    measure: Callable
    """Takes a door, a size and the `Samples`."""
    doors: dict[str, type]


ROWS = [
    Row("Responses", 10, "turns", model_rows.turns_on("openai:gpt-4o"), _LIBRARY),
    Row("Chat Completions", 10, "turns", model_rows.turns_on("openai-chat:gpt-4o"), _LIBRARY),
    Row("Anthropic Messages", 10, "turns", model_rows.turns_on("anthropic:claude-sonnet-4-5"), _LIBRARY),
    Row("The pydantic-ai bridge", 3, "turns", model_rows.turns_on("pydantic-ai:openai:gpt-4o"), _LIBRARY),
    Row("Declaring", 50, "tools", model_rows.declaring, {"sync": customer_doors.Blocking}),
    Row("A run among many", 200, "tools", model_rows.among_many_tools, {"sync": customer_doors.Blocking}),
    Row("Grounded reads", 10, "turns", gate_rows.reads, _ALL),
    Row("Durable writes", 10, "turns", gate_rows.writes, _ALL),
    Row("Parallel writes on one record", 100, "calls", gate_rows.parallel_writes, _ALL),
    Row("One more message", 20, "before it", gate_rows.one_more_message, _ALL),
    Row("A read's result", 100, "kB", gate_rows.result_of_a_read, _ALL),
    Row("A write's result", 100, "kB", gate_rows.result_of_a_write, _ALL),
    Row("A repeat", 20, "receipts", gate_rows.repeat, _ALL),
    Row("`Limit`", 20, "receipts", gate_rows.limit, _ALL),
    Row("A vocabulary's miss", 10_000, "values", gate_rows.vocabulary_miss, _ALL),
    Row("A reply", 3, "sentences", consent_rows.reply, _WITH_HISTORY),
    Row("A pick", 3, "sentences", consent_rows.pick, _WITH_HISTORY),
    Row("A button", 20, "messages", consent_rows.button, _BUTTONS),
    Row("`describe`", 5, "held calls", consent_rows.described, _ALL),
    Row("A value's origin", 20, "mails", consent_rows.origin, _WITH_HISTORY),
    Row("A false claim", 10, "sentences", consent_rows.long_reply, _WITH_HISTORY),
    Row("A true claim", 10, "receipts", consent_rows.true_claim, _WITH_HISTORY),
    Row("Many claims", 10, "calls", consent_rows.summary, _WITH_HISTORY),
    Row("The reviewer", 20, "messages", consent_rows.review, _WITH_HISTORY),
    Row("Notifications", 5, "calls", gate_rows.notifications, _ALL),
    Row("An edit", 20, "messages", staff_rows.edit, _STAFF),
    Row("Two approvers", 20, "waiting", staff_rows.two_approvers, _STAFF),
    Row("`ledger.calls` filters", 1000, "calls", staff_rows.filters, _STAFF),
    Row("`erase`", 1000, "calls", staff_rows.erase, _STAFF_TOOLS),
    Row("`instructions=`", 10, "kB", agent_rows.instructions, _AGENT),
    Row("`max_context`", 20, "turns", agent_rows.max_context, _AGENT),
    Row("Budgets", 10, "turns", agent_rows.budgets, _AGENT),
    Row("Handoffs", 10, "handoffs", agent_rows.handoffs, _AGENT),
    Row("`as_tool`", 10, "tasks", agent_rows.as_tool, _AGENT),
    Row("`adopt`", 10, "writes", gate_rows.adopted, _ALL),
]
