"""Sources that need no code: their records come from a read tool, or from a SQL query."""

import contextlib
import inspect
import re
import string
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from groundcall.core.errors import DeclarationError, ToolError
from groundcall.core.jsontext import JsonObject, loads, storable
from groundcall.core.states import Status
from groundcall.grounding.source import MAX_CANDIDATES, Source
from groundcall.grounding.vocabulary import Vocabulary
from groundcall.integrations.mcp.results import ServerRefusal
from groundcall.integrations.mcp.templates import Template
from groundcall.results import read_result


class Reader:
    """Finds the records in a tool's result. A bare value, or a line of text, is a record with only a key."""

    def __init__(self, source: str, path: str, pattern: str | None, key: str) -> None:
        self.source, self.key, self._path = source, key, path.split(".") if path else []
        try:
            self._pattern = re.compile(pattern, re.MULTILINE) if pattern else None
        except re.error as error:
            raise DeclarationError(
                f"Source '{source}': its pattern is not valid ({error}). Correct it."
            ) from None
        if self._pattern and self._pattern.groupindex and key not in self._pattern.groupindex:
            raise DeclarationError(
                f"Source '{source}': its pattern has no group '{key}'. Name one as the key."
            )

    def records(self, result: Any) -> list[JsonObject]:
        for step in self._path if result else ():
            result = self.field(_parsed(result), step)
        result = result if self._pattern else _parsed(result)
        if self._pattern and isinstance(result, dict):  # Text, in whatever field the server wraps it.
            result = [text for text in result.values() if isinstance(text, str)]
        found: list[Any] = []
        for item in result if isinstance(result, list) else [result]:
            is_text = isinstance(item, str) and (self._pattern or item is result)
            found += self._in_text(item) if is_text else [_parsed(item)]
        return [
            item if isinstance(item, dict) else {self.key: item}
            for item in found
            if item not in (None, "", {})
        ]

    def _in_text(self, text: str) -> list[Any]:
        if self._pattern is None:
            return [line.strip() for line in text.splitlines()]
        matches = self._pattern.finditer(text.replace("\r\n", "\n"))
        return [match.groupdict() or match[min(1, self._pattern.groups)] for match in matches]

    def field(self, record: Any, name: str) -> Any:
        if not isinstance(record, dict) or name not in record:
            there = ", ".join(list(record)[:20]) if isinstance(record, dict) else "none"
            raise ToolError(
                f"Source '{self.source}' is set up wrongly: it reads the field '{name}', "
                f"and there are: {there}. Tell the operator."
            )
        return record[name]


def from_tool(
    reader: Reader,
    call: Callable[[JsonObject], Awaitable[Any]],
    arguments: Template,
    where: Template,
    label: str,
    provenance: bool,
) -> Source[JsonObject]:
    asks_for_one = "value" in arguments.inputs

    def key(record: JsonObject) -> str:
        return str(reader.field(record, reader.key))

    async def fetch(inputs: Mapping[str, Any]) -> list[JsonObject]:
        wanted = where.fill(inputs).items()
        # An argument that the call left out is left out here too, so that the same default holds.
        given = {name: value for name, value in arguments.fill(inputs).items() if value is not None}
        try:
            result = await call(given)
            meaning = read_result(result, is_write=False, arguments=given)
            if meaning.status is Status.FAILED:
                raise ServerRefusal(meaning.message)
        except ServerRefusal:
            # MCP has no other way to say "no such record".
            if asks_for_one:
                return []
            raise
        return [
            r for r in reader.records(result) if all(str(reader.field(r, f)) == str(v) for f, v in wanted)
        ]

    async def find(**inputs: Any) -> list[JsonObject]:
        # Whatever the tool takes for a match, a near one is never substituted.
        value, records = inputs["value"], await fetch(inputs)
        # Text has only strings, where the tool may need its number back.
        exact = [record | {reader.key: value} for record in records if key(record) == str(value)]
        return exact or await Vocabulary(records, key).find(value)

    async def suggest(**inputs: Any) -> list[JsonObject]:
        return Vocabulary(await fetch(inputs), key).suggest(inputs["value"])

    names = [*arguments.inputs, *where.inputs]
    suggest_hook = None if asks_for_one else _asking(suggest, names)
    return _source(reader, _asking(find, names), suggest_hook, label, provenance)


