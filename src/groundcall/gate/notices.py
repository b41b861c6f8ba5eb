"""A call in words that a customer can read."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from groundcall.core.answers import Answer
from groundcall.core.jsontext import dumps
from groundcall.core.states import Status
from groundcall.gate.attempts import NOT_FOUND
from groundcall.gate.phrases import ENGLISH, Phrases
from groundcall.ledger.records import Call, Lookup, Notice
from groundcall.tools.names import words

_LONGEST_VALUE = 2000
_PHRASE_OF = {
    Status.OK: "done",
    Status.PENDING: "pending",
    Status.APPROVED: "queued",
    Status.DENIED: "denied",
    Status.EXPIRED: "expired",
    Status.CANCELLED: "withdrawn",
    Status.RUNNING: "running",
    Status.UNKNOWN: "unknown",
}
"""Any other status is `not_done`."""


def notice(call: Call, phrases: Phrases = ENGLISH) -> Notice:
    asks = None
    if call.status in NOT_FOUND:
        text, asks = _not_found(call, phrases), "choose" if call.did_you_mean else None
    elif call.status in (Status.UNCONFIRMED, Status.DUPLICATE) and call.held:
        text, asks = question(call, phrases), "confirm"
    elif invented := [_name(each.argument) for each in call.lookups if each.outcome == "unmentioned"]:
        text = _fill(phrases.type_it, action=describe(call, phrases), names=_listed(invented, phrases))
    else:
        text = outcome(call, phrases)
    return Notice(
        text,
        call.status.value,
        call.id,
        candidates=call.did_you_mean,
        replaces_text=call.effect != "read" or asks == "confirm",
        asks=asks,  # type: ignore[arg-type]
        action=describe(call, phrases),
    )


def outcome(call: Call, phrases: Phrases = ENGLISH) -> str:
    """What became of it, with no question."""
    template = getattr(phrases, _PHRASE_OF.get(call.status, "not_done"))
    text = _fill(template, action=describe(call, phrases), reason=_reason(call, phrases))
    return f"{phrases.edited} {text}" if call.edit_of else text


def not_withdrawn(call: Call, phrases: Phrases = ENGLISH) -> Notice:
    """Corrects a claim that a call is off, while it still waits."""
    action = describe(call, phrases)
    return Notice(_fill(phrases.not_withdrawn, action=action), "claim", call.id, action=action)


def question(call: Call, phrases: Phrases = ENGLISH) -> str:
    """What the user is asked about a held call."""
    if call.status is Status.DUPLICATE:
        template = phrases.repeat
    else:
        template = phrases.confirm_after_no if call.last_answer is Answer.NO else phrases.confirm
    origins = " ".join(filter(None, (hearsay(lookup, phrases) for lookup in call.lookups)))
    text = _fill(template, action=describe(call, phrases), origins=origins)
    return f"{text} {phrases.yes_or_no}" if call.last_answer is Answer.UNCLEAR else text


def hearsay(lookup: Lookup, phrases: Phrases = ENGLISH) -> str:
    """Where a value came from, if that is only somebody else's text."""
    if lookup.origin is None or not lookup.is_hearsay:
        return ""
    excerpt = dumps(" ".join(lookup.origin.excerpt.split()))
    return _fill(phrases.origin, value=_text(lookup.key or lookup.value), excerpt=excerpt)


def describe(call: Call, phrases: Phrases = ENGLISH) -> str:
    """The tool's own sentence, or else one such as `refund order A7 (3 May, $40) with amount 5`."""
    if call.description:
        return call.description.rstrip(".。")
    action = _name(call.tool)
    # Arguments that never resolved are the model's guesses, and are not shown.
    if call.status is Status.INVALID or call.status in NOT_FOUND:
        return action
    labels = {lookup.key: lookup.label for lookup in call.lookups if lookup.key and lookup.label}
    given = {name: value for name, value in call.arguments.items() if value not in (None, "", [], {})}
    records = [lookup.argument.removesuffix("[]") for lookup in call.lookups if lookup.key is not None]
    # "cancel order A7" and "refund invoice 9", and not "cancel order with order A7".
    subject = next((name for name in given if f" {action}".endswith(f" {_name(name)}")), None)
    if subject is not None:
        action = f"{action} {_value(given.pop(subject), labels, phrases)}"
    elif " " not in action and records and records[0] in given:
        action = f"{action} {_name(records[0])} {_value(given.pop(records[0]), labels, phrases)}"
    if not given:
        return action
    return _fill(phrases.with_details, action=action, details=_details(given, labels, phrases))


