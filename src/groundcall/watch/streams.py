"""Feeding each argument's lookups to its own detector, whose state the ledger keeps."""

from collections.abc import Sequence

import msgspec

from groundcall.core.jsontext import JsonObject, digest
from groundcall.ledger.conversation import SHARED
from groundcall.ledger.lookups import Background, Findings, LoggedLookup, StreamKey
from groundcall.watch.alert import encode
from groundcall.watch.causes import Failure, explain
from groundcall.watch.drift import DriftDetector

_MOST_FAILURES = 500
_REPEAT_SECONDS = 86_400
"""For this long, a conversation's further failures at an argument are the same confusion."""
_NOBODY = SHARED + digest({})
"""Calls with neither a conversation nor a scope. Nothing says that two of them are related."""


class _Saved(msgspec.Struct, tag_field="format", tag=1):
    detector: JsonObject
    count: int
    failures: list[Failure]


class _Stream:
    def __init__(
        self, detector: DriftDetector, count: int = 0, failures: list[Failure] | None = None
    ) -> None:
        self.detector, self.count, self.failures = detector, count, failures or []
        self._failed_at = {failure.who: failure.at for failure in self.failures}

    def observe(self, lookup: LoggedLookup) -> bool:
        """Whether this lookup raises an alert."""
        failed = lookup.outcome != "resolved"
        if failed:
            who = digest(lookup.call if lookup.conversation == _NOBODY else lookup.conversation)[:12]
            if who in self._failed_at and lookup.at - self._failed_at[who] < _REPEAT_SECONDS:
                return False
            self._failed_at[who] = lookup.at
            self.failures.append(Failure(self.count, lookup.id, lookup.at, lookup.call, who))
        self.count += 1
        return self.detector.observe(failed)

    def saved(self) -> str:
        state = _Saved(self.detector.state(), self.count, self.failures[-_MOST_FAILURES:])
        return msgspec.json.encode(state).decode()


class _Streams(dict[StreamKey, _Stream]):
    """Loads each stream when it is first asked for."""

    def __init__(self, background: Background) -> None:
        self._background = background

    def __missing__(self, key: StreamKey) -> _Stream:
        state = self._background.stream(key)
        if state is None:
            self[key] = _Stream(self._inherited(key))
        else:
            saved = msgspec.json.decode(state, type=_Saved)
            self[key] = _Stream(DriftDetector.from_state(saved.detector), saved.count, saved.failures)
        return self[key]

    def _inherited(self, key: StreamKey) -> DriftDetector:
        """A renamed argument or tool has no past of its own, and would learn its failures as usual."""
        tool, _, source = key
        kin = sorted(other for other in {*self, *self._background.stream_keys()} if other[2] == source)
        closest = max(kin, key=lambda other: (other[0] == tool, self[other].count), default=None)
        return self[closest].detector.successor() if closest else DriftDetector()


def study(batch: Sequence[LoggedLookup], background: Background) -> Findings:
    """The streams' states after these lookups, and the alerts that they raise. This changes nothing."""
    streams, alerts = _Streams(background), []
    for lookup in batch:
        key = (lookup.tool, lookup.argument, lookup.source)
        stream = streams[key]
        if stream.observe(lookup) and stream.detector.drift:
            drift = stream.detector.drift
            climb = [failure for failure in stream.failures if failure.number >= stream.count - drift.ago]
            alerts.append(explain(background, key, drift, climb))
    return Findings(
        streams={key: stream.saved() for key, stream in streams.items()},
        alerts={alert.id: encode(alert) for alert in alerts},
    )
