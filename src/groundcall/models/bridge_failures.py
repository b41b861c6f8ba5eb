"""What pydantic-ai and the SDKs behind it raise, as the `Failure` that it stands for."""

import os
import re
from dataclasses import replace

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from groundcall.core.errors import ModelErrorKind
from groundcall.models import failures
from groundcall.models.failures import Failure
from groundcall.wire.base import encode
from groundcall.wire.errors import ProviderError, error_in, error_of

_KINDS: dict[type[Exception], ModelErrorKind] = {
    exceptions.ModelContextWindowExceededError: "too_long",
    exceptions.ContentFilterError: "filtered",
}
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelEmptyResponseError,
)
_UNKNOWN_FILE = re.compile(r"Unknown (document )?media type|Unsupported \w+ format")
"""pydantic-ai has no class of error for a file whose type it cannot name to the provider."""
_SECRET_VARIABLE = re.compile(r"_KEY$|_TOKEN($|_)")
# AWS quotes the request's headers when it refuses a signature.
_SESSION_TOKEN = re.compile(r"(?i)(?<=x-amz-security-token:)\S+")


def failure_of(error: Exception) -> Failure:
    """Every error becomes one, since each SDK has its own."""
    if isinstance(error, ExceptionGroup):  # Every model of a `FallbackModel` has failed.
        return failure_of(error.exceptions[-1])
    failure = _failure(error)
    kind = next((kind for cause, kind in _KINDS.items() if isinstance(error, cause)), None)
    if isinstance(error, exceptions.ModelFeatureUnsupportedError) and error.feature.endswith("_input"):
        kind = "attachment"
    if not isinstance(error, exceptions.ModelAPIError) and _UNKNOWN_FILE.match(str(error)):
        kind = "attachment"
    return _of_kind(failure, kind) if kind and not failure.kind else failure


def blocked_prompt(response: ModelResponse) -> Failure | None:
    """Gemini answers a prompt that it filters with HTTP 200 and no reply."""
    details = response.provider_details or {}
    if not details.get("block_reason"):
        return None
    error = ProviderError(details.get("block_reason_message", ""), details["block_reason"])
    return _of_kind(Failure("blocked the prompt", f"{error.code} {error.message}", error=error), "filtered")


def quoted(failure: Failure, model: object) -> str:
    """The failure's detail, without the keys of the environment and of the model's client."""
    keys = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    keys.append(getattr(getattr(model, "client", None), "api_key", ""))
    failure = replace(failure, detail=_SESSION_TOKEN.sub("***", failure.detail))
    return failure.quoted(key for key in keys if key and isinstance(key, str))


def _failure(error: Exception) -> Failure:
    if isinstance(error, exceptions.ModelHTTPError):
        failure = failures.refused(error.status_code, error.headers or {}, encode(_error_object(error)))
        return (
            replace(failure, retry=False)
            if isinstance(error, exceptions.ModelQuotaExceededError)
            else failure
        )
    if isinstance(error, exceptions.ModelConnectionError):
        return failures.unreachable(OSError(error.message))
    if isinstance(error, exceptions.ModelAPIError):
        failure = failures.reported(_error_object(error))
        return replace(failure, retry=True) if isinstance(error, _PASSING) else failure
    if isinstance(error, RuntimeError) and str(error) == "Event loop is closed":
        # A pooled connection from an earlier `asyncio.run`. The client has now dropped it.
        return failures.unreachable(ConnectionResetError(str(error)))
    return Failure("could not be asked", f"{type(error).__name__}: {error}")


def _error_object(error: exceptions.ModelAPIError) -> dict[str, str | None]:
    body = error.body
    if isinstance(body, dict) and "Error" in body:  # boto3 keeps the response's headers beside it.
        said = ProviderError(body["Error"].get("Message", ""))
    elif isinstance(body, str):
        said = error_in(body.encode(errors="replace"))
    else:
        said = error_of(body or error.message)
    return {"message": said.message, "code": error.provider_error_code or said.code, "param": said.labels}


def _of_kind(failure: Failure, kind: ModelErrorKind) -> Failure:
    return replace(failure, kind=kind, retry=False, advice=failures.ADVICE_BY_KIND[kind])
