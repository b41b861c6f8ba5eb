"""The recorded calls of one domain, replayed and labelled."""

import sys

from benchmarks.audit import read_labels
from groundcall.audit import read_logs
from groundcall.evals import Replay


def replay(domain, name, tables, data, *, gate=None, **options):
    """Each recorded call with its conversation and label, against the database as it stood before the call.

    `gate` takes the place of the domain's own, and `options` go to `Replay`.
    """
    replaying = Replay(gate or domain.gate, separately=True, **domain.REPLAY, **options)
    for path in sorted((data / "conversations").glob(f"tau*-{name}.jsonl*")):
        labels = read_labels(data / "labels" / path.name)
        for conversation in read_logs([path]):
            backend = domain.Backend(**tables)
            backend.edition = path.name.partition("-")[0]
            calls = replaying.calls(conversation, deps=backend)
            for call, label in zip(calls, labels[conversation.id]["calls"], strict=True):
                if call.error:
                    sys.exit(f"A hook raised {call.error} in {call.conversation}.")
                yield conversation, call, label
                if label["write"] and call.then == "ok":
                    backend.apply(call)


def outcome_of(domain, call, label):
    """Of a write: undeclared, error (the backend refused it), correct or wrong."""
    if domain.gate.find(call.tool) is None:
        return "undeclared"
    return "error" if label["error"] else "correct" if label.get("matches_gold") else "wrong"
