from dataclasses import replace

import numpy as np
import pytest

from benchmarks._crowds import simulated
from benchmarks._models import CLASSES, classifier, model, priced_job, situation, team
from turkseq.base.strategy import Strategy
from turkseq.inference import fit
from turkseq.policy.buyer import Buyer
from turkseq.policy.calls import Source
from turkseq.policy.checks import lots
from turkseq.policy.orders import Verdict
from turkseq.policy.prices import for_the_quality
from turkseq.questions import Choice
from turkseq.replay.direct import replay_directly
from turkseq.replay.scoring import score


def replayed(votes, budget, predictions, **choices):
    strategy = Strategy(**choices)
    purchase = votes.take(replay_directly(votes, strategy, budget, blind=True, predictions=predictions))
    return purchase.per_task(), fit(purchase, strategy, None, predictions).posterior


@pytest.mark.parametrize("budget", [250, 6000, None])
def test_people_label_what_a_classifier_leaves_in_doubt(budget):
    votes, truth, rng = team(600, 0)
    rows = classifier(truth, rng)
    per_task, posterior = replayed(votes, budget, {"classifier": rows})
    sure = rows.max(axis=1) > 0.9
    assert score(posterior, truth).accuracy >= 0.975
    assert np.mean(per_task[~sure] > 0) > 0.9
    assert 0.04 < np.mean(per_task[sure] > 0) < 0.3


def test_a_useless_model_takes_no_tasks_first_label():
    votes, truth = simulated(tasks=400, classes=3)
    noise = model(truth, 1 / 3, np.random.default_rng(1), claims=0.99, classes=3)
    assert np.mean(replayed(votes, 400, {"noise": noise})[0] > 0) > 0.98


@pytest.mark.parametrize("policy", ["default", "lindley"])
def test_a_model_that_is_sure_of_everything_and_wrong_is_found_out(policy):
    votes, truth, rng = team(150, 0)
    _, posterior = replayed(votes, None, {"bad": model(truth, 0.2, rng, claims=0.9999)}, policy=policy)
    assert score(posterior, truth).accuracy > 0.96


def test_a_model_that_turns_bad_loses_those_items():
    votes, truth, rng = team(1000, 1)
    late = np.arange(1000) >= 750
    job = priced_job(votes, {"m": (model(truth, np.where(late, 0.3, 0.995), rng, claims=0.995), 0.001)})
    assert np.mean(job.label == truth) > 0.985
    assert np.mean(job.votes[~late] > 0) < 0.5 < 0.95 < np.mean(job.votes[late] > 0)


def test_checks_follow_the_lots_through_the_whole_job():
    votes, truth, rng = team(1000, 0)
    job = priced_job(votes, {"m": (classifier(truth, rng), 0)}, budget=400, calls_a_round=1000)
    tasks, _, bought_before = np.transpose(job.checks)
    drawn = lots(0, 1000) < 2 / np.sqrt(1000)
    assert len(tasks) > 30
    assert drawn[tasks].all()
    assert job.votes[drawn].all()
    assert bought_before.min() < job.votes.sum() / 4 < job.votes.sum() / 2 < bought_before.max()
    assert lots(0, 2000)[:1000].tolist() == lots(0, 1000).tolist()


def test_a_dear_model_sees_the_doubtful_items_and_lowers_the_cost():
    votes, truth, rng = team(1000, 1)
    cheap = {"cheap": (classifier(truth, rng, sure_of=0.6), 0.001)}
    both = cheap | {"dear": (classifier(truth, rng, sure_of=0.85), 0.2)}
    job, doubtful = priced_job(votes, both), cheap["cheap"][0].max(axis=1) < 0.9
    assert job.called["cheap"].all()
    assert job.called["dear"][~doubtful].mean() < 0.3 < 0.8 < job.called["dear"][doubtful].mean()
    assert job.cost < min(priced_job(votes, both, weighed=False).cost, 0.7 * priced_job(votes, cheap).cost)
    assert np.mean(job.label == truth) > 0.99


def test_a_useless_dear_model_is_dropped_after_its_trial_and_the_budget_holds():
    votes, truth, rng = team(600, 0)
    models = {"cheap": (classifier(truth, rng, 0.6), 0.001), "junk": (model(truth, 1 / 6, rng, 0.99), 0.2)}
    job = priced_job(votes, models, budget=300)
    assert 0 < job.called["junk"].sum() <= 100
    assert job.cost <= 300


def test_people_wait_only_for_a_model_that_is_working():
    buyer = Buyer(Strategy(), [Choice(name="label", ask="", classes=tuple("abcdef"))])
    buyer.add_tasks(100)
    have, every = np.zeros(100, dtype=np.int64), np.ones(100, dtype=bool)
    for sources, n_orders in (([Source("cheap", 0.001, 0, every, ~every)], 0), ([], 10)):
        awaited = buyer.calls(situation(have, 200, 0), sources, 200).awaited
        plan = buyer.plan(situation(have, 200, 10, awaited))
        assert sum(order.labels for order in plan.orders) == n_orders
        assert (plan.verdicts == Verdict.WANTED).all()


def test_a_model_added_late_still_gets_its_trial():
    votes, truth, rng = team(400, 0)
    buyer = Buyer(Strategy(), [Choice(name="label", ask="", classes=tuple("abcdef"))])
    buyer.add_tasks(400)
    early, tasks = votes.take(votes.task < 40), np.arange(400)
    buyer.observe(early.task, early.worker, early.label[:, None])
    buyer.predict([{"new": np.where(tasks[:, None] >= 360, classifier(truth, rng), np.nan)}])
    plan = buyer.plan(situation(early.per_task(), 100, 30, awaited=(tasks >= 40) & (tasks < 360)))
    assert sum(order.task >= 360 for order in plan.orders) >= 20


class Parrot:
    """A learner that repeats what it was shown."""

    shown = 0

    def is_due(self, n_votes):
        return n_votes > 1.5 * self.shown

    def predict(self, task, worker, labels, known):
        self.shown = len(task)
        return [{"parrot": np.eye(CLASSES)[np.resize(labels[:, 0], len(known))]}]


def test_replay_with_models_cannot_peek():
    votes, truth, rng = team(100, 0)
    given = {"predictions": {"classifier": classifier(truth, rng)}, "blind": True}
    first = replay_directly(votes, Strategy(), 60, learner=(learner := Parrot()), **given)
    assert 30 < learner.shown <= len(first) <= 60
    label = (votes.label + 1) % CLASSES
    label[first] = votes.label[first]
    again = replay_directly(replace(votes, label=label), Strategy(), 60, learner=Parrot(), **given)
    assert again.tolist() == first.tolist()


@pytest.mark.parametrize(("slope", "dear_first"), [(4, True), (0, False)])
def test_a_dear_newcomer_is_tried_first_only_where_price_has_shown_skill(slope, dear_first):
    price = np.append(np.linspace(0.6, 1.4, 20), [0.7, 1.3])
    checked = np.append(np.full(20, 50), [0, 0])
    cheap, dear = for_the_quality(price, 0.2 * price**slope, checked)[-2:]
    assert (dear < cheap) == dear_first
