"""Posting an alert to a URL. The URL is often the secret, so no message repeats it."""

import html

from groundcall.core.errors import GroundcallError, UsageError
from groundcall.models.transport import is_http
from groundcall.watch.alert import Alert

_SECONDS = 10


class DeliveryError(GroundcallError):
    """An alert did not reach a destination. The ledger keeps it, and the next check tries again."""


class Webhook:
    def __init__(self, url: str) -> None:
        self._url = url.strip()
        if not is_http(self._url):
            raise UsageError("The webhook is not an HTTP address. Give its whole URL, from https:// on.")

    async def __call__(self, alert: Alert) -> None:
        import aiohttp

        # Slack shows `text`, and would obey a `<!channel>` that a model put in an identifier.
        body = {**alert.to_dict(), "text": html.escape(str(alert), quote=False)}
        headers = {"Idempotency-Key": alert.id}
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_SECONDS), trust_env=True) as session,
                session.post(self._url, json=body, headers=headers, allow_redirects=False) as response,
            ):
                if not 200 <= response.status < 300:
                    raise DeliveryError(f"it answered with status {response.status}")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise DeliveryError(f"it cannot be reached ({type(error).__name__})") from None
