"""A function's parameters as JSON Schema, and valid JSON as that function's arguments."""

import inspect
import typing
from collections.abc import Callable, Collection, Mapping
from itertools import chain
from typing import Annotated, Any

import pydantic
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from groundcall.core.errors import DeclarationError
from groundcall.core.hooks import names_around, parameters_of
from groundcall.core.jsontext import JsonObject
from groundcall.grounding.annotation import MARK, Grounding
from groundcall.schema import undeclared_fields
from groundcall.tools.context import Context

_Parameter = inspect.Parameter
_CONFIG = pydantic.ConfigDict(allow_inf_nan=False)
_OPENERS = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref")
_FOREIGN_CONTEXTS = {
    ("pydantic_ai", "RunContext"): "pydantic_ai",
    ("agents", "RunContextWrapper"): "openai_agents",
    ("agents", "ToolContext"): "openai_agents",
    ("langgraph", "ToolRuntime"): "langchain",
}
"""From a type's package and name to the adapter that can supply it."""

Vetted = Mapping[Grounding, list[Any]]


class Parameters:
    """Those of a raw schema: the function takes the JSON as keyword arguments."""

    checks_formats = True

    def __init__(self, owner: str, function: Callable[..., Any], schema: JsonObject) -> None:
        self.schema = schema
        self.names = tuple(schema.get("properties", ()))
        taken = parameters_of(function)
        self.context = "ctx" if "ctx" in taken and "ctx" not in self.names else None
        self.positional: tuple[str, ...] = ()
        self._required = [
            name
            for name, parameter in taken.items()
            if parameter.default is _Parameter.empty and name != self.context and not _is_variadic(parameter)
        ]
        takes_any = any(parameter.kind is _Parameter.VAR_KEYWORD for parameter in taken.values())
        for name in (*self._required, *(() if takes_any else self.names)):
            if name not in self.names or name not in taken:
                raise DeclarationError(
                    f"{owner}: its schema and its function disagree on '{name}'. Give it to both."
                )
        is_open = "properties" not in schema or any(schema.get(word, False) is not False for word in _OPENERS)
        self._takes_any = is_open and takes_any
        self._known = {*self.names, *(taken if is_open else schema.get("required", ()) if takes_any else ())}

    def undeclared(self, supplied: JsonObject) -> str | None:
        """JSON Schema allows any other name by default, but none of those would be grounded."""
        unknown = () if self._takes_any else (name for name in supplied if name not in self._known)
        return next(chain(unknown, undeclared_fields(self.schema, supplied)), None)

    def convert(self, supplied: JsonObject, names: Collection[str], vetted: Vetted) -> dict[str, Any]:
        """The arguments called `names`, with defaults. Raises `pydantic.ValidationError`."""
        absent = {name: self._default(name) for name in self._required if name in names}
        return absent | {name: supplied[name] for name in names if name in supplied}

    def _default(self, name: str) -> Any:
        member = self.schema.get("properties", {}).get(name)
        return member.get("default") if isinstance(member, dict) else None

    def is_generated(self, name: str) -> bool:
        return False


class TypedParameters(Parameters):
    checks_formats = False  # pydantic does, and is kinder to a date without a zone.

    def __init__(
        self,
        owner: str,
        function: Callable[..., Any],
        descriptions: Mapping[str, str],
        namespace: Mapping[str, Any],
    ) -> None:
        self.context = None
        taken, namespace = parameters_of(function), {**namespace, **names_around(function)}
        hints, self._fields = {}, {}
        if "self" in taken and taken["self"].annotation is _Parameter.empty:
            raise DeclarationError(
                f"{owner}: a model cannot supply 'self'. Declare the method of an instance, "
                "as in tool(shop.refund, effect=...)."
            )
        for name, parameter in taken.items():
            if _is_variadic(parameter):
                raise DeclarationError(
                    f"{owner}: a model cannot fill '{parameter}'. Take a list or a dict instead."
                )
            hint = _hint(owner, parameter, namespace)
            _refuse_foreign_context(owner, name, hint)
            if hint is Context or Context in typing.get_args(hint) or (name == "ctx" and hint is Any):
                self.context = name
                continue
            hints[name] = _with_default(hint, parameter.default)
            self._fields[name] = FieldInfo.from_annotation(hints[name])
        self.names = tuple(hints)
        self.positional = tuple(name for name in taken if taken[name].kind is _Parameter.POSITIONAL_ONLY)
        try:
            self._adapter, schema = _adapt(hints)
        except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation) as error:
            raise DeclarationError(_unusable(owner, hints, error)) from None
        properties = schema.get("properties", {})
        for name in set(hints) - set(properties):
            raise DeclarationError(f"{owner}: parameter '{name}' cannot have an alias. Rename it instead.")
        for name, description in descriptions.items():
            properties.get(name, {}).setdefault("description", description)
        required = [name for name, field in self._fields.items() if field.is_required()]
        self.schema = {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }
        if "$defs" in schema:
            self.schema["$defs"] = schema["$defs"]

    def undeclared(self, supplied: JsonObject) -> str | None:
        """The schema is closed at the top, and below that each model's own `extra` setting decides."""
        return None

    def convert(self, supplied: JsonObject, names: Collection[str], vetted: Vetted) -> dict[str, Any]:
        given = {name: supplied[name] for name in names if name in supplied}
        # The JSON Schema has been checked, so being lax only turns strings into dates and the like.
        values = self._adapter.validate_python(given, strict=False, context={MARK: vetted})
        return {name: values[name] for name in names}

    def is_generated(self, name: str) -> bool:
        return self._fields[name].default_factory is not None


