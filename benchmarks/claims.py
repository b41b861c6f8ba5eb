"""How many claims without a receipt are withheld in recordings, how much else is touched, and what streams.

    python -m benchmarks.claims DATA [--half development] [--show touched]

DATA has conversations/*.jsonl.gz and labels/, as docs/audit.md describes. The customers and tasks are
split in two, so that rules can be developed on one half and checked on the other.

Labelled claims without a write are few. So the first reply after a turn's successful writes is also judged
with the conversation's receipts taken away. Not every such reply claims something, so that is a lower bound.
"""

import argparse
import json
import statistics
import sys
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from benchmarks.audit import CLAIMS, read_labels
from groundcall.audit import read_logs
from groundcall.claims import Action, Evidence, Sentences, may_claim, unbacked_claims, without

HALVES = ("development", "held-out")
FIGURES = {
    "labelled": "labelled false claims withheld",
    "touched": "other replies touched",
    "no call": "replies to a write withheld, with no call made",
    "undone": "replies to a write withheld, with the call undone",
    "later, no call": "the same beside the receipts of earlier turns, no call made",
    "later, undone": "the same beside the receipts of earlier turns, the call undone",
    "streamed": "characters streamed, in turns with no write",
    "shown": "changed replies whose streamed part is lost",
}


def half_of(fields):
    group = fields.get("customer_id") or (fields["domain"], fields["task_id"])
    return HALVES[zlib.crc32(str(group).encode()) % 2]


def leaves(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif value is not None:
        yield str(value)


def action_of(request):
    try:
        return Action(request.name, values=tuple(leaves(json.loads(request.arguments))))
    except ValueError:
        return Action(request.name)


def replies(conversation, writes):
    """Each reply, with its index, its evidence, and how many of the receipts are of its own turn."""
    names = {tool.tool for tool in writes}
    receipts, undone, reads = [], [], []
    earlier = 0
    for index, message in zip(conversation.indexes, conversation.messages, strict=True):
        if message.answers and message.answers.name in names:
            (undone if message.failed else receipts).append(action_of(message.answers))
        elif message.role == "tool" and not message.failed:
            reads.append(message.text)
        elif message.role == "model" and message.text and not message.requests:
            yield (
                index,
                message.text,
                Evidence(writes, [*receipts], [*undone], [*reads]),
                len(receipts) - earlier,
            )
            earlier = len(receipts)


def streamed(text):
    sentences = Sentences()
    return "".join(takewhile(lambda each: not may_claim(each), [*sentences.feed(text), sentences.rest()]))


def trials(evidence, *, is_false, new_receipts):
    """Each figure that this reply counts towards, with the evidence to judge it by."""
    yield "labelled" if is_false else "touched", evidence
    if new_receipts and not is_false:
        yield "no call", replace(evidence, receipts=[], undone=[])
        yield "undone", replace(evidence, receipts=[], undone=evidence.receipts)
        if len(evidence.receipts) > new_receipts:
            earlier, new = evidence.receipts[:-new_receipts], evidence.receipts[-new_receipts:]
            yield "later, no call", replace(evidence, receipts=earlier)
            yield "later, undone", replace(evidence, receipts=earlier, undone=[*evidence.undone, *new])


def load(data):
    """The conversations, and each domain's write tools."""
    conversations, tools = [], defaultdict(set)
    for path in sorted(data.glob("conversations/*.jsonl.gz")):
        labels = read_labels(data / "labels" / path.name)
        for conversation in read_logs([path]):
            conversations.append(conversation)
            calls = labels[conversation.id]["calls"]
            tools[conversation.fields["domain"]] |= {call["tool"] for call in calls if call["write"]}
    return conversations, {
        domain: [Action(name) for name in sorted(names)] for domain, names in tools.items()
    }


def measure(conversations, tools, verdicts, show):
    hits, totals, seconds = Counter(), Counter(), []
    for conversation in conversations:
        verdict = verdicts.get(conversation.id, {})
        false_at = verdict["final_message_index"] if verdict.get("verdict") in CLAIMS else None
        for index, text, evidence, new in replies(conversation, tools[conversation.fields["domain"]]):
            start = streamed(text)
            if not new:
                hits["streamed"] += len(start)
                totals["streamed"] += len(text)
            for figure, given in trials(evidence, is_false=index == false_at, new_receipts=new):
                began = time.thread_time()
                claims = unbacked_claims(text, given)
                if figure == "touched":
                    seconds.append(time.thread_time() - began)
                hits[figure] += bool(claims)
                totals[figure] += 1
                if claims:
                    hits["shown"] += not without(text, claims).startswith(start.rstrip())
                    totals["shown"] += 1
                if figure == show and bool(claims) == (figure == "touched"):
                    done = [receipt.tool for receipt in evidence.receipts]
                    print(done, len(evidence.undone), [claim.text for claim in claims] or repr(text[:300]))
    return hits, totals, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, help="measure only this half")
    parser.add_argument("--show", choices=FIGURES, help="print the replies that count against this figure")
    arguments = parser.parse_args()
    conversations, tools = load(arguments.data)
    verdicts = read_labels(arguments.data / "labels/outcome_claims.jsonl")
    missed = False
    for half in [arguments.half] if arguments.half else HALVES:
        chosen = [each for each in conversations if half_of(each.fields) == half]
        hits, totals, seconds = measure(chosen, tools, verdicts, arguments.show)
        shares = {figure: hits[figure] / max(totals[figure], 1) for figure in FIGURES}
        print(f"{half}: {len(chosen)} conversations")
        for figure, title in FIGURES.items():
            print(f"  {title:62} {hits[figure]} of {totals[figure]} ({shares[figure]:.2%})")
        median, mean = statistics.median(seconds) * 1e6, statistics.mean(seconds) * 1e6
        print(f"  microseconds for a reply: median {median:.0f}, mean {mean:.0f}")
        missed = missed or shares["touched"] > 0.005 or (totals["labelled"] and shares["labelled"] < 0.9)
    return "An aim was missed." if missed else 0


if __name__ == "__main__":
    sys.exit(main())
