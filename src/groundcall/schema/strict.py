"""Compile a schema for a provider's strict mode, keeping its meaning."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject
from groundcall.schema.builder import Builder
from groundcall.schema.dialects import DIALECTS, OPTIONAL, UNIONS, Provider, measure
from groundcall.schema.references import refusal
from groundcall.schema.shapes import Shape
from groundcall.schema.validation import Validator


@dataclass(frozen=True, slots=True)
class Compiled:
    """A schema in one provider's strict dialect, and the way between its arguments and the original's."""

    schema: JsonObject
    """What to send to the provider, whether or not it is strict."""
    reason: str | None
    """The provider's limit that the schema is past, if any."""
    optional_count: int
    union_count: int
    _shape: Shape = field(repr=False, compare=False)

    @property
    def strict(self) -> bool:
        return self.reason is None

    def encode(self, arguments: Any) -> Any:
        """Write valid arguments as a model would have to."""
        return self._shape.encode(arguments)

    def decode(self, wire_arguments: Any) -> Any:
        """Read what a model wrote. Raises only `ValueError`. The result still has to be validated."""
        try:
            return self._shape.decode(wire_arguments)
        except RecursionError:
            raise ValueError("the arguments are nested too deeply; send a flatter value") from None


def compile_strict(parameters: JsonObject, provider: Provider = "openai") -> Compiled:
    """Raises `DeclarationError` for a schema that is invalid, too large, or not for an object."""
    if provider not in DIALECTS:
        raise DeclarationError(f"There is no provider {provider!r}. Use one of: {', '.join(DIALECTS)}.")
    if not isinstance(parameters, dict):
        raise refusal("#", f"it is a {type(parameters).__name__}. Pass JSON Schema as a dict.")
    Validator(parameters, formats=False)
    try:
        shape = Builder(parameters, DIALECTS[provider]).build()
        counts = measure(shape.wire)
    except RecursionError:
        raise refusal("#", "its references are nested too deeply. Flatten it.") from None
    # A copy, since parts of the wire are shared with each other and with the input.
    schema = msgspec.to_builtins(shape.wire)
    return Compiled(schema, DIALECTS[provider].excess(counts), counts[OPTIONAL], counts[UNIONS], shape)
