"""Exceptions. Expected outcomes, such as an invented identifier, are values and never raised."""

from collections.abc import Sequence
from typing import Any, Literal

ModelErrorKind = Literal["too_long", "attachment", "filtered"]


class GroundcallError(Exception):
    """Misuse or broken infrastructure. The message names the cause and the next step."""

    run: Any = None
    """The `Run` that this broke off, if any. It has the receipts so far, and can be resumed."""


class DeclarationError(GroundcallError):
    """A tool, source, gate or agent is declared in a way that cannot work."""


class UsageError(GroundcallError):
    """A call into groundcall, or a file given to it, cannot be accepted."""


class ScopeError(GroundcallError):
    """A conversation was continued, or its scope rebound, for somebody else."""


class LedgerError(GroundcallError):
    """The ledger cannot be read or written."""


class BusyError(GroundcallError):
    """Another run kept the conversation for longer than this one would wait."""


class DecisionError(GroundcallError):
    """A call is not in a state that takes this decision."""


class NewMessagesError(DecisionError):
    """The customer has written since the call was shown to whoever decides on it."""

    def __init__(self, message: str, said: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.said = said
        """All that they have written since asking, as `Ledger.said_since` gives it."""


class ModelError(GroundcallError):
    """The model cannot be reached, or refused the request, and retrying did not help.

    Attributes:
        status: The HTTP status, if the provider answered with an error status.
        code: The provider's own name for the error, such as `context_length_exceeded`.
        kind: Set when the conversation itself was refused: it is `too_long` for the model, has an
            `attachment` that the model does not take, or was `filtered` for its content.
    """

    def __init__(
        self,
        message: str = "",
        *,
        status: int | None = None,
        code: str | None = None,
        kind: ModelErrorKind | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.kind = status, code, kind


class MissingExtraError(GroundcallError, ImportError):
    """A feature needs packages that the base install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. Install groundcall[{extra}]; "
            f'in a clone, run: pip install ".[{extra}]"'
        )


class ToolError(GroundcallError):
    """Raised by a tool or hook on purpose: nothing was done, and the model may read the message."""
