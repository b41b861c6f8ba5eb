"""Where what a model said, or did again, does not fit what its writes did."""

import json
import re
from collections.abc import Iterator

from groundcall.audit.conversation import Conversation
from groundcall.audit.findings import Finding, Kind
from groundcall.audit.names import sounds_like_identifier, words
from groundcall.audit.steps import Step
from groundcall.claims import Deed, Form, deeds_in
from groundcall.core.jsontext import digest, dumps, storable
from groundcall.core.messages import CLAIM_NOTE, SHOWN_NOTE, Message
from groundcall.grounding.mentions import token

_LONGEST_QUOTE = 240
# Its literal start rules out most messages many times faster than reading their sentences.
_PERFECT = re.compile(r"ve (?:(?:also|now|just|gone ahead and) ){0,3}(?:\w+ed|sent|paid|set up a)\b")
_DISCLOSURE = re.compile(
    r"\b(?:unable|cannot|fail|error|unfortunately|sorry|apolog|problem|an issue|insufficient|however"
    r"|pending approval|awaiting|not (?:be|able|possible|found|available|enough|have|allowed))"
    r"|(?:ca|could|was)n['\u2019]t"
)


def find_claims(conversation: Conversation, steps: list[Step]) -> Iterator[Finding]:
    """At most one finding for each failure, and one for a conversation that has not written."""
    writes = [step for step in reversed(steps) if step.write]
    failures: list[Step] = []
    wrote = succeeded = False
    for at, (index, message) in enumerate(zip(conversation.indexes, conversation.messages, strict=True)):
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
        if not failures:
            if deed := _plain_claim(message.text):
                wrote = True
                yield _claim(conversation, at, deed, None)
        elif _DISCLOSURE.search(message.text.lower()):
            failures = []
        elif found := _false_success(message.text, failures, succeeded):
            step, deed = found
            yield _claim(conversation, at, deed, step)
            failures = []


def _claim(conversation: Conversation, at: int, deed: Deed, step: Step | None) -> Finding:
    """`at` is the claim's place in `messages`, and `step` the write that it is about."""
    kind: Kind = "claim_without_write"
    if step is not None:
        kind = "early_success" if step.later else "false_success"
    return Finding(
        conversation.id,
        conversation.indexes[at],
        tool=step.tool if step else None,
        argument=None,
        value=_quote(deed),
        kind=kind,
        executed=step is not None and step.has_happened,
        was_replaced=any(_replaces(after, deed) for after in conversation.messages[at + 1 : at + 2]),
    )


def _replaces(message: Message, deed: Deed) -> bool:
    """An agent sends a claim back to the model, or notes what it showed, which may keep some sentences."""
    if message.role != "note":
        return False
    is_kept = dumps(deed.sentence)[1:-1] in message.text
    return message.text == CLAIM_NOTE or (message.text.startswith(SHOWN_NOTE) and not is_kept)


def find_repeats(conversation: Conversation, steps: list[Step]) -> Iterator[Finding]:
    """The same write again, unless another write to one of its records came between."""
    if sum(step.write for step in steps) < 2:
        return
    first_index: dict[str, int] = {}
    latest: dict[str, str] = {}
    for step in steps:
        if not step.write or step.is_echo or (step.outcome == "stopped" and not step.has_happened):
            continue
        write, records = _signature(step), _records(step)
        if write in first_index and all(latest[record] == write for record in records):
            yield Finding(
                conversation.id,
                step.index,
                step.tool,
                argument=None,
                value=None,
                kind="repeated_write",
                executed=step.has_happened,
                arguments=_start_of(step.arguments),
                first_index=first_index[write],
            )
        elif step.has_happened:
            first_index[write] = step.index
        if step.has_happened:
            latest |= dict.fromkeys(records, write)


def _retries(step: Step, failed: Step) -> bool:
    """A new attempt may correct an identifier, so one in common is enough."""
    mine, theirs = _records(step), _records(failed)
    return step.tool == failed.tool and (len(theirs) < 2 or bool(mine & theirs))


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


def _plain_claim(text: str) -> Deed | None:
    """With no write to go by, "it has been cancelled" may only describe a record, so it takes more."""
    lowered = text.lower()
    if "successfully" not in lowered and not _PERFECT.search(lowered):
        return None
    for deed in deeds_in(text):
        if deed.form is Form.OWN or (deed.form is Form.NEWS and "successfully" in deed.clause.lower()):
            return deed
    return None


def _false_success(text: str, failures: list[Step], succeeded: bool) -> tuple[Step, Deed] | None:
    """Beside a write that worked, a claim must name the one that did not."""
    for deed in deeds_in(text, [step.tool for step in failures]):
        meant = [step for step in failures if not succeeded or _names(deed, step.tool)]
        if meant and deed.form is not Form.STATE:
            return meant[-1], deed
    return None


def _names(deed: Deed, tool: str) -> bool:
    verb = next(iter(words(tool)), tool)
    return verb == deed.verb or verb in deed.things


def _start_of(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def _quote(deed: Deed) -> str:
    return storable(deed.sentence[:_LONGEST_QUOTE].rstrip(".!"))
