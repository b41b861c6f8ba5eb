"""What the fields that report an outcome say: `error`, `success`, `status` and their like."""

import dataclasses
import re
from collections.abc import Mapping
from enum import Enum
from http import HTTPStatus
from typing import Any

from groundcall.core.errors import ToolError
from groundcall.results import wording
from groundcall.results.echoes import Echoes
from groundcall.results.objects import PLAIN_TYPES, declared_fields, unwrapped
from groundcall.results.signs import Sign, error_sign, of_exit_code, of_http_status
from groundcall.results.wording import Field, Says, has_identity

_DATA_FIELDS = (None, Field.WRAPPER, Field.IDENTITY, Field.NAMED_STATUS, Field.PAST, Field.LAST)


class OutcomeFields:
    """Reads one field at a time, in the light of the fields beside it and of the call's arguments."""

    def __init__(self, echoes: Echoes, *, is_write: bool) -> None:
        self._echoes = echoes
        self._is_write = is_write

    def of(self, field: Field, name: str, value: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        """The signs in the field `name`, which is one of `fields`."""
        if field is Field.KIND:
            return self._of_kind(value, fields)
        if field is Field.STATUS and not isinstance(value, bool):
            return [_in_context(sign, fields) for sign in self.of_status(name, value)]
        value = unwrapped(value)
        is_usual = bool(value) == (field in (Field.SUCCESS_FLAG, Field.STATUS))
        if callable(value) or (not is_usual and self._echoes.has(name, value)):
            return []
        match field:
            case Field.ERROR:
                return self._of_error(value, fields)
            case Field.ERROR_DETAIL if _is_set(value):
                return [Sign(Says.TROUBLE, f"a field `{name}`", is_error=not has_identity(fields))]
            case Field.ERRORS | Field.FAILURES if _is_set(value):
                return [_of_failures(field, name, value, fields)]
            case Field.SUCCESS_FLAG | Field.STATUS:
                return _of_flag(name, value, fields)
            case Field.CODE if isinstance(value, int) and value >= 400 and value in wording.HTTP_STATUSES:
                says = Says.TROUBLE if wording.http_says(value) is Says.FAILURE else Says.DOUBT
                return [] if _has_data(fields) else [Sign(says, f"a `code` of {value}", is_error=True)]
            case Field.EXIT_CODE if isinstance(value, int):
                return [_in_context(sign, fields) for sign in of_exit_code(value)]
        return []

    def _of_error(self, error: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        if isinstance(error, BaseException) and not isinstance(error, ToolError):
            # Its text is never shown. Whether it plainly did nothing is for `causes.py` to say.
            return [Sign(Says.FAILURE, "an `error`", is_error=True)]
        if isinstance(error, str) and not error.strip() and _says_no_more(fields):
            # `str(error)` is empty for a timeout of asyncio or httpx.
            return [Sign(Says.DOUBT, "an empty `error` and no data", is_error=True)]
        if not error:
            return []
        if not _is_set(error):
            return [Sign(Says.TROUBLE, "an `error` that may mean that there is none", is_error=True)]
        # A read's error that names its argument must not come to vouch for it.
        echoed = self._echoes.names_of(error) if isinstance(error, str) and self._is_write else []
        if any("error" in name.lower() or wording.FREE_TEXT_ARGUMENT.search(name) for name in echoed):
            return []
        message = str(error) if isinstance(error, str | ToolError) else _message(error) or _message(fields)
        # An error may do no more than name the argument that was wrong.
        return [error_sign(Says.TROUBLE if echoed else Says.FAILURE, "an `error`", message)]

    def _of_kind(self, kind: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        """An error taken out of its envelope, as in `{"type": "card_error", "message": ...}`."""
        if not isinstance(kind, str) or not kind.lower().endswith("error"):
            return []
        if has_identity(fields) or self._echoes.names_of(kind):
            return []
        return [Sign(Says.TROUBLE, "an object whose `type` is an error", is_error=True)]

    def of_false_deed(self, name: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        """`{"paid": False}` with at most an excuse and the call's own arguments. A new invoice has more."""
        if not (self._is_write and wording.DEED_FLAGS.fullmatch(str(name))) or self._echoes.has(name, False):
            return []
        is_all_it_says = all(
            wording.field_named(str(other)) in (Field.MESSAGE, Field.ASIDE)
            or value is None
            or value is False
            or (isinstance(value, str | int) and self._echoes.names_of(value))
            for other, value in fields.items()
        )
        return [Sign(Says.TROUBLE, f"a false `{name}`")] if is_all_it_says else []

    def of_named_status(self, name: str, status: Any) -> list[Sign]:
        """As in `refund_status`. It may be about something other than this write, so it settles nothing."""
        is_number = isinstance(status, int) and not isinstance(status, Enum)
        if is_number and (name.lower().endswith("result") or status not in wording.HTTP_STATUSES):
            return []
        if isinstance(status, str) and status.lower() in ("unknown", "partial"):
            return []  # What many records say of a check that nobody has made, or of a split delivery.
        if all(sign.says is Says.SUCCESS for sign in self.of_status("status", status)):
            return []
        return [Sign(Says.TROUBLE, "a status of one of its parts that tells of a failure")]

    def of_status(self, name: str, status: Any) -> list[Sign]:
        """A status as a word, an enum's member or an HTTP code."""
        if isinstance(status, Enum) and not isinstance(status, HTTPStatus):
            return self.of_status(name, status.value) or self._of_member_name(name, status)
        status = unwrapped(status)
        if isinstance(status, str) and len(status) == 3 and status.isdecimal():
            status = int(status)
        if isinstance(status, int):
            is_echo = any(re.search(r"(?i)status|code", each) for each in self._echoes.names_of(status))
            return of_http_status(status) if 300 <= status < 600 and not is_echo else []
        if not isinstance(status, str) or len(status) > wording.LONGEST_STATUS:
            return []
        word = wording.status_word(status)
        says = wording.status_says(word)
        if says is None:
            is_message = wording.opening_says(status) is not None and not self._echoes.names_of(status)
            return [Sign(Says.TROUBLE, f"a `{name}` that reads as an error")] if is_message else []
        echoed = [] if says is Says.SUCCESS else self._echoes.names_of(status)
        if not all(map(wording.FREE_TEXT_ARGUMENT.search, echoed)):
            return []
        # A refund whose reason is "declined" can itself be declined.
        says = Says.TROUBLE if echoed and says is Says.FAILURE else says
        quoted = f"the {name} `{word}`" if wording.is_listed(word) else f"a `{name}` that tells of a failure"
        return [Sign(says, quoted, is_error=word in wording.ERROR_STATUSES)]

    def _of_member_name(self, name: str, member: Enum) -> list[Sign]:
        """As in `FAILED = 2`, where only the name says anything."""
        return [] if self._echoes.names_of(member.value) else self.of_status(name, member.name)


def _of_flag(name: str, flag: Any, fields: Mapping[Any, Any]) -> list[Sign]:
    spelled = flag.strip().lower() if isinstance(flag, str) else None
    if flag is False or spelled == "false":
        message = _message(fields)
        # Of a read, a false flag can be the very answer. With an excuse and no record, it is an error.
        is_envelope = name.lower() == "success" and bool(message) and not has_identity(fields)
        sign = error_sign(Says.FAILURE, f"a false `{name}`", message)
        return [dataclasses.replace(sign, is_error=is_envelope)]
    if flag is None or spelled in ("", "0", "no") or (flag == 0 and not _has_other_count(name, fields)):
        return [Sign(Says.TROUBLE, f"a `{name}` that is neither true nor false")]
    return [Sign(Says.SUCCESS, f"a true `{name}`")] if flag else []


def _of_failures(field: Field, name: str, failures: Any, fields: Mapping[Any, Any]) -> Sign:
    if failures is True and name.lower() == "failed":
        return Sign(Says.FAILURE, "a true `failed`", message=_message(fields))
    # GraphQL's shape. A record that was read may have `errors` of its own, or a count of them.
    is_error = field is Field.ERRORS and not isinstance(failures, int) and not _has_data(fields, but="data")
    if _has_data(fields):
        return Sign(Says.DOUBT, f"`{name}` beside data", is_error)
    return Sign(Says.TROUBLE, f"`{name}`", is_error)


def _in_context(sign: Sign, fields: Mapping[Any, Any]) -> Sign:
    """A status, with what the fields beside it add."""
    if sign.says is Says.SUCCESS:
        return sign
    # How Stripe tells a declined payment from one that has not been tried.
    if fields.get("status") == "requires_payment_method" and fields.get("last_payment_error"):
        return Sign(Says.FAILURE, "a declined payment", message=_message(fields["last_payment_error"]))
    if sign.says is Says.FAILURE:
        explained = error_sign(sign.says, sign.what, _message(fields) or sign.message)
        sign = dataclasses.replace(explained, is_error=sign.is_error)
    return dataclasses.replace(sign, is_error=sign.is_error and not has_identity(fields))


def _is_set(value: Any) -> bool:
    return bool(value) and not (isinstance(value, str) and value.strip().lower() in wording.NO_ERROR)


def _has_data(fields: Mapping[Any, Any], *, but: str = "") -> bool:
    return any(
        name != but
        and wording.field_named(str(name)) in _DATA_FIELDS
        and (type(value) not in PLAIN_TYPES or bool(value))
        for name, value in fields.items()
    )


def _says_no_more(fields: Mapping[Any, Any]) -> bool:
    """Whether they hold no data, no success and no reason: at most, that something went wrong."""
    return all(
        value is None
        or value is False
        or (isinstance(value, str) and value.strip().lower() in ("", "error", "failed", "failure"))
        for name, value in fields.items()
        if wording.field_named(str(name)) is not Field.ASIDE
    )


def _has_other_count(name: str, fields: Mapping[Any, Any]) -> bool:
    """As in `{"success": 0, "skipped": 3}`."""
    return any(
        other != name and type(value) is int and wording.field_named(str(other)) in (None, Field.FAILURES)
        for other, value in fields.items()
    )


def _message(holder: Any) -> str:
    fields = {} if type(holder) in PLAIN_TYPES - {dict} else declared_fields(holder) or {}
    for name, value in fields.items():
        if isinstance(value, str) and wording.field_named(str(name)) is Field.MESSAGE:
            return value
    return ""
