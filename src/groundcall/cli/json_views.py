"""Calls, runs and messages as the commands print them for scripts."""

from dataclasses import asdict
from datetime import datetime

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.gate.notices import describe
from groundcall.ledger.records import Call, Lookup, Run, Total
from groundcall.staff.standing import state_of
from groundcall.staff.view import CallView


def _pick(record: object, fields: str) -> JsonObject:
    """Named one by one, so that a new field in the ledger does not become a promise."""
    return {name: getattr(record, name) for name in fields.split()}


def call_json(call: Call, now: datetime) -> JsonObject:
    return {
        **_pick(call, "id tool effect status arguments message result error scope conversation run"),
        **_pick(call, "repeat_of blocked_by provenance created_at started_at ended_at expires_at"),
        **_pick(call, "approvers edit_of replaced_by"),
        "description": describe(call),
        "state": _pick(state_of(call, now), "name headline detail needs_person"),
        "lookups": [_lookup_json(lookup) for lookup in call.lookups],
        "moves": [_pick(move, "status at by reason note") for move in call.moves],
        "votes": [_pick(vote, "by at reason note") for vote in call.votes],
        "dismissed": call.dismissed and _pick(call.dismissed, "by at note"),
        "review": call.review and _pick(call.review, "answer evidence"),
        "totals": [_total_json(total) for total in call.totals],
    }


def view_json(view: CallView) -> JsonObject:
    """What `show` adds to a call."""
    return {
        "approvals_needed": view.approvals_needed,
        "cautions": [_pick(caution, "kind text call") for caution in view.cautions],
        "changes": [asdict(change) for change in view.changes],
        "said_since": [_pick(said, "conversation position text") for said in view.said_since],
        "related": [other.id for other in (*view.waiting, *view.recent)],
    }


def _lookup_json(lookup: Lookup) -> JsonObject:
    return {
        **_pick(lookup, "argument value outcome source key label record"),
        "candidates": [_pick(candidate, "key label") for candidate in lookup.candidates],
        "origin": lookup.origin and _pick(lookup.origin, "kind tool excerpt"),
    }


def _total_json(total: Total) -> JsonObject:
    return {
        **_pick(total, "name total limit per is_over"),
        "within_seconds": total.within.total_seconds() if total.within else None,
        "text": str(total),
    }


def message_json(message: Message) -> JsonObject:
    return {
        **_pick(message, "role text call"),
        "requests": [_pick(request, "name arguments") for request in message.requests],
        "attachments": [_pick(attachment, "media_type name url") for attachment in message.attachments],
    }


def run_json(run: Run) -> JsonObject:
    return {
        **_pick(run, "id conversation status reason text model_text output model prompt_version"),
        **_pick(run, "created_at ended_at"),
        "notices": [_pick(notice, "kind text call") for notice in run.notices],
        "delivered": [_pick(delivery, "text at is_whole") for delivery in run.delivered],
        "usage": _pick(run.usage, "requests input_tokens output_tokens cached_tokens cost"),
    }
