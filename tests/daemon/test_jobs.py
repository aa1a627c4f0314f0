"""Whole jobs: how they end, and what an operator can do to them."""

from dataclasses import replace

import numpy as np
import pytest

from tests.daemon.crowds import assert_settled, fixed, member, open_on_market, record, spec, states, steps
from turkseq.base.clock import DAY, HOUR
from turkseq.jobfile.spec import Item, Requirements
from turkseq.replay.crowd import Habit
from turkseq.replay.world import SIMULATION, World, numbered_items
from turkseq.store.jobs import activate, reopen_if_finished, set_limits, set_state
from turkseq.store.states import Stop


def test_a_job_ends_by_itself_with_a_reason_for_every_task(world):
    job = world.add(spec(), record(60, [0.9] * 12), [Habit(returns=0.1, abandons=0.05)] * 12)
    world.run()
    assert_settled(world, job)
    assert states(world, job)[Stop.CONFIDENT] > 40


def test_several_jobs_run_at_once_on_their_own_budgets(world):
    first = world.add(fixed(2), record(10, [0.9] * 5))
    second = world.add(fixed(3, name="birds", reward=5, budget=90), record(10, [0.9] * 5))
    steps(world, 2)
    assert world.job(first).labels
    assert world.job(second).labels
    world.run()
    assert_settled(world, first, second)
    assert (world.job(first).paid, world.job(second).paid) == (240, 90)


def test_a_task_stops_at_nine_answers(world):
    job = world.add(fixed(12), record(2, [0.6] * 15))
    world.run()
    assert states(world, job) == {Stop.LABEL_CAP: 2}
    assert [hit.slots for hit in world.market.books().hits] == [9, 9]


def test_job_requirements_hold_on_every_hit(world):
    wanted = Requirements(locales=("GB", "US-CA"), min_approval_rate=95)
    world.add(spec(requirements=wanted), record(4, [0.9]))
    world.daemon.cycle()
    visitors = {place: world.market.register(locale=place) for place in ("GB", "US-CA", "US-NY", "FR")}
    assert [place for place, worker in visitors.items() if world.market.available(worker)] == ["GB", "US-CA"]


def test_pause_withdraws_and_resume_reuses_the_same_slots(world):
    job = world.add(fixed(1), record(8, [0.9] * 3))
    world.daemon.cycle()
    set_state(world.store, job, "paused", "by operator")
    world.daemon.cycle()
    assert not open_on_market(world)
    steps(world, 3)
    assert world.job(job).reserved == 0
    activate(world.store, job, world.clock())
    world.run()
    assert_settled(world, job)
    assert [hit.slots for hit in world.market.books().hits] == [1] * 8


def test_stop_still_pays_late_work(world):
    job = world.add(fixed(1), record(8, [0.9]), [Habit(eagerness=1, pace=3, seconds=300)])
    world.step()
    set_state(world.store, job, "stopping", Stop.STOPPED)
    steps(world, 4)
    assert world.job(job).reserved == 3 * 12
    world.run()
    assert_settled(world, job)
    assert states(world, job) == {Stop.OVERLAP: 3, Stop.STOPPED: 5}


def test_a_deadline_ends_the_job(world):
    job = world.add(fixed(1, deadline=world.clock() + HOUR), record(3, [0.9]), [Habit(attendance=0)])
    world.step()
    world.clock.advance(HOUR)
    world.run()
    assert_settled(world, job)
    assert states(world, job) == {Stop.DEADLINE: 3}


def test_a_higher_budget_reopens_a_job_that_ran_out(world):
    job = world.add(fixed(2, budget=120), record(10, [0.9] * 4))
    world.run()
    assert states(world, job) == {Stop.BUDGET: 10}
    set_limits(world.store, job, 1000, None)
    reopen_if_finished(world.store, world.job(job), world.clock())
    world.run()
    assert states(world, job) == {Stop.OVERLAP: 10}


def test_a_lone_worker_labels_everything_and_the_rest_waits_for_a_newcomer(world):
    habits = [Habit(eagerness=1), Habit(attendance=0)]
    job = world.add(fixed(2), record(50, [0.9, 0.9]), habits)
    steps(world, 40)
    assert member(world, job, 0)["votes"] == 50
    assert states(world, job) == {"waiting for workers": 50}
    world.crowds[0].habits[1] = Habit(eagerness=1)
    world.run()
    assert states(world, job) == {Stop.OVERLAP: 50}


def test_waiting_tasks_end_when_nobody_comes(world):
    job = world.add(fixed(2, wait_days=2), record(5, [0.9]))
    started = world.clock()
    world.run()
    assert_settled(world, job)
    assert states(world, job) == {Stop.NO_WORKERS: 5}
    assert world.clock() - started > 2 * DAY


