"""What each provider's strict mode accepts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from groundcall.core.jsontext import JsonObject
from groundcall.schema.forms import NUMERIC

Provider = Literal["openai", "anthropic"]

OPTIONAL = "optional parameters"
UNIONS = "union-typed parameters"
_PROPERTIES = "properties"
_LEVELS = "levels of nesting"
_ENUM_VALUES = "enum values"
_CHARACTERS = "characters in names and enum values"
_LONG_ENUM = "characters in enums of over 250 values"

_FORMATS = frozenset({"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"})
# Lookarounds, flags, named groups, backreferences, word boundaries and Unicode classes.
_BEYOND_A_GRAMMAR = re.compile(r"\(\?[^:]|\\[1-9kbBpPAzZ]")
_NOT_IN_A_LITERAL = re.compile(r'["\x00-\x1f]')


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    has_optional: bool
    has_recursion: bool
    keywords: frozenset[str]
    formats: frozenset[str]
    limits: Mapping[str, int]
    not_in_names: re.Pattern[str]
    """The characters that a property's name may not have."""
    longest_name: int | None = None
    not_in_enums: re.Pattern[str] | None = None

    def spelling(self, name: str) -> str:
        """The nearest name that a property may have."""
        return self.not_in_names.sub("_", name)[: self.longest_name] or "_"

    def says(self, keyword: str, value: Any) -> bool:
        """Whether this constraint can go on the wire as it is."""
        if keyword == "enum":
            if self.not_in_enums and any(self.not_in_enums.search(m) for m in value if isinstance(m, str)):
                return False
            return not any(isinstance(member, dict | list) for member in value)
        if keyword == "format":
            return value in self.formats
        if keyword == "pattern":
            return not _BEYOND_A_GRAMMAR.search(value)
        return keyword in self.keywords or (keyword == "minItems" and value <= 1)

    def excess(self, counts: Counter[str]) -> str | None:
        for what, limit in self.limits.items():
            if counts[what] > limit:
                return (
                    f"the schema has {counts[what]:,} {what}, and {self.name}'s strict mode takes {limit:,}"
                )
        return None


DIALECTS: dict[Provider, Dialect] = {
    "openai": Dialect(
        "OpenAI",
        has_optional=False,
        has_recursion=True,
        keywords=frozenset({*NUMERIC, "minItems", "maxItems"}),
        formats=_FORMATS,
        limits={_PROPERTIES: 5000, _LEVELS: 10, _ENUM_VALUES: 1000, _CHARACTERS: 120_000, _LONG_ENUM: 15_000},
        not_in_names=_NOT_IN_A_LITERAL,
        not_in_enums=_NOT_IN_A_LITERAL,
    ),
    "anthropic": Dialect(
        "Anthropic",
        has_optional=True,
        has_recursion=False,
        keywords=frozenset(),
        formats=_FORMATS | {"uri"},
        limits={OPTIONAL: 24, UNIONS: 16},
        not_in_names=re.compile(r"[^a-zA-Z0-9_.-]"),
        longest_name=64,
    ),
}


def _children(wire: JsonObject) -> list[JsonObject]:
    if "properties" in wire:
        return list(wire["properties"].values())
    return [wire["items"]] if "items" in wire else wire.get("anyOf", [])


def nodes(wire: JsonObject) -> Iterator[JsonObject]:
    pending = [wire, *wire.get("$defs", {}).values()]
    for node in pending:
        yield node
        pending += _children(node)


def measure(wire: JsonObject) -> Counter[str]:
    """Count what the providers limit."""
    definitions = wire.get("$defs", {})
    counts = Counter({_CHARACTERS: sum(map(len, definitions)), _LEVELS: _levels(wire, definitions, {})})
    for node in nodes(wire):
        if names := node.get("properties"):
            counts[_PROPERTIES] += len(names)
            counts[OPTIONAL] += len(names) - len(node["required"])
            counts[_CHARACTERS] += sum(map(len, names))
        elif values := node.get("enum"):
            characters = sum(len(str(value)) for value in values)
            counts[_ENUM_VALUES] += len(values)
            counts[_CHARACTERS] += characters
            counts[_LONG_ENUM] = max(counts[_LONG_ENUM], characters if len(values) > 250 else 0)
        elif "anyOf" in node or isinstance(node.get("type"), list):
            counts[UNIONS] += 1
    return counts


def _levels(wire: JsonObject, definitions: JsonObject, known: dict[str, int]) -> int:
    if "$ref" in wire:
        name = wire["$ref"].rpartition("/")[2]
        if name not in known:
            known[name] = 0
            known[name] = _levels(definitions[name], definitions, known)
        return known[name]
    deepest = 0
    for child in _children(wire):
        deepest = max(deepest, _levels(child, definitions, known))
    return deepest + ("properties" in wire or "items" in wire)
