"""Finding tools that a model could take for each other, without comparing every pair."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from groundcall.selection.catalog import Entry
from groundcall.selection.findings import Finding, listing
from groundcall.selection.words import mentioned_names, name_words, terms

_SYNONYMS = {
    "get": "fetch retrieve lookup",
    "read": "load show view",
    "search": "find query",
    "create": "add new make insert",
    "update": "edit modify change set",
    "delete": "remove erase destroy purge",
}
_USUAL_VERB = {other: verb for verb, others in _SYNONYMS.items() for other in others.split()}
_FILLER = {"a", "an", "the", "info", "information", "details", "detail", "data", "tool"}
# "Cancel it" leaves the object to the model, and with these verbs a wrong guess costs most.
_COSTLY = {"cancel", "delete", "refund", "close", "terminate", "revoke", "void"}
_STEERING = re.compile(
    r"\b(?:instead|rather than|not for|only (?:for|when|if|use)|use (?:this |it )?only"
    r"|(?:do not|don't|never) (?:use|call))\b",
    re.IGNORECASE,
)
_ALIKE = 0.8  # The share of their terms that two descriptions have in common.
_RARE_TERMS, _NEIGHBOURS = 3, 20


@dataclass(frozen=True, slots=True, eq=False)
class _Wording:
    entry: Entry
    name: tuple[str, ...]
    """The words of the name, in the singular and with the usual verb."""
    subject: frozenset[str]
    description: frozenset[str]
    mentions: frozenset[str]


def confusable_tools(entries: Sequence[Entry]) -> Iterator[Finding]:
    tools = [_wording(entry) for entry in {entry.name: entry for entry in entries}.values()]
    searches = [
        (
            _alike_descriptions(tools),
            "Their descriptions say nearly the same.",
            "Say in each what sets it apart and when to use the other, or keep only one.",
        ),
        (
            _grouped(tools, lambda tool: tuple(sorted(tool.name))),
            "Their names mean the same.",
            "Merge them, or rename them after what differs and say in each when to use the other.",
        ),
        (
            map(_without_steering, _grouped(tools, _costly_verb)),
            'Each could answer "{verb} it", and no description says which to choose.',
            'Say in each what it is not for, as in "Not for ...: use {1}." for {0}.',
        ),
    ]
    reported: dict[str, frozenset[str]] = {}
    for groups, problem, fix in searches:
        for group in groups:
            names = _unrelated(group)
            if len(names) > 1 and not reported.get(names[0], frozenset()).issuperset(names):
                reported |= dict.fromkeys(names, frozenset(names))
                cause = problem.format(verb=_costly_verb(group[0]))
                message = f"A model can confuse {listing(names)}. {cause}"
                yield Finding("confusable-tools", "warning", names, message, fix.format(*names))


def _wording(entry: Entry) -> _Wording:
    words = [word for word in name_words(entry.name) if word not in _FILLER]
    name = tuple(_USUAL_VERB.get(word) or word.removesuffix("s") for word in words)
    subject = terms(" ".join(word for word in words if word not in _USUAL_VERB))
    mentions = frozenset(mentioned_names(entry.description)) - {entry.name}
    return _Wording(entry, name, frozenset(subject), frozenset(terms(entry.description)), mentions)


def _grouped(tools: Iterable[_Wording], key: Callable[[_Wording], Hashable]) -> list[list[_Wording]]:
    groups = defaultdict(list)
    for tool in tools:
        if name := key(tool):
            groups[name].append(tool)
    return [group for group in groups.values() if len(group) > 1]


def _costly_verb(tool: _Wording) -> str | None:
    if tool.entry.is_write is False or {"get", "read", "list", "search"}.intersection(tool.name):
        return None
    return next((word for word in tool.name if word in _COSTLY), None)


def _without_steering(group: list[_Wording]) -> list[_Wording]:
    return [tool for tool in group if not _STEERING.search(tool.entry.description)]


def _unrelated(group: list[_Wording]) -> tuple[str, ...]:
    """Leave out a tool whose description names another of the group: its author has told them apart."""
    names = {tool.entry.name for tool in group}
    return tuple(tool.entry.name for tool in group if not tool.mentions & names)


def _alike_descriptions(tools: list[_Wording]) -> list[list[_Wording]]:
    counts = Counter(term for tool in tools for term in tool.description)
    groups: dict[_Wording, list[_Wording]] = {}
    # Alike descriptions share one of their rarest terms, so a tool meets only the latest that have those.
    holders: defaultdict[str, list[_Wording]] = defaultdict(list)
    for tool in tools:
        shared = sorted((counts[term], term) for term in tool.description if counts[term] > 1)
        rare = [term for _, term in shared[:_RARE_TERMS]]
        earlier = (other for term in rare for other in holders[term][-_NEIGHBOURS:])
        if first := next((other for other in earlier if _alike(tool, other)), None):
            groups[first].append(tool)
        else:
            groups[tool] = [tool]
            for term in rare:
                holders[term].append(tool)
    return [group for group in groups.values() if len(group) > 1]


def _alike(one: _Wording, other: _Wording) -> bool:
    differing, shared = one.description ^ other.description, one.description & other.description
    if len(shared) < _ALIKE * (len(shared) + len(differing)):
        return False
    # Descriptions from one template are fine where they differ in the very word that the names do.
    return not differing & (one.subject ^ other.subject)
