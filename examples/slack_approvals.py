"""Approvals from Slack: each call that waits is posted to a channel, with buttons that approve and deny it.

Make a Slack app with the `chat:write` scope, and set its Interactivity URL to https://YOUR_HOST/slack. Then:

    pip install slack_sdk starlette uvicorn
    export SLACK_BOT_TOKEN=xoxb-... SLACK_SIGNING_SECRET=... SLACK_CHANNEL=C0123
    export SLACK_APPROVERS='{"U0123": "maria@example.com", "U0456": "joe@example.com"}'
    uvicorn slack_approvals:create_app --factory --app-dir examples
    groundcall worker examples/slack_approvals.py:gate

The channel is shown the call and what the customer has written since, so keep it private.
"""

import html
import json
import os
from decimal import Decimal
from typing import Annotated, Any
from urllib.parse import parse_qs

from slack_sdk import WebClient
from slack_sdk.signature import SignatureVerifier
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from groundcall import Call, DecisionError, Gate, Limit, NewMessagesError, Source, Status, UsageError, tool

Block = dict[str, Any]

APPROVERS: dict[str, str] = json.loads(os.environ["SLACK_APPROVERS"])
"""By Slack's user id, since people choose their own display names."""
CHANNEL = os.environ["SLACK_CHANNEL"]
LONGEST_SECTION, MOST_SECTIONS = 3000, 45
"""Slack refuses a longer section, and a message of more than 50 blocks."""
LONGEST_REQUEST = 1_000_000

slack = WebClient(
    os.environ["SLACK_BOT_TOKEN"], os.environ.get("SLACK_API_URL", WebClient.BASE_URL), timeout=10
)
orders = Source.of("order", ["ord_7841", "ord_7790"])


@tool(
    effect="irreversible",
    needs_approval=Limit("amount", 100, per="order"),
    approvers=lambda amount: 2 if amount > 500 else 1,
    describe=lambda order, amount, reason: f"Refund ${amount} of {order}. Reason: {reason}",
)
def refund_order(order: Annotated[str, orders], amount: Decimal, reason: str) -> dict[str, str]:
    """Refund part or all of an order."""
    return {"refunded": str(amount)}


def tell_staff(call: Call) -> None:
    """The client raises if Slack refuses, and the worker then tries again."""
    slack.chat_postMessage(channel=CHANNEL, **message(call))


gate = Gate([refund_order], ledger=os.environ.get("GROUNDCALL_LEDGER", "shop.db"), on_pending=tell_staff)
ledger = gate.ledger


def escaped(text: str) -> str:
    """For mrkdwn, in which `<!channel>` alerts everyone and `<https://x|Approve>` is a link."""
    return html.escape(text, quote=False)


def sections(heading: str, text: str) -> list[Block]:
    """As plain text, in which `~50~ 500` strikes nothing out. Slack's mrkdwn has no escape for that."""
    whole = f"{heading} {text}"
    pieces = [whole[start : start + LONGEST_SECTION] for start in range(0, len(whole), LONGEST_SECTION)]
    return [
        {"type": "section", "text": {"type": "plain_text", "text": piece, "emoji": False}} for piece in pieces
    ]


def button(label: str, call: Call, seen: int) -> Block:
    """It carries how many of the customer's later messages stand above it."""
    return {
        "type": "button",
        "action_id": label.lower(),
        "text": {"type": "plain_text", "text": label},
        "value": json.dumps({"call": call.id, "seen": seen}),
    }


def standing(call: Call) -> str:
    voters = ", ".join(vote.by for vote in call.votes)
    if call.status is Status.PENDING:
        return f"Approvals: {len(call.votes)} of {call.approvers}. {voters}".strip()
    if call.replaced_by:
        return f"Edited by {call.moves[-1].by}, and now {call.replaced_by}."
    if call.status is Status.DENIED:
        return f"Denied by {call.moves[-1].by}."
    return f"Approved by {voters}. Status: {call.status}." if call.approved_by else f"Status: {call.status}."


def message(call: Call) -> dict[str, Any]:
    """The whole message, drawn afresh from the ledger each time."""
    action = call.description or call.tool  # An edit has no description until it is resumed.
    said = ledger.said_since(call.id)
    blocks = sections("Asked for:", action)
    blocks += sections("Arguments:", json.dumps(call.arguments, default=str, ensure_ascii=False))
    if call.repeat_of:
        blocks += sections("It repeats an earlier call:", call.repeat_of)
    for each in said:
        blocks += sections("The customer has since written:", each.text)
    if len(blocks) > MOST_SECTIONS:
        # No buttons, since nobody may decide on a part of it.
        blocks = sections("Too long for Slack. Use:", f"groundcall approvals show {call.id}")
    elif call.status is Status.PENDING:
        buttons = [button(label, call, len(said)) for label in ("Approve", "Deny")]
        blocks.append({"type": "actions", "elements": buttons})
    footer = {"type": "mrkdwn", "text": escaped(standing(call)), "verbatim": True}
    blocks.append({"type": "context", "elements": [footer]})
    # `text` is for the phone's notification, and is mrkdwn.
    return {"text": escaped(action[:200]), "blocks": blocks, "unfurl_links": False}


def decide(click: dict[str, Any]) -> None:
    user, channel, pressed = click["user"]["id"], click["channel"]["id"], click["actions"][0]

    def answer(text: str) -> None:
        slack.chat_postEphemeral(channel=channel, user=user, text=escaped(text))

    if user not in APPROVERS:
        answer("You are not one of the approvers, so nothing was decided.")
        return
    shown = json.loads(pressed["value"])
    decision = ledger.approve if pressed["action_id"] == "approve" else ledger.deny
    refusal = ""
    try:
        # A second click by the same person changes nothing, and is no second vote.
        decision(shown["call"], by=APPROVERS[user], seen=shown["seen"])
    except NewMessagesError:
        refusal = "The customer has written since, so nothing was decided. Read that, and click again."
    except DecisionError as error:
        refusal = str(error)
    except UsageError:
        answer("The ledger no longer has this call.")
        return
    slack.chat_update(
        channel=channel, ts=click["container"]["message_ts"], **message(ledger.call(shown["call"]))
    )
    if refusal:
        answer(refusal)


def create_app() -> Starlette:
    # It checks the HMAC of the timestamp and the raw body, and refuses one that is over five minutes old.
    verifier = SignatureVerifier(os.environ["SLACK_SIGNING_SECRET"])

    async def clicked(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > LONGEST_REQUEST:
                return Response(status_code=413)
        if not verifier.is_valid_request(body, request.headers):
            return Response(status_code=401)
        click = json.loads(parse_qs(body.decode()).get("payload", ["{}"])[0])
        if click.get("type") != "block_actions" or click["actions"][0]["action_id"] not in (
            "approve",
            "deny",
        ):
            return Response()
        # Slack wants an answer in three seconds. If this process then dies, the buttons are still there.
        return Response(background=BackgroundTask(decide, click))

    return Starlette(routes=[Route("/slack", clicked, methods=["POST"])])
