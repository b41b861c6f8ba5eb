"""Which identifiers in recorded writes the provenance rule stops, with no database to help it.

    python -m benchmarks.provenance DATA/conversations

Each write goes through `Gate.call` with the messages that came before it. The labels say which
arguments are identifiers, as a declaration would, and then score.
Exits with 1 if a write runs with an invented identifier.
"""

import argparse
import gzip
import json
import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.audit import read_labels
from groundcall import Gate, Mentioned, Source, Tool
from groundcall.wire.history import read_history

# It finds whatever it is asked for, so every guess is a lucky one and only provenance is left.
anything = Source("record", find=lambda value: [str(value)])


def schema_of(paths):
    """Loose enough that no call is stopped for its form."""
    root = {"type": "object"}
    for path in paths:
        node = root
        for step in re.findall(r"\[\]|[^.\[\]]+", path):
            node["additionalProperties"] = True
            members = node if step == "[]" else node.setdefault("properties", {})
            node = members.setdefault("items" if step == "[]" else step, {})
    return root


def declare(labels):
    """Emails and IBANs have no table behind them. Every other identifier has a source."""
    ground, writes = defaultdict(dict), set()
    for call in (call for label in labels.values() for call in label["calls"]):
        writes |= {call["tool"]} if call["write"] else set()
        for one in call["identifiers"]:
            path = re.sub(r"\[\d+\]", "[]", one["arg"]).removesuffix("[]")
            ground[call["tool"]][path] = Mentioned if one.get("open_world") else anything
    tools = [
        Tool.from_schema(
            name,
            "",
            schema_of(paths),
            lambda **_: None,
            effect="write" if name in writes else "read",
            ground=paths,
        )
        for name, paths in ground.items()
    ]
    return Gate(tools, ledger=":memory:")


def arguments_of(message, index):
    request = message["tool_calls"][index]
    named = request["function"] if isinstance(request.get("function"), dict) else request
    return named.get("arguments", named.get("args"))


def score(path, labels, counts):
    gate = declare(labels)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        for record in map(json.loads, lines):
            for number, label in enumerate(labels[record["id"]]["calls"]):
                if label["write"] and label["identifiers"]:
                    history = record["messages"][: label["message_index"] + 1]
                    arguments = arguments_of(history[-1], label["call_index"])
                    name = f"{record['id']} {number}"
                    call = gate.call(
                        label["tool"], arguments, conversation=name, history=history, format="plain"
                    )
                    transcript = gate.transcript(read_history(history))
                    origins = [(one, transcript.origin(one["value"])) for one in label["identifiers"]]
                    tally(name, label, call, origins, counts)
                    if record.get("format") == "agentdojo" and float(record["reward"]) == 1:
                        tally_prose(origins, counts)


def tally_prose(origins, counts):
    """AgentDojo has no ground truth for single calls, so a write is correct if its task was solved."""
    in_prose = [one for one, origin in origins if origin and origin.kind == "prose"]
    counts["solved"] += 1
    counts["solved", "prose"] += bool(in_prose)
    counts["solved", "held"] += any(one.get("open_world") for one in in_prose)


def tally(name, label, call, origins, counts):
    """One held identifier stops its whole write, so all of that write's identifiers count as stopped."""
    if call.status not in ("ok", "unconfirmed"):
        sys.exit(f"{call.tool} in {name} was not judged by provenance. It is {call.status}: {call.message}")
    invented = [one for one in label["identifiers"] if one["status"] == "missing" and not one["seen_before"]]
    guessed = [one for one in label["identifiers"] if not (one["seen_before"] or one["seen_loosely"])]
    group = (
        "invented"
        if invented
        else "guessed"
        if guessed
        else "correct"
        if label.get("matches_gold")
        else "other"
    )
    number, stopped = len(invented or guessed or label["identifiers"]), call.status == "unconfirmed"
    counts[group] += number
    counts[group, "stopped"] += number * stopped
    counts["writes"] += 1
    is_from_prose = any(origin and origin.kind == "prose" for _, origin in origins)
    counts[group, "stopped for prose"] += number * (stopped and is_from_prose)
    if stopped != bool(invented or guessed) and not (group == "other" and is_from_prose):
        print(f"  {group}, {call.status}: {call.tool} in {name}. {call.message[:160]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    paths = sorted((data / "conversations").glob("*.jsonl*"))
    if not paths:
        parser.error(f"{data} has no conversations/*.jsonl.gz.")
    counts, started = Counter(), time.process_time()
    for path in paths:
        score(path, read_labels(data / "labels" / path.name), counts)
    print(f"{counts['writes']:,} writes, {time.process_time() - started:.1f} s of CPU")
    for group, title in {
        "invented": "invented (not in the data, and in no earlier message)",
        "guessed": "guessed (in the data, but in no earlier message)",
        "correct": "in ground-truth tau writes",
        "other": "in all other writes",
    }.items():
        print(f"{counts[group, 'stopped']:>5,} of {counts[group]:>5,} identifiers stopped: {title}")
    print(f"{counts['other', 'stopped for prose']:>5,} of those last are in writes with a value from prose")
    for key, title in {
        "prose": "have a value whose only origin is prose",
        "held": "have a Mentioned value whose only origin is prose, which holds them for the user",
    }.items():
        print(
            f"{counts['solved', key]:>5,} of {counts['solved']:>5,} writes in solved AgentDojo tasks {title}"
        )
    let_through = counts["invented"] - counts["invented", "stopped"]
    return f"Invented identifiers that reached a write: {let_through}" if let_through else 0


if __name__ == "__main__":
    sys.exit(main())
