"""`groundcall erase`."""

from dataclasses import asdict

from groundcall.cli.approvals import decider
from groundcall.cli.options import Flag, Json, Many
from groundcall.cli.targets import open_ledger, parse_scope
from groundcall.cli.terminal import agrees, out, print_json
from groundcall.cli.views import row
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.ledger.erasure import Erasure

INCOMPLETE = 3
"""The exit status while something is left, so that a script knows to erase again."""


def erase(
    *,
    scope: Many = None,
    ledger: str | None = None,
    by: str | None = None,
    yes: Flag = False,
    as_json: Json = False,
) -> int:
    """Withdraw one customer's waiting calls and delete their conversations. Exits with 3 if any is left.

    Args:
        scope: Whose data, as KEY=VALUE, such as customer_id=c_17. With several, all have to match.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who withdraws the calls. Your user name on this machine by default.
        yes: Do not ask first.
        as_json: Print JSON.
    """
    wanted = parse_scope(scope or ())
    if not wanted:
        raise UsageError("Say whose data to erase, as in: groundcall erase --scope customer_id=c_17")
    opened, who = open_ledger(ledger), decider(by)
    question = f"Delete every conversation, run and call of {dumps(wanted)} from {opened.address}, for good?"
    if not yes and not agrees(question):
        raise UsageError("Nothing was erased. Confirm it at a terminal, or add --yes.")
    erasure = opened.erase(scope=wanted, by=who)
    if as_json:
        print_json({**asdict(erasure), "is_complete": erasure.is_complete})
    elif erasure.is_complete and not erasure.conversations:
        keys = ", ".join(opened.queries.scope_keys()) or "none"
        row("no match", f"No conversation has the scope {dumps(wanted)}. The keys in this ledger: {keys}.")
    else:
        _show(erasure)
    return 0 if erasure.is_complete else INCOMPLETE


def _show(erasure: Erasure) -> None:
    row("erased", f"Conversations, with their messages, runs and calls: {erasure.conversations:,}")
    for call in erasure.withdrawn:
        row("withdrawn", call)
    for kept in erasure.kept:
        row("not erased", f"Conversation {dumps(kept.conversation)}. {kept.why}", "yellow")
        for call in kept.calls:
            row("", f"groundcall settle {call}")
    if not erasure.is_out_of_files:
        row(
            "not erased", "Another process was using the ledger, so old copies may be in its files.", "yellow"
        )
    if not erasure.is_complete:
        out.print("Run this command again once that is over.")
