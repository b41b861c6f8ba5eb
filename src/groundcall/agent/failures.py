"""What an error says when it breaks a run off."""

import contextlib
import re

from groundcall.agent import state
from groundcall.core.errors import GroundcallError, ModelError
from groundcall.core.states import Status
from groundcall.ledger.records import Run
from groundcall.wire.exchange import Completion

_ADVICE_TO_RETRY = re.compile(r"(?i)(?:[,;] (?:then |and |or )?|\b)(?:try again|retry)\b[^.]*")


def reason(error: BaseException) -> str:
    """For the user, so it quotes nothing of the error."""
    if isinstance(error, ModelError):
        return "the model gave no answer."
    return "an internal error ended it." if isinstance(error, Exception) else "it was cancelled."


def no_whole_reply(completion: Completion) -> str:
    cause = "the model refused" if completion.stop == "refusal" else "the model's reply was cut off"
    return f"{cause} ({completion.detail})." if completion.detail else f"{cause}."


def attach(error: BaseException, run: Run) -> None:
    """Give the error its `run`. After an effect, sending the message again could double it, so say so."""
    if state.is_delegated(run):
        return  # The error breaks the outer run off too, which is the one to resume.
    with contextlib.suppress(AttributeError):  # A frozen exception takes no attribute.
        error.run = run  # type: ignore[attr-defined]
    if not any(call.is_write and call.started_at and call.status is not Status.FAILED for call in run.calls):
        return
    advice = (
        "This run has already made a write, so do not send its message a second time. "
        f"Its calls are in this error's `run`, and resume({run.id!r}) goes on with it."
    )
    if isinstance(error, GroundcallError) and _ADVICE_TO_RETRY.search(str(error)):
        cause = _ADVICE_TO_RETRY.sub("", str(error)).replace(". .", ".").strip()
        error.args = (f"{cause} {advice}",)
    else:
        with contextlib.suppress(AttributeError):
            error.add_note(advice)
