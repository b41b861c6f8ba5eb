"""Finding what in a catalog of tools leads a model to the wrong call."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import get_args

from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.verbs import sounds_like_write
from groundcall.grounding.source import Unchecked
from groundcall.schema import Provider, compile_strict
from groundcall.schema.paths import BRANCHING, described, last_name, walk
from groundcall.selection.catalog import SHOWN, Entry, read_catalog
from groundcall.selection.confusion import confusable_tools
from groundcall.selection.exclusion import exclusive_parameters
from groundcall.selection.findings import LEVELS, RULES, Finding, Level, listing
from groundcall.selection.words import mentioned_names, name_words, terms
from groundcall.tools.identifiers import looks_like_identifier

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_EMPTY_WORDS = (
    "function tool helper utility method wrapper api endpoint handle process perform execute run manage "
    "call use useful get return stuff thing something various misc general generic data info information "
    "input output request operation action task work given specified todo tbd fixme xxx description here "
    "none"
)
_SENTENCE = 5  # Words.
_VAGUE_PARAMETER = re.compile(
    r"(?:arg|param|val|value|data|input|info|obj|option|opt|flag|mode|type|kind|action|payload|config|extra"
    r"|kwarg|str|tmp|foo|bar)s?_?\d*"
)
_EXPLAINS = {"enum", "const", "properties", "format", "pattern", "examples"}
_SHAPES = ("properties", "patternProperties", "enum", "const", "$ref", *BRANCHING)


def check_tools(
    definitions: Iterable[object],
    *,
    routed: Iterable[object] = (),
    provider: Provider | None = None,
    searched: bool = False,
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """What to change in these tools, gravest first. Calls no tool, source or model.

    No model reads a `routed` tool's definition, so only its identifiers are checked. `provider` limits the
    strict mode checks to one provider. `searched` says that a model is offered only the tools that a
    search finds. Each of `ignore` is a rule, or `rule:tool`.
    """
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := {item.partition(":")[0] for item in ignored} - set(RULES):
        raise UsageError(f"There is no rule '{min(unknown)}' to ignore. The rules are: {', '.join(RULES)}.")
    if provider not in (None, *get_args(Provider)):
        raise UsageError(f"There is no provider '{provider}'. Use one of: {', '.join(get_args(Provider))}.")
    entries = read_catalog(definitions)
    names = Counter(entry.name for entry in entries)
    findings = list(_names(names))
    for entry in entries:
        findings += [*_description(entry), *_unread_parameters(entry)]
        try:
            _refuse_bare_properties(entry.parameters)
            findings += _strictness(entry, [provider] if provider else get_args(Provider))
        except DeclarationError as error:
            fix = "Correct the schema, then check again: its parameters were not looked at."
            findings.append(Finding("invalid-schema", "error", (entry.name,), str(error), fix))
            continue
        findings += [*_vague_parameters(entry), *exclusive_parameters(entry), *_identifiers(entry, names)]
    findings += [finding for entry in read_catalog(routed) for finding in _identifiers(entry, names)]
    findings += [*confusable_tools(entries), *_size(len(entries), searched)]
    kept = [f for f in findings if ignored.isdisjoint([f.rule, *(f"{f.rule}:{name}" for name in f.tools)])]
    return sorted(dict.fromkeys(kept), key=lambda finding: LEVELS.index(finding.level))


def _names(names: Counter[str]) -> Iterator[Finding]:
    for name, count in names.items():
        if count > 1:
            problem = f"{count} tools have this name, and a call cannot say which it means."
            yield Finding("duplicate-name", "error", (name,), problem, "Rename or remove all but one.")
        if not _NAME.fullmatch(name):
            fix = "Use up to 64 letters, digits, '_' and '-'."
            yield Finding("invalid-name", "error", (name,), "Providers refuse this name.", fix)


def _description(entry: Entry) -> Iterator[Finding]:
    where = "In its docstring, say" if entry.tool else "Say"
    fix = f"{where} what it does and returns, when to use it, and when not."
    text = entry.description.strip()
    if not text:
        yield Finding("missing-description", "error", (entry.name,), "It has no description.", fix)
    elif (said := set(terms(text)) - _empty_terms()) <= set(terms(entry.name)):
        problem = f'"{text[:100]}" tells a model no more than the name does.'
        # A whole sentence that repeats a telling name could be better, but misleads nobody.
        level: Level = "note" if said and len(text.split()) >= _SENTENCE else "warning"
        yield Finding("vague-description", level, (entry.name,), problem, fix)


def _unread_parameters(entry: Entry) -> Iterator[Finding]:
    if entry.unread:
        problem = f"No parameters were found, and what is under {listing(entry.unread)} was not understood."
        fix = 'Give its parameters as JSON Schema under "parameters", then check again.'
        yield Finding("unread-parameters", "error", (entry.name,), problem, fix)


@cache
def _empty_terms() -> frozenset[str]:
    return frozenset(terms(_EMPTY_WORDS))


def _refuse_bare_properties(parameters: JsonObject) -> None:
    """JSON Schema ignores keywords that it does not know, so this slip is valid, and allows anything."""
    typed = all(isinstance(member, dict) and "type" in member for member in parameters.values())
    if parameters and typed and parameters.keys().isdisjoint((*_SHAPES, "additionalProperties", "$defs")):
        raise DeclarationError(
            'The parameters are listed bare. Put them inside {"type": "object", "properties": ...}.'
        )


def _strictness(entry: Entry, providers: Sequence[Provider]) -> Iterator[Finding]:
    for provider in providers:
        if reason := compile_strict(entry.parameters, provider).reason:
            problem = f"It cannot be sent in strict mode: {reason}."
            fix = "Get under that limit by splitting the tool or dropping what a model need not choose."
            yield Finding("not-strict", "warning", (entry.name,), problem, fix)
    if paths := tuple(path for path, schema in walk(entry.parameters) if path and _is_free_form(schema)):
        problem = f"Any object fits {listing(paths)}, so strict mode cannot hold a model to a shape."
        fix = "Declare the properties, or the type of the values."
        yield Finding("not-strict", "warning", (entry.name,), problem, fix, paths)


def _is_free_form(schema: JsonObject) -> bool:
    shaped = any(schema.get(keyword) for keyword in _SHAPES)
    return (
        schema.get("type") == "object" and not shaped and schema.get("additionalProperties", {}) in ({}, True)
    )


def _vague_parameters(entry: Entry) -> Iterator[Finding]:
    schemas = list(walk(entry.parameters))
    explained = {path for path, schema in schemas if described(schema).strip() or schema.keys() & _EXPLAINS}
    in_prose = set(re.findall(r"\b(\w++)(?:[`'\":]| \()", entry.description))  # As in "mode: fast or exact".
    vague = (path for path, _ in schemas if path not in explained and path not in in_prose)
    if paths := tuple(dict.fromkeys(path for path in vague if _VAGUE_PARAMETER.fullmatch(path))):
        problem = f"Neither a name nor a description says what goes in {listing(paths)}."
        fix = "Name it after what it holds and describe it. For a fixed set of values, use an enum."
        yield Finding("vague-parameter", "warning", (entry.name,), problem, fix, paths)


def _identifiers(entry: Entry, names: Counter[str]) -> Iterator[Finding]:
    if not (sounds_like_write(name_words(entry.name)) if entry.is_write is None else entry.is_write):
        return
    schemas = list(walk(entry.parameters))
    found = dict.fromkeys(path for path, schema in schemas if _is_identifier(path, schema))
    level: Level
    if entry.tool:
        covered = {i.path for i in entry.tool.identifiers if i.source not in (None, Unchecked)}
        level, problem = "warning", "This write takes {} on trust, so an invented value would execute."
        fix = "Give it a Source, as in Annotated[str, source], or Mentioned if no table holds its values."
    else:
        # A definition cannot verify anything. The most that it can do is to say where a value comes from.
        if _names_another(entry.description, entry, names):
            return
        covered = {path for path, schema in schemas if _names_another(described(schema), entry, names)}
        level, problem = "note", "This looks like a write, and nothing in its definition verifies {}."
        fix = (
            "Look it up before the write, as Tool.from_schema(..., ground=...) does, and name in the "
            "description the tool that gives it."
        )
    if paths := tuple(p for p in found if f"{p}[]" not in found and covered.isdisjoint(_enclosing(p))):
        yield Finding(
            "unverified-identifier", level, (entry.name,), problem.format(listing(paths)), fix, paths
        )


def _names_another(text: str, entry: Entry, names: Counter[str]) -> bool:
    return any(name in names and name != entry.name for name in mentioned_names(text))


def _is_identifier(path: str, schema: JsonObject) -> bool:
    if schema.keys() & {"$ref", *BRANCHING}:  # Each branch is visited by itself.
        return False
    return looks_like_identifier(last_name(path), schema, or_likely=True)


def _enclosing(path: str) -> list[str]:
    """A source for an object, or a list, stands behind all that is in it."""
    return [path, *(path[: step.start()] for step in re.finditer(r"[.\[]", path))]


def _size(count: int, searched: bool) -> Iterator[Finding]:
    if count <= SHOWN:
        return
    if searched:
        problem = (
            f"There are {count:,} tools, so a model is offered the best {SHOWN} and searches for the rest."
        )
        fix = "Use your users' words in the descriptions, and the 'search' extra to match by meaning too."
    else:
        problem = (
            f"There are {count:,} tools. Past {SHOWN}, each makes a request dearer and the choice harder."
        )
        fix = "Offer only those that ToolIndex.search finds, as an Agent does, or split the catalog."
    yield Finding("too-many-tools", "note" if searched else "warning", (), problem, fix)