def _reason(call: Call, phrases: Phrases) -> str:
    """`call.message` is for the model. The user reads it only where it is the application's own words."""
    if call.status is Status.DENIED:
        return call.moves[-1].reason if call.moves else ""
    if call.cause or call.error or call.status is Status.INVALID:
        return str(getattr(phrases, call.cause or "error"))
    return call.message if call.status in (Status.REJECTED, Status.FAILED) else ""


def _not_found(call: Call, phrases: Phrases) -> str:
    missing = [each for each in call.lookups if each.outcome in ("unresolved", "ambiguous")]
    lines = "\n".join(_missing(lookup, phrases) for lookup in missing)
    if call.effect == "read":
        return lines
    return _fill(phrases.not_done, action=describe(call, phrases), reason=lines)


def _missing(lookup: Lookup, phrases: Phrases) -> str:
    template = phrases.many_matches if lookup.outcome == "ambiguous" else phrases.no_match
    text = _fill(template, kind=_name(lookup.source), value=dumps(lookup.value[:100]))
    # On one line each, so that no label can pass for another candidate.
    numbered = [
        _fill(phrases.candidate, number=str(number), candidate=" ".join(str(candidate).split()))
        for number, candidate in enumerate(lookup.candidates, 1)
    ]
    if not numbered:
        return text
    ask = phrases.pick if len(numbered) > 1 else phrases.pick_only
    return f"{text} {_fill(ask, candidates=chr(10).join(numbered))}"


def _details(fields: Mapping[str, Any], labels: Mapping[str, str], phrases: Phrases) -> str:
    given = [(name, value) for name, value in fields.items() if value is not None]
    return _listed([f"{_name(name)} {_value(value, labels, phrases)}" for name, value in given], phrases)


def _value(value: Any, labels: Mapping[str, str], phrases: Phrases) -> str:
    if isinstance(value, dict):
        return f"({_details(value, labels, phrases)})"
    if isinstance(value, list):
        return ", ".join(_value(member, labels, phrases) for member in value)
    if isinstance(value, bool):
        return phrases.yes if value else phrases.no
    text = f"{value:f}" if isinstance(value, Decimal) and abs(value.adjusted()) < 100 else str(value)
    return f"{text} ({labels[text]})" if text in labels else _text(text)


def _text(text: str) -> str:
    """Quoted unless it is one word, so that what a model wrote cannot pass for our own words."""
    is_word = text.isprintable() and " " not in text and 0 < len(text) < 100
    return text if is_word else dumps(text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…")


def _name(name: str) -> str:
    """`refund_order`, `orderId` or `items[].sku` in words. A key of a dict may be anything."""
    if not re.fullmatch(r"[A-Za-z_.\[\]-]{1,128}", name):
        return " ".join(name.replace("_", " ").split()) if name.isidentifier() else _text(name[:100])
    parts = words(name)
    if len(parts) > 1 and parts[-1] in ("id", "ids"):
        return " ".join(parts[:-1]) + parts[-1].removeprefix("id")
    return " ".join(parts)


def _listed(parts: Sequence[str], phrases: Phrases) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return phrases.and_last.format(others=", ".join(parts[:-1]), last=parts[-1])


def _fill(template: str, **fields: str) -> str:
    """A field that is empty takes its space with it."""
    for name, value in fields.items():
        if not value:
            template = template.replace(f" {{{name}}}", "")
    return template.format(**fields).strip()
