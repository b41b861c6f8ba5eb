"""What a call is about, as far as the verdict needs to know. `attempts.py` reads it."""

import re
from typing import Any

from groundcall.core.states import Status
from groundcall.gate import identity
from groundcall.gate.attempts import NOT_FOUND, particulars
from groundcall.gate.facts import Resolved
from groundcall.grounding.mentions import token
from groundcall.grounding.transcript import Transcript
from groundcall.tools.tool import Tool

_CODE = re.compile(r"[\d@]")
_MOST_SUBJECTS = 100


def subjects_of(tool: Tool[..., Any], resolved: Resolved, transcript: Transcript | None) -> tuple[str, ...]:
    """The identifiers that a later call must have, to count as another attempt at this one."""
    if resolved.arguments is not None and not resolved.lookups:
        return ()
    if resolved.arguments is not None:
        # A payment to one given IBAN is no new attempt at one to another, even from the same account.
        given = [lookup for lookup in resolved.lookups if lookup.outcome == "mentioned"]
        own = identity.principal(tool, resolved.lookups)
        return tuple(sorted({token(lookup.key or lookup.value) for lookup in (*own, *given)}))
    if transcript is None:
        return ()
    # What the model made up is forgotten once it does better. What the user asked for is not.
    status = resolved.finding.status
    values = [site.value for site in tool.plan.sites(resolved.supplied)[:_MOST_SUBJECTS] if site.source]
    if tool.is_write and not values:
        supplied = tool.outline.root.without_secrets(resolved.supplied)
        values = [value for _, value in particulars(supplied) if isinstance(value, str)][:_MOST_SUBJECTS]
    # "My blue jacket" is the user's too, but a model may go on to find the order that it describes.
    named = [value for value in values if status is Status.AMBIGUOUS or _CODE.search(str(value))]
    # Where nothing was found wrong with its identifiers, one that a result gave is meant as well.
    is_meant = transcript.typed if status in NOT_FOUND else transcript.mentions
    return tuple(sorted({token(value) for value in named if is_meant(value)}))
