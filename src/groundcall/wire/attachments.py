"""The text files among the parts of a user's message, in the forms of the APIs and the frameworks."""

import base64
from collections.abc import Mapping
from typing import Any

from groundcall.core.jsontext import storable
from groundcall.core.messages import MAX_ATTACHMENT, Attachment, is_text_type

_MEDIA_TYPE = ("media_type", "mime_type")
_CONTENT = ("base64", "data", "content")


def text_file(part: Mapping[str, Any]) -> Attachment | None:
    """None for any other kind of file, for one that is only linked, and for one that cannot be decoded."""
    # Chat Completions has the fields under `file`, and Anthropic under `source`.
    inner = part.get("file") or part.get("source")
    fields = inner if isinstance(inner, Mapping) else part
    try:
        media_type, data = _type_and_data(fields)
    except ValueError:
        return None
    return Attachment(media_type, data) if 0 < len(data) <= MAX_ATTACHMENT else None


def _type_and_data(fields: Mapping[str, Any]) -> tuple[str, bytes]:
    """No data unless it is text, so that an image is not decoded for every call."""
    text = fields.get("data") if fields.get("type") == "text" else fields.get("text")
    if isinstance(text, str):
        return "text/plain", storable(text).encode()
    url = fields.get("file_data")
    if isinstance(url, str):
        media_type, _, content = url.removeprefix("data:").partition(";base64,")
    else:
        media_type = next((str(fields[name]) for name in _MEDIA_TYPE if fields.get(name)), "")
        content = next((fields[name] for name in _CONTENT if fields.get(name)), "")
    if not is_text_type(media_type):
        return media_type, b""
    # pydantic-ai saves bytes in the alphabet for URLs. This reads both.
    return media_type, content if isinstance(content, bytes) else base64.urlsafe_b64decode(str(content))
