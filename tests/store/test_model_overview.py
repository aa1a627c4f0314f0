import numpy as np
import pytest

from turkseq.policy.checks import lots
from turkseq.store.model_overview import disagreement
from turkseq.store.spot_checks import SpotCheck

RUNS = 400


@pytest.mark.parametrize(
    "stages",  # of each: the items added, the share that people dispute, and the share of lots reached
    [
        [(1000, 0.02, 0.03)],
        [(1000, 0.3, 0.06)],
        [(300, 0.5, 0.2), (2700, 0.05, 0.02)],
        [(300, 0.0, 0.02), (700, 0.4, 0.08)],
    ],
    ids=["rare", "common", "items added late", "items and money added early"],
)
def test_the_interval_holds_the_true_rate_95_times_in_100(stages):
    disputed = np.concatenate([np.arange(count) < rate * count for count, rate, _ in stages])
    covered, widths = 0, []
    for seed in range(RUNS):
        checks, n_tasks = {}, 0
        for count, _, share in stages:
            n_tasks += count
            for task in np.flatnonzero(lots(seed, n_tasks) < share).tolist():
                checks.setdefault(task, SpotCheck(task, (0,), {}, share, n_tasks))
        rate = disagreement(list(checks.values()), [not disputed[task] for task in checks])
        covered += rate.low <= disputed.mean() <= rate.high
        widths.append(rate.high - rate.low)
    assert covered / RUNS >= 0.95
    assert np.mean(widths) < 0.25


def test_checks_that_nobody_has_answered_give_no_rate():
    assert disagreement([SpotCheck(0, (0,), {}, 0.1, 10)], [None]) is None
