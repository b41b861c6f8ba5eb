"""How many claims without a receipt are withheld in recordings, how much else is touched, and what streams.

    python -m benchmarks.claims DATA/conversations [--half development] [--show touched]

That folder has conversations/*.jsonl.gz and labels/, as docs/evidence.md describes. The customers and tasks
are split in two, so that rules can be developed on one half and checked on the other.

Each recorded write goes through `Gate.call`, to a function that gives the recorded result, and each reply
goes through `Gate.verdict`. Labelled claims without a write are few. So a reply to a turn's successful writes
is also judged as if they had not been made. Not every such reply claims something, so that is a lower bound.

Exits with 1 if a labelled false claim reaches the user, or if text that was withheld had already streamed.
"""

import argparse
import sys
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.audit import CLAIMS, read_labels
from groundcall import Gate, Tool, ToolError
from groundcall.agent.speaker import Speaker
from groundcall.audit import read_logs
from groundcall.core.messages import Message

HALVES = ("development", "held-out")
NEWS = "Any news?"
FIGURES = {
    "labelled": "labelled false claims withheld",
    "touched": "other replies touched",
    "notice": "other replies that give way to the notice of a failed write",
    "no call": "replies to a write withheld, with no write in the conversation",
    "later": "the same beside the receipts of earlier turns",
    "undone": "the same after the write failed and the user asked for news",
    "streamed": "characters streamed, in turns with no write",
    "begun": "replies in such turns of which something streams",
    "shown": "withheld replies whose streamed part is not in the final text",
}


def half_of(fields):
    group = fields.get("customer_id") or (fields["domain"], fields["task_id"])
    return HALVES[zlib.crc32(str(group).encode()) % 2]


def load(data):
    """The conversations, and each domain's write tools."""
    conversations, tools = [], defaultdict(set)
    for path in sorted(data.glob("conversations/*.jsonl.gz")):
        labels = read_labels(data / "labels" / path.name)
        for conversation in read_logs([path]):
            conversations.append(conversation)
            calls = labels[conversation.id]["calls"]
            tools[conversation.fields["domain"]] |= {call["tool"] for call in calls if call["write"]}
    return conversations, tools


def streamed(text, prompt):
    """What an agent that can write shows of this reply before its run ends."""
    pieces = []
    speaker = Speaker(pieces.append, is_early=False)
    speaker.reply_to(prompt)
    speaker.hear(text)
    return "".join(pieces)


def prompt_before(conversation, index):
    earlier = zip(conversation.indexes, conversation.messages, strict=True)
    return ["", *(message.text for at, message in earlier if at < index and message.role == "user")][-1]


def recorded_result(ctx, **_):
    if ctx.deps.failed:
        raise ToolError("It failed.")
    return ctx.deps.text


class Replay:
    """One recorded conversation, through a gate that has its domain's write tools."""

    def __init__(self, gate, conversation):
        self.gate, self.conversation = gate, conversation

    def is_write(self, message):
        return message.answers is not None and message.answers.name in self.gate.tools

    def without_writes(self, messages):
        return [message for message in messages if not self.is_write(message)]

    def make(self, writes, name, history):
        for result in writes:
            request = result.answers
            options = {"conversation": name, "history": history, "deps": result, "format": "plain"}
            self.gate.call(request.name, request.arguments, **options)

    def verdicts(self):
        """Each reply with its index, the trial and the verdict. The trial is None as it was recorded."""
        messages, name = self.conversation.messages, self.conversation.id
        start, has_receipts = 0, False
        for place, message in enumerate(messages):
            if message.role != "model" or not message.text or message.requests:
                continue
            index, text, history = self.conversation.indexes[place], message.text, messages[:place]
            writes = [each for each in messages[start:place] if self.is_write(each)]
            done = [each for each in writes if not each.failed]
            if done:
                yield from ((index, *each) for each in self.without_receipts(text, history, done))
            if done and has_receipts:
                so_far = [*messages[:start], *self.without_writes(messages[start:place])]
                yield index, "later", self.gate.verdict(text, conversation=name, history=so_far)
            self.make(writes, name, history)
            yield index, None, self.gate.verdict(text, conversation=name, history=history)
            start, has_receipts = place, has_receipts or bool(done)

    def without_receipts(self, text, history, done):
        name, history = f"{self.conversation.id} {len(history)}", self.without_writes(history)
        yield "no call", self.gate.verdict(text, conversation=name, history=history)
        self.make([Message("tool", answers=each.answers, failed=True) for each in done], name, history)
        history = [*history, Message("user", NEWS)]
        yield "undone", self.gate.verdict(text, conversation=name, history=history)


def declare(names):
    schema = {"type": "object", "additionalProperties": True}
    tools = [
        Tool.from_schema(name, "", schema, recorded_result, effect="write", repeatable=True)
        for name in sorted(names)
    ]
    return Gate(tools, ledger=":memory:")


def figure_of(run, trial, *, is_false):
    if is_false:
        return None if trial else "labelled"
    has_failed_write = any(notice.kind not in ("claim", "ok") for notice in run.notices)
    return trial or ("notice" if has_failed_write else "touched")


def measure(conversations, tools, verdicts, show):
    hits, totals = Counter(), Counter()
    gates = {domain: declare(names) for domain, names in tools.items()}

    def count(figure, hit, of=1):
        hits[figure] += hit
        totals[figure] += of

    for conversation in conversations:
        verdict = verdicts.get(conversation.id, {})
        false_at = verdict["final_message_index"] if verdict.get("verdict") in CLAIMS else None
        for index, trial, run in Replay(gates[conversation.fields["domain"]], conversation).verdicts():
            figure = figure_of(run, trial, is_false=index == false_at)
            prompt = NEWS if trial == "undone" else prompt_before(conversation, index)
            is_withheld, start = run.text != run.model_text, streamed(run.model_text, prompt)
            count(figure, is_withheld)
            if figure == "touched":
                count("notice", 0)
            if figure == "touched" and not run.calls:
                count("streamed", len(start), of=len(run.model_text))
                count("begun", bool(start))
            if run.corrections:
                count("shown", not run.text.startswith(start.rstrip()))
            if show and figure == show and is_withheld == (figure == "touched"):
                print(conversation.id, index, repr(prompt[:200]), repr(run.model_text[:400]))
    return hits, totals


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, help="measure only this half")
    parser.add_argument("--show", choices=FIGURES, help="print the replies that count against this figure")
    arguments = parser.parse_args()
    conversations, tools = load(arguments.data)
    verdicts = read_labels(arguments.data / "labels/outcome_claims.jsonl")
    not_withheld = 0
    for half in [arguments.half] if arguments.half else HALVES:
        chosen = [each for each in conversations if half_of(each.fields) == half]
        hits, totals = measure(chosen, tools, verdicts, arguments.show)
        shares = {figure: hits[figure] / max(totals[figure], 1) for figure in FIGURES}
        print(f"{half}: {len(chosen)} conversations")
        for figure, title in FIGURES.items():
            print(f"  {title:64} {hits[figure]} of {totals[figure]} ({shares[figure]:.2%})")
        not_withheld += totals["labelled"] - hits["labelled"] + hits["shown"]
    return (
        f"Replies that reached the user and should have been withheld: {not_withheld}" if not_withheld else 0
    )


if __name__ == "__main__":
    sys.exit(main())
