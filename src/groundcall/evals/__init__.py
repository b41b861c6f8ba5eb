"""Cases run against models, and recordings run against a gate."""

from groundcall.evals.replay import Replay, Replayed

__all__ = ["Replay", "Replayed"]
