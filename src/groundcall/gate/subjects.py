"""What a call is about: which records it locks, and which later calls are new attempts at it."""

import re

from groundcall.core.states import Status
from groundcall.gate.attempt import Attempt, Found
from groundcall.grounding.mentions import token
from groundcall.grounding.source import Source

_CODE = re.compile(r"[\d@]")


def _principal(attempt: Attempt) -> list[Found]:
    """Records if it has any, else `Mentioned` values, else words of a vocabulary.

    A payment in dollars is not about the dollar, and must not wait for every other one.
    """

    def rank(found: Found) -> int:
        source = found.site.source
        return 1 if not isinstance(source, Source) else 2 if source.is_vocabulary else 0

    tagged = [found for found in attempt.found if found.tag]
    best = min(map(rank, tagged), default=0)
    return [found for found in tagged if rank(found) == best]


def locks(attempt: Attempt) -> set[str]:
    records = {found.tag for found in _principal(attempt)} if attempt.tool.is_write else set()
    return records or {f"call {attempt.fingerprint}"}


def of_resolved(attempt: Attempt) -> tuple[str, ...]:
    """A payment to one given IBAN is no new attempt at one to another, even from the same account."""
    given = [found for found in attempt.found if found.lookup.outcome == "mentioned"]
    return tuple(sorted({token(f.lookup.key or f.lookup.value) for f in (*_principal(attempt), *given)}))


def of_stopped(attempt: Attempt, status: Status) -> tuple[str, ...]:
    """What the model made up is forgotten once it does better. What the user asked for is not."""
    transcript = attempt.caller.transcript
    if attempt.arguments is not None or transcript is None:
        return attempt.subjects
    values = [site.value for site in attempt.tool.plan.sites(attempt.supplied)[:100] if site.source]
    # "My blue jacket" is the user's too, but a model may go on to find the order that it describes.
    named = [value for value in values if status is Status.AMBIGUOUS or _CODE.search(str(value))]
    # Where nothing was found wrong with its identifiers, one that a result gave is meant as well.
    is_meant = transcript.typed if status in (Status.UNRESOLVED, Status.AMBIGUOUS) else transcript.mentions
    return tuple(sorted({token(value) for value in named if is_meant(value)}))
