"""An agent's recorded conversations, written as cases that expect the same again."""

import json
from collections.abc import Iterator
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import loads
from groundcall.core.states import Status
from groundcall.evals.replay_records import as_supplied
from groundcall.evals.verdicts import calls_of, got_through
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Run

_HEADER = "# These cases expect what happened, right or wrong, and hold what users wrote. Read them first.\n"


def export_cases(
    ledger: Ledger, *, conversation: str | None = None, status: str | None = None, limit: int = 100
) -> str:
    """The text of a cases file, with a case for each of the newest conversations.

    `status` chooses those that have a run that ended so. One with an attachment is left out, with a comment.
    """
    if limit < 1:
        raise UsageError(f"limit is a number of conversations from 1 up, not {limit}.")
    names: dict[str, None] = {}
    for run in _runs(ledger, conversation=conversation, status=status, newest_first=True):
        names[run.conversation] = None
        if len(names) == limit:
            break
    if not names:
        raise UsageError(
            "The ledger has no such run. Check the filters. Only an Agent records runs, and not a gate alone."
        )
    lines = (line for name in reversed(names) for line in _case(ledger, name))
    return f"{_HEADER}cases:\n" + "".join(f"  {line}\n" for line in lines)


def _runs(ledger: Ledger, **where: Any) -> Iterator[Run]:
    after = None
    while page := ledger.runs(**where, after=after):
        yield from page
        after = page[-1].id


def _case(ledger: Ledger, name: str) -> Iterator[str]:
    said = [message for message in ledger.messages(name) if message.role == "user"]
    if not said or any(message.attachments for message in said):
        yield f"# {_flow(name)} is left out: it has {'an attachment' if said else 'no valid input'}."
        return
    runs = [ledger.run(run.id) for run in _runs(ledger, conversation=name)]
    calls = [call for call in calls_of(runs) if got_through(call) or _waited(call)]
    writes = [call for call in calls if call.is_write]
    # Where there is a write, the reads that led to it are the model's own affair.
    expected = [f"{call.tool}: {_flow(loads(as_supplied(call)))}" for call in writes or calls]
    yield f"- name: {_flow(name)}"
    if scope := ledger.queries.first_scope(name):
        yield f"  scope: {_flow(scope)}"
    yield "  user:"
    yield from (f"    - {_flow(message.text)}" for message in said)
    if expected:
        yield "  expect:"
        yield from (f"    - {call}" for call in (expected if writes else dict.fromkeys(expected)))
    # A later call may use what a write returned.
    if results := {c.tool: c.result for c in writes[::-1] if c.status is Status.OK and c is not calls[-1]}:
        yield f"  results: {_flow(results)}"
    if ending := _ending(runs[-1]):
        yield f"  status: {ending}"


def _waited(call: Call) -> bool:
    """It was put to staff or to a worker, and the user did not withdraw it."""
    withdrawn = call.status is Status.CANCELLED and call.moves[-1].by == "user"
    return call.expires_at is not None and not withdrawn


def _ending(run: Run) -> str | None:
    """How the run would end in a trial, where nobody approves and no write goes wrong."""
    waited = [call for call in run.calls if _waited(call)]
    if any(c.approved_by or c.status in (Status.PENDING, Status.DENIED, Status.EXPIRED) for c in waited):
        return "needs_approval"
    went_wrong = any(call.is_write and call.started_at and call.status is not Status.OK for call in run.calls)
    return None if waited or went_wrong or run.status in ("stopped", "running") else run.status


def _flow(value: Any) -> str:
    """As JSON, which YAML cannot misread once the characters that it takes for breaks are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
