"""Places, approvals and the end of a study, through the daemon."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from tests.daemon.crowds import fixed, record, states
from tests.prolific.stub import WRITES
from tests.prolific.world import PLACE, SETTINGS, Participant, ProlificWorld, once_each, recruited
from turkseq.base.clock import DAY, HOUR
from turkseq.base.errors import TurkseqError
from turkseq.replay.crowd import Habit
from turkseq.store import prolific as rows
from turkseq.store.jobs import activate, reopen_if_finished, set_limits, set_state
from turkseq.store.states import Stop
from turkseq.store.study_overview import study_overview
from turkseq.store.votes import load_votes


def crowd(count, **traits):
    return [Participant(**traits) for _ in range(count)]


def concerns(world, job):
    return " ".join(study_overview(world.store, world.job(job)).concerns)


def sittings(world, job):
    return [(each.labels, each.ending, each.status) for each in rows.submissions_of(world.store, job.id)]


def test_a_crowd_finishes_2000_items_inside_the_budget(world):
    people = [Participant(accuracy, pace=20) for accuracy in np.linspace(0.8, 0.98, 20)]
    people += [Participant(0.5, pace=20), *crowd(4, pace=20, quits_after=33)]
    world.stub.quirks.page_limit = 7
    job = world.finish(world.load(recruited(26, items=100, at_once=5), 2000, *people))
    payer = world.payer(job)
    assert set(payer.debts().values()) == {66}
    payer.send(payer.offer(payer.debts))

    job, votes = world.job(job), load_votes(world.store, job, 0)
    assert job.budget - 2 * PLACE < job.paid == world.stub.charged <= job.budget
    assert (job.owed, job.reason, job.labels) == (0, "budget", sum(world.labels_given.values()))
    assert len(np.unique(votes.task)) == 2000
    assert world.market.charged() == 0


def test_nothing_is_written_until_the_study_is_confirmed(world):
    job = world.load(once_each(), 20, *crowd(2), confirmed=False)
    assert world.steps(5) == []
    assert world.stub.calls == []
    assert "turkseq prolific publish pets" in concerns(world, job)
    world.confirm(job)
    assert world.finish(job).paid == 2 * PLACE


def test_places_open_a_few_at_a_time_each_with_its_cover(world):
    job = world.load(once_each(at_once=3), 500)
    world.steps(20)
    assert (world.stub.study.places, world.stub.locked, world.job(job).reserved) == (3, 840, 1680)


@pytest.mark.parametrize(("n_tasks", "places"), [(1, 1), (10, 1), (11, 2), (40, 4)])
def test_no_more_people_come_than_there_is_work_for(world, n_tasks, places):
    job = world.finish(world.load(once_each(at_once=9), n_tasks, *crowd(12)))
    assert (job.labels, job.paid, len(world.stub.submissions)) == (n_tasks, places * PLACE, places)


def test_a_tight_budget_labels_each_item_before_any_twice(world):
    job = world.finish(world.load(recruited(5), 40, *crowd(6)))
    assert (job.paid, job.reason) == (4 * PLACE, "budget")
    assert len(np.unique(load_votes(world.store, job, 0).task)) == 40


def test_a_remainder_too_small_for_a_sitting_ends_the_job(world):
    job = world.finish(
        world.load(recruited(items=60, at_once=1, confidence=0.9), 60, *crowd(12, accuracy=0.9, pace=20))
    )
    assert job.reason == "complete"
    assert min(labels for labels, *_ in sittings(world, job)) >= 5
    assert not {"open", "waiting for workers"} & states(world, job).keys()


def test_someone_who_has_answered_everything_goes_on_full_pay_and_cannot_return(world):
    (only,) = crowd(1)
    job = world.load(once_each(overlap=2), 6, only)
    world.steps(12)
    assert sittings(world, job)[0] == (6, "dismissed", "APPROVED")
    assert world.stub.blocked(world.stub.study) == {only.id}
    world.invite(Participant())
    assert world.finish(job).paid == 2 * PLACE


def test_a_guesser_is_paid_and_kept_out_while_good_workers_return(world):
    guesser, good = Participant(0.5, pace=10), crowd(4, accuracy=0.97, pace=10)
    world.load(recruited(items=30, at_once=5, sittings_each=99), 400, guesser, *good)
    world.step()
    world.until(lambda: world.stub.blocked(world.stub.study), 40)
    assert world.stub.blocked(world.stub.study) == {guesser.id}
    world.steps(2)
    earlier = len(world.stub.submissions)
    world.steps(8)  # longer than a sitting
    everyone = list(world.stub.submissions.values())
    assert next(each.status for each in everyone if each.participant == guesser.id) == "APPROVED"
    assert {each.participant for each in everyone[earlier:]} == {person.id for person in good}


def test_an_empty_queue_ends_no_sitting_until_it_has_lasted_minutes(world):
    slow = Participant(pace=0)  # holds three items, and answers none
    job = world.load(once_each(), 12, slow, Participant())
    world.steps(10)
    assert [ending for _, ending, _ in sittings(world, job)] == [None, None]
    world.steps(10)
    assert (9, "dismissed", "APPROVED") in sittings(world, job)


def test_someone_for_whom_nothing_is_ordered_does_not_wait_minutes(world):
    job = world.load(once_each(items=50, at_once=1), 100, Participant(pace=50))
    world.daemon.cycle()
    with patch("turkseq.daemon.intents.place"):  # as when a limit leaves wanted tasks without slots
        world.steps(5)
    assert sittings(world, job)[0] == (20, "dismissed", "APPROVED")


def test_a_run_of_near_empty_sittings_stops_the_recruiting(world):
    job = world.load(once_each(items=40, at_once=1, sittings_each=1), 400, *crowd(20, pace=1))
    for _ in range(6):
        world.steps(2)
        set_state(world.store, job, "paused", "by operator")
        world.steps(5)
        activate(world.store, job, world.clock())
    assert world.job(job).paid == 4 * PLACE
    assert "very few labels" in concerns(world, job)
    world.confirm(job)
    world.step()
    assert world.stub.study.count("ACTIVE") == 1


@pytest.mark.parametrize("labels", [0, 3])
def test_a_code_without_a_finished_sitting_is_never_approved(world, labels):
    job = world.load(once_each(), 10, cheat := Participant(quits_after=labels, then="submits"))
    world.steps(6)
    (submission,) = world.stub.submissions.values()
    assert (submission.status, submission.return_requests) == ("AWAITING REVIEW", 1)
    assert (world.job(job).owed, world.stub.blocked(world.stub.study)) == (PLACE, {cheat.id})
    assert "no finished sitting" in concerns(world, job)
    world.invite(Participant())
    world.steps(10)
    assert world.job(job).state == "stopping"
    world.clock.advance(7 * DAY)
    assert world.finish(job).paid == PLACE
    assert (submission.status, sum(world.payer(job).debts().values())) == ("REJECTED", 20 * labels)


def test_an_approval_by_hand_is_booked_and_cancels_the_debt(world):
    job = world.load(once_each(), 30, Participant(quits_after=5, then="vanishes"))
    world.steps(4)
    world.clock.advance(HOUR)
    world.step()
    assert world.job(job).owed == 140
    world.stub.approve(world.stub.study.submissions[0])
    world.step()
    assert (world.job(job).owed, world.job(job).paid) == (0, PLACE)


def test_a_finished_sitting_that_timed_out_is_owed_in_full(world):
    job = world.load(once_each(), 10, Participant(pace=1))
    world.steps(3)
    world.clock.advance(HOUR)
    assert world.stub.take("6e" * 12)  # so it is too late to submit
    world.people[0].pace = 10
    world.work()
    world.stub.give_up(world.stub.study.submissions[1])
    world.finish(job)
    assert sittings(world, job)[0] == (10, "full", "TIMED-OUT")
    assert list(world.payer(job).debts().values()) == [200]


def test_debts_cannot_take_the_job_past_its_budget(world):
    job = world.finish(world.load(once_each(4, at_once=2), 200, *crowd(12, quits_after=9)))
    assert (job.paid, job.reason) == (0, "budget")
    assert job.budget - 3 * PLACE < job.owed <= job.budget


def test_places_that_change_hands_unseen_cannot_take_the_job_past_its_budget(world):
    job = world.load(once_each(2, at_once=1), 200, *crowd(12, quits_after=9))
    world.daemon.cycle()
    world.stub.mishap = lambda name: 429 if name == "list_submissions" else None
    world.steps(30)
    assert world.job(job).labels == 18
    world.stub.mishap = lambda name: None
    world.restart()
    world.steps(10)
    assert world.job(job).labels == 18
    world.clock.advance(HOUR)
    assert world.finish(job).owed <= job.budget


def test_a_pause_reaches_the_study_and_people_at_work_are_paid(world):
    job = world.load(once_each(), 100, Participant(pace=1, quits_after=99))
    world.steps(3)
    set_state(world.store, job, "paused", "by operator")
    world.daemon.cycle()
    assert world.stub.study.status == "PAUSED"
    world.steps(6)
    assert [ending for _, ending, _ in sittings(world, job)] == ["released"]
    assert (world.job(job).paid, world.job(job).reserved) == (PLACE, 4 * PLACE)
    activate(world.store, job, world.clock())
    world.daemon.cycle()
    assert world.stub.study.status == "ACTIVE"


@pytest.mark.parametrize("how", ["stop", "deadline", "budget"])
def test_places_stay_reserved_until_the_study_is_seen_stopped(world, how):
    job = world.load(once_each(deadline=world.clock() + HOUR), 100)
    world.steps(2)
    world.stub.mishap = lambda name: 500 if name == "transition_study" else None
    if how == "stop":
        set_state(world.store, job, "stopping", Stop.STOPPED)
    elif how == "deadline":
        world.clock.advance(HOUR)
    else:
        set_limits(world.store, job, PLACE, None)
    assert "status 500" in world.steps(4)[-1]
    assert world.job(job).reserved >= 3 * PLACE
    assert world.job(job).state != "done"
    world.stub.mishap = lambda name: None
    world.steps(10)
    assert (world.finish(job).paid, world.stub.study.status) == (0, "COMPLETED")


def test_a_higher_budget_reopens_the_same_study(world):
    job = world.finish(world.load(once_each(3), 40, *crowd(3)))
    assert (job.labels, job.reason) == (20, "budget")
    set_limits(world.store, job, 10 * PLACE, None)
    reopen_if_finished(world.store, job, world.clock())
    assert (world.finish(job).labels, len(world.stub.studies)) == (40, 1)


@pytest.mark.parametrize("mode", ["PAUSED", "STOPPED"])
def test_a_study_halted_on_prolific_stays_so_until_it_is_confirmed_again(world, mode):
    job = world.load(once_each(), 100)
    world.steps(2)
    world.stub.study.mode = mode
    world.steps(3)
    assert world.stub.study.mode == mode
    assert f"{mode.lower()} on Prolific" in concerns(world, job)
    world.confirm(job)
    world.step()
    assert (world.stub.study.status, concerns(world, job)) == ("ACTIVE", "")


def test_slow_sittings_stop_the_recruiting_until_they_are_topped_up():
    with ProlificWorld(replace(SETTINGS, poll_seconds=120)) as world:
        job = world.load(once_each(), 200, *crowd(3, pace=1))
        world.steps(30)
        assert "18 minutes, so it pays 6.66 an hour" in concerns(world, job)
        assert (world.stub.study.places, world.job(job).paid) == (3, 3 * PLACE)
        payer = world.payer(job)
        payer.send(offer := payer.offer(payer.shortfalls))
        assert (list(offer.amounts.values()), payer.offer(payer.shortfalls)) == ([40] * 3, None)
        world.step()
        assert (world.stub.study.places, world.job(job).paid) == (6, world.stub.charged)


def test_underpay_is_still_shown_once_the_job_is_done():
    with ProlificWorld(replace(SETTINGS, poll_seconds=120)) as world:
        job = world.finish(world.load(once_each(), 30, *crowd(3, pace=1)))
        assert "turkseq prolific top-up pets" in concerns(world, job)


def test_places_count_against_the_spending_rate():
    with ProlificWorld(replace(SETTINGS, max_spend_per_hour=2 * PLACE)) as world:
        job = world.load(once_each(), 40, *crowd(4))
        world.steps(20)
        assert world.stub.study.places == 2
        world.clock.advance(HOUR)
        assert world.finish(job).paid == 4 * PLACE


def test_an_empty_workspace_is_reported_and_the_job_goes_on_once_it_is_funded(world):
    job = world.load(once_each(), 30, *crowd(3))
    world.stub.deposited = PLACE + 5
    assert "waits for funds: its Prolific workspace has 0.05" in world.steps(8)[-1]
    world.stub.deposited = 10 * PLACE
    assert world.finish(job).paid == 3 * PLACE


def test_a_failed_approval_is_tried_again_and_holds_up_no_other(world):
    job, failures = world.load(once_each(), 30, *crowd(3)), [400]
    world.stub.mishap = lambda name: failures.pop() if name == "transition_submission" and failures else None
    while not world.step():
        pass
    assert (world.job(job).paid, world.job(job).owed) == (2 * PLACE, PLACE)
    assert world.finish(job).paid == 3 * PLACE


@pytest.mark.parametrize("mishap", ["unreachable", 429])
def test_an_outage_is_backed_off_from_and_stops_no_other_work(world, mishap):
    job = world.load(once_each(items=40), 40, Participant(pace=1))
    other = world.add(fixed(1, name="birds"), record(10, [0.9] * 3))
    world.steps(2)
    world.stub.mishap, world.stub.calls = lambda name: mishap, []
    assert len(world.steps(45)) == 45
    assert len(world.stub.calls) <= 7
    assert (world.job(job).labels, world.job(job).state, world.job(other).state) == (40, "stopping", "done")
    world.stub.mishap = lambda name: None
    world.clock.advance(600)
    assert world.finish(job).paid == PLACE


def test_wake_ups_make_no_calls_and_history_adds_none(world):
    world.stub.quirks.page_limit = 2
    world.load(once_each(items=2, sittings_each=10), 100, Participant())
    world.steps(25)
    assert len(world.stub.submissions) == 10
    world.stub.calls = []
    for _ in range(60):
        world.daemon.cycle()
        world.clock.advance(0.2)
    assert world.stub.calls == ["get_study", "list_submissions"]


def test_nobody_is_recruited_while_no_site_is_served(world):
    world.load(once_each(), 30)
    world.daemon.ctx.venue = None
    world.steps(3)
    assert not WRITES & set(world.stub.calls)


def test_a_prolific_job_posts_nothing_on_another_marketplace(world):
    world.load(once_each(), 30)
    world.daemon.ctx.prolific = None
    with pytest.raises(TurkseqError, match="TURKSEQ_MARKETPLACE=local"):
        world.run()
    assert not world.market.open_hits()


def test_own_annotators_share_the_job_for_nothing_and_outlast_its_budget(world):
    job = world.add(once_each(3), record(80, [1.0]), [Habit(eagerness=1, pace=1)])
    world.confirm(job)
    world.invite(*crowd(3))
    job = world.finish(job)
    assert (job.labels, job.paid, job.reason) == (80, 2 * PLACE, "complete")
    assert len(world.crowds[0].submitted) >= 60
