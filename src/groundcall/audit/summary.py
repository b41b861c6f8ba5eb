"""A report in words, which the terminal and the page share."""

from collections.abc import Iterator
from typing import NamedTuple

from groundcall.audit.findings import FROM_WORDING, TITLES, Finding, Kind
from groundcall.audit.report import Report, Tally

_ORIGINS = {
    "verified": ("verified before use", "a successful tool result had it, or a lookup found it"),
    "copied": ("only copied", "the user or the instructions gave it, and nothing looked it up"),
    "unmentioned": ("from nowhere", "only the model, or an error, had written it"),
    "untraced": ("untraced", "the log does not show where it came from"),
}


class Row(NamedTuple):
    origin: str
    label: str
    meaning: str
    number: int
    share: float
    in_writes: int


class Section(NamedTuple):
    title: str
    total: int
    from_wording: bool
    examples: list[Finding]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(report: Report) -> str:
    calls = counted(report.calls, "call")
    if report.calls < report.calls_in_log:
        calls = f"The last {report.calls:,} of {report.calls_in_log:,} calls"
    identifiers = counted(report.identifiers.total, "identifier")
    return f"{calls}, in {counted(report.conversations, 'conversation')}, used {identifiers}."


def rows(report: Report) -> Iterator[Row]:
    for origin, (label, meaning) in _ORIGINS.items():
        number = getattr(report.identifiers, origin)
        if number or origin != "untraced":
            share = report.identifiers.share(number)
            yield Row(origin, label, meaning, number, share, getattr(report.in_writes, origin))


def lookups(report: Report) -> str:
    counts = report.lookups
    done = counts.total() - counts["outage"]
    if not done:
        return ""
    failed = counts["unresolved"] + counts["ambiguous"]
    return f"Resolution failure rate: {failed / done:.1%} ({failed:,} of {counted(done, 'lookup')})."


def worst_arguments(report: Report) -> list[tuple[str, bool, Tally]]:
    """Each as `tool.argument`, with whether it is a write's."""
    every = [
        (f"{tool}.{argument}", tool in report.write_tools, tally)
        for (tool, argument), tally in report.arguments.items()
    ]

    def risk(argument: tuple[str, bool, Tally]) -> tuple[int, int, int]:
        _, is_write, tally = argument
        return tally.unmentioned, tally.copied if is_write else 0, tally.total

    return sorted(every, key=risk, reverse=True)


def sections(report: Report, examples: int) -> list[Section]:
    """For each kind, the newest findings; those of writes that ran come first."""
    kept: dict[tuple[Kind, bool], list[Finding]] = {}
    for finding in report.findings:
        alike = kept.setdefault((finding.kind, finding.executed), [])
        alike.append(finding)
        del alike[:-examples]
    return [
        Section(title, report.kinds[kind], kind in FROM_WORDING, newest[::-1][:examples])
        for kind, title in TITLES.items()
        if (newest := kept.get((kind, False), []) + kept.get((kind, True), []))
    ]


def remarks(finding: Finding) -> list[tuple[str, bool]]:
    """What else is known of it, each with whether that is bad news."""
    found = []
    if finding.executed:
        found.append(
            ("it was done later", False) if finding.kind == "early_success" else ("the write ran", True)
        )
    if finding.was_replaced:
        found.append(("replaced: the user did not see it", False))
    return found


def where(finding: Finding) -> str:
    """Such as `c1 (calls.jsonl:12), message 7; the first was message 3`."""
    place = f" ({finding.place})" if finding.place not in ("", finding.conversation) else ""
    first = "" if finding.first_index is None else f"; the first was message {finding.first_index}"
    return f"{finding.conversation}{place}, message {finding.message_index}{first}"


def no_findings(report: Report) -> str:
    return "No findings in the part that was read" if report.bad_lines else "No findings"


def next_steps(report: Report) -> list[str]:
    steps = _steps_from_calls(report)
    if report.bad_lines:
        unread = counted(report.bad_lines, "line")
        steps.insert(0, f"Correct the {unread} that could not be read in full. This report may lack calls.")
    return steps or ["Keep it so: run this in CI with --max-unmentioned 0."]


def _steps_from_calls(report: Report) -> list[str]:
    if not report.calls:
        return ["The log has no tool calls. Log the whole list of messages, with calls and their results."]
    kinds, steps = report.kinds, []
    if ran := sum(each.executed and each.kind == "unmentioned" for each in report.findings):
        steps.append(f"Review the writes that ran with {counted(ran, 'identifier')} from nowhere.")
    unchecked = [
        (name, write)
        for name, write, tally in worst_arguments(report)
        if tally.unmentioned or (write and tally.copied)
    ]
    if unchecked and not report.lookups:
        name, _ = max(unchecked, key=lambda each: each[1])  # The worst write, or else the worst read.
        steps.append(
            f"Give {name} a source, as in Annotated[str, Source(...)], so that it is looked up "
            "before the tool runs. With no table behind it, mark it Mentioned."
        )
    if kinds["unresolved"] or kinds["ambiguous"]:
        steps.append(
            "Where lookups fail, give the source a suggest=, and the model a tool that lists records."
        )
    if outages := report.lookups["outage"]:
        steps.append(
            f"{counted(outages, 'lookup')} raised and could not be judged. "
            "If they read ctx.scope, pass --scope or --scope-from."
        )
    if any(each.kind in FROM_WORDING and not each.was_replaced for each in report.findings):
        steps.append("Tell users what happened from receipts (run.text does), not from the model's words.")
    if kinds["repeated_write"]:
        steps.append("Send writes through a Gate, which answers a repeat with the first receipt.")
    if report.calls < report.calls_in_log:
        steps.append(f"Add --all to audit all {report.calls_in_log:,} calls.")
    if not report.identifiers.total:
        steps.append("No argument looked like an identifier. Name yours with --identifier TOOL.ARGUMENT.")
    elif not report.lookups:
        steps.append(
            "An identifier can be copied and still be wrong. Add --gate app:gate to look each one up."
        )
    return steps
