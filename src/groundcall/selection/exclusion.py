"""Finding parameters that exclude each other, which strict mode cannot keep apart."""

import re
from collections.abc import Iterator
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.paths import described, joined, listed, properties, walk
from groundcall.selection.catalog import Entry
from groundcall.selection.findings import Finding, listing
from groundcall.selection.words import name_words

# These say it of the parameters that a sentence names, among them the one that it describes.
_EXCLUDES = re.compile(
    r"mutually exclusive|exclusive (?:with|of)|not both|(?:only|exactly|at most) one of"
    r"|(?:not|n't|never) (?:be )?(?:us|combin|set|giv|pass|specif|provid|suppl)\w* "
    r"(?:\S+ ){0,3}?(?:with|together|both|if|when)\b"
    r"|incompatible with|conflicts with|alternative to|takes precedence over"
    r"|\b(?:use|used|provide|give|pass) (?:\S+ ){0,2}instead of"
    r"|ignored (?:if|when) \S+ is (?:also )?(?:set|given|provided|specified|present)"
    r"|\b(?:provide|give|pass|specify|supply|set|use|requires?) either\b|\beither this\b"
    r"|\beither\b.{1,120}\b(?:required|must be)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_PARAMETER = re.compile(r"[\w-]+")
_OPPOSITES = {
    "off": "on",
    "disable": "enable",
    "disabled": "enabled",
    "exclude": "include",
    "desc": "asc",
    "descending": "ascending",
    "hide": "show",
    "private": "public",
    "reject": "approve",
    "deny": "approve",
    "unlock": "lock",
    "deactivate": "activate",
    "inactive": "active",
    "stop": "start",
}


def exclusive_parameters(entry: Entry) -> Iterator[Finding]:
    for path, schema in walk(entry.parameters):
        fields = properties(schema)
        if len(fields) < 2:
            continue
        prose = described(schema) if path else f"{entry.description}\n{described(schema)}"
        # What must always be given excludes nothing, so a sentence that has its name means something else.
        worded = [group - _required(schema) for group in _by_wording(prose, fields)]
        flags = [(group, "one enum") for group in _opposite_flags(fields)]
        remedy = "one parameter that is a union of objects, or split the tool"
        others = [(group, remedy) for group in (*_by_schema(schema), *worded)]
        reported: set[str] = set()
        for group, remedy in flags + others:
            group &= fields.keys()
            if len(group) > 1 and not group <= reported:
                reported |= group
                paths = tuple(joined(path, name) for name in fields if name in group)
                problem = f"{listing(paths)} exclude each other, yet a model can send them together."
                fix = f"Replace them with {remedy}."
                yield Finding("exclusive-parameters", "warning", (entry.name,), problem, fix, paths)


def _opposite_flags(fields: JsonObject) -> list[set[str]]:
    meanings: dict[tuple[str, ...], set[str]] = {}
    for name, schema in fields.items():
        if any(_is_boolean(form) for form in (schema, *listed(schema, "anyOf"))):
            meanings.setdefault(tuple(_OPPOSITES.get(w, w) for w in name_words(name)), set()).add(name)
    return list(meanings.values())


def _is_boolean(schema: Any) -> bool:
    return isinstance(schema, dict) and "boolean" in (schema.get("type"), *listed(schema, "type"))


def _by_schema(schema: JsonObject) -> Iterator[set[str]]:
    yield _required(schema.get("not"))
    # Branches with properties of their own are a union already.
    branches = [_required(b) for b in listed(schema, "oneOf") if isinstance(b, dict) and not properties(b)]
    if branches:
        yield set().union(*branches) - branches[0].intersection(*branches)


def _required(schema: Any) -> set[str]:
    return {name for name in listed(schema, "required") if isinstance(name, str)}


def _by_wording(prose: str, fields: JsonObject) -> Iterator[set[str]]:
    for owner, text in [("", prose), *((name, described(schema)) for name, schema in fields.items())]:
        for sentence in _SENTENCE_END.split(text):
            if _EXCLUDES.search(sentence):
                yield {owner, *_PARAMETER.findall(sentence)}
