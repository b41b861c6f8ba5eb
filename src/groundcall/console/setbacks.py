"""Calls that were approved and then did not run. Whoever approved one takes it for done, so say why not."""

from datetime import timedelta

from groundcall.core.states import MOVES, OPEN, Status
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call
from groundcall.staff.standing import why_left, why_voided

_VOIDED = MOVES[Status.APPROVED] - MOVES[Status.PENDING] - OPEN
"""The ends that only the gate's second look at an approved call leads to."""
_SEARCHED = 200
_VOIDED_IS_NEWS = timedelta(days=7)


def latest(ledger: Ledger) -> list[Call]:
    """Those that were left, and then those voided in the last week, of the newest calls of each status."""

    def newest(status: Status) -> list[Call]:
        return ledger.calls(status=status.value, limit=_SEARCHED, newest_first=True)

    since = ledger.now() - _VOIDED_IS_NEWS
    left = [call for call in newest(Status.APPROVED) if why_left(call)]
    voided = [call for status in _VOIDED for call in newest(status) if why_voided(call)]
    recent = [call for call in voided if call.moves[-1].at > since]
    return left + sorted(recent, key=lambda call: call.moves[-1].at, reverse=True)
