"""JSON Schema to each strict dialect and back. No I/O."""

from groundcall.schema.dialects import Provider
from groundcall.schema.forms import Forms, member
from groundcall.schema.references import resolve_ref
from groundcall.schema.strict import Compiled, compile_strict
from groundcall.schema.undeclared import undeclared_fields
from groundcall.schema.validation import Validator

__all__ = [
    "Compiled",
    "Forms",
    "Provider",
    "Validator",
    "compile_strict",
    "member",
    "resolve_ref",
    "undeclared_fields",
]
