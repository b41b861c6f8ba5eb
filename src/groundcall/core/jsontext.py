"""JSON text, read and written the same way everywhere."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import pydantic_core

JsonObject = dict[str, Any]

# Ledgers hold digests of this text, so no other writer can take its place.
_in_one_form = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def loads(text: str | bytes) -> Any:
    """Parse complete JSON. Raises `ValueError` on anything else, on NaN and past 200 levels."""
    try:
        return pydantic_core.from_json(text, allow_inf_nan=False)
    except TypeError:  # How the parser refuses a string with half a surrogate pair.
        raise ValueError("the text is not valid Unicode") from None


def dump_bytes(value: Any) -> bytes:
    """Write models, dataclasses, Decimals and dates too. Raises `ValueError` for other objects."""
    return pydantic_core.to_json(value, inf_nan_mode="null")


def dumps(value: Any) -> str:
    return dump_bytes(value).decode()


def digest(value: Any) -> str:
    """A short stable name for a JSON value, whatever the order of its keys."""
    return hashlib.blake2b(_in_one_form(value).encode(), digest_size=16).hexdigest()


def storable(text: str) -> str:
    """Replace what UTF-8 or a database's text column cannot hold: lone surrogates and NUL."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def scalars(value: Any) -> Iterator[Any]:
    """Every string and number in plain data."""
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from scalars(member)
    elif value is not None and not isinstance(value, bool):
        yield value
