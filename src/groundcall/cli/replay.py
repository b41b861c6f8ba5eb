"""`groundcall replay`."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from groundcall.audit import BadLine, read_logs
from groundcall.audit.summary import counted
from groundcall.cli.audit import require_read
from groundcall.cli.options import Flag, Json, Many
from groundcall.cli.replay_reviews import ReviewReport, load_reviewer
from groundcall.cli.targets import load_gate, load_target, parse_scope, read_text
from groundcall.cli.terminal import brief_failures, err, one_line, out, plain, print_json
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.states import Status
from groundcall.evals import Replay, Replayed
from groundcall.evals.replay_reviews import MAX_REVIEWS

_EXAMPLES = 20


_SECTIONS = {
    "newly_stopped": "Would now be stopped",
    "already_failed": "Had already failed then, and would be stopped",
    "newly_allowed": "Stopped then, and would now go ahead",
    "not_judged": "Could not be judged",
}


@dataclass(slots=True)
class _Report:
    reviews: ReviewReport | None = None
    conversations: int = 0
    without_history: int = 0
    calls: int = 0
    bad_lines: list[BadLine] = field(default_factory=list)
    sections: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: {s: [] for s in _SECTIONS})

    def add(self, call: Replayed) -> None:
        self.calls += 1
        if section := _section(call):
            self.sections[section].append(_entry(call))
        if self.reviews:
            self.reviews.add(call)


def replay(
    target: str,
    /,
    *files: str,
    scope: Many = None,
    scope_from: Many = None,
    bind: Many = None,
    deps: str | None = None,
    instructions: Path | None = None,
    now: str | None = None,
    separately: Flag = False,
    review: str | None = None,
    policy: Path | None = None,
    max_reviews: int = MAX_REVIEWS,
    all_calls: Annotated[Flag, Parameter(name="--all")] = False,
    as_json: Json = False,
    max_stopped: int = 0,
    max_bad_lines: int = 0,
) -> int:
    """List the recorded calls that today's sources and checks would stop. No tool is run.

    Args:
        target: Your Gate or Agent, such as app:gate.
        files: JSON, JSON Lines or gzip files, a ledger's path or URL, or - for standard input.
        scope: The scope of every conversation, as KEY=TEXT or a JSON object.
        scope_from: A field of each record that belongs in its scope, such as customer_id.
        bind: What a login adds to the scope: KEY=TOOL.result, KEY=TOOL.result.FIELD or
            KEY=TOOL.arguments.NAME.
        deps: The object that hooks get as ctx.deps, such as app:deps.
        instructions: A text file with the system prompt, where the log leaves it out.
        now: What ctx.now is where the log has no times, such as 2025-05-15T15:00Z.
        separately: Let no conversation see another's writes, as for repeated runs of one test.
        review: A model, such as anthropic:NAME, to review the writes that pass their checks. It is sent
            the conversation before each.
        policy: A text file with the rules that the reviewer goes by. By default, the recording's
            instructions.
        max_reviews: Review no more writes than this.
        all_calls: List every call that was found, and not only the first 20 of each kind.
        as_json: Print JSON with every call that was found.
        max_stopped: Exit with 1 if more calls than this would now be stopped.
        max_bad_lines: Exit with 2 if more lines than this were not read in full.
    """
    logs = list(files) or ["-"] * (not sys.stdin.isatty())
    if not logs:
        raise UsageError("Name a log, as in: groundcall replay app:gate calls.jsonl")
    if max_stopped < 0:
        raise UsageError("--max-stopped is a count from 0 up.")
    if policy and review is None:
        raise UsageError("--policy is for a reviewer. Name its model, as in --review anthropic:NAME.")
    reviewer = None if review is None else load_reviewer(review, policy)
    gate, agent = load_gate(target), load_target(target)
    replaying = Replay(
        gate,
        scope=parse_scope(scope or ()),
        scope_from=scope_from or (),
        bind=bind or (),
        instructions=read_text(instructions) if instructions else getattr(agent, "instructions", ""),
        now=_moment(now) if now else None,
        separately=separately,
        review=reviewer,
        max_reviews=max_reviews,
    )
    reviews = ReviewReport(reviewer.model.name) if reviewer else None
    report = _Report(reviews)
    with brief_failures():
        _run(replaying, report, logs, load_target(deps) if deps else None, scope_from or [])
    if as_json:
        totals = {"conversations": report.conversations, "calls": report.calls}
        reviewed = {"review": reviews.as_json()} if reviews else {}
        print_json({**totals, **report.sections, "bad_lines": report.bad_lines, **reviewed})
    else:
        _show(report, None if all_calls else _EXAMPLES)
    if unjudged := len(report.sections["not_judged"]):
        raise UsageError(
            f"A lookup or a rule raised for {counted(unjudged, 'call')}. If it needs a scope or deps, "
            "pass --scope, --scope-from, --bind or --deps."
        )
    if reviews and reviews.no_answer and len(reviews.no_answer) == reviews.reviewed:
        raise UsageError("No review gave a usable answer. Check the model after --review, and its key.")
    if len(report.sections["newly_stopped"]) > max_stopped:
        return 1
    require_read(len(report.bad_lines), allowed=max_bad_lines)
    return 0


def _run(replaying: Replay, report: _Report, logs: list[str], deps: object, scope_from: list[str]) -> None:
    absent = set(scope_from)

    def on_bad_line(line: BadLine) -> None:
        report.bad_lines.append(line)
        if len(report.bad_lines) <= _EXAMPLES:
            err.print(plain(line), soft_wrap=True)

    with err.status("Replaying") as status:
        for conversation in read_logs(logs, on_bad_line=on_bad_line):
            report.conversations += 1
            report.without_history += not conversation.has_history
            absent -= conversation.fields.keys()
            for call in replaying.calls(conversation, deps=deps):
                report.add(call)
            if err.is_terminal:
                status.update(f"Replaying: {counted(report.calls, 'call')}")
    if len(report.bad_lines) > _EXAMPLES:
        err.print(f"In all, {len(report.bad_lines):,} lines could not be read. --json lists them.")
    if report.without_history:
        some = counted(report.without_history, "conversation")
        err.print(f"Provenance is not replayed for {some}, as the ledger has no messages.", soft_wrap=True)
        if report.reviews:
            err.print("Nor are their writes reviewed.")
    if not report.calls:
        raise UsageError("No tool call was found, so there is nothing to replay. Check what is logged.")
    if absent:
        raise UsageError(f"No record has the field '{min(absent)}'. Check the name after --scope-from.")


def _section(call: Replayed) -> str | None:
    if call.status is Status.OK:
        return "newly_allowed" if call.then == "stopped" else None
    if call.then in ("failed", "stopped"):
        return "already_failed"
    if call.then == "undecided" and call.status is Status.PENDING:
        return None
    return "not_judged" if call.error else "newly_stopped"


def _entry(call: Replayed) -> dict[str, Any]:
    names = (
        "conversation",
        "message_index",
        "tool",
        "arguments",
        "write",
        "then",
        "status",
        "message",
        "error",
    )
    return {name: getattr(call, name) for name in names}


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"--now takes a time such as 2025-05-15T15:00Z, not {text!r}.") from None


def _show(report: _Report, most: int | None) -> None:
    stopped = len(report.sections["newly_stopped"])
    out.print(
        f"Replayed {counted(report.calls, 'call')} in {counted(report.conversations, 'conversation')}, "
        f"and ran none. {stopped:,} would now be stopped.",
        style="bold",
        soft_wrap=True,
    )
    for section, entries in report.sections.items():
        if entries:
            out.print(f"\n{_SECTIONS[section]}: {len(entries):,}", style="bold")
            for line, style in _lines(entries, most):
                out.print(f"  {one_line(line)}", style=style, soft_wrap=True)
    if report.reviews:
        report.reviews.show(most)


def _lines(entries: list[dict[str, Any]], most: int | None) -> Iterator[tuple[str, str]]:
    for entry in entries[:most]:
        yield f"{entry['tool']} {dumps(entry['arguments'])}", ""
        if entry["status"] is not Status.OK:
            yield f"  {entry['status']}: {entry['error'] or entry['message']}", "red"
        yield f"  in {entry['conversation']}, message {entry['message_index']}", "dim"
    if most and len(entries) > most:
        yield f"and {len(entries) - most:,} more: see --all or --json. In all:", "dim"
        for (tool, status), count in Counter((e["tool"], e["status"]) for e in entries).most_common(most):
            yield f"{count:>7,}  {tool}: {status}", ""
