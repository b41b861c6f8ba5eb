"""What a tool's result is made of: whole values, and texts that other values may stand inside.

A backend fills a record's fields, but anybody may have written a mail's body. So a text has fields only if
all of it is a record, in JSON, YAML, CSV or Python's notation. A text that merely holds one is prose.
"""

import contextlib
import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import pydantic_core

from groundcall.core.cached import cached_property
from groundcall.core.jsontext import loads
from groundcall.grounding.mentions import Passage, Wanted

_DEEPEST = 4
"""How often a record may be packed in a string of another."""
_LONGEST_YAML = 200_000
"""Its parser is slow, so a longer text is prose."""

# Fields that hold what somebody wrote, even if that somebody wrote JSON.
_WRITTEN = re.compile(
    r"(?i)(?:body|text|content|message|description|note|comment|subject|title|snippet|summary|memo|html"
    r"|markdown|page|preview|review|bio|reason)s?$"
)
_JSON_PIECE = re.compile(r'((?:[^"\\]++|\\.?)*+)(?:"|\Z)', re.DOTALL)
_BETWEEN_STRINGS = re.compile(r"\s*+[,:\]}](?:[\s,:\[\]{}]++|-?\d[\d.eE+-]*+|true|false|null)*+")
_NUMBER = re.compile(r"-?\d[\d.eE+-]*+")
_CUT_WORD = re.compile(r"[\w.@+\\-]*+")

_OPENS_LITERAL = re.compile(r"[\[{(]|[A-Za-z_][\w.]*+\(|[a-z_]\w*+=['\"\d]")
_LITERAL_PIECE = re.compile(
    r"""(?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')|(?P<number>-?\d[\d.eE+-]*+)(?=[\s,:)\]}>])"""
    r"|[\s,:\[\]{}()>]++|[A-Za-z_][\w.]*+[(=]|<[\w.]++:|None|True|False|null|true|false|datetime\.[\w.]++"
)
_CUT_LITERAL = re.compile(r"""(?:["'][^\n]*+|[\w.-]*+|…)\s*+(?:[\[(<]?[^\n]{0,40}truncated[^\n]{0,60})?""")

_FIELD = re.compile(r"[a-z_][\w-]*+")
_YAML_MARGIN = re.compile(r"""-(?: |$)|[^\s#%][^:]{0,80}+:(?: |$)|['"]$|---$""")
_COLUMN = re.compile(r"[^\W\d][\w-]*+(?: [\w#-]++){0,2}")
_ITEM = re.compile(r"(?=\S*?[\d@])[\w#@.+-]++")


class Contents:
    """A result, parsed."""

    def __init__(self, text: str) -> None:
        self._whole: list[str] = []
        self._cut: list[str] = []
        self._read_result(text, depth=0)

    def has_whole(self, wanted: Wanted) -> bool:
        """Whether the value is all of one value or key."""
        return not self._keys.isdisjoint(wanted.keys)

    @cached_property
    def prose(self) -> Passage:
        """All of its texts, unpacked. The bar keeps two neighbours from being read as one number."""
        return Passage(" | ".join(self._whole + self._cut))

    def excerpt(self, wanted: Wanted) -> str:
        """The words around a value in the one text that has it, without the names of fields."""
        for passage in map(Passage, self._whole + self._cut):
            if span := passage.find(wanted):
                return passage.excerpt(span)
        return ""

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(Wanted(text).key for text in set(self._whole))

    def _read_result(self, text: str, *, depth: int) -> None:
        """Take a text that is all that a tool returned."""
        text = text.strip()
        try:
            value = loads(text)
        except ValueError:
            if not self._read_literal(text):
                self._whole += _yaml_values(text) or _table_cells(text) or [text]
            return
        match value:
            case {"status": "ok", "result": str(head), "truncated": dict()} if not depth:
                self._read_head(head)
            case {"status": "ok", "result": {"text": str(part), "end": int(end), "characters": int(size)}}:
                self._read_slice(part, cut_before=end > len(part), cut_after=end < size)
            case {"status": "ok", "result": result} if len(value) == 2 and not depth:
                self._read_returned(result, depth=depth)
            case float():  # Its text has digits that a float would lose.
                self._whole.append(text)
            case _:
                self._read_returned(value, depth=depth)

    def _read_returned(self, value: Any, *, depth: int) -> None:
        if isinstance(value, str) and depth < _DEEPEST:
            self._read_result(value, depth=depth + 1)
        else:
            self._read_json(value, depth=depth, is_written=False)

    def _read_json(self, value: Any, *, depth: int, is_written: bool) -> None:
        if isinstance(value, dict):
            self._whole += value
            for name, member in value.items():
                holds_writing = bool(_WRITTEN.search(name)) and not _is_wrapper(value)
                self._read_json(member, depth=depth, is_written=holds_writing)
        elif isinstance(value, list):
            for member in value:
                self._read_json(member, depth=depth, is_written=is_written)
        elif isinstance(value, str):
            packed = None if is_written or depth >= _DEEPEST else _packed(value)
            if packed is None:
                self._whole.append(value)
            else:
                self._read_json(packed, depth=depth + 1, is_written=False)
        elif value is not None and not isinstance(value, bool):
            self._whole.append(str(value))

    def _read_head(self, head: str) -> None:
        """Take the start of a result's JSON text. If the tool returned a string, that may hold a record."""
        if head.startswith('"'):
            with contextlib.suppress(ValueError):
                text = pydantic_core.from_json(head, allow_partial="trailing-strings")
                if self._read_literal(text):
                    return
        self._read_slice(head, cut_before=False, cut_after=True)

    def _read_slice(self, part: str, *, cut_before: bool, cut_after: bool) -> None:
        """Take a part of a JSON text. Each bare quote in it starts or ends a string, wherever it was cut."""
        if cut_before:  # The cut may have taken the backslash of a quote, or the start of a word.
            part = _without_first_word(part.lstrip('\\"'))
        if cut_after:
            part = _without_last_word(part)
        pieces = _JSON_PIECE.findall(part + " ")[:-1]
        for at, piece in enumerate(pieces):
            is_first, is_last = at == 0, at == len(pieces) - 1
            is_outside = not cut_before if is_first else _BETWEEN_STRINGS.fullmatch(piece)
            if is_outside:
                self._whole += _NUMBER.findall(piece)
            else:
                (self._cut if is_first or is_last else self._whole).append(_unquoted(piece))

    def _read_literal(self, text: str) -> bool:
        """Take Python's notation, JSON lines, or JSON that was cut short. False if it is none of them."""
        if not _OPENS_LITERAL.match(text):
            return False
        values, at = [], 0
        while piece := _LITERAL_PIECE.match(text, at):
            at = piece.end()
            if piece["string"] or piece["number"]:
                values.append(piece["number"] or _unquoted(piece["string"][1:-1]))
        rest = text[at:]
        # What follows a closed record is not the rest of it.
        if rest and (text[:at].rstrip().endswith(("}", "]", ")")) or not _CUT_LITERAL.fullmatch(rest)):
            return False
        if values:
            self._whole += values
            self._cut.append(_without_last_word(rest.rstrip(".…")))
        return bool(values)


