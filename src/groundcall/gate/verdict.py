"""How a run ended, and what the user must be told. The calls decide, not the model's words."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from groundcall.core.states import Status
from groundcall.gate import notices
from groundcall.gate.attempts import NOT_FOUND, standing
from groundcall.gate.phrases import ENGLISH, Phrases
from groundcall.ledger.questions import hold_name
from groundcall.ledger.records import Call, Notice, Run, RunStatus

Wording = Callable[[Run], str]

_FAILED = {Status.INVALID, Status.FAILED, Status.REJECTED, Status.DENIED, Status.EXPIRED}
_HELD = {Status.UNCONFIRMED, Status.DUPLICATE}


def conclude(run: Run, wording: Wording | None = None, phrases: Phrases = ENGLISH) -> Run:
    """The run with its status, notices and text. `honesty.screen` has said what is kept of the model's."""
    if not run.model_text:
        run = replace(run, kept_text="", corrections=())
    problems = standing(run.calls)
    status = _status(run, problems)
    found = [notices.notice(call, phrases) for call in _to_be_shown(problems)]
    # A criterion that failed is news only if no other notice explains it.
    is_explained = status != "failed" or (run.corrections and not run.explanation)
    if run.stop and not (run.stop == "unmet" and is_explained):
        reason = run.reason if run.stop == "invalid_input" else run.explanation
        found.append(Notice(getattr(phrases, run.stop).format(reason=reason).strip(), run.stop))
    # The model may speak of the call that it asked for, and not of what staff made of it.
    found = [
        *(notices.notice(call, phrases) for call in run.receipts if call.edit_of),
        *run.corrections,
        *found,
    ]
    if not run.model_text or any(notice.replaces_text for notice in found):
        found = [*(notices.notice(receipt, phrases) for receipt in run.receipts), *found]
    # Questions come last, since the user's next message is read as the answer to them.
    distinct = sorted({notice.text: notice for notice in found}.values(), key=lambda each: bool(each.asks))
    run = replace(run, status=status, notices=tuple(distinct), text=run.model_text)
    return replace(run, text=(wording or default_wording)(run)) if distinct else run


def default_wording(run: Run) -> str:
    lines = [notice.text for notice in run.notices]
    if any(notice.replaces_text for notice in run.notices):
        return "\n".join(filter(None, [run.kept_text, *lines]))
    return "\n".join(filter(None, [*lines, run.model_text]))


def _to_be_shown(problems: Sequence[Call]) -> list[Call]:
    """Not a write that is held for one of the candidates that another write's notice lists."""
    lookups = [lookup for call in problems if call.is_write for lookup in call.lookups]
    listed = {hold_name(lookup.source, each.key) for lookup in lookups for each in lookup.candidates}
    return [call for call in problems if not (call.held[1:] and listed.issuperset(call.held[1:]))]


def _status(run: Run, problems: Sequence[Call]) -> RunStatus:
    left = {call.status for call in problems}
    rows: list[tuple[RunStatus, object]] = [
        ("needs_review", Status.UNKNOWN in left),
        ("running", left & {Status.RUNNING, Status.APPROVED}),
        ("needs_approval", Status.PENDING in left),
        ("stopped", run.stop == "stopped"),
        ("failed", left & _FAILED or run.corrections),
        ("needs_input", left & (NOT_FOUND | _HELD)),
        ("failed", run.stop),
    ]
    return next((status for status, applies in rows if applies), "completed")
