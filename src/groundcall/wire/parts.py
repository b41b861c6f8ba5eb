"""The parts of Gemini's and Converse's messages, rewritten in the form that the history's reader knows.

Other APIs give each part a `type`. These two name a part by the one field that it fills.
"""

from collections.abc import Callable, Mapping
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.results import Revealed, as_json

Fields = Mapping[str, Any]

_ENVELOPES = ("output", "result", "return_value", "content")
"""Gemini takes only an object as a result, so its SDK and the frameworks put other values under these."""
_TEXT_FORMATS = ("txt", "csv", "md", "html")


def fields_of(value: Any) -> Fields:
    """The fields of a dict, a dataclass or an SDK's object."""
    if type(value) is dict or isinstance(value, Mapping):
        return value
    if not hasattr(value, "__dict__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    extra = getattr(value, "__pydantic_extra__", None)
    return {**vars(value), **extra} if extra else vars(value)


def typed(part: Fields) -> Fields:
    """The part with a `type`, if it is one of Gemini's or Converse's. Any other is returned as it is."""
    if "type" in part or "part_kind" in part or "kind" in part:
        return part
    for name, rewrite in _REWRITES.items():
        if part.get(name) is not None:
            return rewrite(fields_of(part[name])) or part
    # The SDK's parts have every field, and `text` is None in those that hold something else.
    if part.get("thought") or ("text" in part and part["text"] is None):
        return {"type": "reasoning"}
    return part


def _function_call(call: Fields) -> JsonObject:
    return {**call, "type": "tool_use"}


def _function_response(answer: Fields) -> JsonObject:
    result = {"type": "tool_result", "id": answer.get("id"), "name": answer.get("name")}
    body = answer.get("response")
    if isinstance(body, Mapping) and len(body) == 1:
        [(key, value)] = body.items()
        if key in _ENVELOPES:
            body = value
        elif key == "error" and value:
            body, result["is_error"] = value, True
    # It has only reported progress, or the reply that matters is lost.
    if answer.get("will_continue") or answer.get("willContinue") or answer.get("response") is None:
        result["is_error"] = True
    return result | {"content": body}


def _blob(blob: Fields) -> JsonObject:
    media_type = blob.get("mime_type") or blob.get("mimeType")
    return {"type": "file", "media_type": media_type, "data": blob.get("data")}


def _tool_use(call: Fields) -> JsonObject | None:
    return {**call, "type": "tool_use", "id": call["toolUseId"]} if "toolUseId" in call else None


def _tool_result(answer: Fields) -> JsonObject | None:
    if "toolUseId" not in answer:
        return None
    values = [block.get("text", block.get("json")) for block in answer.get("content") or ()]
    texts = [
        each if isinstance(each, str) else as_json(Revealed(each)) for each in values if each is not None
    ]
    return {
        "type": "tool_result",
        "id": answer["toolUseId"],
        "status": answer.get("status"),
        "content": "\n".join(texts),
    }


def _document(document: Fields) -> JsonObject:
    source = document.get("source") or {}
    media_type = "text/plain" if document.get("format") in _TEXT_FORMATS else None
    return {"type": "file", "media_type": media_type, "data": source.get("bytes"), "text": source.get("text")}


def _guarded(content: Fields) -> JsonObject:
    return {"type": "text", "text": content["text"].get("text")} if "text" in content else {"type": "image"}


def _cited(content: Fields) -> JsonObject:
    return {"type": "text", "text": "".join(each.get("text", "") for each in content.get("content") or ())}


def _media(_: Fields) -> JsonObject:
    return {"type": "image"}


_REWRITES: dict[str, Callable[[Fields], JsonObject | None]] = {
    # Gemini, as its API and as its SDK spell them.
    "functionCall": _function_call,
    "function_call": _function_call,
    "functionResponse": _function_response,
    "function_response": _function_response,
    "inlineData": _blob,
    "inline_data": _blob,
    "fileData": _blob,
    "file_data": _blob,
    # Converse.
    "toolUse": _tool_use,
    "toolResult": _tool_result,
    "document": _document,
    "guardContent": _guarded,
    "citationsContent": _cited,
    "image": _media,
    "video": _media,
    "audio": _media,
}
