"""An agent's typed input and output, and the actions in that output."""

import copy
import dataclasses
import functools
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import pydantic
import pydantic_core

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.schema import Provider
from groundcall.tools.parameters import explain, for_model
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import Definition

Routes = Mapping[type, Tool[..., Any]]


def adapter_for(role: str, hint: Any) -> pydantic.TypeAdapter[Any]:
    try:
        return pydantic.TypeAdapter(hint)
    except pydantic.PydanticUserError:
        raise DeclarationError(f"{role}={hint!r} has no JSON form. Use a model or a dataclass.") from None


def read_input(adapter: pydantic.TypeAdapter[Any], given: Any) -> str:
    """The input as the model reads it. Raises `ValueError` with the causes."""
    try:
        # Through JSON, so that an instance that was changed after it was made is checked again.
        text = given if isinstance(given, str | bytes) else dumps(given)
        return adapter.dump_json(adapter.validate_json(text, by_name=True)).decode()
    except pydantic.ValidationError as error:
        raise ValueError(explain(error)) from None


class Output:
    def __init__(self, hint: Any, routes: Routes) -> None:
        self._routes = routes
        self._adapter = adapter_for("output", hint or functools.reduce(operator.or_, routes))
        schema = self._adapter.json_schema()
        definitions = schema.pop("$defs", {})
        # Providers take only an object at the top.
        self._is_wrapped = "properties" not in schema
        if self._is_wrapped:
            schema = {"type": "object", "properties": {"value": schema}, "required": ["value"]}
        schema |= {"$defs": definitions} if definitions else {}
        self.definition = Definition("output", "The final answer.", for_model(schema, typed=True))
        for action, tool in routes.items():
            _refuse_bad_route(action, tool, dumps(schema))

    def routed_to(self, tools: Mapping[str, Tool[..., Any]]) -> "Output":
        """The same output, whose routes lead to the tools of the same names among these."""
        twin = copy.copy(self)
        twin._routes = {action: tools[tool.name] for action, tool in self._routes.items()}
        return twin

    def read(self, text: str, provider: Provider) -> tuple[Any, str]:
        """The typed value and its JSON. Raises `ValueError` with the causes."""
        value = self.definition.compiled(provider).decode(loads(text))
        if self._is_wrapped and isinstance(value, dict) and "value" in value:
            value = value["value"]
        return self.load(dumps(value)), dumps(value)

    def load(self, json: str) -> Any:
        try:
            return self._adapter.validate_json(json)
        except pydantic.ValidationError as error:
            raise ValueError(explain(error)) from None

    def actions(self, value: Any) -> Iterator[tuple[Tool[..., Any], JsonObject]]:
        """The output itself, or those in its lists and fields."""
        tool = next((self._routes[kind] for kind in type(value).__mro__ if kind in self._routes), None)
        if tool:
            # Field by field, so that a serializer or an `exclude` meant for display changes no argument.
            fields = {
                name: getattr(value, name)
                for name in _field_names(type(value))
                if name in tool.signature.names
            }
            named = pydantic_core.to_jsonable_python(fields, by_alias=True)
            required = tool.parameters.get("required", ())
            yield (
                tool,
                {name: given for name, given in named.items() if given is not None or name in required},
            )
        elif isinstance(value, list | tuple | dict):
            for member in value.values() if isinstance(value, dict) else value:
                yield from self.actions(member)
        else:
            for name in _field_names(type(value)):
                yield from self.actions(getattr(value, name))


def _field_names(kind: type) -> list[str]:
    if issubclass(kind, pydantic.BaseModel):
        return list(kind.model_fields)
    return [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []


def _refuse_bad_route(action: object, tool: Tool[..., Any], schema: str) -> None:
    if not isinstance(action, type) or not _field_names(action):
        raise DeclarationError(f"A route starts from a pydantic model or a dataclass, not from {action!r}.")
    if f'"title":{dumps(adapter_for("routes", action).json_schema().get("title"))}' not in schema:
        raise DeclarationError(
            f"The output never holds a {action.__name__}, so its route would not be taken."
        )
    for name in set(tool.parameters.get("required", ())) - set(_field_names(action)):
        raise DeclarationError(f"'{tool.name}' needs '{name}'. Add that field to {action.__name__}.")
