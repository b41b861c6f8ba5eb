"""No claim without a receipt: which sentences of a reply say that a write happened, and whether one did.

`sentences` cuts a text into sentences. `deeds` reads from the wording alone what each says was done.
`backing` holds every deed against the evidence: a receipt for that kind of action on that record, or a read
that shows it. `requests` tells when an earlier turn's receipt will not do. `redaction` takes the rest out of
the text, and beside a notice keeps only what `relevance` shows to be about something else. `suspicion` is the
much broader test by which a stream holds sentences back. `withdrawals` finds the opposite claim: that a write
is off, while its call still waits.
The words that they go by are in `verbs`, `english` and `languages`.

Nothing here does I/O or asks a model, so a claim in words that those tables lack is missed.
"""

from groundcall.claims.backing import promises_money, unbacked_claims
from groundcall.claims.deeds import Deed, Form, deeds_in
from groundcall.claims.evidence import Action, Claim, Evidence
from groundcall.claims.redaction import unrelated_part, without
from groundcall.claims.sentences import Sentences
from groundcall.claims.suspicion import Suspicion, may_claim
from groundcall.claims.withdrawals import false_withdrawals, may_call_off

__all__ = [
    "Action",
    "Claim",
    "Deed",
    "Evidence",
    "Form",
    "Sentences",
    "Suspicion",
    "deeds_in",
    "false_withdrawals",
    "may_call_off",
    "may_claim",
    "promises_money",
    "unbacked_claims",
    "unrelated_part",
    "without",
]
