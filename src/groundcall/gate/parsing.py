"""Step 1: a model's arguments as JSON that fits the tool's schema."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.states import Status
from groundcall.gate.attempt import Stop
from groundcall.schema import Provider
from groundcall.tools.tool import Tool

MAX_ARGUMENTS = 1_000_000
_LONG_NUMBER = re.compile(r"[0-9.]{17}")


def read(arguments: Any) -> JsonObject:
    """Never repairs: JSON that was cut off may have lost a digit or a whole item."""
    try:
        text = dumps(dict(arguments)) if isinstance(arguments, Mapping) else arguments or "{}"
        if not isinstance(text, str | bytes):
            raise ValueError(f"they are a {type(text).__name__}")
        if len(text) > MAX_ARGUMENTS:
            raise Stop(Status.INVALID, f"The arguments are over {MAX_ARGUMENTS:,} characters. Send less.")
        parsed = loads(text.strip() or "{}")
        if _LONG_NUMBER.search(text := text if isinstance(text, str) else text.decode()):
            json.loads(text, parse_float=_refuse_if_rounded)
    except (ValueError, ArithmeticError) as error:
        cause = str(error)[:200]
        raise Stop(Status.INVALID, f"The arguments are not valid JSON ({cause}). Send them again.") from None
    if not isinstance(parsed, dict):
        raise Stop(Status.INVALID, "The arguments must be a JSON object. Send them again as one.")
    return parsed


def _refuse_if_rounded(number: str) -> None:
    """An amount must not lose digits on its way through a float."""
    if Decimal(repr(float(number))) != Decimal(number):
        raise invalid(f"{number[:50]} has too many digits for a number; round it, or send it as a string")


def decode(tool: Tool[..., Any], written: JsonObject, provider: Provider | None) -> JsonObject:
    """Takes the provider's strict form, or else the plain one, which not every server enforces."""
    try:
        decoded = tool.definition.compiled(provider).decode(written) if provider else written
        problems = tool.validator.problems(decoded)
    except ValueError as error:
        problems = [str(error)]
    if not problems:
        return dict(decoded)
    if provider and tool.validator.accepts(written):
        return written
    raise invalid("; ".join(problems))


def invalid(problems: str) -> Stop:
    return Stop(Status.INVALID, f"The arguments are not valid: {problems}. Correct them and call again.")
