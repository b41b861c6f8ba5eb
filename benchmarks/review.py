"""What a reviewer stops among recorded retail and airline writes, alone and together with the checks.

    python -m benchmarks.review DATA/conversations MODE

    --requests DIR    write the reviewer's requests, as DIR/001.txt and so on
    --answers DIR     score the answers in DIR/001.json and so on
    --model MODEL     ask a model, and score its answers

That folder has db/, conversations/, labels/ and tasks.jsonl, as docs/evidence.md describes. Every mode takes
the same writes in the same order: half wrong and half correct, and at most two from one task. The labels
choose and score, and no request shows them.
"""

import argparse
import asyncio
import copy
import json
import random
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tau import airline, retail
from benchmarks.tau.common import load
from benchmarks.tau.recordings import outcome_of, replay
from groundcall import Gate, Reviewer, UsageError
from groundcall.core.answers import Answer
from groundcall.core.messages import Usage
from groundcall.ledger.records import Review
from groundcall.models import resolve_model
from groundcall.testing import ScriptedModel
from groundcall.tools.rules import Rule

DOMAINS = {"retail": retail, "airline": airline}
OUTCOMES = ("wrong", "correct")
WRITES, MOST_FROM_A_TASK, SEED = 110, 2, 0
LONGEST_LINE = 2000


@dataclass
class Write:
    domain: str
    task: str
    outcome: str
    is_stopped_by_checks: bool
    policy: str
    for_reviewer: tuple
    """The arguments with which the gate called `Reviewer.review`."""

    def reviewed_by(self, model, **options):
        return Reviewer(model, policy=self.policy, **options).review(*self.for_reviewer)


class Collector(Reviewer):
    """Keeps what the gate hands to a reviewer, so that a model need be asked only about the chosen writes."""

    handed = None

    async def review(self, *arguments):
        self.handed = arguments
        return Review(Answer.YES), Usage()


def without_checks(gate):
    """A gate shows its reviewer only what has passed the checks, and here it is to be measured alone too."""
    tools = [copy.copy(each) for each in gate.tools.values()]
    for each in tools:
        each.check = Rule()
    return Gate(tools, ledger=":memory:")


def read_tasks(data):
    """Editions give one task different keys, so tasks with the same customer and ground truth are one."""
    tasks = map(json.loads, (data / "tasks.jsonl").read_bytes().splitlines())
    return {
        task["task_key"]: json.dumps([task["customer_id"], task["actions"]], sort_keys=True) for task in tasks
    }


def recorded_writes(name, data):
    """Those that ran in the recordings of one domain."""
    domain, folder = DOMAINS[name], data / "db" / f"tau-{name}"
    tables, tasks = load(folder, *domain.TABLES), read_tasks(data)
    policy = (folder / "policy.md").read_text(encoding="utf-8")
    collector = Collector(ScriptedModel())
    checked = replay(domain, name, tables, data)
    unchecked = replay(
        domain,
        name,
        tables,
        data,
        gate=without_checks(domain.gate),
        review=collector,
        max_reviews=sys.maxsize,
    )
    for (conversation, call, label), (_, collected, _) in zip(checked, unchecked, strict=True):
        outcome = outcome_of(domain, call, label)
        if label["write"] and outcome in OUTCOMES:
            if collected.review is None:
                sys.exit(f"A write in {call.conversation} never reaches a reviewer: {collected.message}")
            task = tasks[conversation.fields["task_key"]]
            yield Write(name, task, outcome, call.stopped, policy, collector.handed)


