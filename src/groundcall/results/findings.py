"""What `verify`, `reconcile` or `success` found, since each may answer with the thing that it looked for.

`(False, why)`, an HTTP 404, `{"data": []}` and a query with no rows are true to Python, and none is a yes.
An answer is one only if it reads as a success and holds something.
"""

import contextlib
import itertools
import json
import re
from collections.abc import AsyncIterable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from groundcall.core.answers import Answer
from groundcall.core.states import Status
from groundcall.results import wording
from groundcall.results.futures import is_statement
from groundcall.results.meaning import read_result
from groundcall.results.objects import attributes, declared_fields, is_orm_instance, unwrapped
from groundcall.results.responses import response_in
from groundcall.results.wording import Field

_MAX_ROWS = 1000
_MAX_DEPTH = 6
# What a cursor, a result, a query, a queryset or the iterator of a list has. Reading these has no effect.
_ROW_METHODS = ("fetchone", "first", "exists", "__length_hint__")

# Names are as `status_word` spells them.
_FOUND_FLAG = re.compile(r"(?:\w+_)?(?:found|exists?|present|matched|verified|happened)(?<!not_found)")
_COUNT = re.compile(r"(?:total_?)?(?:count|size|results|items|hits)?|(?:result|row|match)_?count|num_found")
_PAGING = re.compile(
    r"[_@].*|object|kind|url|self|links|etag|jsonrpc|took|query|filters?|limit|offset|has_more|response_metadata"
    r"|(?:\w+_)?(?:page|pages|paging|pagination|cursor)(?:_\w+)?|next(?:_\w+)?"
)
_ENVELOPE_FIELDS = (wording.OUTCOME_FIELDS - {Field.STATUS}) | {Field.MESSAGE, Field.ASIDE}
_REPORT_FIELDS = wording.OUTCOME_FIELDS | {Field.MESSAGE}
_ENVELOPE_STATUS = re.compile(r"(?i)ok|success|true|2\d\d")
_NOTHING = re.compile(r"(?i)|no|none|false|no (?:\w+ ){0,3}(?:found|results?|match(?:es)?|rows?|records?)\.?")
_MISSING = re.compile(
    r"(?i)\bnot.?found\b|_not_found\b|\bno.such\b|\bno.such_|\b(?:does.?n.?t|does.not).exist\b"
    r"|\bno (?:\w+ ){1,3}(?:found|with|matches)\b|\bno (?:match|matches|results?)\b|^resource_missing$|^404$"
)


@dataclass(frozen=True, slots=True)
class Evidence:
    answer: Answer
    """`NO` only for `False` itself: an empty search does not prove that nothing happened."""
    found: Any = None
    """For a yes, the hook's answer. The rows of a lazy one, which cannot be read twice."""


def read_finding(value: Any) -> Evidence:
    """Read a hook's answer. It may run a query that the hook returned, so call it in the hook's thread."""
    if value is False:
        return Evidence(Answer.NO)
    if callable(value):  # `lambda order: order.is_paid`, where that is a method.
        return Evidence(Answer.UNCLEAR)
    # What raises when it is read, such as a closed cursor, has shown nothing.
    with contextlib.suppress(Exception):
        if _has_rows(value):
            value = list(itertools.islice(value, _MAX_ROWS))
        if read_result(value, is_write=True).status is Status.OK and _holds_something(value, ()):
            return Evidence(Answer.YES, value)
    return Evidence(Answer.UNCLEAR)


def is_found(value: Any) -> bool:
    """Whether `read_finding` says yes."""
    return read_finding(value).answer is Answer.YES


def tells_of_no_record(value: Any) -> bool:
    """Whether it says that nothing was found, and no more. A real job may have failed for a missing file."""
    if isinstance(value, str):
        return _MISSING.search(value) is not None
    if not isinstance(value, Mapping):
        return False
    says_so = False
    for name, member in value.items():
        field = wording.field_named(str(name))
        if name in ("found", "exists"):
            says_so |= member is False
        elif field in _REPORT_FIELDS:
            says_so |= _MISSING.search(str(member)) is not None
        elif field not in (Field.IDENTITY, Field.ASIDE):
            return False
    return says_so


def _has_rows(value: Any) -> bool:
    is_lazy = isinstance(value, Iterable) and any(hasattr(type(value), name) for name in _ROW_METHODS)
    return is_lazy and declared_fields(value) is None


def _holds_something(value: Any, within: tuple[int, ...]) -> bool:
    """`within` has the ids of the values that this one lies in."""
    if len(within) > _MAX_DEPTH or id(value) in within:
        return False
    within = (*within, id(value))
    value = unwrapped(value)
    if isinstance(value, str | bytes):
        return _text_holds_something(value, within)
    if value is None or isinstance(value, int | float) or is_orm_instance(value):
        return bool(value)
    response = response_in(value)
    if response is not None:
        return _holds_something(response.body, within)
    fields = declared_fields(value)
    if fields is not None:
        return _fields_hold_something(fields, within)
    if isinstance(value, Collection):
        if all(isinstance(item, bool | None) for item in value):
            return len(value) > 0 and all(value)
        return any(_holds_something(item, within) for item in value)
    if isinstance(value, Iterable | AsyncIterable) or is_statement(value):
        return False  # Nobody has looked inside it.
    fields = attributes(value)
    return bool(value) and (not fields or _fields_hold_something(fields, within))


def _text_holds_something(value: str | bytes, within: tuple[int, ...]) -> bool:
    text = (value if isinstance(value, str) else value.decode(errors="replace")).strip()
    try:
        return _holds_something(json.loads(text), within)
    except ValueError:
        return _NOTHING.fullmatch(text) is None


def _fields_hold_something(fields: Mapping[Any, Any], within: tuple[int, ...]) -> bool:
    """An envelope's own fields, such as `object`, `has_more` or the id that was searched for, are no find."""
    content = {
        wording.status_word(str(name)): value
        for name, value in fields.items()
        if _is_content(str(name), value)
    }
    has_id = any(value for name, value in fields.items() if wording.field_named(str(name)) is Field.IDENTITY)
    if not content:
        return has_id or any(_is_success(str(name), value) for name, value in fields.items())
    empty = {name for name, value in content.items() if not _holds_something(value, within)}
    if any(_is_the_answer(name, has_id=has_id) for name in empty):
        return False
    full = content.keys() - empty
    if not has_id and any(_is_container(content[name]) for name in empty):
        # Beside an empty list, words and numbers only describe the search.
        return any(_is_container(content[name]) for name in full)
    return bool(full)


def _is_content(name: str, value: Any) -> bool:
    field = wording.field_named(name)
    if field is Field.STATUS:
        return not _ENVELOPE_STATUS.fullmatch(str(unwrapped(value)))
    is_frame = field in _ENVELOPE_FIELDS or field is Field.IDENTITY
    return not is_frame and not _PAGING.fullmatch(wording.status_word(name))


def _is_success(name: str, value: Any) -> bool:
    return wording.field_named(name) in (Field.SUCCESS_FLAG, Field.STATUS) and bool(value)


def _is_the_answer(name: str, *, has_id: bool) -> bool:
    """Whether nothing was found if this field is empty. A record may have no `items`, or a `total` of 0."""
    if has_id:
        return name in ("found", "exists", "results")
    return wording.field_named(name) is Field.WRAPPER or bool(
        _COUNT.fullmatch(name) or _FOUND_FLAG.fullmatch(name)
    )


def _is_container(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return False
    return isinstance(value, Iterable) or declared_fields(value) is not None
