"""What a phrase does in a reply."""

from enum import Enum, auto


class Kind(Enum):
    """From the most cautious to the least. A phrase that is listed as two kinds is the earlier one."""

    NEGATION = auto()
    """A plain "no" or "not"."""
    OBJECTION = auto()
    """Any other refusal, condition, correction or delay."""
    BUT = auto()
    """An objection, unless all that follows is a request for a fact."""
    DOUBT = auto()
    """Could be meant either way, as "I'm good" can."""
    TIME = auto()
    """A delay or a correction, unless the question names that time."""
    AGAIN = auto()
    """Asks for a repeat, which is a change unless the question proposes one."""
    ACTION = auto()
    """A verb such as "cancel", whose force depends on what the question proposes."""
    ASKS = auto()
    """Opens a question."""
    WANTS = auto()
    """Opens a request, which may be for a fact ("give me their address") or for a change."""
    AUXILIARY = auto()
    """Opens a question if no subject stands before it: "is it", but not "it is"."""
    AND = auto()
    POLITE = auto()
    FILLER = auto()
    """Harmless, and no agreement by itself."""
    CHAT = auto()
    """Harmless beside a clear yes, though not beside a mere "OK"."""
    LONE_YES = auto()
    """A yes that means something else before other words, as "si" means "if"."""
    OKAY = auto()
    """Agrees, but people also say it only to show that they have heard."""
    PRAISE = auto()
    """Agrees by calling the proposal good."""
    YES = auto()
    UNKNOWN = auto()
    """A word that is in no list."""
