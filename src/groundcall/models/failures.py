"""Why an attempt failed, whether to try again, and how to say it."""

import random
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

from groundcall.core.errors import ModelErrorKind
from groundcall.wire.errors import ProviderError, error_in, error_of

MAX_RETRY_AFTER = 120

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|organization_usage_limit_exceeded|_spend_limit_exceeded"
    r"|billing_error|enforced_spend_limit_reached|usage_limit_reached|exceeded_current_quota_error"
    r"|credit balance is too low|reached your specified.{0,20} API usage limits"
)
_PASSING = re.compile(
    r"(?i)server_error|internalserver|rate_limit|throttling|overloaded|api_error|timeout|unavailable"
    r"|\b(429|5\d\d)\b"
)
"""Kinds of error that stand for a 429 or 5xx when they come inside a reply with status 200."""

_LATER = "Try again later."
_ADVICE = {
    401: "Check the API key ({key_variable}).",
    403: "Check that the API key ({key_variable}) may use this model.",
    404: "Check the model's name and the base URL ({url_variable}).",
}
ADVICE_BY_KIND: dict[ModelErrorKind, str] = {
    "too_long": "Send less, or start a new conversation.",
    "attachment": "Check the attachment's type, size and content.",
    "filtered": "A content filter refused the prompt. Put it in other words.",
}


@dataclass(eq=False)
class Failure(Exception):
    what: str
    detail: str = ""
    """Words from outside, which may hold secrets."""
    advice: str = ""
    retry: bool = False
    wait: float | None = None
    hung_up: bool = False
    status: int | None = None
    error: ProviderError | None = None
    kind: ModelErrorKind | None = None

    @property
    def is_bad_call(self) -> bool:
        """Groq checks a model's call itself, and answers with an error in place of an invalid one."""
        return self.error is not None and self.error.code == "tool_use_failed"

    def delay(self, attempt: int) -> float:
        # Most often a pooled connection that the server had closed, as llama.cpp does after each stream.
        if self.hung_up and attempt == 0:
            return 0
        return min(0.5 * 2.0**attempt, 8) * random.uniform(0.75, 1) if self.wait is None else self.wait

    def quoted(self, secrets: Iterable[str]) -> str:
        """The detail as one short printable line."""
        detail = self.detail[:10_000]
        for secret in secrets:
            # Placeholder keys, such as "x" or "ollama", are also ordinary text.
            pattern = re.escape(secret) if len(secret) > 7 else rf"(?<=:){re.escape(secret)}(?=@)"
            detail = re.sub(pattern, "***", detail)
        return " ".join("".join(c if c.isprintable() else " " for c in detail).split())[:500].rstrip(".")


def unreachable(error: OSError) -> Failure:
    advice = "Check the base URL ({url_variable}), and that the server is running."
    return Failure(
        "cannot be reached", str(error), advice, retry=True, hung_up=isinstance(error, ConnectionResetError)
    )


def refused(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    """The failure that an HTTP status other than 200 stands for."""
    what = f"answered HTTP {status}"
    if 300 <= status < 400:
        advice = "Set {url_variable} to the final address."
        return Failure(what, "a redirect, which is never followed", advice, status=status)
    failure = _failure(what, error_in(body), status)
    if failure.advice:
        return failure
    passing = status in (408, 409, 429) or status >= 500
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing)
    wait = _retry_after(headers)
    if passing and wait is not None and wait > MAX_RETRY_AFTER:
        return replace(failure, advice=f"Try again in {wait:.0f} seconds.")
    advice = _ADVICE.get(status, _LATER if passing else "Check the settings and the tools.")
    return replace(failure, advice=advice, retry=retry, wait=wait)


def reported(value: Any) -> Failure:
    """The failure that an error inside a reply or a stream stands for."""
    error = error_of(value)
    failure = _failure("reported an error", error, None)
    if not failure.advice and _PASSING.search(error.labels):
        return replace(failure, advice=_LATER, retry=True)
    return failure


def _failure(what: str, error: ProviderError, status: int | None) -> Failure:
    """It has advice only if the error names a cause that no second attempt mends."""
    if _SPENT.search(error.words):
        advice = "The account's quota is used up: check its billing and limits."
        return Failure(what, error.message, advice, status=status, error=error)
    kind = error.kind(status)
    advice = ADVICE_BY_KIND[kind] if kind else ""
    return Failure(what, error.message, advice, status=status, error=error, kind=kind)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
