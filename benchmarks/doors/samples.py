"""Timing one cell of the table."""

import gc
import statistics
import time

_FEWEST, _MOST = 3, 12
_PATIENCE = 0.25
"""Seconds after which a cell that has its fewest samples takes no more."""


class Samples:
    """Loop over it, and put the work in `with sample:`. Preparing and checking then stay out of the time."""

    def __init__(self):
        self._milliseconds = []

    def __iter__(self):
        until = time.monotonic() + _PATIENCE
        for taken in range(_MOST):
            if taken >= _FEWEST and time.monotonic() > until:
                return
            yield self

    def __enter__(self):
        # A full collection would charge one sample for all that the earlier rows left in memory.
        gc.freeze()
        self._began = time.process_time()

    def __exit__(self, *error):
        self._milliseconds.append((time.process_time() - self._began) * 1000)
        gc.unfreeze()

    @property
    def median(self):
        """CPU milliseconds of all threads. The first sample only warms up."""
        return statistics.median_low(self._milliseconds[1:])
