"""What the ledger keeps of a conversation besides its messages. It is stored as versioned JSON."""

import msgspec

from groundcall.core.answers import Answer
from groundcall.core.jsontext import JsonObject
from groundcall.ledger.records import Candidate, Review


class Hold(msgspec.Struct, omit_defaults=True):
    """A record or a value that was put to the user. See questions.py."""

    turn: int
    shown: bool = False
    """Only in format 0001, which kept no questions."""
    freed: bool = False


class Question(msgspec.Struct, omit_defaults=True):
    """Whether a held call may go ahead, or which candidate is meant."""

    call: str
    turn: int
    shown: bool = False
    topic: str = ""
    holds: tuple[str, ...] = ()
    answer: str = ""
    """Set by a button."""

    agreement: str = ""
    """Of a held call: names what a yes would be a yes to."""
    text: str = ""
    arguments: JsonObject = {}
    """As the model supplied them, so that a button can make the call."""
    record: str = ""
    """What its only record is, such as "order"."""
    is_repeat: bool = False
    was_refused: bool = False
    """Whether the user has said no to this very call, which the model then made again."""

    source: str = ""
    candidates: tuple[Candidate, ...] = ()


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    """The user's answer to a held call."""

    answer: Answer
    turn: int
    holds: tuple[str, ...] = ()


class Heard(msgspec.Struct, frozen=True, array_like=True):
    """The user's messages in the history that a gate was last given."""

    count: int = 0
    newest: str = ""
    """A digest of the last one."""


class Window(msgspec.Struct, frozen=True, omit_defaults=True):
    """How much of a conversation its model is sent. The numbers are positions of messages."""

    start: int = 0
    results_from: int = 0
    """Results before this are sent with only their beginning."""
    longest_result: int | None = None
    """In characters, of the results after that."""
    without_files: frozenset[int] = frozenset()
    left_out: frozenset[int] = frozenset()
    limits: dict[str, int] = {}
    """By model: the tokens that it has been found to take."""


class ConversationState(msgspec.Struct, omit_defaults=True, tag_field="format", tag=1):
    scope: JsonObject = {}
    bound: JsonObject = {}
    """Keys that `ctx.bind` has added to the scope."""
    turn: int = 0
    """How many times the user has spoken."""
    requests: int = 0
    """How many calls a gate has taken in it."""
    redelivered_run: str | None = None
    """A run that handed this conversation out a second time, perhaps to somebody else."""
    heard: Heard = Heard()
    heard_before: tuple[str, ...] = ()
    """Digests of the latest lists of user messages, by which a stale history is known."""
    holds: dict[str, Hold] = {}
    questions: list[Question] = []
    replies: dict[str, Reply] = {}
    """By the name of the agreement."""
    reviews: dict[str, Review] = {}
    """Of calls that were objected to or held, by fingerprint, so that each is reviewed once."""
    run: str | None = None
    """The newest run, where an agent keeps the history."""
    verdict: tuple[int, str] | None = None
    """The last turn on which a gate's verdict was stored, and that verdict's id."""
    offered: list[str] = []
    """Tools that an agent has added to those that it always offers."""
    window: Window = Window()
    mirrored_until: float = 0.0
    """Until then a call may be waiting, so a history given to the gate is copied for its approver."""
