from dataclasses import replace

import numpy as np
import pytest

from benchmarks._crowds import simulated
from turkseq.base.errors import InputError
from turkseq.base.strategy import POLICIES, Strategy
from turkseq.inference import Votes, fit
from turkseq.policy.buyer import Buyer
from turkseq.policy.orders import ANYONE, EXCLUDED, Situation, Steering, Verdict
from turkseq.questions.choice import one_choice


def crowd(accuracies, tasks=150):
    rng = np.random.default_rng(0)
    task, worker = np.divmod(np.arange(tasks * len(accuracies)), len(accuracies))
    label = task % 2 ^ (rng.random(len(task)) > np.array(accuracies)[worker])
    return Votes(task, worker, label, tasks, len(accuracies), 2)


def buyer_of(votes, spare=10, seconds=None, **choices):
    buyer = Buyer(Strategy(**choices), one_choice("?", map(str, range(votes.n_classes))))
    buyer.add_tasks(votes.n_tasks + spare)
    buyer.observe(votes.task, votes.worker, votes.label[:, None], seconds)
    buyer.infer()
    return buyer


def situation(buyer, **changes):
    tasks, workers = len(buyer.beliefs.posteriors[0]), len(buyer.beliefs.checked)
    usual = Situation(
        steering=Steering.LISTS,
        labels_left=None,
        room=500,
        pending=np.zeros(tasks, dtype=np.int64),
        headroom=np.full(tasks, 9),
        offers=np.full(workers, 20),
        taken=np.full(workers, 20),
        available=np.ones(workers, dtype=bool),
    )
    return replace(usual, **changes)


def tell(buyer, *answers):
    buyer.observe(*np.array(answers).T)
    buyer.infer(full=True)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("steering", Steering)
def test_a_first_round_keeps_to_its_limits(policy, steering):
    buyer = buyer_of(crowd([0.9], tasks=0), spare=40, policy=policy, labels_per_round=2)
    headroom = np.arange(40) % 3
    plan = buyer.plan(situation(buyer, steering=steering, room=17, labels_left=200, headroom=headroom))
    assert sum(order.labels for order in plan.orders) == 17
    assert len({order.task for order in plan.orders}) == len(plan.orders)
    assert all(0 < order.labels <= headroom[order.task] for order in plan.orders)
    assert (plan.verdicts == Verdict.WANTED).all()


@pytest.mark.parametrize("policy", ["default", "lindley", "okg"])
def test_lists_follow_skill_and_then_acceptance(policy):
    votes = crowd([0.95, 0.95, 0.75, 0.75, 0.75, 0.5])
    votes.label[votes.worker == 1] = votes.label[votes.worker == 0]
    buyer = buyer_of(votes, policy=policy)
    levels = buyer.rank_workers(situation(buyer, taken=np.array([20, 1, 20, 20, 20, 20])))
    assert levels[0] > levels[1]
    assert levels[0] > levels[2] >= levels[5]


@pytest.mark.parametrize("policy", ["default", "welinder"])
def test_a_spammer_is_excluded_and_pardoned_on_new_evidence(policy):
    buyer = buyer_of(crowd([0.9, 0.9, 0.9, 0.5], tasks=400), spare=600, policy=policy)
    levels = buyer.rank_workers(situation(buyer))
    assert (levels == EXCLUDED).tolist() == [False, False, False, True]
    tell(buyer, *((task, worker, task % 2) for task in range(400, 1000) for worker in range(4)))
    assert buyer.rank_workers(situation(buyer, levels=levels)).min() >= ANYONE


@pytest.mark.parametrize("team", [[0.5], [0.5, 0.5, 0.5], [0.9, 0.9, 0.5]])
def test_a_small_team_keeps_working(team):
    buyer = buyer_of(crowd(team))
    levels = buyer.rank_workers(situation(buyer))
    assert levels.min() >= ANYONE
    assert {order.task for order in buyer.plan(situation(buyer, levels=levels)).orders} >= set(
        range(150, 160)
    )


def test_price_and_time_count_but_do_not_make_a_fast_spammer_a_favourite():
    votes = crowd([0.9, 0.9, 0.9, 0.5])
    votes.label[votes.worker == 1] = votes.label[votes.worker == 0]
    buyer = buyer_of(votes, seconds=np.array([10.0, 80, 10, 1])[votes.worker], time_weight=1, explore=0)
    levels = buyer.rank_workers(situation(buyer))
    assert levels[0] > levels[1] > levels[3]
    for cost, asked in (([1, 1, 50, 1], 0), ([50, 1, 1, 1], 2)):
        plan = buyer.plan(situation(buyer, steering=Steering.WORKERS, cost=np.array(cost, dtype=float)))
        assert {order.audience for order in plan.orders if order.task >= 150} == {asked}


