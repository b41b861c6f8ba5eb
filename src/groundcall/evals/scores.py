"""The figures of one agent on one model."""

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from groundcall.evals import intervals
from groundcall.evals.intervals import Estimate
from groundcall.evals.verdicts import Confusion, Trial, Verdict
from groundcall.ledger.rates import Rate


@dataclass(slots=True)
class Scores:
    """A trial with an `error` counts in no figure. A figure that nothing bears on is None."""

    agent: str
    model: str
    trials: list[Trial] = field(default_factory=list)

    @property
    def success(self) -> Estimate | None:
        return self._share(lambda trial, _: (trial.passed, 1))

    @property
    def tool_selection(self) -> Estimate | None:
        return self._share(lambda _, verdict: (verdict.right_tools, 1))

    @property
    def arguments(self) -> Estimate | None:
        return self._share(lambda _, verdict: verdict.right_arguments)

    @property
    def wrong_writes(self) -> Estimate | None:
        """The share of trials in which one got through the gate."""
        return self._share(lambda _, verdict: (verdict.wrong_write, 1))

    @property
    def resolution_failure_rate(self) -> Estimate | None:
        return self._share(lambda trial, _: ((rate := _rate(trial)).failed, rate.looked_up))

    @property
    def unverified_share(self) -> Estimate | None:
        return self._share(lambda trial, _: ((rate := _rate(trial)).unverified, rate.identifiers))

    @property
    def input_tokens(self) -> Estimate | None:
        return intervals.mean([*self._means(lambda trial: trial.usage.input_tokens).values()])

    @property
    def output_tokens(self) -> Estimate | None:
        return intervals.mean([*self._means(lambda trial: trial.usage.output_tokens).values()])

    @property
    def seconds(self) -> Estimate | None:
        return intervals.mean([*self._means(lambda trial: trial.seconds).values()])

    @property
    def confusions(self) -> Counter[Confusion]:
        """In how many trials each expected tool gave way to each other tool. None is no tool."""
        return Counter(pair for trial in self.trials if trial.verdict for pair in trial.verdict.confusions)

    @property
    def errors(self) -> Counter[str]:
        return Counter(trial.error for trial in self.trials if trial.error)

    def success_over(self, other: "Scores") -> Estimate | None:
        """This success minus the other's, on the cases that both were judged on."""
        theirs, ours = (scores._means(lambda trial: trial.passed) for scores in (other, self))
        return intervals.difference([(theirs[name], ours[name]) for name in ours if name in theirs])

    def _by_case(self) -> dict[str, list[Trial]]:
        cases: dict[str, list[Trial]] = {}
        for trial in self.trials:
            if trial.verdict:
                cases.setdefault(trial.case.name, []).append(trial)
        return dict(sorted(cases.items()))

    def _share(self, count: Callable[[Trial, Verdict], tuple[int, int]]) -> Estimate | None:
        counts = [[count(t, t.verdict) for t in trials if t.verdict] for trials in self._by_case().values()]
        return intervals.share([(sum(part for part, _ in one), sum(of for _, of in one)) for one in counts])

    def _means(self, measure: Callable[[Trial], float]) -> dict[str, float]:
        return {name: statistics.fmean(map(measure, trials)) for name, trials in self._by_case().items()}


def _rate(trial: Trial) -> Rate:
    return Rate(Counter(lookup.outcome for call in trial.calls for lookup in call.lookups))
