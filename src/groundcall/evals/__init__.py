"""Cases run against models, and recordings run against a gate."""

from groundcall.evals.cases import CallPattern, Case, read_cases
from groundcall.evals.export import export_cases
from groundcall.evals.intervals import Estimate
from groundcall.evals.replay import Replay, Replayed
from groundcall.evals.runner import aevaluate, evaluate
from groundcall.evals.scores import Scores
from groundcall.evals.verdicts import Trial, Verdict

__all__ = [
    "CallPattern",
    "Case",
    "Estimate",
    "Replay",
    "Replayed",
    "Scores",
    "Trial",
    "Verdict",
    "aevaluate",
    "evaluate",
    "export_cases",
    "read_cases",
]
