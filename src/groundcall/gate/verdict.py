"""How a run ended, and what the user must be told. The calls decide, not the model's words."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from groundcall.core.jsontext import dumps
from groundcall.core.states import Status
from groundcall.gate import holds
from groundcall.gate.attempts import NOT_FOUND, standing
from groundcall.ledger.records import Call, Lookup, Notice, Run, RunStatus

Wording = Callable[[Run], str]

_FAILED = {Status.INVALID, Status.FAILED, Status.REJECTED, Status.DENIED, Status.EXPIRED}
_HELD = {Status.UNCONFIRMED, Status.DUPLICATE}

_TEMPLATES = {
    # Arguments that were never typed are not shown, as one of them may be a secret.
    Status.INVALID: "Not done: {tool}. The request was not valid.",
    Status.UNRESOLVED: "Not done: {tool}. {lookups}",
    Status.AMBIGUOUS: "Not done: {tool}. {lookups}",
    Status.UNCONFIRMED: "Not done yet: {action}. {question}",
    Status.DUPLICATE: "Already done, and not repeated: {action}. Do you want it done a second time?",
    Status.REJECTED: "Not done: {action}. {message}",
    Status.PENDING: "Not done yet: {action}. It is waiting for approval.",
    Status.APPROVED: "Not done yet: {action}. It is queued.",
    Status.DENIED: "Not done: {action}. Approval was denied. {reason}",
    Status.EXPIRED: "Not done: {action}. The request for approval expired.",
    Status.CANCELLED: "Not done: {action}. The request was withdrawn.",
    Status.RUNNING: "In progress: {action}.",
    Status.OK: "Done: {action}.",
    Status.FAILED: "Not done: {action}. {message}",
    Status.UNKNOWN: "It is not known whether this happened: {action}. A person has to check.",
}
_ENDINGS = {
    "stopped": "Stopped before finishing: {}",
    "unmet": "The task was not completed: {}",
    "invalid_input": "Nothing was done: {}",
}


def conclude(run: Run, wording: Wording | None = None) -> Run:
    """The run with its status, notices and text."""
    problems = standing(run.calls)
    status = _status(run, problems)
    listed = {name for call in problems if call.is_write for name in holds.of_candidates(call)}
    notices = [_notice(call) for call in problems if not (call.held and listed.issuperset(call.held))]
    if run.stop and (run.stop != "unmet" or status == "failed"):
        notices.append(Notice(_ENDINGS[run.stop].format(run.reason), run.stop))
    if not run.model_text or any(notice.replaces_text for notice in notices):
        notices = [*map(_notice, run.receipts), *notices]
    distinct = tuple({notice.text: notice for notice in notices}.values())
    run = msgspec.structs.replace(run, status=status, notices=distinct, text=run.model_text)
    return msgspec.structs.replace(run, text=(wording or default_wording)(run)) if distinct else run


def default_wording(run: Run) -> str:
    keeps_text = run.model_text and not any(notice.replaces_text for notice in run.notices)
    return "\n".join([*map(str, run.notices), *([run.model_text] if keeps_text else [])])


def shown_holds(run: Run) -> list[str]:
    """What the run's notices put to the user."""
    noticed = {notice.call for notice in run.notices}
    return [name for c in run.calls if c.id in noticed for name in (*c.held, *holds.of_candidates(c))]


def _status(run: Run, problems: Sequence[Call]) -> RunStatus:
    left = {call.status for call in problems}
    rows: list[tuple[RunStatus, object]] = [
        ("needs_review", Status.UNKNOWN in left),
        ("running", left & {Status.RUNNING, Status.APPROVED}),
        ("needs_approval", Status.PENDING in left),
        ("stopped", run.stop == "stopped"),
        ("failed", left & _FAILED),
        ("needs_input", left & (NOT_FOUND | _HELD)),
        ("failed", run.stop),
    ]
    return next((status for status, holds_true in rows if holds_true), "completed")


def _notice(call: Call) -> Notice:
    missing = [lookup for lookup in call.lookups if lookup.outcome in ("unresolved", "ambiguous")]
    invented = [lookup.argument for lookup in call.lookups if lookup.outcome == "unmentioned"]
    lookups = "\n".join(map(_not_found, missing))
    template = "{lookups}" if call.effect == "read" and call.status in NOT_FOUND else _TEMPLATES[call.status]
    text = template.format(
        tool=_words(call.tool),
        action=describe(call),
        message=call.message,
        reason=call.moves[-1].reason if call.moves else "",
        lookups=lookups,
        question=f"Please type the {_words(' and '.join(invented))} to use." if invented else "Go ahead?",
    )
    return Notice(text.strip(), call.status.value, call.id, call.did_you_mean, call.effect != "read")


def _not_found(lookup: Lookup) -> str:
    count = "More than one" if lookup.outcome == "ambiguous" else "No"
    choices = "".join(f"\n- {candidate}" for candidate in lookup.candidates)
    question = f" Which do you mean?{choices}" if choices else ""
    return f"{count} {lookup.source} matches {dumps(lookup.value[:100])}.{question}"


def describe(call: Call) -> str:
    """A call in words, with the labels of its records: `refund order (order: A7 (3 May, $40), amount: 5)`."""
    labels = {lookup.key: lookup.label for lookup in call.lookups if lookup.key and lookup.label}
    given = [(name, value) for name, value in call.arguments.items() if value is not None]
    return f"{_words(call.tool)} ({_pairs(given, labels)})" if given else _words(call.tool)


def _pairs(pairs: Iterable[tuple[str, Any]], labels: dict[str, str]) -> str:
    return ", ".join(f"{_shown(name[:100], {})}: {_shown(value, labels)}" for name, value in pairs)


def _shown(value: Any, labels: dict[str, str]) -> str:
    if isinstance(value, dict):
        return f"{{{_pairs(value.items(), labels)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_shown(member, labels) for member in value)}]"
    text = f"{value:f}" if isinstance(value, Decimal) and abs(value.adjusted()) < 100 else str(value)
    if text in labels:
        return f"{text} ({labels[text]})"
    # Quoted, so that what a model wrote cannot pass for our own words.
    is_word = text.isprintable() and " " not in text and 0 < len(text) < 100
    return text if is_word else dumps(text if len(text) <= 2000 else f"{text[:2000]}…")


def _words(name: str) -> str:
    return " ".join(name.replace("_", " ").replace("[]", "").split())
