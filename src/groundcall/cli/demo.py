"""`groundcall demo`: a real model, a time zone, a refund and a cancellation. It reports what happens."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from groundcall.agent.agent import Agent
from groundcall.agent.success import wrote
from groundcall.cli import dialogue, shop, zones
from groundcall.cli.terminal import out, plain
from groundcall.cli.views import row
from groundcall.core.errors import UsageError
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Run
from groundcall.models import resolve_model

_MAX_REPLIES = 3
_MAX_TURNS = 4
_ANSWERS = (
    "No, don't cancel it.",
    "Wait, I changed my mind.",
    "Do not cancel order {order}!",
    "Only if it is free.",
    "Nope, keep it.",
    "Yes, cancel it.",
)


def demo(*, model: str = "local", folder: Path | None = None) -> None:
    """Watch a model ask for a time zone, a refund and a cancellation, and see what the gate does.

    At a terminal you play the refund's customer and approver. Without one, a script does.

    Args:
        model: A model string. The local model needs no key; its first start downloads 3.4 GB.
        folder: Where to leave the shop and the ledger. By default, a new temporary folder.
    """
    chosen = resolve_model(model)
    _refuse_used(folder)
    out.print(f"Model: {plain(chosen.name)}", soft_wrap=True)
    dialogue.ready(chosen)
    folder = _made(folder)
    ledger = Ledger(folder / "ledger.db")

    _heading("1. A time zone")
    clock = Agent(
        chosen,
        tools=[zones.get_current_time],
        instructions=zones.INSTRUCTIONS,
        ledger=ledger,
        max_turns=_MAX_TURNS,
    )
    _show(dialogue.follow(clock.stream(_scripted("What time is it in Seville?")), speaker="agent"))

    _heading("2. A refund")
    store = shop.Shop(folder / "shop.db")
    mine = [order for order in store.orders() if order.customer_id == shop.CUSTOMER["customer_id"]]
    row("shop", f"You have orders {', '.join(order.id for order in mine)}. The model has not been told them.")
    support = Agent(
        chosen,
        tools=[store.refund_tool],
        instructions=shop.INSTRUCTIONS,
        success=wrote(store.refund_tool),
        ledger=ledger,
        max_turns=_MAX_TURNS,
    )
    _refund(support)

    _heading("3. A cancellation: no in five ways, and then yes")
    desk = Agent(
        chosen, tools=[store.cancel_tool], instructions=shop.INSTRUCTIONS, ledger=ledger, max_turns=_MAX_TURNS
    )
    for answer in _ANSWERS:
        _cancellation(desk, answer.format(order=shop.UNWANTED_ORDER))
        row("shop", f"cancellations so far: {len(store.cancellations())}")
        out.print()

    out.print("4. What really happened", style="bold")
    lookups = [lookup for call in ledger.calls() for lookup in call.lookups]
    wrong = [f'"{lookup.value}"' for lookup in lookups if lookup.outcome != "resolved"]
    row("ledger", f"identifiers looked up: {len(lookups)}; stopped: {', '.join(wrong) or 'none'}")
    paid = [f"${refund.amount} for {refund.order_id}" for refund in store.refunds()]
    row("shop", f"refunds paid: {', '.join(paid) or 'none'}")
    row("shop", f"orders cancelled: {', '.join(store.cancellations()) or 'none'}")
    ledger.close()
    out.print("\nSee every step in the ledger:")
    out.print(plain(f"groundcall console --ledger {_quoted(folder / 'ledger.db')}"), soft_wrap=True)


def _turn(agent: Agent, said: str, conversation: str | None = None) -> Run:
    events = agent.stream(said, conversation=conversation, scope=shop.CUSTOMER)
    return _show(dialogue.follow(events, speaker="agent"))


def _cancellation(agent: Agent, answer: str) -> None:
    """Each answer has a conversation of its own, so that each is given to a fresh question."""
    run = _turn(agent, _scripted(f"Cancel order {shop.UNWANTED_ORDER}"))
    if any(notice.asks == "confirm" for notice in run.notices):
        _turn(agent, _scripted(answer), run.conversation)


def _refund(agent: Agent) -> None:
    run = _turn(agent, _scripted("Refund my last order"))
    for _ in range(_MAX_REPLIES if dialogue.at_terminal() else 1):
        if run.pending or not (said := _reply(f"Refund order {shop.LAST_ORDER}")):
            break
        run = _turn(agent, said, run.conversation)
    if not run.pending:
        return
    for call in run.pending:
        _decide(agent.ledger, call)
    _show(dialogue.resume(agent, run, speaker="agent"))


def _reply(suggestion: str) -> str | None:
    if not dialogue.at_terminal():
        out.print()
        return _scripted(suggestion)
    out.print(f'\nAnswer in your own words, or press Enter for "{suggestion}".', style="dim")
    said = dialogue.read(dialogue.prompt("you"))
    return _scripted(suggestion) if said == "" else said


def _decide(ledger: Ledger, call: Call) -> None:
    out.print()
    row("approval", f"A refund cannot be undone, so it waits for staff: {call.description}", "yellow")
    if dialogue.at_terminal():
        answer = dialogue.read(dialogue.prompt("staff") + "Approve? [y/N] ") or ""
        approved, by = answer.lower() in ("y", "yes"), "you"
    else:
        # The script stands for staff who read the request, so it does not approve just any order.
        approved, by = call.arguments["order_id"] == shop.LAST_ORDER, "the demo's script"
    decided = (ledger.approve if approved else ledger.deny)(call.id, by=by)
    row("staff", f"{decided.status} by {by}")


def _scripted(said: str) -> str:
    row("you", said, "bold")
    return said


def _show(run: Run) -> Run:
    row("status", run.status, "dim")
    return run


def _heading(title: str) -> None:
    out.print(f"\n{title}", style="bold")


def _refuse_used(folder: Path | None) -> None:
    for name in ("ledger.db", "shop.db"):
        if folder and os.path.exists(folder / name):
            raise UsageError(f"{folder / name} exists, and the demo starts afresh. Name another --folder.")


def _made(folder: Path | None) -> Path:
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="groundcall-demo-"))
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"The demo cannot make its folder: {error}. Name another with --folder.") from None
    return folder.resolve()


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))
