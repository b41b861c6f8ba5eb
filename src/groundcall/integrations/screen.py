"""What the model may see of an adopted tool's output.

A framework makes its own text of what a function returned, and knows nothing of secrets or `max_result`.
So it gets the original only if the gate would have sent all of that too. Otherwise it gets the gate's reply.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import msgspec
import pydantic_core
from pydantic import BaseModel

from groundcall.core.jsontext import loads
from groundcall.gate.execution import result_fields
from groundcall.ledger.records import Call
from groundcall.results import as_json

_FILE_TYPES = ("image", "image_url", "file", "document")
_FILE_SOURCES = {"base64", "data", "file", "file_data", "file_id", "file_url", "image_url", "source", "url"}


@dataclasses.dataclass(frozen=True, slots=True)
class Screen:
    """For the output of one call that has just succeeded."""

    call: Call
    max_result: int

    def value(self, value: Any) -> Any:
        """The value itself if the model may see all of it, else the gate's reply for it."""
        call = self.call
        if value is not call.result:  # That one is written already, and an iterator can be read only once.
            call = msgspec.structs.replace(call, **result_fields(value, self.max_result))
        is_whole = call.reply_limit is None and _is_all_in(value, loads(call.result_json or "null"))
        return value if is_whole else call.reply

    def parts(self, output: Any, *, is_file: Callable[[Any], bool], as_part: Callable[[str], Any]) -> Any:
        """The same for output that may hold images and other files. They are not text, so they stay.

        `as_part` makes the framework's own form of a text that stands beside them.
        """
        parts = output if isinstance(output, list | tuple) else [output]
        files = [part for part in parts if is_file(part)]
        if not files:
            return self.value(output)
        others = [part for part in parts if not is_file(part)]
        shown = self.value(others)
        return output if shown is others else [as_part(shown), *files]


def is_file_block(part: Any) -> bool:
    """Whether it is an image or a file as a dict, and not a record that happens to have such a `type`."""
    if not isinstance(part, dict) or part.get("type") not in _FILE_TYPES or _FILE_SOURCES.isdisjoint(part):
        return False
    return _is_all_in(part, loads(as_json(part)))


def _is_all_in(value: Any, written: Any) -> bool:
    """Whether `written`, the gate's JSON for `value`, leaves nothing out.

    A model is compared by its attributes, since `str` shows even those that its serializer excludes or masks.
    """
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        # By position, as JSON may spell a key otherwise. Computed fields come last.
        has_room = isinstance(written, dict) and len(value) <= len(written)
        return has_room and all(map(_is_all_in, value.values(), written.values()))
    if isinstance(value, list | tuple):
        has_room = isinstance(written, list) and len(value) == len(written)
        return has_room and all(map(_is_all_in, value, written))
    try:
        return bool(pydantic_core.to_jsonable_python(value) == written)
    except ValueError:  # An object of another kind, whose `str` can hold anything.
        return False
