"""JSON Schema: reading it, and compiling it to each strict dialect and back. No I/O.

To learn which values fit a schema, use `Forms`, which resolves its references and unions. To read its names
and descriptions, valid or not, use `paths.walk`.
"""

from groundcall.schema.dialects import Provider
from groundcall.schema.forms import Forms, item, member, of_type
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
    "item",
    "member",
    "of_type",
    "resolve_ref",
    "undeclared_fields",
]