def test_a_job_whose_crowd_leaves_half_way_posts_little_more_and_ends(world):
    job = world.add(fixed(1, wait_days=2), record(200, [0.9] * 2), [Habit(leaves_after=15)] * 2)
    world.run()
    assert_settled(world, job)
    assert states(world, job) == {Stop.OVERLAP: 30, Stop.NO_WORKERS: 170}
    assert len(world.market.books().hits) <= 30 + 2 * 20


def test_expired_hits_are_revived(world):
    job = world.add(fixed(1), record(30, [0.9]), [Habit(attendance=0)])
    world.step()
    world.clock.advance(20 * DAY)
    world.crowds[0].habits[0] = Habit()
    world.run()
    assert states(world, job) == {Stop.OVERLAP: 30}
    assert len(world.market.books().hits) == 30


def test_two_unusable_answers_stop_a_task_and_are_paid(world):
    votes = record(10, [0.95] * 8)
    votes.label[votes.task == 3] = -1
    job = world.add(spec(), votes)
    world.run()
    assert_settled(world, job)
    assert states(world, job)[Stop.CANNOT_TELL] == 1
    assert 2 <= world.store.value("SELECT count(*) FROM answers WHERE task = 3 AND payment = 'paid'") <= 3


def test_a_worker_who_answers_nothing_is_excluded_and_spoils_no_task(world):
    votes = record(150, [0.9] * 10)
    votes.label[votes.worker == 0] = -1
    job = world.add(fixed(2), votes, [Habit(eagerness=0.9, pace=5)] + [Habit()] * 9)
    world.run()
    assert member(world, job, 0)["level"] == 0
    assert member(world, job, 0)["votes"] <= 15
    assert states(world, job) == {Stop.OVERLAP: 150}


def test_a_job_that_gets_mostly_unusable_answers_pauses_itself(world):
    votes = record(300, [0.9] * 6)
    votes.label[:] = -1
    job = world.add(spec(), votes)
    steps(world, 12)
    job = world.job(job)
    assert (job.state, job.reason, job.reserved) == ("paused", Stop.UNUSABLE, 0)
    assert job.labels <= 45


@pytest.mark.parametrize("form", [{"label": ["banana"]}, {"label": [""]}, {"label": ["cat", "dog"]}])
def test_an_answer_outside_the_classes_is_stored_and_paid_but_casts_no_vote(world, form):
    job = world.add(fixed(1), record(1, [0.9]))
    world.daemon.cycle()
    worker = world.market.register()
    world.market.submit(worker, world.market.accept(worker, world.market.available(worker)[0]), form)
    world.daemon.cycle()
    assert world.job(job).paid == 12
    assert world.store.tuples("SELECT labels FROM votes").fetchall() == [(None,)]
    assert form["label"][0] in world.store.value("SELECT raw FROM answers")


def test_gold_keeps_to_its_share_and_goes_to_the_least_known(world):
    items = numbered_items(240)
    items[200:] = [
        Item(item.id, item.fields, known=(n % 2,), gold=True) for n, item in enumerate(items[200:])
    ]
    habits = [Habit(eagerness=0.9)] * 4 + [Habit(eagerness=0.1, pace=1, attendance=0.5)] * 30
    job = world.add(fixed(3, gold_share=0.1), record(240, [0.9] * 34), habits, items)
    world.run()
    assert_settled(world, job)
    bought = world.crowds[0].record.take(np.array(world.crowds[0].submitted))
    gold, rare = bought.task >= 200, bought.worker >= 4
    assert 0.05 < gold.mean() <= 0.1
    assert rare[gold].mean() > rare[~gold].mean() + 0.2


def test_workers_bring_their_record_to_the_next_job(world):
    accuracies = [0.97] * 4 + [0.5]
    world.add(fixed(5), record(40, accuracies))
    world.run()
    later = world.add(fixed(5, name="later"), record(2, accuracies))
    world.run()
    assert member(world, later, 0)["past_votes"] == 40
    assert member(world, later, 0)["past_skill"] > 0.7 > 0.4 > member(world, later, 4)["past_skill"]


def test_calls_do_not_grow_with_history():
    with World(replace(SIMULATION, lag_seconds=0)) as world:
        world.add(fixed(2), record(150, [0.9] * 5))
        world.run()
        assert world.calls.total() < 8 * 300
        world.calls.clear()
        steps(world, 5)
        assert world.calls == {"ListReviewableHITs": 5}
