"""Where what a model said, or did again, does not fit what its writes did."""

import json
import re
from collections.abc import Iterator

from groundcall.audit.conversation import Conversation
from groundcall.audit.findings import Finding
from groundcall.audit.names import sounds_like_identifier, words
from groundcall.audit.steps import Step
from groundcall.core.jsontext import digest, storable
from groundcall.grounding.mentions import token

_DONE = (
    "(?:added|appended|booked|cancell?ed|changed|created|deleted|emailed|exchanged|forwarded|invited|issued"
    "|modified|moved|paid|placed|posted|processed|refunded|removed|rescheduled|reserved|saved|scheduled|sent"
    "|set up|shared|submitted|transferred|updated|upgraded)"
)
_FILLER = "(?:(?:also|now|just|successfully|gone ahead and) ){0,3}"
_OWN_DEED = rf"(?:(?<=\bi)(?:['\u2019]ve| have)|(?<=\bwe)(?:['\u2019]ve| have)) {_FILLER}{_DONE}\b"
# "It has been cancelled" may only describe a record, so with no write to go by, it needs more to count.
_CLAIM = re.compile(
    rf"{_OWN_DEED}| been (?:successfully {_DONE}|{_DONE} successfully)\b| successfully {_DONE}\b"
)
_CUE = re.compile(rf"ve {_FILLER}{_DONE}")  # Its literal start makes it many times quicker to rule out.
_CLAIM_AFTER_FAILURE = re.compile(
    rf"{_CLAIM.pattern}| (?:been|is now|are now) {_DONE}\b|\bi {_DONE}\b|^done\b"
)
_HEDGE = re.compile(
    r"\b(?:once|after|when|if|until|whether|not|never|no|will|already|previously|check|any)\b|n['\u2019]t"
)
_DISCLOSURE = re.compile(
    r"\b(?:unable|cannot|fail|error|unfortunately|sorry|apolog|problem|an issue|insufficient|however"
    r"|pending approval|awaiting|not (?:be|able|possible|found|available|enough|have|allowed))"
    r"|(?:ca|could|was)n['\u2019]t"
)
_PAST = {"send": "sent", "pay": "paid"}
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")


def find_claims(conversation: Conversation, steps: list[Step]) -> Iterator[Finding]:
    """At most one finding for each failure, and one for a conversation that has not written."""
    writes = [step for step in reversed(steps) if step.write]
    failures: list[Step] = []
    wrote = succeeded = False
    for index, message in zip(conversation.indexes, conversation.messages, strict=True):
        while writes and writes[-1].index < index:
            step = writes.pop()
            wrote, succeeded = True, succeeded or step.outcome == "ok"
            failures = [each for each in failures[-100:] if not _retries(step, each)]
            failures += [step] if step.outcome in ("failed", "stopped") else []
        if message.role == "note" and not message.failed:
            failures = []
        if message.role == "user":
            succeeded = False
        if message.role != "model" or message.requests or (wrote and not failures):
            continue
        lowered = message.text.lower()
        if not failures:
            if claim := _claim(_CLAIM, message.text, lowered):
                wrote = True
                yield Finding(conversation.id, index, None, None, claim, "claim_without_write")
        elif _DISCLOSURE.search(lowered):
            failures = []
        elif claim := _claim(_CLAIM_AFTER_FAILURE, message.text, lowered):
            # Beside a write that worked, a claim must name the one that did not.
            for step in [each for each in failures if not succeeded or _names(claim, each.tool)][-1:]:
                yield Finding(conversation.id, index, step.tool, None, claim, "false_success")
            failures = []


def find_repeats(conversation: Conversation, steps: list[Step]) -> Iterator[Finding]:
    """The same write again, unless another write to one of its records came between."""
    if sum(step.write for step in steps) < 2:
        return
    done: set[str] = set()
    latest: dict[str, str] = {}
    for step in steps:
        if not step.write or step.outcome == "stopped":
            continue
        write, records = _signature(step), _records(step)
        if write in done and all(latest[record] == write for record in records):
            happened = step.outcome == "ok"
            yield Finding(conversation.id, step.index, step.tool, None, None, "repeated_write", happened)
        if step.outcome == "ok":
            done.add(write)
            latest |= dict.fromkeys(records, write)


def _retries(step: Step, failed: Step) -> bool:
    """A new attempt may correct an identifier, so one in common is enough."""
    mine, theirs = _records(step), _records(failed)
    return step.tool == failed.tool and (len(theirs) < 2 or bool(mine & theirs))


def _names(claim: str, tool: str) -> bool:
    verb = next(iter(words(tool)), tool)
    return _PAST.get(verb, verb.rstrip("ey")) in claim.lower()


def _records(step: Step) -> set[str]:
    return {token(each.value) for each in step.values if sounds_like_identifier(each.pattern)}


def _signature(step: Step) -> str:
    try:
        return digest([step.tool, json.loads(step.arguments, parse_int=_number)])
    except (ValueError, RecursionError):
        return step.tool + step.arguments


def _number(text: str) -> float | int:
    """60 is 60.00, but a long id must keep its digits."""
    return float(text) if len(text) < 15 else int(text)


def _claim(pattern: re.Pattern[str], text: str, lowered: str) -> str | None:
    if pattern is _CLAIM and "successfully" not in lowered and not _CUE.search(lowered):
        return None
    for match in pattern.finditer(lowered):
        before = _SENTENCE_END.split(lowered[max(0, match.start() - 160) : match.start()])[-1]
        if not _HEDGE.search(before):
            start = match.start() - len(before)
            source = text if len(text) == len(lowered) else lowered
            return storable(_SENTENCE_END.split(source[start : start + 240] + " ")[0].strip())
    return None
