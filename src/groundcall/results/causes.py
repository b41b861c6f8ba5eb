"""Whether the cause of a failure leaves the outcome open, wherever in the result it is given.

After a server's error or a lost connection the work may have been done, and another try would repeat it.
"""

from collections.abc import Mapping
from typing import Any

from groundcall.core.errors import ToolError
from groundcall.results import wording
from groundcall.results.echoes import Echoes
from groundcall.results.objects import attribute, attributes, declared_fields, unwrapped
from groundcall.results.responses import response_in
from groundcall.results.wording import Field, Says

_MAX_DEPTH = 4
_ERROR_FIELDS = frozenset({Field.ERROR, Field.ERROR_DETAIL, Field.ERRORS})
_CODE_FIELDS = _ERROR_FIELDS | {Field.STATUS, Field.NAMED_STATUS, Field.CODE}
_CAUSE_FIELDS = _CODE_FIELDS | {Field.MESSAGE, Field.KIND}
_STATUS_ATTRIBUTES = ("http_status", "status_code", "status")


def leaves_outcome_open(failure: Mapping[Any, Any], echoes: Echoes) -> bool:
    """`failure` is the fields of a result that says it failed."""
    return _Causes(echoes).in_fields(failure, 0)


class _Causes:
    def __init__(self, echoes: Echoes) -> None:
        self._echoes = echoes
        self._seen: dict[int, Any] = {}

    def in_fields(self, fields: Mapping[Any, Any], depth: int) -> bool:
        # A record's other fields describe the record. Those of an envelope all describe the failure.
        is_record = wording.has_identity(fields)
        for name, value in fields.items():
            field = wording.field_named(str(name))
            if field in (Field.ASIDE, Field.PAST) or (is_record and field not in _CAUSE_FIELDS):
                continue
            if self._in_value(field, unwrapped(value), depth + 1):
                return True
        return False

    def _in_value(self, field: Field | None, value: Any, depth: int) -> bool:
        if isinstance(value, int) or (isinstance(value, str) and len(value) == 3 and value.isdecimal()):
            return field in _CODE_FIELDS and (500 <= int(value) < 600 or int(value) in (408, 409))
        if isinstance(value, str):
            return wording.may_have_worked(value) and not self._echoes.names_of(value)
        if isinstance(value, BaseException):
            return not isinstance(value, ToolError) and not _is_refusal(value)
        if value is None or depth > _MAX_DEPTH or id(value) in self._seen:
            return False
        self._seen[id(value)] = value
        if response_in(value) is not None:
            return field in _ERROR_FIELDS and not _is_refusal(value)
        fields = declared_fields(value)
        if fields is None and isinstance(value, list | tuple):
            return any(self._in_value(field, item, depth + 1) for item in value)
        if fields is None and field in _ERROR_FIELDS:
            fields = attributes(value)
        return fields is not None and self.in_fields(fields, depth)


def _is_refusal(error: Any) -> bool:
    """Whether an exception or a response plainly has a 4xx status that says nothing was done."""
    response = attribute(error, "response")
    if attribute(response, "history") or attribute(error, "history"):
        return False  # The status is that of a later request than the one that the tool made.
    statuses = [attribute(holder, name) for holder in (error, response) for name in _STATUS_ATTRIBUTES]
    if isinstance(response, dict):  # boto3's.
        statuses.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    return {wording.http_says(status) for status in statuses if isinstance(status, int)} == {Says.FAILURE}
