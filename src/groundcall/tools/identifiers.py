"""Where a tool's identifiers sit: planned once from its schema, then found in each call's arguments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject
from groundcall.grounding.annotation import MARK, Grounding, Passes, read_mark
from groundcall.schema import Validator, resolve_ref
from groundcall.tools.names import names_identifier

Location = tuple[str | int, ...]

_SCALARS = {"string", "integer", "number"}
_UNIONS = ("anyOf", "oneOf")


def looks_like_identifier(name: str, schema: Any, *, or_likely: bool = False) -> bool:
    """By its name, as `names_identifier` reads it, or its format. A choice among constants is not one."""
    if not isinstance(schema, dict) or "enum" in schema or "const" in schema:
        return False
    branches = (branch for union in _UNIONS for branch in schema.get(union, ()))
    if any(looks_like_identifier(name, branch, or_likely=or_likely) for branch in branches):
        return True
    if isinstance(schema.get("items"), dict):
        return looks_like_identifier(name, schema["items"], or_likely=or_likely)
    kinds = schema.get("type", () if schema.keys() & {*_UNIONS, "allOf", "$ref", "properties"} else "string")
    if not {*_SCALARS, "array"} & ({kinds} if isinstance(kinds, str) else set(kinds)):
        return False
    has_format = str(schema.get("format")).startswith(("uuid", "email", "idn-email"))
    return has_format or names_identifier(name, or_likely=or_likely)


@dataclass(frozen=True, slots=True)
class Identifier:
    path: str
    """Such as `order_id` or `items[].id`."""
    source: Grounding | None
    """None where the tool does not say what stands behind it."""
    passes: Passes
    siblings: tuple[str, ...]
    """The fields of the objects around it, which its `find` may ask for."""


@dataclass(slots=True)
class _Node:
    source: Grounding | None = None
    passes: Passes | None = None
    """Set where the value itself is an identifier."""
    fields: dict[str, "_Node"] = field(default_factory=dict)
    other_fields: "_Node | None" = None
    declared: frozenset[str] = frozenset()
    prefix: "list[_Node | None]" = field(default_factory=list)
    items: "_Node | None" = None
    branches: "list[tuple[Validator | None, _Node]]" = field(default_factory=list)


@dataclass(slots=True)
class Site:
    """One identifier in one call."""

    location: Location
    path: str
    value: Any
    source: Grounding | None
    passes: Passes


class Plan:
    def __init__(self, owner: str, schema: JsonObject, ground: Mapping[str, Grounding]) -> None:
        for path, source in ground.items():
            if not isinstance(source, Grounding):
                raise DeclarationError(f"{owner}: ground['{path}'] must be a Source, Mentioned or Unchecked.")
        self._owner, self._schema, self._ground = owner, schema, ground
        self._shared: dict[tuple[str, str], _Node | None] = {}
        self._paths: set[str] = set()
        self.identifiers: list[Identifier] = []
        self._root = self._plan(schema, "", (), None)
        for path in ground.keys() - self._paths - {"*"}:
            known = ", ".join(sorted(self._paths - {""})[:30]) or "none"
            raise DeclarationError(
                f"{owner}: ground names '{path}', which is no argument. There are: {known}."
            )

    def sites(self, arguments: JsonObject) -> list[Site]:
        if not self.identifiers:
            return []
        found: dict[Location, Site] = {}
        for site in _walk(self._root, arguments, (), ""):
            if site.location not in found or found[site.location].source is None:
                found[site.location] = site
        return list(found.values())

    def _plan(
        self, schema: Any, path: str, siblings: tuple[str, ...], given: Grounding | None
    ) -> _Node | None:
        """`given` is a source named for this path, or for the list that this is an item of."""
        self._paths.add(path)
        given = self._ground.get(path, given)
        if not isinstance(schema, dict):
            schema = {}
        if MARK in schema:
            return self._leaf(path, siblings, *read_mark(schema[MARK]))
        if MARK in str(schema.get("propertyNames", "")):
            raise DeclarationError(
                f"{self._owner}: the keys of '{path}' cannot be grounded. Use a list of objects."
            )
        node = _Node(branches=self._branches(schema, path, siblings, given))
        self._plan_items(node, schema, path, siblings, given)
        is_plain = not schema.keys() & {*_UNIONS, "allOf", "$ref", "items", "prefixItems"}
        if is_plain and schema.get("type") not in ("null", "array"):
            name = re.sub(r"(\[\]|\.\*)+$", "", path).rpartition(".")[2]
            if given or (path and looks_like_identifier(name, schema)):
                return self._leaf(path, siblings, given or self._ground.get("*"), "key")
        self._plan_fields(node, schema, path, siblings)
        return (
            node
            if node.fields or node.other_fields or node.items or any(node.prefix) or node.branches
            else None
        )

    def _leaf(self, path: str, siblings: tuple[str, ...], source: Grounding | None, passes: Passes) -> _Node:
        identifier = Identifier(path, source, passes, siblings)
        if identifier not in self.identifiers:
            self.identifiers.append(identifier)
        return _Node(source, passes)

    def _plan_items(
        self, node: _Node, schema: JsonObject, path: str, siblings: tuple[str, ...], given: Grounding | None
    ) -> None:
        items, prefix = schema.get("items"), schema.get("prefixItems", [])
        if isinstance(items, list):  # Draft 7 spells a tuple this way.
            items, prefix = schema.get("additionalItems"), items
        node.prefix = [self._plan(item, f"{path}[]", siblings, given) for item in prefix]
        if items or (items is None and not prefix and schema.get("type") == "array"):
            node.items = self._plan(items, f"{path}[]", siblings, given)

    def _plan_fields(self, node: _Node, schema: JsonObject, path: str, siblings: tuple[str, ...]) -> None:
        properties = schema.get("properties", {})
        node.declared = frozenset(properties)
        for name, member in properties.items():
            child = self._plan(member, f"{path}.{name}" if path else name, (*siblings, *properties), None)
            if child:
                node.fields[name] = child
        for other in (schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()):
            if isinstance(other, dict) and other and path:
                node.other_fields = node.other_fields or self._plan(other, f"{path}.*", siblings, None)

    def _branches(
        self, schema: JsonObject, path: str, siblings: tuple[str, ...], given: Grounding | None
    ) -> list[tuple[Validator | None, _Node]]:
        planned: list[tuple[Validator | None, _Node | None]] = []
        if "$ref" in schema:
            planned.append((None, self._follow(schema["$ref"], path, siblings, given)))
        always = [*schema.get("allOf", ()), *(schema[name] for name in ("then", "else") if name in schema)]
        planned += [(None, self._plan(part, path, siblings, given)) for part in always]
        choices = [
            choice for union in _UNIONS for choice in schema.get(union, ()) if choice != {"type": "null"}
        ]
        for choice in choices:
            node = self._plan(choice, path, siblings, given)
            planned.append((self._validator(choice) if node and len(choices) > 1 else None, node))
        return [(validator, node) for validator, node in planned if node]

    def _validator(self, choice: Any) -> Validator:
        # The whole schema comes along, with no effect on the result, so that references still resolve.
        carried = {
            name: self._schema[name] for name in ("$schema", "$defs", "definitions") if name in self._schema
        }
        if '"#/properties' in repr(choice).replace("'", '"'):
            return Validator({})
        return Validator({**carried, "allOf": [choice]}, formats=False)

    def _follow(
        self, ref: str, path: str, siblings: tuple[str, ...], given: Grounding | None
    ) -> _Node | None:
        target = resolve_ref(self._schema, ref)
        # Where no `ground` path reaches, each definition is planned once, which also ends recursion.
        reached = given or any(named.startswith(path) for named in self._ground if named != "*")
        is_object = isinstance(target, dict) and "properties" in target
        key = (ref, path if reached else "" if is_object else path.rpartition(".")[2].removesuffix("[]"))
        if key not in self._shared:
            self._shared[key] = link = _Node()
            node = self._plan(target, path, siblings, given) if path.count("[]") < 20 else None
            link.branches = [(None, node)] if node else []
            self._shared[key] = node
        return self._shared[key]


def _walk(node: _Node | None, value: Any, location: Location, path: str) -> Iterator[Site]:
    if node is None or value is None:
        return
    if node.passes and not (isinstance(value, list) and node.passes == "key"):
        yield Site(location, path, value, node.source, node.passes)
        return
    for validator, branch in node.branches:
        if validator is None or validator.accepts(value):
            yield from _walk(branch, value, location, path)
    if isinstance(value, dict):
        for name, member in value.items():
            declared = name in node.declared
            child, step = (node.fields.get(name), name) if declared else (node.other_fields, "*")
            if child:
                yield from _walk(child, member, (*location, name), f"{path}.{step}" if path else step)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            child = node if node.passes else node.prefix[index] if index < len(node.prefix) else node.items
            yield from _walk(child, item, (*location, index), f"{path}[]")
