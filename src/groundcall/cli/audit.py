"""`groundcall audit`."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from rich.padding import Padding
from rich.progress import Progress
from rich.table import Table

import groundcall.audit as library
from groundcall.audit import BadLine, Finding, Report, formats, summary
from groundcall.audit.report import Spool
from groundcall.cli.targets import load_target
from groundcall.cli.terminal import err, out, plain
from groundcall.core.errors import UsageError

_EXAMPLES = 5
_BAD_LINES_SHOWN = 20
_Flag = Annotated[bool, Parameter(negative=())]
_Many = Annotated[list[str] | None, Parameter(negative=())]


def audit(
    *files: str,
    last: int | None = None,
    all_calls: Annotated[_Flag, Parameter(name="--all")] = False,
    gate: str | None = None,
    scope: str = "{}",
    scope_from: _Many = None,
    instructions: Path | None = None,
    identifier: _Many = None,
    ignore: _Many = None,
    write: _Many = None,
    read: _Many = None,
    html: _Flag = False,
    as_json: Annotated[_Flag, Parameter(name="--json")] = False,
    max_unmentioned: float | None = None,
    max_findings: int | None = None,
) -> int:
    """Find unverified identifiers and false claims in logs. It needs no model and no key.

    Args:
        files: JSON, JSON Lines or gzip files, a ledger's path or URL, or - for standard input.
        last: How many of the newest calls to report on: 100 unless given.
        all_calls: Report on every call.
        gate: Run the lookups of this Gate or Agent, such as app:gate. No tool is run.
        scope: The scope of every conversation, as a JSON object.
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
    ):
        if wrong:
            raise UsageError(message)

    report, bad_lines = _run(
        logs,
        last=None if all_calls else 100 if last is None else last,
        gate=_load_gate(gate) if gate else None,
        scope=_parse_scope(scope),
        scope_from=scope_from or (),
        instructions=_read_text(instructions) if instructions else "",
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
    return _exit_status(report, max_unmentioned, max_findings)


def _run(logs: list[str], **options: Any) -> tuple[Report, Iterable[BadLine]]:
    bad_lines: Spool[BadLine] = Spool(BadLine)

    def on_bad_line(line: BadLine) -> None:
        bad_lines.append(line)
        if bad_lines.length <= _BAD_LINES_SHOWN:
            err.print(plain(line), soft_wrap=True)

    size = sum(map(os.path.getsize, logs)) if all(map(os.path.isfile, logs)) else None
    with Progress(console=err, transient=True, disable=not err.is_terminal, refresh_per_second=4) as bar:
        task = bar.add_task("Reading", total=size)
        report = library.audit(
            library.read_logs(logs, on_bad_line=on_bad_line, on_bytes=lambda count: bar.advance(task, count)),
            on_progress=lambda done, total: bar.update(
                task, description="Judging", completed=done, total=total
            ),
            **options,
        )
    if bad_lines.length > _BAD_LINES_SHOWN:
        err.print(f"In all, {bad_lines.length:,} lines could not be read. --json lists them.")
    if not report.conversations_in_log:
        raise UsageError("No conversation was found. Give a log with one list of messages to a line.")
    return report, bad_lines


def _load_gate(target: str) -> Any:
    found = load_target(target)
    gate = getattr(found, "gate", found)
    if not callable(getattr(gate, "lookups", None)):
        raise UsageError(f"{target} is a {type(found).__name__}. Name a Gate or an Agent.")
    logging.getLogger("groundcall").addFilter(_first_failure())
    return gate


def _first_failure() -> Callable[[logging.LogRecord], bool]:
    """A lookup that raises does so for most calls. One line says why, in place of each traceback."""
    seen = set()

    def show(record: logging.LogRecord) -> bool:
        if record.exc_info and (what := record.getMessage()) not in seen:
            seen.add(what)
            err.print(_line(f"{what}: {record.exc_info[1]!r}"), soft_wrap=True)
        return not record.exc_info

    return show


def _parse_scope(text: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError, RecursionError):
        raise UsageError("""--scope takes a JSON object, such as '{"customer_id": "c_17"}'.""") from None


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path}: {error}. Name a UTF-8 text file.") from None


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
            out.print(f"  {_line(_describe(finding))}", soft_wrap=True)
            place = f"{finding.conversation}, message {finding.message_index}"
            out.print(f"    in {_line(place)}", style="dim", soft_wrap=True)
        if more := section.total - len(section.examples):
            out.print(f"  and {more:,} more: see --html or --json", style="dim")
    if not report.kinds:
        out.print("\nNo findings.")
    out.print("\nWhat to do next", style="bold")
    for number, step in enumerate(summary.next_steps(report), 1):
        out.print(f"  {number}. {_line(step)}", soft_wrap=True)


def _describe(finding: Finding) -> str:
    name = ".".join(filter(None, (finding.tool, finding.argument)))
    value = "" if finding.value is None else json.dumps(finding.value, ensure_ascii=False)
    return (" = " if finding.argument else ": ").join(filter(None, (name, value))) + (
        "  (the write ran)" * finding.executed
    )


def _line(text: str) -> str:
    return plain(text[:500]).replace("\n", "\\n")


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
