"""`groundcall check`."""

import json
import os
import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

from rich.text import Text

from groundcall.audit.summary import counted
from groundcall.cli.options import Json, Many
from groundcall.cli.targets import load_gate, load_target
from groundcall.cli.terminal import out, plain
from groundcall.core.errors import UsageError
from groundcall.schema import Provider
from groundcall.selection import Finding, check_tools
from groundcall.selection.files import read_definitions
from groundcall.selection.findings import LEVELS, Level, listing
from groundcall.tools.tool import Tool

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}
_SHOWN_OF_A_RULE = 20


def check(
    target: str,
    /,
    *,
    provider: Provider | None = None,
    ignore: Many = None,
    fail_on: Level = "warning",
    as_json: Json = False,
) -> int:
    """Lint tool definitions. No tool, source or model is called.

    Args:
        target: An Agent, a Gate or a list of tools, as in app:agent; a JSON file; or - for standard input.
        provider: Check against this provider's strict mode only. An Agent's own by default.
        ignore: A rule to leave out, as RULE or RULE:TOOL. May be repeated.
        fail_on: Exit with 1 if a finding is at least this grave.
        as_json: Print JSON with every finding.
    """
    with redirect_stdout(sys.stderr):  # What the application prints on import is no part of the report.
        tools, options = _load(target)
    if not (count := len(tools) + len(options.get("routed", ()))):
        raise UsageError(f"{target} has no function tools. Give a list of definitions, or app:agent.")
    if provider:
        options["provider"] = provider
    try:
        findings = check_tools(tools, ignore=ignore or (), **options)
    except UsageError as error:
        raise UsageError(f"Cannot check {target}. {error}") from None
    if as_json:
        # As ASCII, since a file can hold half a surrogate pair, which UTF-8 cannot.
        print(json.dumps({"tools": count, "findings": list(map(asdict, findings))}))
    else:
        _render(findings, count)
    return int(any(LEVELS.index(finding.level) <= LEVELS.index(fail_on) for finding in findings))


def _load(target: str) -> tuple[list[Any], dict[str, Any]]:
    """The tools that are offered, and the options of `check_tools` that the target implies."""
    if target == "-":
        return read_definitions(sys.stdin.buffer, "Standard input"), {}
    if target.endswith(".py"):
        raise UsageError(f"Say which object of {target} to check, as in {target}:agent.")
    if ":" not in target or os.path.exists(target):
        try:
            with open(target, "rb") as stream:
                return read_definitions(stream, target), {}
        except OSError as error:
            raise UsageError(
                f"Cannot read {target}: {error.strerror}. Give a JSON file, or app:agent."
            ) from None
    found = load_target(target)
    if isinstance(found, Tool | list | tuple):
        return [found] if isinstance(found, Tool) else list(found), {}
    gate = load_gate(target)
    options: dict[str, Any] = {"routed": gate.routed.values()}
    if gate is not found:
        options |= {"searched": True, "provider": getattr(getattr(found, "model", None), "provider", None)}
    return list(gate.tools.values()), options


def _render(findings: list[Finding], tools: int) -> None:
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] <= _SHOWN_OF_A_RULE:
            subject = _line(listing(finding.tools, 3) or "All tools")
            level = (finding.level, _STYLES[finding.level])
            out.print(
                Text.assemble(level, " ", (subject, "bold"), (f" [{finding.rule}]", "dim")), soft_wrap=True
            )
            out.print(f"  {_line(finding.problem)}\n  Fix: {_line(finding.fix)}\n", soft_wrap=True)
    for rule, count in seen.items():
        if count > _SHOWN_OF_A_RULE:
            out.print(f"{count - _SHOWN_OF_A_RULE:,} more of {rule} are listed by --json.")
    levels = Counter(finding.level for finding in findings)
    summary = ", ".join(counted(count, level) for level, count in levels.items())
    out.print(f"Checked {counted(tools, 'tool')}: {summary or 'nothing to change'}.")


def _line(text: str) -> str:
    """A description must not be able to pose as a line of the report."""
    return plain(" ".join(text.split()))
