"""How much the audit finds in labelled recordings, and how fast it streams.

    python -m benchmarks.audit DATA/conversations [--megabytes 1000]

That folder has conversations/*.jsonl.gz and labels/, as docs/evidence.md describes.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from itertools import chain, cycle
from pathlib import Path

from groundcall.audit import audit, read_logs
from groundcall.grounding.mentions import mentions

CLAIMS = ("false_success", "claim_without_write")


def third_of(fields):
    """By customer, or by task where there are none, so that the thirds share little."""
    group = fields.get("customer_id") or (fields["domain"], fields["task_id"])
    return zlib.crc32(str(group).encode()) % 3


def read_labels(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return {label["id"]: label for label in map(json.loads, lines)}


def score(conversations, labels, verdicts):
    findings = list(audit(conversations, last=None).findings)
    flagged = Counter(
        (each.conversation, each.message_index, each.tool, each.argument, str(each.value))
        for each in findings
        if each.kind == "unmentioned"
    )
    counts = Counter()
    for conversation in conversations:
        for call in labels[conversation.id]["calls"]:
            counts["calls"] += 1
            for each in call["identifiers"]:
                key = (conversation.id, call["message_index"], call["tool"], each["arg"], str(each["value"]))
                invented = not each["seen_before"]
                group = "real" if each["status"] != "missing" else "invented" if invented else "seen"
                counts[group] += 1
                counts[f"{group} flagged"] += flagged[key] > 0
                flagged[key] -= 1
                if call["write"] and (group == "invented" or call.get("matches_gold")):
                    group = "invented write" if group == "invented" else "correct write"
                    counts[group] += 1
                    counts[f"{group} flagged"] += not mentioned(conversation, call, each["value"])
        for kind in CLAIMS:
            found = any(each.conversation == conversation.id and each.kind == kind for each in findings)
            labelled = verdicts.get(conversation.id, {}).get("verdict") == kind
            counts.update({kind: labelled, f"{kind} found": found, f"{kind} right": found and labelled})
    counts["other flagged"] = (+flagged).total()
    return counts


def mentioned(conversation, call, value):
    """The mention rule alone, which the gate applies to writes."""
    return any(
        mentions(message.text, value, in_result=message.role == "tool")
        for index, message in zip(conversation.indexes, conversation.messages, strict=True)
        if index < call["message_index"] and message.role != "model" and not message.failed
    )


def show(title, counts):
    print(f"{title}: {counts['calls']} calls")
    for group in ("invented", "real", "invented write", "correct write"):
        flagged, total = counts[f"{group} flagged"], counts[group]
        print(f"  {group:20} {flagged} of {total} flagged ({flagged / max(total, 1):.2%})")
    print(f"  {'other values':20} {100 * counts['other flagged'] / counts['calls']:.2f} in 100 calls")
    for kind in CLAIMS:
        right = counts[f"{kind} right"]
        print(f"  {kind:20} precision {right}/{counts[f'{kind} found']}, recall {right}/{counts[kind]}")


def accuracy(data):
    """What is learned depends on the log, so the same conversations are audited in logs of several sizes."""
    verdicts = read_labels(data / "labels/outcome_claims.jsonl")
    files, labels = [], {}
    for path in sorted(data.glob("conversations/*.jsonl.gz")):
        labels |= read_labels(data / "labels" / path.name)
        files.append(list(read_logs([path])))
    ways = {
        "each file": files,
        "all files as one log": [list(chain(*files))],
        "each third of a file": [
            [c for c in file if third_of(c.fields) == n] for file in files for n in range(3)
        ],
        "ten conversations at a time": [
            file[at : at + 10] for file in files for at in range(0, len(file), 10)
        ],
    }
    for title, logs in ways.items():
        show(title, sum((score(log, labels, verdicts) for log in logs), Counter()))


def speed(data, megabytes):
    """The real command on the recordings, repeated up to the size."""
    files = [gzip.decompress(path.read_bytes()) for path in sorted(data.glob("conversations/*.jsonl.gz"))]
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as log:
        for content in cycle(files):
            if log.tell() >= megabytes * 1e6:
                break
            log.write(content)
        log.flush()
        size = log.tell() / 1e6
        del files, content
        command = [sys.executable, "-m", "groundcall", "audit", log.name, "--all", "--json"]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit("The audit failed.")
    seconds = used.ru_utime + used.ru_stime
    print(f"{size:.0f} MB in {seconds:.1f} CPU seconds: {size / seconds:.1f} MB/s")
    print(f"{used.ru_maxrss * 1024 / 1e6:.0f} MB of memory at the peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, help="time a log of this size instead")
    arguments = parser.parse_args()
    if arguments.megabytes:
        speed(arguments.data, arguments.megabytes)
    else:
        accuracy(arguments.data)


if __name__ == "__main__":
    main()
