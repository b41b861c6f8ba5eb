import json
import random
from statistics import median

import pytest

from groundcall.core.errors import UsageError
from groundcall.watch import Drift, DriftDetector


def stream(seed, *stretches):
    rng = random.Random(seed)
    return [rng.random() < rate for rate, length in stretches for _ in range(length)]


def alerts(failures, detector=None):
    detector = detector or DriftDetector()
    return [number for number, failed in enumerate(failures, 1) if detector.observe(failed)]


def median_delay(*stretches, trials=101):
    start = sum(length for _, length in stretches[:-1])
    found = (alerts(stream(seed, *stretches)) for seed in range(trials))
    return median(next((n - start for n in numbers if n > start), 10**6) for numbers in found)


@pytest.mark.parametrize("steady", [500, 5000])
def test_climb_from_two_to_ten_percent_alerts_soon(steady):
    assert median_delay((0.02, steady), (0.1, 300)) <= 110


@pytest.mark.parametrize(("rate", "lookups", "allowed"), [(0.02, 1_000_000, 10), (0.08, 200_000, 6)])
def test_steady_rate_seldom_alerts(rate, lookups, allowed):
    assert len(alerts(stream(0, (rate, lookups)))) <= allowed


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_any_rate_can_be_the_usual_one(rate):
    assert alerts(stream(0, (rate, 5000))) == []


def test_a_few_failures_after_a_spotless_period_are_no_trend():
    assert alerts(stream(0, (0, 100_000), (1, 4), (0, 5000))) == []


def test_alert_says_when_and_how_much():
    detector = DriftDetector()
    usual = ([True] + [False] * 49) * 20

    assert alerts(usual + [True] * 500, detector) == [1005]
    assert detector.drift == Drift(ago=5, baseline=0.02, recent=1.0)


def test_lasting_change_alerts_once():
    counts = [len(alerts(stream(seed, (0.02, 1000), (0.15, 2000)))) for seed in range(40)]
    assert min(counts) == 1
    assert sum(counts) <= 45


def test_recovery_is_learned_so_that_a_relapse_alerts():
    assert median_delay((0.2, 3000), (0.02, 1500), (0.1, 300), trials=41) <= 130


def test_slow_climb_alerts_before_it_ends():
    ramp = [(0.02 + 0.08 * step / 100, 100) for step in range(100)]
    assert all(alerts(stream(seed, (0.02, 2000), *ramp[:60])) for seed in range(10))


def test_state_survives_json_at_every_step():
    steady, restored, fired = DriftDetector(), DriftDetector(), 0
    for failed in stream(1, (0.02, 600), (0.3, 400), (0.01, 600), (0.3, 100)):
        restored = DriftDetector.from_state(json.loads(json.dumps(restored.state())))
        fired += (alert := steady.observe(failed))
        assert restored.observe(failed) == alert
        assert restored.drift == steady.drift
    assert fired == 2


def test_state_stays_small_when_every_failure_is_a_corner():
    detector = DriftDetector()
    for gap in range(1200, 900, -1):
        alerts([False] * gap + [True], detector)
    assert len(json.dumps(detector.state())) < 1500


def test_state_from_another_version_is_refused():
    with pytest.raises(UsageError, match="Upgrade"):
        DriftDetector.from_state(DriftDetector().state() | {"version": 2})
