from dataclasses import replace

import numpy as np
import pytest

from benchmarks._crowds import at_overlap, bought, recorded, simulated
from turkseq.base.strategy import POLICIES, Strategy
from turkseq.inference import fit
from turkseq.replay.demo import answers_of
from turkseq.replay.direct import replay_directly
from turkseq.replay.scoring import score


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("blind", [False, True])
def test_replay_cannot_peek(policy, blind):
    votes, _ = simulated(tasks=30, workers=15, classes=3)
    strategy = Strategy(policy=policy, seed=4)
    first = replay_directly(votes, strategy, 100, blind=blind)
    assert 30 <= len(set(first.tolist())) == len(first) <= 100
    label = (votes.label + 1) % 3
    label[first] = votes.label[first]
    assert replay_directly(replace(votes, label=label), strategy, 100, blind=blind).tolist() == first.tolist()


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("budget", [30, 40, 46])
def test_a_tight_budget_covers_every_task_first(policy, budget):
    votes, _ = simulated(tasks=40)
    purchase = votes.take(replay_directly(votes, Strategy(policy=policy, labels_per_round=2), budget))
    assert len(purchase) <= budget
    assert np.count_nonzero(purchase.per_task()) == min(budget, 40)


@pytest.mark.parametrize("policy", POLICIES)
def test_with_no_budget_every_policy_stops_short_of_the_record(policy):
    votes, truth = simulated(tasks=40, workers=20, overlap=20, spammers=0, skill=(20, 2))
    purchase, beliefs = bought(votes, "steered", None, 0, policy=policy)
    assert len(purchase) < len(votes) * 0.6
    assert score(beliefs.posterior, truth).accuracy >= 0.95


def test_steering_does_not_lock_in_on_prolific_spammers():
    votes, truth = simulated(tasks=300, spammers=0.5, classes=3)
    purchase, beliefs = bought(votes, "steered", 3, 0)
    assert np.mean(purchase.worker % 2 == 0) < np.mean(votes.worker % 2 == 0) / 2
    fixed = score(fit(at_overlap(votes, 5, 0), "dawid-skene").posterior, truth)
    assert score(beliefs.posterior, truth).accuracy > fixed.accuracy


@pytest.mark.parametrize("mode", ["blind", "steered"])
@pytest.mark.parametrize("per_task", [None, 10])
def test_careful_colleagues_are_asked_twice_and_a_third_time_if_they_differ(mode, per_task):
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=500)
    purchase, beliefs = bought(answers_of(np.array([0.95, 0.92, 0.9]), truth, 6, rng), mode, per_task, 0)
    assert len(purchase) <= 1.03 * 1067
    assert score(beliefs.posterior, truth).accuracy >= 0.975


def test_following_up_on_surprises_does_not_skew_the_classes():
    votes, _ = simulated(tasks=400, spammers=0.5)
    assert bought(votes, "blind", 2, 0)[1].prevalence == pytest.approx(0.5, abs=0.12)


def test_with_nobody_checked_no_worker_is_favoured():
    votes, _ = simulated(tasks=200, workers=10)
    assert np.bincount(bought(votes, "steered", 1, 0)[0].worker).max() < 40


def test_a_trusted_classifier_saves_labels():
    votes, truth = simulated(tasks=400, spammers=0, skill=(12, 2))
    sure = np.arange(400) % 2 == 0
    priors = np.where(sure[:, None], np.eye(2)[truth] * 0.98 + 0.01, 0.5)
    purchase = votes.take(replay_directly(votes, Strategy(), 450, predictions={"classifier": priors}))
    assert np.mean(purchase.per_task()[sure] == 0) > 1 / 3
    assert purchase.per_task()[~sure].min() >= 1
    assert score(fit(purchase, Strategy(), None, {"classifier": priors}).posterior, truth).accuracy > 0.95


def test_a_real_crowd_whose_busiest_workers_guess(corpus):
    votes, truth = recorded(corpus, "rte")
    assert score(bought(votes, "steered", 3, 0)[1].posterior, truth).accuracy > 0.9


def test_scores_of_a_worked_example():
    probabilities = np.array([[0.9, 0.1], [0.9, 0.1], [0.4, 0.6], [np.nan, np.nan], [0.5, 0.5]])
    result = score(probabilities, np.array([0, 1, 1, 0, -1]))
    assert (result.tasks, result.accuracy, result.balanced_accuracy) == (4, 0.5, 0.5)
    assert result.calibration_error == pytest.approx((0.8 + 0.4) / 4)
    assert result.brier == pytest.approx((0.01 + 0.81 + 0.16) / 4)
