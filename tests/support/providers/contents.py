"""How each API refuses a well-formed request for what is in it: its length, its files or its words."""

import base64
import json

from tests.support.providers.steps import verbatim

PNG, PDF = b"\x89PNG\r\n\x1a\n", b"%PDF-1.7\n"
"""The least that this server takes for a sound file."""

SIGNATURES = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8\xff",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
    "application/pdf": b"%PDF",
}


def refusal_of(request, context, filtered):
    for media_type, data in request.files:
        if refusal := file_refusal(request.format, media_type, data):
            return refusal
    if context and request.tokens > context:
        return too_long(request.format, request.tokens, context)
    if filtered and filtered in json.dumps(request.history, ensure_ascii=False):
        message = "The response was filtered due to the prompt triggering the content management policy."
        return invalid(message, "content_filter", param="prompt")
    return None


def invalid(message, code=None, *, status=400, **more):
    error = {"message": message, "type": "invalid_request_error", "code": code, **more}
    return verbatim(json.dumps({"type": "error", "error": error}), status=status)


def too_long(format, tokens, context):
    if format == "anthropic":
        return invalid(f"prompt is too long: {tokens} tokens > {context} maximum")
    if format == "responses":
        return invalid("Your input exceeds the context window of this model.", "context_length_exceeded")
    message = f"This model's maximum context length is {context} tokens. Your messages have {tokens} tokens."
    return invalid(message, "context_length_exceeded")


def file_refusal(format, media_type, data):
    known, image = media_type in SIGNATURES, media_type.startswith("image/")
    if known and data.startswith(SIGNATURES[media_type]):
        return None
    if format == "anthropic":
        if not known:
            place = f"messages.0.content.0.{'image' if image else 'document'}.source.base64.media_type"
            return invalid(f"{place}: Input should be one of {list(SIGNATURES)}")
        return invalid("Could not process image" if image else "The PDF specified was not valid.")
    if image:
        code = "image_parse_error" if known else "invalid_image_format"
        return invalid("You uploaded an unsupported image.", code)
    if known:
        return invalid("The file you uploaded is badly formatted or corrupted.", "invalid_file")
    if format == "responses" and media_type.startswith(("text/", "application/json", "application/vnd.")):
        return None
    return invalid(f"Invalid file data: got unsupported MIME type '{media_type}'.", "invalid_value")


def files_in(value):
    if isinstance(value, list):
        for each in value:
            yield from files_in(each)
    elif isinstance(value, dict) and value.get("type") == "base64":
        yield value["media_type"], base64.b64decode(value["data"])
    elif isinstance(value, dict) and value.get("type") != "tool_use":
        for key, inner in value.items():
            if key in ("url", "image_url", "file_data") and str(inner).startswith("data:"):
                media_type, _, data = inner.removeprefix("data:").partition(";base64,")
                yield media_type, base64.b64decode(data)
            elif not isinstance(inner, str):
                yield from files_in(inner)
