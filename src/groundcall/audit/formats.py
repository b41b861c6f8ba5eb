"""A report as JSON or as a page, in pieces, so that neither is held in memory whole."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice

from groundcall.audit import summary
from groundcall.audit.findings import FROM_WORDING, TITLES
from groundcall.audit.logs import BadLine
from groundcall.audit.report import Report

PAGE_ROWS = 200
_FIELDS = ("conversation", "message_index", "tool", "argument", "value", "kind")
_DETAILS = ("place", "executed", "was_replaced", "arguments", "first_index")
"""In a list of their own, since a finding is promised to have exactly `_FIELDS`."""


def as_json(report: Report, bad_lines: Iterable[BadLine] = ()) -> Iterator[str]:
    head = {
        "complete": not report.bad_lines,
        "calls": report.calls,
        "calls_in_log": report.calls_in_log,
        "conversations": report.conversations,
        "identifiers": asdict(report.identifiers),
        "in_writes": asdict(report.in_writes),
        "lookups": report.lookups,
        "kinds": {
            kind: {"count": report.kinds[kind], "from_wording": kind in FROM_WORDING} for kind in TITLES
        },
        "write_tools": sorted(report.write_tools),
        "next_steps": summary.next_steps(report),
    }
    lists = {
        "arguments": (
            {"tool": key[0], "argument": key[1], **asdict(n)} for key, n in report.arguments.items()
        ),
        "bad_lines": map(asdict, bad_lines),
        "findings": ({name: getattr(each, name) for name in _FIELDS} for each in report.findings),
        "finding_details": ({name: getattr(each, name) for name in _DETAILS} for each in report.findings),
    }
    yield json.dumps(head, indent=2).removesuffix("\n}")
    for name, items in lists.items():
        yield f',\n  "{name}": ['
        for at, item in enumerate(items):
            yield f"{',' if at else ''}\n    {json.dumps(item)}"
        yield "\n  ]"
    yield "\n}\n"


def as_html(report: Report, bad_lines: Iterable[BadLine] = ()) -> Iterator[str]:
    """One file with no script, which loads nothing."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    environment.filters["number"] = "{:,}".format
    rest = iter(bad_lines)
    first = list(islice(rest, PAGE_ROWS))
    return environment.get_template("report.html").generate(
        report=report,
        summary=summary,
        most=PAGE_ROWS,
        bad_lines=first,
        bad_count=len(first) + sum(1 for _ in rest),
    )
