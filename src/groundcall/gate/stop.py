"""How the code that reads arguments and asks hooks reports that it cannot go on."""

from groundcall.core.answers import Answer
from groundcall.core.errors import DeclarationError, LedgerError, ScopeError, ToolError
from groundcall.core.jsontext import storable
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate.facts import Finding
from groundcall.ledger.records import Cause
from groundcall.results import without_credentials

MAX_MESSAGE = 4000


class Stop(Exception):
    """Carries a finding out of nested lookups. It never passes through a user's function."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def refusal(status: Status, message: str, cause: Cause | None = None) -> Finding:
    return Finding(Answer.NO, status, storable(message[:MAX_MESSAGE]), cause=cause)


def finding_of(error: Exception, role: str, deliberate: Status = Status.FAILED) -> Finding:
    """What an exception in a user's function means, where it cannot have had an effect."""
    if isinstance(error, DeclarationError | LedgerError):
        raise error
    if isinstance(error, ToolError | ScopeError):
        return Finding(Answer.UNCLEAR, deliberate, storable(without_credentials(str(error))[:MAX_MESSAGE]))
    # The text of an exception can hold anything, so it goes to the application's log alone.
    log.error("%s raised", role, exc_info=error)
    return Finding(Answer.UNCLEAR, Status.FAILED, "An internal error stopped it.", type(error).__name__)