def _is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)


def _hint(owner: str, parameter: inspect.Parameter, namespace: dict[str, Any]) -> Any:
    if isinstance(parameter.annotation, Grounding) or isinstance(parameter.default, Grounding):
        raise DeclarationError(
            f"{owner}: a source goes beside the type, as in `{parameter.name}: Annotated[str, source]`."
        )
    if parameter.annotation is _Parameter.empty:
        return Any
    holder = type("Holder", (), {"__annotations__": {"hint": parameter.annotation}})
    try:
        return typing.get_type_hints(holder, namespace, namespace, include_extras=True)["hint"]
    except NameError as error:
        raise DeclarationError(
            f"{owner}: the type of '{parameter.name}' cannot be read ({error}). "
            "Define or import that name before the tool, and not only under TYPE_CHECKING."
        ) from None


def _refuse_foreign_context(owner: str, name: str, hint: Any) -> None:
    kind = typing.get_origin(hint) or hint
    package = str(getattr(kind, "__module__", "")).partition(".")[0]
    if adapter := _FOREIGN_CONTEXTS.get((package, getattr(kind, "__name__", ""))):
        raise DeclarationError(
            f"{owner}: '{name}' is another framework's context. To keep the function as it is, use "
            f"groundcall.integrations.{adapter}.adopt in place of tool."
        )


def _with_default(hint: Any, default: Any) -> Any:
    if default is _Parameter.empty:
        return hint
    return Annotated[hint, default if isinstance(default, FieldInfo) else pydantic.Field(default=default)]


class _Schemas(GenerateJsonSchema):
    def generator_schema(self, schema: Any) -> JsonObject:
        # pydantic makes it an iterator, which recording the call would use up.
        raise pydantic.PydanticUserError("An Iterable can be read only once. Take a list.", code=None)


def _adapt(hints: Mapping[str, Any]) -> tuple[pydantic.TypeAdapter[Any], JsonObject]:
    # Not total, so that arguments can be converted as their lookups finish.
    arguments: Any = typing.cast(Any, TypedDict)("Arguments", dict(hints), total=False)
    adapter = pydantic.TypeAdapter(pydantic.with_config(_CONFIG)(arguments))
    return adapter, adapter.json_schema(schema_generator=_Schemas)


def _unusable(owner: str, hints: Mapping[str, Any], error: Exception) -> str:
    for name, hint in hints.items():
        try:
            _adapt({name: hint})
        except (pydantic.PydanticSchemaGenerationError, pydantic.PydanticInvalidForJsonSchema):
            return (
                f"{owner}: a model cannot supply '{name}', whose type has no JSON form. If it is a record, "
                "write Annotated[Record, source]; if it is a live object, pass it in deps= and read ctx.deps."
            )
        except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation):
            return f"{owner}: the type of '{name}' cannot be used. {str(error).splitlines()[0]}"
    return f"{owner}: its parameters cannot be used. {str(error).splitlines()[0]}"


def for_model(schema: Any, *, typed: bool) -> Any:
    """The schema without our marks. In a typed tool, `x: T | None = None` is simply an optional T."""
    if isinstance(schema, list):
        return [for_model(member, typed=typed) for member in schema]
    if not isinstance(schema, dict) or not typed:
        return schema
    cleaned = {name: for_model(member, typed=typed) for name, member in schema.items() if name != MARK}
    if cleaned.get("default", ...) is None and isinstance(cleaned.get("anyOf"), list):
        choices = [choice for choice in cleaned.pop("anyOf") if choice != {"type": "null"}]
        del cleaned["default"]
        return {**(choices[0] if len(choices) == 1 else {"anyOf": choices}), **cleaned}
    return cleaned


def explain(error: pydantic.ValidationError) -> str:
    problems = (f"{'.'.join(map(str, e['loc'])) or 'value'}: {e['msg']}" for e in error.errors()[:10])
    return "; ".join(problem[:300] for problem in problems)
