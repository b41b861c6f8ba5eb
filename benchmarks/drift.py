"""How soon DriftDetector alerts, and how often it is wrong, by seeded simulation.

python -m benchmarks.drift [--trials N] [--seed N]
"""

import argparse
import random
import time
from collections.abc import Iterable
from itertools import chain, repeat
from statistics import median, quantiles

from groundcall.watch import DriftDetector


def alerts(detector: DriftDetector, rates: Iterable[float], rng: random.Random) -> Iterable[int]:
    """The numbers of the lookups that alert, from 1."""
    return (number for number, rate in enumerate(rates, 1) if detector.observe(rng.random() < rate))


def climb(usual: float, steady: int, raised: float, ramp: int, trials: int, rng: random.Random) -> str:
    delays, errors, repeats = [], [], 0
    for _ in range(trials):
        detector = DriftDetector()
        list(alerts(detector, repeat(usual, steady), rng))
        slope = (usual + (raised - usual) * step / ramp for step in range(ramp))
        delay = next(iter(alerts(detector, chain(slope, repeat(raised, 20_000)), rng)), None)
        delays.append(delay or ramp + 20_000)
        if delay and detector.drift and not ramp:
            errors.append(abs(detector.drift.ago - delay))
            repeats += any(alerts(detector, repeat(raised, 1000), rng))
    line = f"{usual:.0%} for {steady:,}, to {raised:.0%}" + (f" over {ramp:,}" if ramp else "")
    line = f"{line:36} median {median(delays):6,.0f}   90th percentile {quantiles(delays, n=10)[-1]:6,.0f}"
    if errors:
        line += f"   start off by {median(errors):3.0f}   again within 1,000: {repeats / trials:.1%}"
    return line


def false_alarms(rate: float, length: int, lookups: int, rng: random.Random) -> str:
    streams = max(1, lookups // length)
    started = time.process_time()
    count = sum(len(list(alerts(DriftDetector(), repeat(rate, length), rng))) for _ in range(streams))
    each = (time.process_time() - started) / (streams * length)
    return (
        f"{rate:4.0%} in {streams:,} streams of {length:,}: {count} alerts, "
        f"{count * 100_000 / (streams * length):.2f} in 100,000 lookups, {each * 1e6:.1f} us a lookup"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, trials = random.Random(options.seed), options.trials
    print("Lookups from the start of a climb to its alert")
    for steady in (100, 200, 300, 500, 1000, 10_000):
        print(climb(0.02, steady, 0.10, 0, trials, rng), flush=True)
    for usual, raised, ramp in ((0, 0.1, 0), (0.02, 1, 0), (0.02, 0.05, 0), (0.3, 0.6, 0), (0.02, 0.1, 5000)):
        print(climb(usual, 2000, raised, ramp, trials // 2, rng), flush=True)
    print("False alarms at a steady rate")
    for rate, lookups in ((0, 200), (0.02, 20_000), (0.08, 4000), (0.3, 1000)):
        for length in (100_000, 2000):
            print(false_alarms(rate, length, lookups * trials, rng), flush=True)


if __name__ == "__main__":
    main()
