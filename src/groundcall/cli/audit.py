"""`groundcall audit`."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from rich.padding import Padding
from rich.progress import Progress
from rich.table import Table

import groundcall.audit as library
from groundcall.audit import BadLine, Finding, Report, formats, summary
from groundcall.audit.report import Spool
from groundcall.cli.options import Flag, Json, Many
from groundcall.cli.targets import load_gate, parse_scope, read_text
from groundcall.cli.terminal import brief_failures, err, one_line, out, plain
from groundcall.core.errors import UsageError

_EXAMPLES = 5
_BAD_LINES_SHOWN = 20


def audit(
    *files: str,
    last: int | None = None,
    all_calls: Annotated[Flag, Parameter(name="--all")] = False,
    gate: str | None = None,
    scope: Many = None,
    scope_from: Many = None,
    instructions: Path | None = None,
    identifier: Many = None,
    ignore: Many = None,
    write: Many = None,
    read: Many = None,
    html: Flag = False,
    as_json: Json = False,
    max_unmentioned: float | None = None,
    max_findings: int | None = None,
    max_bad_lines: int | None = None,
) -> int:
    """Find unverified identifiers and false claims in logs. It needs no model and no key.

    Args:
        files: JSON, JSON Lines or gzip files, a ledger's path or URL, or - for standard input.
        last: How many of the newest calls to report on: 100 unless given.
        all_calls: Report on every call.
        gate: Run the lookups of this Gate or Agent, such as app:gate. No tool is run.
        scope: The scope of every conversation, as KEY=TEXT or a JSON object.
        scope_from: A field of each record that belongs in its scope, such as customer_id.
        instructions: A text file with the system prompt, where the log leaves it out.
        identifier: An argument that is an identifier: ARGUMENT or TOOL.ARGUMENT, with * for any text.
        ignore: An argument that is not one.
        write: A tool that changes something, where its name does not say so.
        read: A tool that only reads.
        html: Print a page, or save it if a name that ends in .html follows.
        as_json: Print JSON with every finding.
        max_unmentioned: Exit with 1 if more than this percentage of identifiers came from nowhere.
        max_findings: Exit with 1 if there are more findings than this, of all kinds.
        max_bad_lines: Exit with 2 if more lines than this were not read in full: 0 beside another threshold.
    """
    # Told apart by its ending, so that `--html calls.jsonl` can never overwrite a log.
    pages = [name for name in files if html and name.lower().endswith((".html", ".htm"))]
    logs = [name for name in files if name not in pages] or ["-"] * (not sys.stdin.isatty())
    for wrong, message in (
        (not logs, "Name a log, as in: groundcall audit calls.jsonl"),
        (all_calls and last is not None, "Give either --last or --all."),
        (len(pages) > 1, "--html saves one page. Give one name that ends in .html."),
        (html and as_json and not pages, "To have both --html and --json, name the page: --html report.html"),
        (not 0 <= (max_unmentioned or 0) <= 100, "--max-unmentioned is a percentage from 0 to 100."),
        ((max_findings or 0) < 0, "--max-findings is a count from 0 up."),
        ((max_bad_lines or 0) < 0, "--max-bad-lines is a count from 0 up."),
    ):
        if wrong:
            raise UsageError(message)

    report, bad_lines = _run(
        logs,
        last=None if all_calls else 100 if last is None else last,
        gate=load_gate(gate) if gate else None,
        scope=parse_scope(scope or ()),
        scope_from=scope_from or (),
        instructions=read_text(instructions) if instructions else "",
        identifiers=identifier or (),
        ignore=ignore or (),
        writes=write or (),
        reads=read or (),
    )
    if pages:
        _save(pages[0], formats.as_html(report, bad_lines))
    if as_json:
        sys.stdout.writelines(formats.as_json(report, bad_lines))
    elif html and not pages:
        sys.stdout.writelines(map(_ascii, formats.as_html(report, bad_lines)))
    else:
        _show(report)
    status = _exit_status(report, max_unmentioned, max_findings)
    if status == 0 and (max_unmentioned, max_findings, max_bad_lines) != (None, None, None):
        require_read(report.bad_lines, allowed=max_bad_lines or 0)
    return status


def require_read(bad_lines: int, *, allowed: int) -> None:
    """A check must not pass for a log that it has seen only in part."""
    if bad_lines > allowed:
        raise UsageError(
            f"{summary.counted(bad_lines, 'line')} could not be read in full, so the log does not pass. "
            "Correct the log, or allow that many with --max-bad-lines."
        )


def _run(logs: list[str], **options: Any) -> tuple[Report, Iterable[BadLine]]:
    bad_lines: Spool[BadLine] = Spool(BadLine)

    def on_bad_line(line: BadLine) -> None:
        bad_lines.append(line)
        if bad_lines.length <= _BAD_LINES_SHOWN:
            err.print(plain(line), soft_wrap=True)

    size = sum(map(os.path.getsize, logs)) if all(map(os.path.isfile, logs)) else None
    bar = Progress(console=err, transient=True, disable=not err.is_terminal, refresh_per_second=4)
    with bar, brief_failures():
        task = bar.add_task("Reading", total=size)
        report = library.audit(
            library.read_logs(logs, on_bad_line=on_bad_line, on_bytes=lambda count: bar.advance(task, count)),
            on_progress=lambda done, total: bar.update(
                task, description="Judging", completed=done, total=total
            ),
            **options,
        )
    report.bad_lines = bad_lines.length
    if bad_lines.length > _BAD_LINES_SHOWN:
        err.print(f"In all, {bad_lines.length:,} lines could not be read. --json lists them.")
    if not report.conversations_in_log:
        raise UsageError("No conversation was found. Give a log with one list of messages to a line.")
    return report, bad_lines


def _ascii(markup: str) -> str:
    """So that the page survives any shell's redirection."""
    return plain(markup).encode("ascii", "xmlcharrefreplace").decode()


