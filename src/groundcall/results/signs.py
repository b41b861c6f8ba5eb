"""A sign of how a call went. `search.py` finds them, and `meaning.py` weighs them."""

import dataclasses
from dataclasses import dataclass

from groundcall.results import wording
from groundcall.results.wording import Says


@dataclass(frozen=True, slots=True)
class Sign:
    says: Says
    what: str
    """For the log and for staff, such as "HTTP 503". It never quotes the result."""
    is_error: bool = False
    """It is about the request and not about a record, so it counts for a read too."""
    message: str = ""
    """The tool's own words for it, which the user may read."""


def as_part(signs: list[Sign]) -> list[Sign]:
    """A part that failed does not say that the whole did nothing."""
    return [
        dataclasses.replace(sign, says=Says.TROUBLE, what=f"{sign.what} in one of its parts")
        if sign.says is Says.FAILURE
        else sign
        for sign in signs
    ]


def error_sign(says: Says, what: str, message: str) -> Sign:
    """An error with this message, which is a doubt if the message leaves the outcome open."""
    if wording.may_have_worked(message):
        says, what = Says.DOUBT, wording.OPEN_OUTCOME
    return Sign(says, what, is_error=True, message=message)


def of_http_status(status: int) -> list[Sign]:
    says = wording.http_says(status)
    if says is None:
        return []
    what = f"HTTP {int(status)}"
    return [Sign(says, what, is_error=status >= 300, message=f"The service answered {what}.")]


def of_exit_code(code: int) -> list[Sign]:
    return [Sign(Says.DOUBT, f"exit code {code}", is_error=True)] if code else []
