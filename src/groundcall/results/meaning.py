"""What a result means: the call worked, it did nothing, or nobody can tell."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from groundcall.core.jsontext import storable
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.results.futures import is_unfinished
from groundcall.results.objects import attributes, declared_fields, unwrapped
from groundcall.results.responses import response_in
from groundcall.results.search import Search
from groundcall.results.secrets import without_credentials
from groundcall.results.signs import Sign
from groundcall.results.wording import NO_ERROR, Says

_MAX_MESSAGE = 4000
UNEXPLAINED = "The tool reported an error."
_UNREADABLE = "The tool failed: its result could not be read."
_NO_ARGUMENTS: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Meaning:
    status: Status
    """`OK`, `FAILED` or `UNKNOWN`. A read is never `UNKNOWN`."""
    message: str = ""
    """If it failed: what the model and the user may read."""
    doubt: str = ""
    """If it is unknown: the sign that could not be settled, for staff. It holds no customer's data."""


_OK = Meaning(Status.OK)


def read_result(
    result: Any,
    *,
    is_write: bool,
    arguments: Mapping[str, Any] = _NO_ARGUMENTS,
    is_error: Callable[[Any], object] | None = None,
) -> Meaning:
    """Say what a tool's result means. It never raises, and consumes no generator.

    `is_write` is false for a read, of which only errors count. `arguments` are the call's, as plain
    values: what only echoes one of them is no sign. `is_error` is the tool's own function of the result,
    which takes the place of the rules.
    """
    try:
        if is_error is not None:
            return _ask(is_error, result, is_write=is_write)
        signs = Search(arguments, is_write=is_write).of(result)
    except Exception as error:
        return _unclear(f"reading its result raised {type(error).__name__}", is_write=is_write)
    if not signs:
        return _OK
    if is_write:
        return _weigh(signs)
    errors = [sign for sign in signs if sign.is_error]
    return _failed(errors) if errors else _OK


def _weigh(signs: list[Sign]) -> Meaning:
    """A wrong `failed` invites a second try, so it takes a plain failure that nothing contradicts."""
    first = {sign.says: sign.what for sign in reversed(signs)}
    if Says.DOUBT in first:
        return Meaning(Status.UNKNOWN, doubt=f"it returned {first[Says.DOUBT]}")
    if Says.FAILURE in first and Says.SUCCESS in first:
        return Meaning(Status.UNKNOWN, doubt=f"it returned {first[Says.SUCCESS]}, but {first[Says.FAILURE]}")
    if Says.FAILURE in first:
        return _failed(signs)
    if Says.TROUBLE in first:
        return Meaning(Status.UNKNOWN, doubt=f"it returned {first[Says.TROUBLE]}")
    return _OK


def _failed(signs: list[Sign]) -> Meaning:
    message = next((sign.message for sign in signs if sign.message.strip()), UNEXPLAINED)
    return Meaning(Status.FAILED, message=storable(without_credentials(message)[:_MAX_MESSAGE]))


def _unclear(doubt: str, *, is_write: bool) -> Meaning:
    return Meaning(Status.UNKNOWN, doubt=doubt) if is_write else Meaning(Status.FAILED, message=_UNREADABLE)


def _ask(is_error: Callable[[Any], object], result: Any, *, is_write: bool) -> Meaning:
    try:
        answer = is_error(result)
    except Exception as error:
        log.error("An is_error function raised. It must take whatever its tool returns.", exc_info=error)
        return _unclear(f"its is_error raised {type(error).__name__}", is_write=is_write)
    is_yes = _yes_or_no(answer)
    if is_yes is None:
        if inspect.iscoroutine(answer):
            answer.close()
        log.error("An is_error function returned a %s. Return True or False.", type(answer).__name__)
        return _unclear(f"its is_error returned a {type(answer).__name__}", is_write=is_write)
    if not is_yes:
        return _OK
    # The verdict is given, and the rules only look for the tool's own words.
    message = result if isinstance(result, str) else read_result(result, is_write=False).message
    return _failed([Sign(Says.FAILURE, "", message="" if message == _UNREADABLE else message)])


def _yes_or_no(answer: Any) -> bool | None:
    """None if it is neither. `result.get("error")` answers with the error itself, or with nothing."""
    if is_unfinished(answer) or callable(answer) or isinstance(answer, Iterator) or response_in(answer):
        return None
    answer = unwrapped(answer)
    if answer is None or isinstance(answer, bool | int | bytes | Mapping | re.Match | BaseException):
        return bool(answer)
    if isinstance(answer, str):
        return None if answer.strip().lower() in NO_ERROR else bool(answer)
    if isinstance(answer, list | tuple | set):
        # `(False, why)` and `[False, False]` are true to Python.
        return None if any(item is None or item is False for item in answer) else bool(answer)
    return bool(answer) if declared_fields(answer) or attributes(answer) else None
