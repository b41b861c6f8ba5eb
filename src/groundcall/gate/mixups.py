"""A verdict that is asked of another conversation than the one that has the turn's calls.

It would deny writes that happened, and lose the questions of those that are held.
"""

import threading

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import digest
from groundcall.gate import honesty
from groundcall.gate.facts import Caller

_MOST_TURNS = 1000


class Mixups:
    """Goes by the history, and by the latest turns in which this process took a write under a name."""

    def __init__(self) -> None:
        self._named_turns: dict[str, None] = {}
        self._lock = threading.Lock()

    def note_write(self, caller: Caller) -> None:
        if caller.transcript and not caller.conversation.is_shared:
            turn = _turn(caller)
            with self._lock:
                self._named_turns[turn] = None
                if len(self._named_turns) > _MOST_TURNS:
                    del self._named_turns[next(iter(self._named_turns))]

    async def check(self, caller: Caller, tools: honesty.Tools) -> None:
        """Raises if this turn had writes, though the caller's conversation has none in it."""
        conversation, answered = caller.conversation, honesty.writes_answered(caller, tools)
        lacks_its_name = conversation.is_shared and _turn(caller) in self._named_turns
        # Calls that were given no history, or an older one, are in the ledger under another turn.
        if lacks_its_name or (answered and not await conversation.latest_writes(answered)):
            where = (
                "in the shared conversation"
                if conversation.is_shared
                else f"in conversation '{conversation.id}'"
            )
            raise UsageError(
                f"This turn has calls to tools that write, but the gate took none of them {where}. "
                "Send each through gate.call, and give gate.verdict the same conversation= and scope=."
            )


def _turn(caller: Caller) -> str:
    messages = caller.transcript.messages if caller.transcript else []
    return digest([caller.conversation.state.scope, [each.text for each in messages if each.is_from_user]])
