"""Find the subschemas of a document, and follow its local references."""

import graphlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject

MAX_SUBSCHEMAS = 50_000
MAX_DEPTH = 48

_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_NESTING = _BY_NAME | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "propertyNames", "contains"}
_NESTING |= {"items", "prefixItems", "additionalItems", "unevaluatedItems"}
_NESTING |= {"additionalProperties", "unevaluatedProperties"}


def refusal(place: str, problem: str) -> DeclarationError:
    return DeclarationError(f"The schema cannot be used at {place[:300]}: {problem}")


def subschemas(root: Any) -> Iterator[tuple[str, JsonObject]]:
    """Each subschema with its place, without following references."""
    pending = [("#", root, 0)]
    for place, node, depth in pending:
        if not isinstance(node, dict):
            continue
        if depth > MAX_DEPTH:
            raise refusal(place, f"it is nested over {MAX_DEPTH} levels deep. Flatten it.")
        if len(pending) > MAX_SUBSCHEMAS:
            raise refusal(place, f"it has over {MAX_SUBSCHEMAS:,} subschemas. Split the tool.")
        yield place, node
        for keyword in filter(_NESTING.__contains__, node):
            value = node[keyword]
            if isinstance(value, list) or (keyword in _BY_NAME and isinstance(value, dict)):
                members = enumerate(value) if isinstance(value, list) else value.items()
                pending += [(f"{place}/{keyword}/{name}", child, depth + 1) for name, child in members]
            else:
                pending.append((f"{place}/{keyword}", value, depth + 1))


def resolve_ref(root: Any, ref: str) -> Any:
    """The subschema that a local reference, such as `#/$defs/Order` or `#anchor`, points at."""
    document, _, fragment = ref.partition("#")
    if document and document != str(root.get("$id")).rstrip("#"):
        raise DeclarationError(
            f"{ref!r} is not a local reference, and nothing is fetched. Copy it into $defs."
        )
    target = root
    try:
        if fragment and not fragment.startswith("/"):
            return next(n for _, n in subschemas(root) if n.get("$anchor") == fragment or n.get("$id") == ref)
        for step in unquote(fragment).split("/")[1:]:
            target = target[
                int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")
            ]
    except (LookupError, StopIteration, TypeError, ValueError):
        target = None
    if not isinstance(target, dict | bool):
        raise DeclarationError(f"{ref!r} points at no schema. Correct it, or add the definition.")
    return target


def is_recursive(root: Any) -> bool:
    uses = {
        ref: {node["$ref"] for _, node in subschemas(target) if "$ref" in node}
        for ref, target in referenced(root).items()
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError:
        return True
    return False


def referenced(root: Any) -> dict[str, Any]:
    """What each reference points at. Refuses a document that is too large, or refers outside itself."""
    targets = {}
    for place, node in subschemas(root):
        if not isinstance(ref := node.get("$ref", "#"), str):
            raise refusal(place, 'its $ref is not a string. Write one such as "#/$defs/Order".')
        if "$ref" in node and ref not in targets:
            try:
                targets[ref] = resolve_ref(root, ref)
            except DeclarationError as error:
                raise refusal(place, str(error)) from None
    return targets
