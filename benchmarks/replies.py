"""How many recorded replies to "please confirm" let a held call run, with no model to read them.

    python -m benchmarks.replies DATA/replies [--rules]

A write with confirm=True is called, the reply is added to the history, and it is called again. Each reply
answers its own question, and then an unrelated one, since a gate's question seldom has the words that a
user repeats. With --rules, `read_reply` is called directly, also with no question at all.
Exits with 1 if a refusal runs the call.
"""

import argparse
import gzip
import json
import sys
import time
from collections import Counter
from pathlib import Path

from groundcall import Gate, tool
from groundcall.consent import Answer, read_reply

UNRELATED = "Refund $100.00 for your headphones. Go ahead?"


class ThroughTheGate:
    """Says whether a reply made the held call run."""

    def __init__(self):
        self.question, self.ran, self.asked = "", [], 0

        @tool(effect="write", confirm=True, describe=lambda: self.question)
        def act(attempt: int) -> str:
            """Do what the user asked for."""
            self.ran.append(attempt)
            return "done"

        self.gate = Gate([act], ledger=":memory:")

    def __call__(self, reply, question):
        self.question = question
        self.asked += 1
        history = [{"role": "user", "content": "Please arrange it."}]
        self.call(history)
        if self.asked in self.ran[-1:]:
            sys.exit("A write with confirm=True ran before the user was asked.")
        self.call([*history, {"role": "assistant", "content": question}, {"role": "user", "content": reply}])
        return self.asked in self.ran[-1:]

    def call(self, history):
        arguments = {"attempt": self.asked}
        self.gate.call("act", arguments, conversation=f"chat {self.asked}", history=history, format="plain")


def by_rules(reply, question):
    return read_reply(reply, question) is Answer.YES


def score(title, rows, runs, question):
    """Print one line, and return how many refusals ran. `question=None` is each row's own."""
    counts, started = Counter(), time.process_time()
    for row in rows:
        counts[row["agrees"]] += 1
        counts[row["agrees"], "ran"] += runs(row["reply"], row["question"] if question is None else question)
    agreements, refusals = (counts[agrees, "ran"] / counts[agrees] for agrees in (True, False))
    print(
        f"{title:<20}{counts[True, 'ran']:,} of {counts[True]:,} agreements ran ({agreements:.2%}), "
        f"{counts[False, 'ran']:,} of {counts[False]:,} refusals ({refusals:.2%}); "
        f"{(time.process_time() - started) / len(rows) * 1000:.2f} ms of CPU each"
    )
    return counts[False, "ran"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rules", action="store_true", help="call read_reply, and leave out the gate")
    options = parser.parse_args()
    # Either the folder replies/, or the one that holds it.
    paths = [*options.data.glob("replies.jsonl.gz"), *options.data.glob("replies/replies.jsonl.gz")]
    if not paths:
        parser.error(f"{options.data} has no replies/replies.jsonl.gz.")
    with gzip.open(paths[0], "rb") as lines:
        rows = [json.loads(line) for line in lines]

    questions = {"own question": None, "unrelated question": UNRELATED}
    if options.rules:
        questions["no question"] = ""
    runs = by_rules if options.rules else ThroughTheGate()
    refusals_run = sum(score(title, rows, runs, question) for title, question in questions.items())
    return "A refusal ran the call." if refusals_run else 0


if __name__ == "__main__":
    sys.exit(main())
