"""Posting an alert to a URL."""

import html

from groundcall.gate.endpoint import Endpoint, Secrets, keys_of
from groundcall.watch.alert import Alert


class AlertWebhook:
    def __init__(self, url: str, secret: Secrets | None) -> None:
        self._endpoint = Endpoint(url, [] if secret is None else keys_of(secret))

    async def __call__(self, alert: Alert) -> None:
        # Slack shows `text`, and would obey a `<!channel>` that a model put in an identifier.
        await self._endpoint.post(alert.id, {**alert.to_dict(), "text": html.escape(str(alert), quote=False)})