def _is_wrapper(fields: dict[str, Any]) -> bool:
    """An MCP text block or an HTTP response, whose `text` or `body` is the result itself."""
    is_response = isinstance(fields.get("status", fields.get("status_code")), int) and len(fields) == 2
    return is_response or fields.keys() == {"type", "text"}


def _packed(text: str) -> Any:
    if text.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return loads(text)
    return None


def _unquoted(inside: str) -> str:
    """A string's text. Escapes that JSON does not know are left for the search, which reads them too."""
    if "\\" in inside:
        with contextlib.suppress(ValueError):
            return str(loads('"' + inside.replace("\\'", "'") + '"'))
    return inside


def _without_first_word(text: str) -> str:
    return _CUT_WORD.sub("", text, count=1)


def _without_last_word(text: str) -> str:
    """What is left of `ord_12` at a cut may be `ord_1`, which is another value."""
    return _without_first_word(text[::-1])[::-1]


def _yaml_values(text: str) -> list[str]:
    """The keys and values of a record or a list in YAML. Empty for any other text."""
    margin = (line for line in text.splitlines() if line[:1].strip())
    if len(text) > _LONGEST_YAML or not text or not all(map(_YAML_MARGIN.match, margin)):
        return []
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        root = YAML(typ="base", pure=True).compose(text)
    except (YAMLError, RecursionError, ValueError):
        return []
    if root is None or root.id == "scalar":
        return []
    records = [root] if root.id == "mapping" else [item for item in root.value if item.id == "mapping"]
    is_one_line = root.id == "mapping" and len(root.value) == 1 and root.value[0][1].id == "scalar"
    return list(_scalars(root)) if all(map(_is_record, records)) and not is_one_line else []


def _is_record(mapping: Any) -> bool:
    """Programs name a field `iban`, or file a record under its key. People write `IBAN:` and `Pay to:`."""
    return all(
        key.id == "scalar"
        and (_FIELD.fullmatch(key.value) or (_ITEM.fullmatch(key.value) and value.id != "scalar"))
        for key, value in mapping.value
    )


def _scalars(root: Any) -> Iterator[str]:
    waiting, seen = [root], set()
    while waiting:
        node = waiting.pop()
        if id(node) in seen:  # An alias, which could repeat a node without end.
            continue
        seen.add(id(node))
        if node.id == "scalar":
            yield node.value
        elif node.id == "mapping":
            waiting += [part for pair in reversed(node.value) for part in reversed(pair)]
        else:
            waiting += reversed(node.value)


def _table_cells(text: str) -> list[str]:
    """The cells of a table with a header, or the lines of a list of codes. Empty for any other text."""
    lines = text.splitlines()
    if len(lines) < 2:
        return []
    if all(map(_ITEM.fullmatch, lines)):
        return lines
    try:
        header, *rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=lines[0].count), strict=True)
    except csv.Error:
        return []
    is_table = len(header) > 1 and all(map(_COLUMN.fullmatch, header))
    if not is_table or any(len(row) != len(header) for row in rows):
        return []
    return [cell for row in (header, *rows) for cell in row]
