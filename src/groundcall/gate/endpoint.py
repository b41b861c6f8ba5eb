"""Posting JSON to a URL, signed as Standard Webhooks specifies. No message repeats the URL or the secret."""

import base64
import hmac
import math
import time
from collections.abc import Sequence

from groundcall.core.errors import GroundcallError, UsageError
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.models.transport import is_http

Secrets = str | Sequence[str]

SECONDS = 10.0
_SHORTEST_KEY = 24
_BAD_SECRET = (
    f"A webhook's secret is whsec_ and at least {_SHORTEST_KEY} random bytes in base64. "
    "Make one with: echo whsec_$(openssl rand -base64 32)"
)


class DeliveryError(GroundcallError):
    """An alert or a notification did not reach its destination. The ledger keeps it for another try."""


class Endpoint:
    def __init__(self, url: str, keys: Sequence[bytes], timeout: float = SECONDS) -> None:
        """With no `keys`, what it posts is not signed."""
        if not (isinstance(url, str) and is_http(url.strip())):
            raise UsageError("The webhook is not an HTTP address. Give its whole URL, from https:// on.")
        if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
            raise UsageError(f"timeout is a number of seconds above zero, not {timeout!r}.")
        self._url, self._keys, self._timeout = url.strip(), keys, timeout

    async def post(self, event_id: str, event: JsonObject) -> None:
        """One try. `event_id` is the same in every try, so that the receiver can drop a second copy."""
        import aiohttp

        body = dumps(event).encode()
        headers = {"Content-Type": "application/json", "Idempotency-Key": event_id}
        headers |= self._signature(event_id, body)
        try:
            async with (
                aiohttp.ClientSession(
                    timeout=aiohttp.ClientTimeout(self._timeout), trust_env=True
                ) as session,
                session.post(self._url, data=body, headers=headers, allow_redirects=False) as response,
            ):
                if not 200 <= response.status < 300:
                    raise DeliveryError(f"it answered with status {response.status}")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise DeliveryError(f"it cannot be reached ({type(error).__name__})") from None

    def _signature(self, event_id: str, body: bytes) -> dict[str, str]:
        if not self._keys:
            return {}
        sent_at = str(int(time.time()))
        signed = f"{event_id}.{sent_at}.".encode() + body
        digests = [base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys]
        return {
            "webhook-id": event_id,
            "webhook-timestamp": sent_at,
            "webhook-signature": " ".join(f"v1,{digest}" for digest in digests),
        }


def keys_of(secrets: Secrets) -> list[bytes]:
    """Raises for an empty secret too, as an unset variable must not turn signing off."""
    given = secrets if isinstance(secrets, list | tuple) else [secrets]
    if not given or not all(isinstance(secret, str) for secret in given):
        raise UsageError(_BAD_SECRET)
    try:
        keys = [base64.b64decode(str(each).strip().removeprefix("whsec_"), validate=True) for each in given]
    except ValueError:
        raise UsageError(_BAD_SECRET) from None
    if min(map(len, keys)) < _SHORTEST_KEY:
        raise UsageError(_BAD_SECRET)
    return keys
