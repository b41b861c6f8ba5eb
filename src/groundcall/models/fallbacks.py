"""The features that a request can do without, and the words in which servers refuse them.

Nothing here loosens a promise: arguments and typed output are validated whatever the server enforces.
Settings that limit what a model may do or what a provider may keep, such as `parallel_tool_calls` and
`store`, are never given up.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from groundcall.models.failures import Failure

_UNSUPPORTED = (
    r"unsupported|(not|n't) (support|permitted|allowed|available|enabled)|unavailable|unknown|unrecognized"
    r"|deprecated|removed|cannot (both|be combined|be used)|only be set|must be unset"
)


@dataclass(frozen=True, eq=False)
class Fallback:
    feature: str
    """As the log names it."""
    facts: Mapping[str, Any]
    """What changes in the model's `Profile`."""
    signs: tuple[str, ...]
    """Patterns that are all found in the error."""


def _without(field: str, named: str = "") -> Fallback:
    return Fallback(f"`{field}`", {"left_out": {field}}, (named or rf"\b{field}\b", _UNSUPPORTED))


# The first that fits is taken, so a smaller loss comes before a greater one.
_FALLBACKS = (
    Fallback("strict schemas", {"strict": False}, (r"\bstrict\b", _UNSUPPORTED)),
    Fallback(
        "strict schemas",
        {"strict": False},
        (r"grammar is too large|schema is too complex|invalid schema for|invalid_function_parameters",),
    ),
    Fallback(
        "an output format beside tools",
        {"output_beside_tools": False},
        (r"response.(format|mime)|json mode", r"\btools?\b|function call", _UNSUPPORTED),
    ),
    Fallback(
        "an output format",
        {"output": "words"},
        (r"(response|output|text|output_config).format|output_config:|json_schema", _UNSUPPORTED),
    ),
    Fallback("`max_tokens`", {"limit_name": "max_completion_tokens"}, (r"\bmax_tokens\b", _UNSUPPORTED)),
    Fallback(
        "`max_completion_tokens`", {"limit_name": "max_tokens"}, ("max_completion_tokens", _UNSUPPORTED)
    ),
    Fallback("a cache marker on the request", {"cache": "block"}, ("cache_control", _UNSUPPORTED)),
    Fallback(
        "cache markers", {"cache": "off"}, ("cache_control|prompt caching", _UNSUPPORTED + "|not allow")
    ),
    Fallback(
        "messages straight after a result",
        {"user_after_result": False},
        ("unexpected role 'user' after role 'tool'",),
    ),
    Fallback(
        "thinking that saw another history",
        {"drops_stale_thinking": True},
        ("block is bound to a different conversation",),
    ),
    _without("include", named=r"encrypted.content|(?-i:['\"`]include['\"`]|: include\b)"),
    _without("prompt_cache_key"),
    _without("top_k"),
    _without("top_p"),
    _without("temperature"),
)


def fallbacks_for(failure: Failure) -> Iterator[Fallback]:
    """The features that the failure may be a refusal of."""
    if failure.error is None or failure.kind or failure.status not in (400, 422):
        return
    for fallback in _FALLBACKS:
        if all(re.search(sign, failure.error.words, re.IGNORECASE) for sign in fallback.signs):
            yield fallback
