"""Compile a schema for a provider's strict mode."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.dialects import Provider


@dataclass(frozen=True, slots=True)
class Compiled:
    schema: JsonObject
    strict: bool
    reason: str | None
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    optional_count: int = 0
    union_count: int = 0


def compile_strict(parameters: JsonObject, provider: Provider = "openai") -> Compiled:
    return Compiled(parameters, False, "no strict form is built yet", lambda x: x, lambda x: x)
