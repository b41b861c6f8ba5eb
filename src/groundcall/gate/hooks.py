"""Asking a tool's own functions, and reading what they answer. Each allows only on its documented values."""

import copy
from collections.abc import Callable
from typing import Any

from groundcall.core.answers import Answer
from groundcall.core.errors import ToolError
from groundcall.core.hooks import Hook
from groundcall.core.jsontext import storable
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate.facts import NO, YES, Finding, Resolved
from groundcall.gate.stop import MAX_MESSAGE, finding_of, refusal
from groundcall.results import without_credentials
from groundcall.tools.context import Context
from groundcall.tools.rules import Rule
from groundcall.tools.tool import Tool

Inputs = Callable[[], dict[str, Any]]

_NOT_ALLOWED = "A business rule does not allow it."
_EXPECTED = {
    "check": "None or True, or else False or the reason",
    "describe": "a sentence",
    "approvers": "a number from 1 up",
}


def inputs(tool: Tool[..., Any], resolved: Resolved, ctx: Context) -> dict[str, Any]:
    """What a hook may ask for. It gets copies, so what runs is what was recorded and approved."""
    records = {id(each.record): each.record for each in resolved.identified}
    values = copy.deepcopy(resolved.values, records)
    return {**dict.fromkeys(tool.signature.names), **values, "ctx": ctx}


async def allows(tool: Tool[..., Any], given: Inputs) -> Finding:
    """Whether every `check` function does."""
    for hook in tool.check.hooks:
        finding = await _ask(tool, hook, given, _read_check)
        if finding.answer is not Answer.YES:
            return finding
    return YES


async def applies(tool: Tool[..., Any], rule: Rule, given: Inputs) -> Finding:
    """Whether `confirm` or `needs_approval` asks for somebody, apart from its limits."""
    for hook in rule.hooks:
        finding = await _ask(tool, hook, given, _read_condition)
        if finding.answer is not Answer.NO:
            return finding
    return YES if rule.always else NO


def applies_without_asking(rule: Rule) -> Finding | None:
    """None if it has a hook to ask."""
    if rule.hooks:
        return None
    return YES if rule.always else NO


async def description(tool: Tool[..., Any], given: Inputs) -> Finding:
    """A yes whose message is the sentence. Nobody can agree to a call that cannot be put in words."""
    return await _ask(tool, tool.describe, given, _read_sentence) if tool.describe else YES


async def approvers(tool: Tool[..., Any], given: Inputs) -> Finding:
    """A yes whose `count` is how many people have to approve."""
    assert not isinstance(tool.approvers, int), "a plain number is known from the start"
    return await _ask(tool, tool.approvers, given, _read_count)


def approvers_without_asking(tool: Tool[..., Any]) -> Finding | None:
    """None if it has a hook to ask."""
    return Finding(Answer.YES, count=tool.approvers) if isinstance(tool.approvers, int) else None


async def _ask(
    tool: Tool[..., Any], hook: Hook, given: Inputs, read: Callable[[Any], Finding | None]
) -> Finding:
    role = f"{hook.role} of {tool.name}"
    try:
        value = await hook(given())
    except Exception as error:
        return finding_of(error, role, Status.REJECTED)
    if finding := read(_as_bool(value)):
        return finding
    log.error(
        "%s returned a %s, so the call was stopped. It must return %s.",
        role,
        type(value).__name__,
        _EXPECTED.get(hook.role, "True or False"),
    )
    return Finding(Answer.UNCLEAR, Status.REJECTED, _NOT_ALLOWED, error="TypeError")


def _read_check(value: Any) -> Finding | None:
    if value is None or value is True:
        return YES
    if value is False or isinstance(value, str | ToolError):
        reason = without_credentials(str(value)) if value else ""
        return refusal(Status.REJECTED, reason or _NOT_ALLOWED, None if reason else "not_allowed")
    return None


def _read_sentence(value: Any) -> Finding | None:
    sentence = " ".join(value.split()) if isinstance(value, str) else ""
    return Finding(Answer.YES, message=storable(sentence[:MAX_MESSAGE])) if sentence else None


def _read_count(value: Any) -> Finding | None:
    return Finding(Answer.YES, count=value) if type(value) is int and value > 0 else None


def _read_condition(value: Any) -> Finding | None:
    # One that forgot to return must not wave a payment through.
    if value is None or value is True:
        return YES
    return NO if value is False else None


def _as_bool(value: Any) -> Any:
    """Comparing a numpy or pandas number gives numpy's own boolean."""
    kind = type(value)
    return bool(value) if kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_") else value
