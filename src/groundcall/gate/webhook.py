"""An `on_pending` that posts to a URL."""

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.gate.endpoint import SECONDS, DeliveryError, Endpoint, Secrets, keys_of
from groundcall.gate.notices import describe
from groundcall.ledger.records import Call


class Webhook:
    """Posts each call that waits for approval to a URL, signed as Standard Webhooks specifies.

    Pass it as `on_pending`. Only a 2xx counts as delivered, and no redirect is followed.

    Args:
        url: Where to post.
        secret: `whsec_` and a key in base64, which the receiver has too. While you change it, a list of both.
        include_description: Also send the call in words. Those hold the customer's data and the model's text.
        timeout: Seconds for one try.
    """

    def __init__(
        self, url: str, *, secret: Secrets, include_description: bool = False, timeout: float = SECONDS
    ) -> None:
        if not isinstance(include_description, bool):
            raise UsageError(f"include_description must be True or False, not {include_description!r}.")
        self._endpoint = Endpoint(url, keys_of(secret), timeout)
        self._includes_description = include_description

    async def __call__(self, call: Call) -> None:
        # Neither the conversation nor the scope, since either can name a person.
        data: JsonObject = {
            "call": call.id,
            "tool": call.tool,
            "approvers": call.approvers,
            "expires_at": call.expires_at.isoformat() if call.expires_at else None,
        }
        if self._includes_description:
            data["description"] = describe(call)
        waits_since = call.moves[-1].at if call.moves else call.created_at
        event = {"type": "call.pending", "timestamp": waits_since.isoformat(), "data": data}
        try:
            # A call that goes back to staff has moved since, and must not be dropped as a second copy.
            await self._endpoint.post(f"{call.id}_{len(call.moves)}", event)
        except DeliveryError as error:
            raise DeliveryError(f"Call {call.id} did not reach the webhook: {error}.") from None
