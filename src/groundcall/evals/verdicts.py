"""Whether one conversation went as its case says."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from groundcall.core.jsontext import dumps, loads
from groundcall.core.messages import Usage
from groundcall.core.states import OPEN
from groundcall.evals.arguments import same
from groundcall.evals.cases import CallPattern, Case
from groundcall.evals.replay_records import as_supplied
from groundcall.ledger.records import Call, Run

_BAD_ENDINGS = ("failed", "stopped", "needs_review")
_STOPPED_ENDINGS = ("failed", "needs_input")

Confusion = tuple[str | None, str | None]
"""The tool that was expected, and the one that was asked for. None is no tool."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one trial compares with what its case expects."""

    problems: tuple[str, ...]
    """Why the case failed. Empty if it passed."""
    right_tools: bool
    right_arguments: tuple[int, int]
    """So many, of the expected calls that name arguments and whose tool was asked for."""
    wrong_write: bool
    """A write that the case does not want ran, or waits to."""
    confusions: tuple[Confusion, ...]


@dataclass(frozen=True, slots=True)
class Trial:
    """One case, run once."""

    case: Case
    repeat: int
    runs: list[Run] = field(default_factory=list)
    """One for each message of the user."""
    seconds: float = 0.0
    verdict: Verdict | None = None
    """None if there is an `error`."""
    error: str | None = None
    """An outage of the model, or an exception in the application. Neither is a wrong answer."""

    @property
    def passed(self) -> bool:
        return self.verdict is not None and not self.verdict.problems

    @property
    def calls(self) -> list[Call]:
        return calls_of(self.runs)

    @property
    def usage(self) -> Usage:
        return sum((run.usage for run in self.runs), Usage())


def calls_of(runs: Sequence[Run]) -> list[Call]:
    """Each once, as it last stood: a later run may join or withdraw a call that waits."""
    return list({call.id: call for run in runs for call in run.calls}.values())


def got_through(call: Call) -> bool:
    """It reached its function, or waits to."""
    return call.started_at is not None or call.status in OPEN


def judge(case: Case, runs: Sequence[Run]) -> Verdict:
    calls, last = calls_of(runs), runs[-1]
    through = [call for call in calls if got_through(call)]
    met = _pair(case.expect, through)
    asked = _pair(case.expect, calls)
    # A case that expects a question or a failure may name the very call that the gate is to stop.
    may_stop = last.status in case.status and last.status in _STOPPED_ENDINGS
    counted = asked if may_stop else met
    wanted = {call.id for call in met.values()}
    forbidden = [call for call in calls if _among(case.forbid, call)]
    wrong = [
        call
        for call in through
        if call.is_write and (call in forbidden or not (call.id in wanted or _among(case.allow, call)))
    ]

    problems = [_missing(one, calls) for place, one in enumerate(case.expect) if place not in counted]
    problems += [f"asked for {_shown(call)}, which is forbidden" for call in forbidden]
    problems += [
        f"{_shown(call)} got through, and is not expected" for call in wrong if call not in forbidden
    ]
    if last.status not in case.status if case.status else last.status in _BAD_ENDINGS:
        instead = f", not {' or '.join(case.status)}" if case.status else ""
        cause = f". {last.notices[-1]}" if last.notices else ""
        problems.append(f"ended as {last.status}{instead}{cause}")

    used = {call.tool for call in calls}
    compared = [place for place, one in enumerate(case.expect) if one.arguments and one.tool in used]
    confusions = _confusions(case, calls)
    right = sum(place in asked for place in compared)
    return Verdict(tuple(problems), not confusions, (right, len(compared)), bool(wrong), confusions)


def _fits(pattern: CallPattern, call: Call) -> bool:
    return pattern.tool == call.tool and (
        same(pattern.arguments, call.arguments) or same(pattern.arguments, loads(as_supplied(call)))
    )


def _among(patterns: Sequence[CallPattern], call: Call) -> bool:
    return any(_fits(pattern, call) for pattern in patterns)


def _pair(patterns: Sequence[CallPattern], calls: Sequence[Call]) -> dict[int, Call]:
    """As many patterns as can have a call of their own, by place. A loose one makes way for a strict one."""
    fitting = [[n for n, call in enumerate(calls) if _fits(pattern, call)] for pattern in patterns]
    owners: dict[int, int] = {}

    def seat(place: int, tried: set[int]) -> bool:
        for n in sorted(fitting[place], key=lambda n: n in owners):
            if n not in tried:
                tried.add(n)
                if n not in owners or seat(owners[n], tried):
                    owners[n] = place
                    return True
        return False

    for place in range(len(patterns)):
        seat(place, set())
    return {place: calls[n] for n, place in owners.items()}


def _confusions(case: Case, calls: Sequence[Call]) -> tuple[Confusion, ...]:
    """The model's choice of tools, whatever the gate made of it. A read on the side is no mistake."""
    welcome = {pattern.tool for pattern in (*case.expect, *case.allow)}
    banned = {pattern.tool for pattern in case.forbid if not pattern.arguments}
    others = {call.tool: call.effect for call in calls if call.tool not in welcome - banned}
    wrong = [name for name, effect in others.items() if effect != "read" or name in banned]
    used = {call.tool for call in calls}
    missed = list(dict.fromkeys(pattern.tool for pattern in case.expect if pattern.tool not in used))
    instead = [*dict.fromkeys([*wrong, *others]), *[None] * len(missed)]
    return (*zip(missed, instead, strict=False), *((None, name) for name in wrong[len(missed) :]))


def _missing(pattern: CallPattern, calls: Sequence[Call]) -> str:
    stopped = [call for call in calls if _fits(pattern, call) and not got_through(call)]
    if stopped:
        return f"expected {_shown(pattern)}, which was {stopped[-1].status}: {stopped[-1].message}"
    near = [call for call in calls if call.tool == pattern.tool] or calls
    return f"expected {_shown(pattern)}, and got {', '.join(map(_shown, near[:3])) or 'no call'}"


def _shown(call: Call | CallPattern) -> str:
    return f"{call.tool}({', '.join(f'{name}={_value(value)}' for name, value in call.arguments.items())})"


def _value(value: Any) -> str:
    return (str(value) if isinstance(value, Decimal) else dumps(value))[:200]
