"""Big ledgers for benchmarks, written through the ledger's own code but with no gate or model."""

import os
import random
import time
from datetime import datetime, timedelta

import msgspec

from groundcall import Call, Ledger, Run, Status
from groundcall.core.ids import first_id
from groundcall.ledger import calls, facets, runs, tables
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.records import Delivery, Lookup
from groundcall.ledger.transaction import Insert, Transaction

CALLS_A_RUN = 4
RUNS_A_CUSTOMER = 5
TENANTS = 10
PROMPTS = 12
WAITING = 20
"""How many calls are pending at the end, and how many unknown, whatever the ledger's size."""
_BATCH = 2000
_MODELS = ("openai:gpt-4o", "anthropic:claude-sonnet-4-5")
_TOOLS = {
    "get_order": ("read", {"order": "order"}),
    "get_product": ("read", {"product": "product"}),
    "get_customer": ("read", {"customer": "customer"}),
    "track_parcel": ("read", {"parcel": "parcel"}),
    "add_note": ("write", {"order": "order"}),
    "return_item": ("write", {"order": "order", "item": "item"}),
    "send_receipt": ("write", {"order": "order", "email": ""}),
    "refund_order": ("irreversible", {"order": "order"}),
}


def build(url: str | os.PathLike[str], count: int, *, days: float = 365, seed: int = 0) -> Ledger:
    """A new ledger of `count` calls, spread evenly over the last `days`, four to a run and conversation.

    Two models run side by side, the prompt has twelve versions in turn, and 2% of lookups fail.
    Each customer has five runs, far apart, and belongs to one of ten tenants.
    """
    ledger, rng, seconds = Ledger(url), random.Random(seed), days * 86_400
    start = time.time() - seconds
    for first in range(0, count, _BATCH):
        numbers = range(first, min(first + _BATCH, count))
        batch = [_call(number, count, start, seconds / count, rng) for number in numbers]
        ledger.database.write(lambda transaction, batch=batch: _write(transaction, batch))
    return ledger


def _id(kind: str, at: datetime, number: int) -> str:
    return f"{first_id(kind, at)}{number:014x}"


def _call(number: int, count: int, start: float, interval: float, rng: random.Random) -> Call:
    run, left = number // CALLS_A_RUN, count - number
    customer = run % max(count // CALLS_A_RUN // RUNS_A_CUSTOMER, 1)
    tool = "refund_order" if left <= 2 * WAITING else rng.choice(list(_TOOLS))
    effect, arguments = _TOOLS[tool]
    lookups = []
    for argument, source in arguments.items():
        value = f"{argument}_{rng.randrange(10**6)}"
        if not source:
            lookups.append(Lookup(argument, value, "unverified"))
        elif rng.random() < 0.02 and left > 2 * WAITING:
            lookups.append(Lookup(argument, value, "unresolved", source))
        else:
            lookups.append(Lookup(argument, value, "resolved", source, key=value))
    status = Status.UNRESOLVED if any(lookup.outcome == "unresolved" for lookup in lookups) else Status.OK
    if left <= 2 * WAITING:
        status = Status.PENDING if left <= WAITING else Status.UNKNOWN
    created = calls.moment(start + interval * number)
    return Call(
        id=_id("call", created, number),
        tool=tool,
        status=status,
        effect=effect,
        arguments={lookup.argument: lookup.value for lookup in lookups},
        lookups=tuple(lookups),
        conversation=f"conversation_{run:028x}",
        run=_id("run", calls.moment(start + interval * (run * CALLS_A_RUN)), run),
        scope={"tenant": f"t_{customer % TENANTS}", "customer_id": f"c_{customer}"},
        created_at=created,
        expires_at=created + timedelta(days=7) if status is Status.PENDING else None,
        result_json="{}" if status is Status.OK else None,
        turn=1,
        model=_MODELS[run % 2],
        prompt_version=f"v{1 + number * PROMPTS // count}",
        tool_version="1",
    )


def _write(transaction: Transaction, batch: list[Call]) -> None:
    calls.insert(transaction, batch)
    conversations, index = [], set()
    for call in batch[::CALLS_A_RUN]:
        run = Run(
            id=call.run,
            conversation=call.conversation,
            status={Status.PENDING: "needs_approval", Status.UNKNOWN: "needs_review"}.get(
                call.status, "completed"
            ),
            model=call.model,
            prompt_version=call.prompt_version,
            created_at=call.created_at,
            ended_at=call.created_at,
            phase="ended",
            text="Here it is.",
            delivered=(Delivery("Here it is.", call.created_at),),
        )
        runs.insert(transaction, run, None)
        state = msgspec.json.encode(ConversationState(call.scope)).decode()
        conversations.append(
            {"id": call.conversation, "updated_at": call.created_at.timestamp(), "body": state}
        )
        index |= {(name, run.id) for name in facets.of_scope(call.scope)}
        index |= facets.of_conversation(call.conversation, call.scope)
    transaction.execute_many(Insert(tables.conversations), conversations)
    facets.add(transaction, index)
