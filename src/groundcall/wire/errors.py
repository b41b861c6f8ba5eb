"""What a provider's error object says. Few have a code for each cause, so their words are read as well."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from groundcall.core.errors import ModelErrorKind

_LONGEST = 10_000
_INVALID_REQUEST = (None, 400, 403, 413, 415, 422, 500)
"""The statuses that may blame the request. llama.cpp and Ollama answer 500 to an image they cannot show."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_ABOUT_A_SCHEMA = _any_of(r"invalid schema|input_schema|invalid_function_parameters|tool_use_failed")
"""These errors quote the names of a tool's parameters, which may be any of the words below."""

_KINDS: dict[ModelErrorKind, re.Pattern[str]] = {
    # First, since an image may be refused for its size or by a filter, and the rest can be sent without it.
    "attachment": _any_of(
        # OpenAI's codes and words.
        r"\b(invalid|unsupported|empty|failed_to_download)_(base64_)?(image|file)",
        r"\bimage_(too_|parse_|file_|content_policy)",
        r"\b(invalid|unsupported) (mime type|image|file)|\bfile_data\b|\bimage_url\b",
        r"valid image|file you uploaded|(error|timeout) while downloading",
        # Anthropic.
        r"\.(image|document|pdf)\.source\b|(process|download) (the )?(input )?(image|pdf|file)",
        r"\bimage (exceeds|dimensions|does not match)|\bpdf (specified|pages)",
        # Servers whose model cannot see.
        r"(image|audio|file) input|support (image|vision)|not a multimodal model|failed to load image",
    ),
    "too_long": _any_of(
        # OpenAI, vLLM, llama.cpp, OpenRouter, Mistral, DeepSeek, LM Studio and Ollama.
        r"context[ _](length|size|window|limit)",
        # Anthropic and Bedrock.
        r"(prompt|input) (is )?too long|input tokens exceeded|request_too_large",
        # Gemini, xAI, Groq and Moonshot.
        r"input token count.{0,40}exceeds|maximum prompt length|reduce the length of the messages",
        r"exceeded model token limit|maximum model length",
    ),
    "filtered": _any_of(
        # Azure and OpenAI.
        r"\bcontent_filter\b|content_policy_violation|content management policy|\bbio_policy\b",
        r"flagged as potentially violating",
        # OpenRouter, DeepSeek and Alibaba.
        r"input was flagged|content exists risk|data_?inspection_?failed",
    ),
}


@dataclass(frozen=True, slots=True)
class ProviderError:
    message: str
    code: str | None = None
    """The most exact of the provider's own names for the error."""
    labels: str = ""
    """Every code, type and parameter that the error names."""

    @property
    def words(self) -> str:
        return f"{self.labels} {self.message[:_LONGEST]}"

    def kind(self, status: int | None) -> ModelErrorKind | None:
        """What in the conversation was refused. `status` is None for an error inside a reply."""
        if status not in _INVALID_REQUEST or _ABOUT_A_SCHEMA.search(self.words):
            return None
        named = next((kind for kind, pattern in _KINDS.items() if pattern.search(self.words)), None)
        return named or ("too_long" if status == 413 else None)


def error_in(body: bytes) -> ProviderError:
    """The error in a response's body, which need not be JSON."""
    with suppress(ValueError, RecursionError):
        return error_of(msgspec.json.decode(body))
    return ProviderError(body[:_LONGEST].decode(errors="replace"))


def error_of(value: Any) -> ProviderError:
    """The error in an error object, or in the object around it."""
    if isinstance(value, list) and value:  # Gemini
        value = value[0]
    if isinstance(value, dict):
        value = value.get("error") or value
    if not isinstance(value, dict):
        return ProviderError(str(value))
    message = str(value.get("message") or value)
    # OpenRouter says only "Provider returned error", and keeps that provider's words here.
    upstream = _inner(value, "metadata", "raw")
    if isinstance(upstream, str):
        message = f"{message}: {error_in(upstream.encode()).message}"
    names = [
        _inner(value, "details", "error_code"),
        value.get("code"),
        value.get("type"),
        value.get("status"),
    ]
    # Some servers repeat the HTTP status as the code, and name the error in another field.
    codes = [name for name in names if isinstance(name, str)] + [n for n in names if isinstance(n, int)]
    labels = " ".join(map(str, [*codes, value.get("param") or ""]))
    return ProviderError(message, str(codes[0]) if codes else None, labels)


def _inner(error: dict[str, Any], outer: str, inner: str) -> Any:
    holder = error.get(outer)
    return holder.get(inner) if isinstance(holder, dict) else None
