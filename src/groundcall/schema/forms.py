"""Reduce any schema to a choice of forms.

A form is a schema of at most one type, with no reference or combinator at its top. Its members are
still ordinary schemas. Together the forms may accept more than the schema did, as `oneOf` is read as
`anyOf`: the original has the last word.
"""

import re
from collections.abc import Iterable
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.references import refusal, resolve_ref, subschemas

MAX_STEPS = 100_000

NUMERIC = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_DEPENDENT = {"dependentRequired", "dependentSchemas", "dependencies"}
_OBJECT = {"properties", "required", "additionalProperties", "patternProperties", "propertyNames"}
_ARRAY = {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "unevaluatedItems"}
_BY_TYPE = {
    "string": {"minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"},
    "number": NUMERIC,
    "integer": NUMERIC,
    "object": _OBJECT | _DEPENDENT | {"minProperties", "maxProperties", "unevaluatedProperties"},
    "array": _ARRAY | {"contains", "minContains", "maxContains"},
}
_TYPED: set[str] = set().union(*_BY_TYPE.values())
ANNOTATIONS = ("description", "default", "examples", "deprecated")
_KEPT = _TYPED | {"enum", "not", "if", "then", "else", *ANNOTATIONS}
_CONDITIONS = _DEPENDENT | {"if", "then", "else", "allOf"}
_SHAPING = {"type", "properties", "items", "prefixItems", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"}
_SHAPING |= {"additionalProperties", "patternProperties"}


def json_type(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "integer" if value % 1 == 0 else "number"
    if isinstance(value, str):
        return "string"
    return "null" if value is None else "object" if isinstance(value, dict) else "array"


def narrowed(form: JsonObject, kind: str) -> JsonObject:
    """The form for one type, without the keywords that speak of the others."""
    own = _BY_TYPE.get(kind, ())
    return {key: value for key, value in form.items() if key in own or key not in _TYPED} | {"type": kind}


def member(form: JsonObject, name: str) -> Any:
    return form.get("properties", {}).get(name, form.get("additionalProperties", True))


def item(form: JsonObject, index: int) -> Any:
    prefix = form.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else form.get("items", True)


def of_type(forms: Iterable[JsonObject], kind: str) -> list[JsonObject]:
    """The forms that a value of this JSON type can have."""
    return [form for form in forms if form.get("type", kind) == kind]


def other_keys(form: JsonObject) -> Any:
    """The schema for undeclared keys: False if there can be none, None if the form does not say."""
    if "additionalProperties" in form:
        return form["additionalProperties"]
    declared = {*form.get("properties", ()), *form.get("required", ())}
    if form.get("unevaluatedProperties") not in (None, False) or form.get("minProperties", 0) > len(declared):
        return True
    if _CONDITIONS.isdisjoint(form):
        return None
    # A condition can ask for a key that is declared nowhere else.
    for _, node in subschemas({key: form[key] for key in _CONDITIONS & form.keys()}):
        named = {*node.get("properties", ()), *node.get("required", ())}
        for key in _DEPENDENT & node.keys():
            named.update(*(names for names in node[key].values() if isinstance(names, list)))
        if "$ref" in node or named - declared:
            return True
    return None


class Forms:
    """The same subschema always gives the same form objects, which is how recursion is noticed."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._refs_stand_alone = bool(re.search("draft-0[467]", root.get("$schema", "")))
        # Each entry holds its schema, so that the id is not given to another object.
        self._known: dict[tuple[int, bool], tuple[Any, list[JsonObject] | None]] = {}
        self._conjunctions: dict[frozenset[int], JsonObject] = {}
        self._read: dict[int, list[JsonObject]] = {}
        self._steps = 0
        self.path: list[str] = []

    @property
    def place(self) -> str:
        return ".".join(self.path) or "#"

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise refusal(self.place, f"its unions expand to over {MAX_STEPS:,} parts. Simplify them.")

    def of(self, schema: Any, *, annotated: bool = False) -> list[JsonObject]:
        """No forms means that no value is valid. The schema's own annotations are left out by default."""
        if isinstance(schema, bool):
            return [{}] if schema else []
        key = id(schema), annotated
        if key not in self._known:
            self._known[key] = schema, None
            self._known[key] = schema, self._expand(schema, annotated)
        forms = self._known[key][1]
        if forms is None:
            raise refusal(self.place, "a reference leads straight back to itself. Remove the loop.")
        self.spend(len(forms))
        return forms

    def of_any(self, schemas: Iterable[Any]) -> list[JsonObject]:
        """The annotated forms of a value that may fit any of these, for a walk along that value.

        A schema counts towards `MAX_STEPS` only once, since a list can be long.
        """
        found: dict[int, JsonObject] = {}
        for schema in schemas:
            if id(schema) not in self._read:
                self._read[id(schema)] = self.of(schema, annotated=True)
            found |= {id(form): form for form in self._read[id(schema)]}
        return list(found.values())

    def both(self, first: Any, second: Any) -> Any:
        if first is True or second is False or first is second:
            return second
        if second is True or first is False:
            return first
        parts = {id(p): p for s in (first, second) for p in (s["allOf"] if s.keys() == {"allOf"} else [s])}
        return self._conjunctions.setdefault(frozenset(parts), {"allOf": list(parts.values())})

    def _expand(self, schema: JsonObject, annotated: bool) -> list[JsonObject]:
        if "$ref" in schema and self._refs_stand_alone:
            schema = {key: schema[key] for key in ("$ref", *ANNOTATIONS) if key in schema}
        forms = _own_forms(schema, annotated)
        parts = [resolve_ref(self._root, schema["$ref"])] if "$ref" in schema else []
        for part in [*parts, *schema.get("allOf", ())]:
            forms = self._product(forms, self.of(part, annotated=True))
        for keyword in ("anyOf", "oneOf"):
            if not (options := schema.get(keyword)):
                continue
            if all(isinstance(option, dict) and _SHAPING.isdisjoint(option) for option in options):
                # Such as "an id or an email is required": a rule, and no reason to repeat the object.
                forms = self._product(forms, [{"allOf": [{keyword: options}]}])
            else:
                forms = self._product(forms, [f for o in options for f in self.of(o, annotated=True)])
        return forms

    def _product(self, firsts: list[JsonObject], seconds: list[JsonObject]) -> list[JsonObject]:
        self.spend(len(firsts) * len(seconds))
        merged = (self._merge(first, second) for first in firsts for second in seconds)
        return list({id(form): form for form in merged if form is not None}.values())

    def _merge(self, first: JsonObject, second: JsonObject) -> JsonObject | None:
        if not first or not second or first is second:
            return first or second
        kinds = {form["type"] for form in (first, second) if "type" in form}
        if len(kinds) > 1 and kinds != {"integer", "number"}:
            return None
        form = first | second
        rules = [*first.get("allOf", ()), *second.get("allOf", ())]
        for key in [key for key in first if key in second and first[key] != second[key]]:
            if key == "enum":
                form[key] = [value for value in first[key] if value in second[key]]
            elif key == "required":
                form[key] = list(dict.fromkeys([*first[key], *second[key]]))
            elif key in ("additionalProperties", "propertyNames", "items"):
                form[key] = self.both(first[key], second[key])
            elif key in ANNOTATIONS:
                form[key] = first[key]
            elif key not in ("type", "properties", "prefixItems", "allOf"):
                rules.append({key: first[key]})
        form |= self._merge_members(first, second)
        if rules:
            form["allOf"] = list({id(rule): rule for rule in rules}.values())
        return _typed(form, min(kinds)) if kinds else form

    def _merge_members(self, first: JsonObject, second: JsonObject) -> JsonObject:
        merged: JsonObject = {}
        if names := first.get("properties", {}) | second.get("properties", {}):
            merged["properties"] = {
                name: self.both(member(first, name), member(second, name)) for name in names
            }
        if length := max(len(form.get("prefixItems", ())) for form in (first, second)):
            padded = [[*f.get("prefixItems", ()), *[f.get("items", True)] * length] for f in (first, second)]
            merged["prefixItems"] = list(map(self.both, *padded))[:length]
        self.spend(len(names) + length)
        return merged


def _own_forms(schema: JsonObject, annotated: bool) -> list[JsonObject]:
    form = {k: v for k, v in schema.items() if k in _KEPT and (annotated or k not in ANNOTATIONS)}
    _respell(schema, form)
    kinds = schema.get("type")
    if kinds is None and "enum" in form:
        kinds = list(dict.fromkeys(map(json_type, form["enum"])))
    if kinds is None:
        return [form]
    return [typed for kind in ([kinds] if isinstance(kinds, str) else kinds) if (typed := _typed(form, kind))]


def _respell(schema: JsonObject, form: JsonObject) -> None:
    """Leave one spelling for what the drafts can say in several."""
    if "const" in schema:
        form["enum"] = [schema["const"]]
    if isinstance(form.get("items"), list):
        form.update(prefixItems=form["items"], items=schema.get("additionalItems", True))
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(form.get(exclusive), bool) and form.pop(exclusive):
            form[exclusive] = form.pop(bound)
    if patterns := form.get("patternProperties"):
        others = form.get("additionalProperties", False)
        form["additionalProperties"] = {"anyOf": [*patterns.values(), others]}
        if others is False and len(patterns) == 1 and not {"properties", "propertyNames"} & form.keys():
            form["propertyNames"] = {"pattern": next(iter(form.pop("patternProperties")))}
    # pydantic needs the tag to pick a branch, even where the tag has a default.
    tag = schema.get("discriminator")
    if isinstance(tag, dict) and isinstance(name := tag.get("propertyName"), str):
        form["required"] = list(dict.fromkeys([*form.get("required", ()), name]))


def _typed(form: JsonObject, kind: str) -> JsonObject | None:
    form = narrowed(form, kind)
    if "enum" in form:
        kinds = ("number", "integer") if kind == "number" else (kind,)
        form["enum"] = [value for value in form["enum"] if json_type(value) in kinds]
    return form if form.get("enum", True) else None
