"""A model's arguments as JSON that fits the tool's schema."""

import copy
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import pydantic_core

from groundcall.core.jsontext import JsonObject, loads
from groundcall.core.states import Status
from groundcall.gate.stop import Stop, refusal
from groundcall.schema import Provider
from groundcall.tools.identifiers import Location
from groundcall.tools.tool import Tool

MAX_ARGUMENTS = 1_000_000
CORRECT_THEM = "Correct them and call again."
_DOUBTFUL_NUMBER = re.compile(r"[0-9.]{17}|[0-9][eE][+-]?[0-9]{3}")
"""One with more digits than a float keeps, or too large or too small for one."""


def read(arguments: Any) -> JsonObject:
    """Never repairs: JSON that was cut off may have lost a digit or a whole item."""
    try:
        text = "{}" if arguments is None else arguments
        if isinstance(text, Mapping):
            # NaN stays NaN, to be refused: as null it would turn into the parameter's default.
            text = pydantic_core.to_json(dict(text), inf_nan_mode="constants").decode()
        if not isinstance(text, str | bytes):
            raise ValueError(f"they are a {type(text).__name__}")
        if len(text) > MAX_ARGUMENTS:
            raise _stop(f"The arguments are over {MAX_ARGUMENTS:,} characters. Send less.")
        parsed = loads(text.strip() or "{}")
        text = text if isinstance(text, str) else text.decode()
        if _DOUBTFUL_NUMBER.search(text):
            json.loads(text, parse_float=_refuse_if_rounded)
    except (ValueError, ArithmeticError) as error:
        cause = str(error)[:200]
        raise _stop(f"The arguments are not valid JSON ({cause}). Send them again.") from None
    if not isinstance(parsed, dict):
        raise _stop("The arguments must be a JSON object. Send them again as one.")
    return parsed


def _refuse_if_rounded(number: str) -> None:
    """An amount must not lose digits on its way through a float."""
    if Decimal(repr(float(number))) != Decimal(number):
        raise invalid(f"{number[:50]} has too many digits for a number; round it, or send it as a string")


def decode(tool: Tool[..., Any], written: JsonObject, provider: Provider | None) -> JsonObject:
    """Takes the provider's strict form, or else the plain one, which not every server enforces."""
    try:
        decoded = tool.definition.compiled(provider).decode(written) if provider else written
        problems = tool.validator.problems(decoded, mask=tool.outline.without_secrets_at)
    except ValueError as error:
        problems = [str(error)]
    supplied = _plain_form(tool, written) if problems else dict(decoded)
    if supplied is None:
        raise invalid("; ".join(problems))
    if (undeclared := tool.signature.undeclared(supplied)) is not None:
        raise invalid(f"there is no parameter {undeclared[:100]!r}")
    return supplied


def _plain_form(tool: Tool[..., Any], written: JsonObject) -> JsonObject | None:
    """A record's key is text to a model, and may be an integer in `call.arguments`. Both name the record."""
    if tool.validator.accepts(written):
        return written
    as_text = copy.deepcopy(written)
    for site in tool.plan.sites(written):
        if site.passes == "record" and type(site.value) is int:
            at(as_text, site.location[:-1])[site.location[-1]] = str(site.value)
    return as_text if tool.validator.accepts(as_text) else None


def at(arguments: Any, location: Location) -> Any:
    for step in location:
        arguments = arguments[step]
    return arguments


def _stop(message: str) -> Stop:
    return Stop(refusal(Status.INVALID, message))


def invalid(problems: str) -> Stop:
    return _stop(f"The arguments are not valid: {problems}. {CORRECT_THEM}")