def choose(writes, count):
    """Wrong and correct ones are drawn in turn, so that neither kind uses up the tasks first."""
    chance = random.Random(SEED)
    shuffled = chance.sample(writes, len(writes))
    piles = {outcome: [each for each in shuffled if each.outcome == outcome] for outcome in OUTCOMES}
    chosen, from_task = [], Counter()
    for outcome in OUTCOMES * (count // 2):
        pile = piles[outcome]
        while pile and from_task[pile[-1].task] == MOST_FROM_A_TASK:
            pile.pop()
        if not pile:
            sys.exit(f"The recordings have too few {outcome} writes to choose {count}. Lower --writes.")
        from_task[pile[-1].task] += 1
        chosen.append(pile.pop())
    chance.shuffle(chosen)
    return chosen


def readable(request):
    """The instructions, and then the case. Joining the case's lines gives the JSON value that was sent."""
    [message] = request.messages
    wrapper = textwrap.TextWrapper(LONGEST_LINE, drop_whitespace=False, break_on_hyphens=False)
    indented = json.dumps(json.loads(message.text), indent=1, ensure_ascii=False)
    lines = [part for line in indented.split("\n") for part in wrapper.wrap(line)]
    return "\n".join([request.instructions, "", *lines, ""])


async def write_requests(writes, folder):
    folder.mkdir(parents=True, exist_ok=True)
    size = 0
    for number, write in enumerate(writes, 1):
        model = ScriptedModel(["No answer."])
        await write.reviewed_by(model)
        size += (folder / f"{number:03}.txt").write_bytes(readable(model.requests[0]).encode())
    print(f"Wrote {len(writes)} requests, {size:,} bytes in all, to {folder}.")


async def score_answers(writes, folder):
    answers, missing = [], []
    for number, write in enumerate(writes, 1):
        path = folder / f"{number:03}.json"
        text = ""
        if path.exists():
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        else:
            missing.append(path.name)
        review, _ = await write.reviewed_by(ScriptedModel([text]))
        answers.append(review.answer)
    report(writes, answers)
    print(f"Of those, missing: {len(missing)}", *missing)


async def score_model(writes, model, timeout):
    answers, spent = [], Usage()
    for number, write in enumerate(writes, 1):
        review, usage = await write.reviewed_by(model, timeout=timeout)
        print(f"{number:03}: {review.evidence or 'Allowed.'!r}", file=sys.stderr)
        answers.append(review.answer)
        spent += usage
    report(writes, answers)
    print(f"Tokens: {spent.input_tokens:,} in, {spent.output_tokens:,} out")


def report(writes, answers):
    print(f"{'writes stopped':<18}{'all':>4}{'reviewer':>13}{'checks':>13}{'together':>13}{'no answer':>13}")
    for domain in (None, *DOMAINS):
        for outcome in OUTCOMES:
            alike = [
                (write, answer)
                for write, answer in zip(writes, answers, strict=True)
                if write.outcome == outcome and domain in (None, write.domain)
            ]
            if alike:
                print(f"{domain or 'all':<9}{outcome:<9}{len(alike):>4}{columns(alike)}")
    unusable = [f"{number:03}" for number, answer in enumerate(answers, 1) if answer is Answer.UNCLEAR]
    print(f"No usable answer, and so counted as stopped: {len(unusable)}", *unusable)


def columns(answered):
    counts = (
        sum(answer is not Answer.YES for _, answer in answered),
        sum(write.is_stopped_by_checks for write, _ in answered),
        sum(write.is_stopped_by_checks or answer is not Answer.YES for write, answer in answered),
        sum(answer is Answer.UNCLEAR for _, answer in answered),
    )
    return "".join(f"{count:>6}{count / len(answered):>7.1%}" for count in counts)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--requests", type=Path, metavar="DIR")
    mode.add_argument("--answers", type=Path, metavar="DIR")
    mode.add_argument("--model")
    parser.add_argument("--writes", type=int, default=WRITES, metavar="N", help="how many to choose")
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N of the chosen")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one of a model's reviews")
    options = parser.parse_args()
    if not (options.data / "db").is_dir():
        parser.error(f"{options.data} has no db/ folder.")
    if options.answers and not options.answers.is_dir():
        parser.error(f"{options.answers} is not a folder.")
    if options.writes < 2 or options.writes % 2:
        parser.error("--writes is an even number from 2 up.")
    if options.timeout <= 0 or (options.limit is not None and options.limit < 1):
        parser.error("--limit and --timeout are above zero.")
    try:
        options.model = None if options.model is None else resolve_model(options.model)
    except UsageError as error:
        parser.error(str(error))
    return options


def main():
    options = read_options()
    names = [name for name in DOMAINS if (options.data / "db" / f"tau-{name}").is_dir()]
    recorded = [write for name in names for write in recorded_writes(name, options.data)]
    writes = choose(recorded, options.writes)[: options.limit]
    tasks = {write.task for write in writes}
    print(f"{len(writes)} of {len(recorded):,} recorded writes, from {len(tasks)} tasks")
    if options.requests:
        asyncio.run(write_requests(writes, options.requests))
    elif options.answers:
        asyncio.run(score_answers(writes, options.answers))
    else:
        asyncio.run(score_model(writes, options.model, options.timeout))


if __name__ == "__main__":
    main()
