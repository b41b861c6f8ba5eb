"""Reads a user's reply to a question: is it a yes, and which candidate does it pick?

A reply is cut into words (`words`), and those are matched to the phrases of a lexicon (`lexicon`,
`phrases`). A yes needs a phrase that agrees, and everything else in the reply must be understood to be
harmless: politeness, the question's own words (`question`), or a request for some fact (`asides`). One
objection makes it a no. One unknown word in a statement makes it unclear, which is why a language that
the lexicon lacks cannot agree by accident. A request for a fact may be about anything, as long as it is
English (`spelling`) and has no word of doubt or change. `replies` and `picks` hold these rules and do no
I/O. Where they cannot tell, `reader` asks a model. `orders` tells an order to use a value from a quotation.
"""

from groundcall.consent.answers import Pick
from groundcall.consent.orders import asks_for
from groundcall.consent.picks import read_pick
from groundcall.consent.reader import Reader, ask_reader, ask_reader_to_pick
from groundcall.consent.replies import read_reply
from groundcall.core.answers import Answer

__all__ = [
    "Answer",
    "Pick",
    "Reader",
    "ask_reader",
    "ask_reader_to_pick",
    "asks_for",
    "read_pick",
    "read_reply",
]
