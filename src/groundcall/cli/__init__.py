"""The command line. Each command parses, calls the library and renders."""

import codecs
import io
import json
import os
import sys
from collections.abc import Sequence

from cyclopts import App

from groundcall.core.errors import GroundcallError

# Named by import path, with their help here, so that `--help` loads none of them.
COMMANDS = {
    "demo": ("demo:demo", "Watch a real model invent an order id and get stopped."),
    "ask": ("ask:ask", "Ask a time zone assistant whose zones are grounded."),
    "chat": ("chat:chat", "Talk to your own agent."),
    "approvals": ("approvals:approvals", "List, show, approve and deny waiting calls."),
    "settle": ("settle:settle", "Say whether a call with an unknown outcome happened."),
    "runs": ("runs:runs", "List and show runs."),
    "erase": ("erase:erase", "Delete one customer's data from the ledger."),
    "worker": ("worker:worker", "Execute approved calls."),
    "audit": ("audit:audit", "Find unverified identifiers and false claims in logs."),
    "stats": ("stats:stats", "Show the resolution failure rate and the unverified share."),
    "watch": ("watch:watch", "Alert when lookups start failing."),
    "console": ("console:console", "Open the web console."),
    "check": ("check:check", "Lint tool definitions."),
    "eval": ("eval:evaluate", "Compare models on your cases."),
    "replay": ("replay:replay", "List the recorded calls that today's rules would stop."),
    "mcp": ("mcp:mcp", "Serve gated tools over MCP, or guard another server."),
}
_FLAGS = ("--json", "--full", "--needs-person", "--newest-first", "--help", "-h")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with what the command returns, or with 2 and one message if it cannot be done."""
    app = App(name="groundcall", help="LLM function calling that can be trusted with real side effects.")
    for order, (name, (target, summary)) in enumerate(COMMANDS.items()):
        app.command(f"groundcall.cli.{target}", name=name, help=summary, sort_key=order)
    _escape_what_cannot_be_printed()
    try:
        _load_env()
        app(_subcommand_first(list(sys.argv[1:] if arguments is None else arguments)))
    except GroundcallError as error:
        from groundcall.cli.terminal import plain

        print(f"groundcall: {plain(error)}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would otherwise complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _escape_what_cannot_be_printed() -> None:
    """A pipe on Windows takes few characters. The others are spelled as in JSON, which keeps --json valid."""

    def escape(error: UnicodeError) -> tuple[str, int]:
        if not isinstance(error, UnicodeEncodeError):
            raise error
        return json.dumps(error.object[error.start : error.end])[1:-1], error.end

    codecs.register_error("groundcall.escape", escape)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="groundcall.escape")


def _subcommand_first(words: list[str]) -> list[str]:
    """The parser looks for a subcommand only before the options, but `--ledger X show ID` is natural too."""
    if words[:1] not in (["approvals"], ["runs"]):
        return words
    at = 1
    while at < len(words) and words[at].startswith("-"):
        # An option's value is passed over, as in `--reason approve deny ID`.
        at += 1 if words[at] in _FLAGS or "=" in words[at] else 2
    return [words[0], *words[at : at + 1], *words[1:at], *words[at + 1 :]]


def _load_env() -> None:
    from dotenv import load_dotenv

    try:
        load_dotenv(".env", encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise GroundcallError(".env is not UTF-8 text. Save it as UTF-8 and try again.") from None