def test_a_task_reopens_when_its_worker_proves_to_be_guessing():
    buyer = buyer_of(crowd([0.95] * 4, tasks=300), spare=200, confidence=0.85)
    tell(buyer, (300, 4, 1), *((task, 4, task % 2) for task in range(12)))
    assert buyer.plan(situation(buyer)).verdicts[300] == Verdict.CONFIDENT
    tell(buyer, *((task, 4, task // 2 % 2) for task in range(12, 40)))
    assert buyer.plan(situation(buyer)).verdicts[300] == Verdict.WANTED


def test_a_hopeless_task_is_given_up():
    votes, _ = simulated(workers=80, spammers=0, skill=(20, 5), unevenness=0, hardness=1.5)
    buyer = buyer_of(votes)
    tell(buyer, *((600, worker, worker % 2) for worker in range(60)), (601, 0, 0), (601, 1, 1))
    assert buyer.plan(situation(buyer)).verdicts[600:602].tolist() == [Verdict.NOT_WORTH_IT, Verdict.WANTED]


@pytest.mark.parametrize("steering", Steering)
def test_verdicts_do_not_depend_on_earlier_rounds_or_on_the_room(steering):
    votes = crowd([0.9, 0.85, 0.8, 0.55], tasks=300)
    votes = votes.take((votes.worker < 3) | (votes.task % 2 == 0))  # only the guesser is left for the rest
    running, restarted = buyer_of(votes), buyer_of(votes)
    for room in (500, 3):
        running.plan(situation(running, steering=steering, room=room, available=np.arange(4) > 0))
    verdicts = running.plan(situation(running, steering=steering)).verdicts
    assert 10 < np.count_nonzero(verdicts == Verdict.WANTED) < 300
    for room in (0, 500):
        plan = restarted.plan(situation(restarted, steering=steering, room=room))
        assert plan.verdicts.tolist() == verdicts.tolist()


def test_crowdinc_keeps_a_task_closed_across_a_restart():
    buyer = buyer_of(crowd([0.7] * 5), spare=0, policy="crowdinc")
    afresh = buyer.plan(situation(buyer, labels_left=600)).verdicts
    closed = np.arange(150) == np.flatnonzero(afresh == Verdict.WANTED)[0]
    assert buyer.plan(situation(buyer, labels_left=600, closed=closed)).verdicts[closed] == Verdict.CONFIDENT


def test_a_unanimous_team_ends_confident():
    buyer = buyer_of(crowd([1, 1, 1], tasks=15), spare=0)
    assert (buyer.plan(situation(buyer)).verdicts == Verdict.CONFIDENT).all()


def test_whoever_gave_an_unusable_answer_is_not_asked_again():
    buyer = buyer_of(crowd([0.99, 0.8, 0.8, 0.8]), spare=2, explore=0)
    tell(buyer, (150, 0, -1))
    orders = {order.task: order for order in buyer.plan(situation(buyer, steering=Steering.WORKERS)).orders}
    assert orders[151].audience == 0
    assert 0 not in (orders[150].audience, *orders[150].fallback)


def test_after_the_pilot_pending_labels_change_no_verdict():
    buyer = buyer_of(crowd([0.8] * 3, tasks=40))
    idle, busy = (
        buyer.plan(situation(buyer, pending=np.full(50, n), labels_left=150 - 50 * n)) for n in (0, 1)
    )
    assert idle.verdicts.tolist() == busy.verdicts.tolist()


def test_votes_absorbed_between_refits_give_nearly_the_cold_posterior():
    votes, _ = simulated(tasks=1500, overlap=4, classes=3)
    votes = votes.take(np.random.default_rng(0).permutation(len(votes)))
    buyer, late = buyer_of(votes.take(slice(-60)), spare=0), votes.take(slice(-60, None))
    before = buyer.beliefs.posteriors[0][late.task]
    buyer.observe(late.task, late.worker, late.label[:, None])
    buyer.infer()
    cold = fit(votes, Strategy()).posterior[late.task]
    assert np.abs(buyer.beliefs.posteriors[0][late.task] - cold).mean() < np.abs(before - cold).mean() / 3


def test_tasks_and_known_answers_may_come_later():
    buyer = buyer_of(crowd([0.9] * 3), spare=0)
    buyer.add_tasks(1)
    buyer.predict([{"classifier": np.vstack([np.full((150, 2), np.nan), [0.2, 0.8]])}])
    buyer.add_tasks(1)
    buyer.know(np.array([0]), np.array([[1]]))
    buyer.infer()
    assert buyer.beliefs.posteriors[0][0, 1] == 1
    assert buyer.beliefs.posteriors[0][150, 1] > max(0.5, buyer.beliefs.posteriors[0][151, 1] + 0.02)
    assert buyer.plan(situation(buyer)).verdicts[0] == Verdict.KNOWN


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"policy": "lindly"}, "did you mean 'lindley'"),
        ({"model": "onecoin"}, "did you mean 'one-coin'"),
        ({"policy": "crowdinc", "model": "default"}, "only with model 'difficulty'"),
        ({"confidence": 95}, "confidence must be between 0.5 and 1"),
        ({"explore": float("nan")}, "explore must be"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_a_bad_strategy_is_refused(choices, message):
    with pytest.raises(InputError, match=message):
        Strategy(**choices)
