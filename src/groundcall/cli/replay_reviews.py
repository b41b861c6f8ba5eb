"""The part of `groundcall replay` that reports on a reviewer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from groundcall.audit.summary import counted
from groundcall.cli.targets import read_text
from groundcall.cli.terminal import one_line, out
from groundcall.core.answers import Answer
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.messages import Usage
from groundcall.evals import Replayed
from groundcall.gate.reviewer import Reviewer

_FIELDS = ("conversation", "message_index", "tool", "arguments", "then")


def load_reviewer(model: str, policy_file: Path | None) -> Reviewer:
    if policy_file is None:
        return Reviewer(model)
    policy = read_text(policy_file)
    if not policy.strip():
        raise UsageError(f"{policy_file} is empty. Write the rules in it, or leave out --policy.")
    return Reviewer(model, policy=policy)


@dataclass(slots=True)
class ReviewReport:
    model: str
    reviewed: int = 0
    over_cap: int = 0
    objections: list[dict[str, Any]] = field(default_factory=list)
    no_answer: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def add(self, call: Replayed) -> None:
        self.over_cap += call.over_review_cap
        if call.review is None:
            return
        self.reviewed += 1
        self.usage += call.usage
        if call.review.answer is not Answer.YES:
            entries = self.objections if call.review.answer is Answer.NO else self.no_answer
            entries.append(
                {name: getattr(call, name) for name in _FIELDS} | {"evidence": call.review.evidence}
            )

    @property
    def allowed(self) -> int:
        return self.reviewed - len(self.objections) - len(self.no_answer)

    def as_json(self) -> dict[str, Any]:
        names = ("model", "reviewed", "allowed", "objections", "no_answer", "over_cap")
        tokens = ("input_tokens", "cached_tokens", "output_tokens")
        return {
            **{name: getattr(self, name) for name in names},
            **{name: getattr(self.usage, name) for name in tokens},
        }

    def show(self, most: int | None) -> None:
        """`most` bounds each list of writes."""
        summary = (
            f"{self.model} reviewed {counted(self.reviewed, 'write')}: {self.allowed:,} allowed, "
            f"{len(self.objections):,} objected to, {len(self.no_answer):,} with no usable answer."
        )
        out.print(f"\n{one_line(summary)}", style="bold", soft_wrap=True)
        out.print(
            f"Tokens: {self.usage.input_tokens:,} in ({self.usage.cached_tokens:,} cached), "
            f"{self.usage.output_tokens:,} out.",
            soft_wrap=True,
        )
        if self.over_cap:
            out.print(f"Not reviewed: {self.over_cap:,} more. Raise --max-reviews.", soft_wrap=True)
        _list("Objected to", self.objections, most)
        _list("No usable answer, so they would wait for staff", self.no_answer, most)


def _list(title: str, entries: list[dict[str, Any]], most: int | None) -> None:
    if entries:
        out.print(f"\n{title}: {len(entries):,}", style="bold")
    for entry in entries[:most]:
        call = f"{entry['tool']} {dumps(entry['arguments'])}"
        place = f"in {entry['conversation']}, message {entry['message_index']}"
        out.print(f"  {one_line(call)}", soft_wrap=True)
        out.print(f"    {one_line(entry['evidence'])}", style="red", soft_wrap=True)
        out.print(f"    {one_line(place)}", style="dim", soft_wrap=True)
    if most and len(entries) > most:
        out.print(f"  and {len(entries) - most:,} more: see --all or --json.", style="dim")
