"""A schema as it is written, argument by argument, for whatever reads its names and descriptions.

`Forms` says which values fit, and needs a valid schema. This takes any catalog from anybody's server, so a
keyword of the wrong type reads as absent, and so does a reference that leads nowhere.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject
from groundcall.schema.references import resolve_ref

BRANCHING = ("anyOf", "oneOf", "allOf")


def walk(parameters: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    """Each schema within, shallowest first, with the path of the argument that it describes.

    A schema that is referred to from several places comes once, under the first path.
    """
    queue: list[tuple[str, Any]] = [("", parameters)]
    followed = set()
    for path, schema in queue:
        if not isinstance(schema, dict):
            continue
        yield path, schema
        queue += [(joined(path, name), child) for name, child in properties(schema).items()]
        queue.append((f"{path}[]", schema.get("items")))
        queue += [(path, branch) for keyword in BRANCHING for branch in listed(schema, keyword)]
        reference = schema.get("$ref")
        if isinstance(reference, str) and reference not in followed:
            followed.add(reference)
            with suppress(DeclarationError):
                queue.append((path, resolve_ref(parameters, reference)))


def joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def last_name(path: str) -> str:
    return path.rpartition(".")[2].replace("[]", "")


def properties(schema: Any) -> JsonObject:
    return _keyword(schema, "properties", dict) or {}


def listed(schema: Any, keyword: str) -> list[Any]:
    return _keyword(schema, keyword, list) or []


def described(schema: Any) -> str:
    return _keyword(schema, "description", str) or ""


def _keyword(schema: Any, keyword: str, kind: type) -> Any:
    value = schema.get(keyword) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else None
