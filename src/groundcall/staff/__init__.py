"""What support staff are shown of a call. The command line and the console both render it, and add no rule.

`view_of` reads all that a decision needs into one `CallView`. `standing` words a call's state and its history
from the call alone, which is enough for a row in a list. `attention` finds the calls that need a person.
`text` writes values so that what a model supplied cannot look like anything else, and `typed` reads those
that an approver types.

Everything here only reads, and imports no model or tool. Its strings are plain text that anybody may have
written: whoever shows one escapes it, and passes it through `text.pieces` or `text.spelled`.
"""
