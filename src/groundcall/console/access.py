"""What one person may see and do, as the application's `authenticate` says."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.log import log
from groundcall.ledger.conversation import as_scope


@dataclass(frozen=True, slots=True, init=False)
class Access:
    """A person, and their limits. An empty list allows nothing, and None is no limit.

    Args:
        name: What the ledger records with their decisions.
        read_only: They may look, and decide nothing.
        tools: The names of the tools whose calls they may see and decide.
        scopes: Whose calls, runs and conversations they may see, as in `[{"tenant": "acme"}]`. Each matches
            on the keys that it has, and one match is enough.
    """

    name: str
    read_only: bool
    tools: tuple[str, ...] | None
    scopes: tuple[JsonObject, ...] | None

    def __init__(
        self,
        name: str,
        *,
        read_only: bool = False,
        tools: Iterable[str] | None = None,
        scopes: Iterable[Mapping[str, Any]] | Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise UsageError("Access takes the person's name or email address first.")
        if not isinstance(read_only, bool):
            raise UsageError(f"read_only is True or False, not {read_only!r}.")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "read_only", read_only)
        object.__setattr__(self, "tools", None if tools is None else tuple(map(_tool, _several(tools))))
        object.__setattr__(self, "scopes", None if scopes is None else tuple(map(_scope, _several(scopes))))


def access_from(answer: object) -> Access | None:
    """What `authenticate` returned. Only a name or an `Access` lets a person in."""
    if answer is None or isinstance(answer, Access):
        return answer
    if isinstance(answer, str) and answer.strip():
        return Access(answer)
    what = "a blank name" if isinstance(answer, str) else f"a {type(answer).__name__}"
    log.error("authenticate returned %s, so the person was refused. Return a name, an Access or None.", what)
    return None


def _several(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def _tool(given: object) -> str:
    name = getattr(given, "name", given)
    if not isinstance(name, str):
        raise UsageError(f"tools is a list of tools' names, and {given!r} is none.")
    return name


def _scope(given: object) -> JsonObject:
    # An empty scope would match everybody, and a None is most likely a tenant that was never loaded.
    if not isinstance(given, Mapping) or not given or None in given.values():
        raise UsageError("Each of scopes is a dict with a value for every key, such as {'tenant': 'acme'}.")
    return as_scope(given)
