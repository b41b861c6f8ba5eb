"""Check values against a schema, and say what is wrong in words that a model can act on."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import jsonschema_rs
from jsonschema_rs import ValidationError

from groundcall.core.cached import cached_property
from groundcall.schema.references import is_recursive, referenced, refusal, subschemas

MAX_PROBLEMS = 10
MAX_READINGS = 512
_VALUE = "\0value\0"
_SCALARS = ("string", "number", "integer", "boolean", "null")
_LATER = {"prefixItems", "dependentRequired", "dependentSchemas", "unevaluatedProperties", "unevaluatedItems"}
_LATER |= {"propertyNames", "contains", "if", "then", "else"}

Mask = Callable[[Sequence[str | int], Any], Any]
"""From a path and the value that stands there, to what may be quoted of it."""


class Validator:
    """Raises `DeclarationError` for a schema that is invalid, too large or refers outside itself."""

    def __init__(self, schema: Any, *, formats: bool = True) -> None:
        if not isinstance(schema, dict | bool):
            raise refusal("#", f"it is a {type(schema).__name__}. Pass JSON Schema as a dict.")
        self._schema = schema
        place, draft = "#", _draft(schema)
        try:
            # A draft's own rules do not reach a definition under a keyword that the draft lacks.
            for place, target in referenced(schema).items():  # noqa: B007
                jsonschema_rs.meta.validate(target | draft if isinstance(target, dict) else target)
            # Nor does it check the keywords of later drafts, which the compiler reads all the same.
            for place, node in subschemas(schema) if draft else ():  # noqa: B007
                if later := {keyword: node[keyword] for keyword in _LATER & node.keys()}:
                    jsonschema_rs.meta.validate(later)
            place, document = "#", schema | draft if isinstance(schema, dict) else schema
            self._native = jsonschema_rs.validator_for(
                document, validate_formats=formats, offline=True, mask=_VALUE
            )
        except ValidationError as error:
            place = "/".join([place, *map(str, error.instance_path)])
            problem = _cut(error.message, 300).replace(_VALUE, excerpt(error.instance))
            raise refusal(place, f"{problem}. Correct it to valid JSON Schema.") from None
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise refusal(place, f"{_cut(str(error), 300)}. Correct it to valid JSON Schema.") from None

    def accepts(self, value: Any) -> bool:
        """Whether the value is valid."""
        try:
            return self._native.is_valid(value)
        except ValueError:
            return False

    def problems(self, value: Any, *, mask: Mask | None = None) -> list[str]:
        """Up to ten faults, each with its path and cause. Empty when the value is valid."""
        if self.accepts(value):
            return []
        # The library explains every branch of every union, which in a recursive one takes exponential time.
        if self._branching > 1 and self._branching ** (_depth(value) - 1) > MAX_READINGS:
            return ["the value does not fit its schema, and is nested too deeply to say where"]
        try:
            causes = chain.from_iterable(_causes(each, mask) for each in self._native.iter_errors(value))
            return list(dict.fromkeys(islice(causes, MAX_PROBLEMS)))
        except ValueError as error:
            return [f"the value is not valid JSON: {_cut(str(error), 200)}"]

    @cached_property
    def _branching(self) -> int:
        """In a recursive schema, the most branches of one union that can hold further values."""
        if not is_recursive(self._schema):
            return 1
        unions = [node.get(key, ()) for _, node in subschemas(self._schema) for key in ("anyOf", "oneOf")]
        return max(sum(isinstance(b, dict) and b.get("type") not in _SCALARS for b in u) for u in unions)


def _depth(value: Any) -> int:
    """Levels of nesting, up to 16. An object's list is on the same level as the object."""
    level, depth = [value], 0
    while depth < 16 and (level := [node for node in level if isinstance(node, dict | list)]):
        depth += 1
        members = [member for node in level if isinstance(node, dict) for member in node.values()]
        lists = [node for node in [*level, *members] if isinstance(node, list)]
        level = [*(member for member in members if isinstance(member, dict)), *chain.from_iterable(lists)]
    return depth


def at_path(path: Iterable[str | int], problem: str) -> str:
    """As in `lines[0].sku: problem`."""
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{_cut(step, 60)}" for step in path)
    return f"{_cut(steps.removeprefix('.'), 300)}: {problem}" if steps else problem


def excerpt(value: Any) -> str:
    return _cut(json.dumps(value, ensure_ascii=False, default=str), 80)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _draft(schema: Any) -> dict[str, Any]:
    if isinstance(schema, dict) and "$schema" in schema:
        return {"$schema": schema["$schema"]}
    # Tuples in the old form often come with no `$schema`. This draft is the last to have them.
    if any(isinstance(node.get("items"), list) for _, node in subschemas(schema)):
        return {"$schema": "https://json-schema.org/draft/2019-09/schema"}
    return {}


def _causes(error: ValidationError, mask: Mask | None) -> Iterator[str]:
    """For a union, "matches no branch" helps nobody: report on the branch that was meant."""
    branches: list[list[ValidationError]] = getattr(error.kind, "context", None) or []
    if not branches or not all(branches):
        cause = error.message
        if options := getattr(error.kind, "options", None):  # The library's message names only three.
            cause = f"{_VALUE} is not one of {json.dumps(options, ensure_ascii=False, default=str)}"
        quoted = mask(error.instance_path, error.instance) if mask else error.instance
        yield at_path(error.instance_path, _cut(cause, 400).replace(_VALUE, excerpt(quoted)))
        return
    distances = [_distance(branch, len(error.instance_path)) for branch in branches]
    least = min(distances)
    nearest = [branch for branch, distance in zip(branches, distances, strict=True) if distance == least]
    if len(nearest) == 1:
        yield from chain.from_iterable(_causes(each, mask) for each in nearest[0])
    else:
        yield _cut("; or ".join(dict.fromkeys(next(_causes(branch[0], mask)) for branch in nearest[:5])), 800)


def _distance(errors: list[ValidationError], depth: int) -> tuple[bool, bool, int]:
    """A branch of another type is the least likely to be meant, and then one with another tag."""
    found = {(error.kind.name, len(error.instance_path) - depth) for error in errors}
    return ("type", 0) in found, ("const", 1) in found, len(errors)
