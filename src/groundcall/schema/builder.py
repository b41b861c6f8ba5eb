"""Choose a wire shape for each part of a schema."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema import shapes
from groundcall.schema.dialects import Dialect, nodes
from groundcall.schema.forms import ANNOTATIONS, Forms, member, narrowed, other_keys
from groundcall.schema.references import MAX_DEPTH, refusal
from groundcall.schema.shapes import Outline, Shape
from groundcall.schema.unions import union

# Some servers ignore references, so a shared part is repeated unless it has more nodes than this.
MAX_INLINED = 60

_STRUCTURE = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "propertyNames",
    "items",
    "prefixItems",
}
_PYDANTIC_DECIMAL = "^(?!^[-+.]*$)"

Plan = tuple[Outline, Callable[[], Shape]]


class Builder:
    def __init__(self, root: JsonObject, dialect: Dialect) -> None:
        self._root = root
        self._dialect = dialect
        self._forms = Forms(root)
        self._definitions: JsonObject = {}
        self._names: dict[int, str] = {}
        # By the id of the form, which each entry keeps alive. The shape is None while it is being built.
        self._built: dict[int, tuple[JsonObject, Outline, Shape | None]] = {}

    def build(self) -> Shape:
        forms = [form for form in self._forms.of(self._root) if form.get("type", "object") == "object"]
        if not forms:
            raise refusal("#", 'arguments are an object. Use "type": "object", with the value as a property.')
        forms = [form if "type" in form else narrowed(form, "object") for form in forms]
        if len(forms) > 1:
            shape = shapes.boxed("arguments", self._union([self._container(form) for form in forms]))
        elif forms[0].get("properties"):
            shape = self._container(forms[0])
        else:
            # `"properties": {}` is how a tool says that it takes no arguments.
            others = other_keys(forms[0]) if "properties" in forms[0] else member(forms[0], "")
            shape = self._constrained(self._record(forms[0], others)[1](), forms[0])
        wire = self._definitions[self._names[id(forms[0])]] if "$ref" in shape.wire else shape.wire
        wire = _described(wire, self._root.get("description"))
        return replace(shape, wire=wire | {"$defs": self._definitions} if self._definitions else wire)

    def _value(self, schema: Any, step: str, *, nulled: bool = False) -> Shape:
        """With `nulled`, a null on the wire stands for no value at all."""
        self._forms.path.append(step)
        if len(self._forms.path) > MAX_DEPTH:
            raise refusal(self._forms.place, f"it is nested over {MAX_DEPTH} levels deep. Flatten it.")
        options = [option for form in self._forms.of(schema) for option in self._options(form)]
        self._forms.path.pop()
        own = {key: schema[key] for key in ANNOTATIONS if key in schema} if isinstance(schema, dict) else {}
        hint = None if options else "No value is valid here."
        if nulled:
            values = [option for option in options if option.wire.get("type") != "null"]
            if len(values) < len(options):
                values.append(shapes.explicit_null())
                if own.get("default", ...) is not None:
                    hint = 'null leaves this out; {"is_null": true} sets it to null.'
            options = [*values, Shape({"type": "null"})]
        shape = self._union(options or [Shape({"type": "null"})])
        wire = _described(shape.wire, own.pop("description", None), _note(own), hint)
        return shape if wire is shape.wire else Shape(wire, shape.outline, shape.encode, shape.decode)

    def _union(self, options: list[Shape]) -> Shape:
        self._forms.spend(len(options) ** 2 // 100)  # Options are compared in pairs.
        return union(options, self._definitions)

    def _options(self, form: JsonObject) -> list[Shape]:
        kind = form.get("type")
        if kind in ("object", "array") or (kind is None and _implied_type(form)):
            return [self._container(form)]
        if kind:
            return [self._constrained(Shape({"type": kind}), form)]
        scalars = [self._options(narrowed(form, k))[0] for k in ("string", "number", "boolean", "null")]
        rules = narrowed(form, "object") | narrowed(form, "array")
        note = _note({key: rules[key] for key in rules if key not in ("type", *ANNOTATIONS)})
        return [
            *scalars,
            shapes.json_text((dict, list), f"An object or array, written as JSON. {note}".strip()),
        ]

    def _container(self, form: JsonObject) -> Shape:
        key = id(form)
        if key in self._built:
            _, outline, shape = self._built[key]
            if shape is None:
                return self._recursion(key, outline)
            size = sum(1 for _ in nodes(shape.wire)) if key not in self._names else MAX_INLINED + 1
            self._forms.spend(size // 10)
            return shape if size <= MAX_INLINED else self._defined(key, shape)
        typed = form if "type" in form else narrowed(form, _implied_type(form))
        outline, build = self._object(typed) if typed["type"] == "object" else self._array(typed)
        self._built[key] = form, outline, None
        shape = replace(self._constrained(build(), typed), outline=outline)
        self._built[key] = form, outline, shape
        return self._defined(key, shape) if key in self._names else shape

    def _reference(self, key: int) -> JsonObject:
        return {"$ref": "#/$defs/" + self._names.setdefault(key, f"shape_{len(self._names) + 1}")}

    def _defined(self, key: int, shape: Shape) -> Shape:
        reference = self._reference(key)
        self._definitions[self._names[key]] = shape.wire
        return replace(shape, wire=reference)

    def _recursion(self, key: int, outline: Outline) -> Shape:
        built: dict[int, Any] = self._built
        if not self._dialect.has_recursion:
            names = ", ".join(built[key][0].get("properties", ()))
            what = f"object with the keys {names}" if names else "value"
            return shapes.json_text(outline.plain, f"Another {what}, like the enclosing one, as plain JSON.")
        return Shape(
            self._reference(key),
            outline,
            lambda value: built[key][2].encode(value),
            lambda value: built[key][2].decode(value),
        )

    def _object(self, form: JsonObject) -> Plan:
        others = other_keys(form)
        if form.get("properties") or form.get("required"):
            # With only `required`, the schema names some keys of an object that is otherwise free.
            return self._record(form, True if others is None and not form.get("properties") else others)
        if others is False:
            return self._record(form, others)
        return Outline((dict,), list), partial(
            self._map, form, True if others is None else others, "An object"
        )

    def _map(self, form: JsonObject, values: Any, subject: str) -> Shape:
        names = [
            name
            for name in self._forms.of(form.get("propertyNames", True))
            if name.get("type", "string") == "string"
        ]
        key = self._union([self._options(narrowed(name, "string"))[0] for name in names or [{}]])
        shape = shapes.pairs(key.wire, self._value(values, "*"))
        return replace(shape, wire=_described(shape.wire, f"{subject}, as a list of keys and values."))

    def _record(self, form: JsonObject, others: Any) -> Plan:
        required = form.get("required", ())
        members = {name: member(form, name) for name in [*form.get("properties", ()), *required]}
        is_open = others is not None and others is not False
        slot = shapes.unused_name("other_properties", members)
        keys = members | {slot: True} if is_open else members
        aliases = self._aliases(keys)

        def build() -> Shape:
            shape = self._fields(members, required)
            if is_open:
                shape = shapes.open_record(shape, slot, self._map(form, others, "Any other properties"))
            return _with_aliases(shape, aliases) if aliases else shape

        outline = self._outline(dict, keys, [*required, slot] if is_open else required)
        return outline.renamed(aliases), build

    def _aliases(self, names: JsonObject) -> dict[str, str]:
        """Other names for the properties whose own the provider refuses, such as `$filter`."""
        aliases, taken = {}, set(names)
        for name in names:
            alias = self._dialect.spelling(name)
            if alias == name:
                continue
            while alias in taken:
                alias = self._dialect.spelling(f"{len(taken)}_{alias}")
            aliases[name] = alias
            taken.add(alias)
        return aliases

    def _array(self, form: JsonObject) -> Plan:
        prefix, rest = form.get("prefixItems", []), form.get("items", True)
        has_rest = rest is not False and form.get("maxItems", len(prefix) + 1) > len(prefix)
        if prefix and not has_rest and all(item == prefix[0] for item in prefix):
            form.setdefault("maxItems", len(prefix))
            prefix, rest = [], prefix[0]
        if not prefix:
            return Outline((list,), list), lambda: shapes.array(self._value(rest, "*"))
        names = [f"item_{number}" for number in range(1, len(prefix) + 1)]
        members = dict(zip(names, prefix, strict=True))
        required = names[: int(form.get("minItems", 0))]
        if has_rest:
            members["rest"] = {"type": "array", "items": rest}
            required.append("rest")
        return self._outline(list, members, required), lambda: shapes.positional(
            self._fields(members, required), names
        )

    def _outline(self, plain: type, members: JsonObject, required: Any) -> Outline:
        tags = {}
        for name in required if plain is dict else ():
            forms = self._forms.of(members[name])
            if forms and all("enum" in form and form["type"] not in ("object", "array") for form in forms):
                tags[name] = [value for form in forms for value in form["enum"]]
        needed = required if self._dialect.has_optional else members
        return Outline((plain,), dict, frozenset(members), frozenset(needed), tags)

    def _fields(self, members: JsonObject, required: Any) -> Shape:
        needed = set(required)
        optional = dict.fromkeys(name for name in members if name not in needed)
        nulled = {} if self._dialect.has_optional else optional
        if self._dialect.has_optional:
            members = {name: s for name, s in members.items() if name in needed or self._forms.of(s)}
        built = {name: self._value(schema, name, nulled=name in nulled) for name, schema in members.items()}
        return shapes.record(built, () if nulled else optional, nulled)

    def _constrained(self, shape: Shape, form: JsonObject) -> Shape:
        """Put the form's constraints on the wire where the dialect has them, and the rest in words."""
        if len(form) == 1:
            return shape
        wire, untold = dict(shape.wire), {}
        for keyword, value in form.items():
            if keyword in _STRUCTURE or keyword == "description":
                continue
            if keyword == "pattern" and value.startswith(_PYDANTIC_DECIMAL):
                untold["format"] = "decimal"
            elif wire["type"] == form["type"] and self._dialect.says(keyword, value):
                wire[keyword] = value
            else:
                untold[keyword] = value
        return Shape(
            _described(wire, form.get("description"), _note(untold)),
            shape.outline,
            shape.encode,
            shape.decode,
        )


def _with_aliases(record: Shape, aliases: dict[str, str]) -> Shape:
    properties = {
        aliases.get(name, name): _described(wire, None, _note({"name": name})) if name in aliases else wire
        for name, wire in record.wire["properties"].items()
    }
    required = [aliases.get(name, name) for name in record.wire["required"]]
    return shapes.renamed(record, record.wire | {"properties": properties, "required": required}, aliases)


def _implied_type(form: JsonObject) -> str:
    """People leave out `type` beside `properties` or `items`, and mean it all the same."""
    return "object" if "properties" in form else "array" if "items" in form or "prefixItems" in form else ""


def _note(keywords: JsonObject) -> str:
    told = [
        f"{k}: {json.dumps(v, ensure_ascii=False, default=str)}" for k, v in keywords.items() if v is not None
    ]
    return f"({', '.join(told)})" if told else ""


def _described(wire: JsonObject, first: str | None, *last: str | None) -> JsonObject:
    if not first and not any(last):
        return wire
    text = " ".join(dict.fromkeys(filter(None, [first, wire.get("description"), *last])))
    return ({"anyOf": [wire]} if "$ref" in wire else wire) | {"description": text}