def from_sql(
    name: str, engine: sa.Engine, sql: str, suggest: str | None, arguments: Template, key: str, label: str
) -> Source[JsonObject]:
    """Each query is tried at once, so that a typo stops the start and not a call."""

    def hook(text: str) -> Any:
        query = _tried(engine, text, arguments.keys, [key, *_label_fields(label)])

        def rows(**inputs: Any) -> list[JsonObject]:
            value = inputs["value"]
            if storable(str(value)) == str(value):
                # A value that its column could not hold matches nothing. Nothing is ever committed.
                with contextlib.suppress(sa.exc.DataError, OverflowError), engine.connect() as connection:
                    found = connection.execute(query, {"value": value} | arguments.fill(inputs))
                    return [dict(row) for row in found.mappings().fetchmany(MAX_CANDIDATES)]
            return []

        return _asking(rows, arguments.inputs)

    if "value" not in _parameters(sql):
        raise DeclarationError("The query never uses the identifier. Compare it, as in WHERE id = :value.")
    if "value" in arguments.keys:
        raise DeclarationError(
            "In a query, :value is always the identifier. Remove `value` from the arguments."
        )
    for argument in arguments.keys:
        if argument not in (*_parameters(sql), *_parameters(suggest or "")):
            raise DeclarationError(
                f"No query uses the argument '{argument}'. Add a condition on :{argument}."
            )
    return _source(Reader(name, "", None, key), hook(sql), hook(suggest) if suggest else None, label, True)


def _parameters(sql: str) -> list[str]:
    return list(sa.text(sql).compile().params)


def _tried(engine: sa.Engine, sql: str, given: Collection[str], fields: Iterable[str]) -> sa.TextClause:
    if not re.match(r"(?i)(?:\s|--.*\n|\()*(?:select|with)\b", sql):
        raise DeclarationError("A source only reads. Start its query with SELECT or WITH.")
    for name in _parameters(sql):
        if name not in ("value", *given):
            raise DeclarationError(
                f"Nothing fills :{name}. Add it to the source's arguments, as in {name}: $scope.{name}"
            )
    try:
        with engine.connect() as connection:
            columns = list(connection.execute(sa.text(sql), dict.fromkeys(_parameters(sql))).keys())
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0].rstrip(".")
        raise DeclarationError(
            f"The query failed: {cause}. Correct it; a :parameter takes no quotes."
        ) from None
    for field in fields:
        if field not in columns:
            raise DeclarationError(f"The query gives no column '{field}'. There are: {', '.join(columns)}.")
    return sa.text(sql)


def _source(reader: Reader, find: Any, suggest: Any, label: str, provenance: bool) -> Source[JsonObject]:
    fields = _label_fields(label)

    def describe(record: JsonObject) -> str:
        values = {name: reader.field(record, name) for name in fields}
        return str(values[label]) if fields == [label] else label.format_map(values)

    return Source[JsonObject](
        reader.source,
        find=find,
        suggest=suggest,
        key=lambda record: reader.field(record, reader.key),
        label=describe if label else None,
        provenance=provenance,
    )


def _label_fields(label: str) -> list[str]:
    """A label is a template of fields, or one field's name."""
    try:
        fields = [name for _, name, _, _ in string.Formatter().parse(label) if name]
    except ValueError as error:
        raise DeclarationError(f"The label '{label}' is not valid ({error}). Put fields in braces.") from None
    return [re.split(r"[.\[]", name)[0] for name in fields] or ([label] if label else [])


def _asking(hook: Any, names: Iterable[str]) -> Any:
    """The gate gives a hook what its signature names, and resolves those arguments first."""
    asked = dict.fromkeys(["value", "ctx", *names])
    try:
        hook.__signature__ = inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY) for n in asked]
        )
    except ValueError as error:
        raise DeclarationError(f"A source cannot read that argument: {error}. Use another.") from None
    return hook


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return loads(value)
    return value