def _save(path: str, pieces: Iterable[str]) -> None:
    try:
        Path(path).write_text("".join(map(_ascii, pieces)), encoding="ascii")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another place.") from None
    err.print(f"Saved {plain(path)}.", soft_wrap=True)


def _show(report: Report) -> None:
    out.print(summary.headline(report), style="bold")
    if report.identifiers.total:
        table = Table(box=None)
        for title in ("", "all", "share", "in writes"):
            table.add_column(title, justify="right" if title else "left", header_style="dim")
        for row in summary.rows(report):
            style = "red" if row.number and row.origin == "unmentioned" else ""
            table.add_row(row.label, f"{row.number:,}", f"{row.share:.1%}", f"{row.in_writes:,}", style=style)
        out.print(Padding(table, (1, 0, 0, 1), expand=False))
    if rate := summary.lookups(report):
        out.print(f"\n{rate}")
    for section in summary.sections(report, _EXAMPLES):
        caveat = " (based on wording)" * section.from_wording
        out.print(f"\n{section.title}: {section.total:,}{caveat}", style="bold")
        for finding in section.examples:
            remarks = "".join(f"  ({remark})" for remark, _ in summary.remarks(finding))
            out.print(f"  {one_line(_describe(finding))}{remarks}", soft_wrap=True)
            out.print(f"    in {one_line(summary.where(finding))}", style="dim", soft_wrap=True)
        if more := section.total - len(section.examples):
            out.print(f"  and {more:,} more: see --html or --json", style="dim")
    if not report.kinds:
        out.print(f"\n{summary.no_findings(report)}.")
    out.print("\nWhat to do next", style="bold")
    for number, step in enumerate(summary.next_steps(report), 1):
        out.print(f"  {number}. {one_line(step)}", soft_wrap=True)


def _describe(finding: Finding) -> str:
    name = ".".join(filter(None, (finding.tool, finding.argument)))
    value = "" if finding.value is None else json.dumps(finding.value, ensure_ascii=False)
    return (" = " if finding.argument else ": ").join(filter(None, (name, finding.arguments or value)))


def _exit_status(report: Report, max_unmentioned: float | None, max_findings: int | None) -> int:
    if (max_unmentioned, max_findings) != (None, None) and not report.calls:
        raise UsageError("The log has no tool calls, so the threshold says nothing. Check what is logged.")
    tally, found = report.identifiers, report.kinds.total()
    if max_unmentioned is not None and 100 * tally.unmentioned > max_unmentioned * tally.total:
        share = tally.share(tally.unmentioned)
        err.print(f"Failed: {share:.2%} of identifiers came from nowhere, over {max_unmentioned:g}%.")
        return 1
    if max_findings is not None and found > max_findings:
        err.print(f"Failed: {summary.counted(found, 'finding')}, over {max_findings:,}.")
        return 1
    return 0
