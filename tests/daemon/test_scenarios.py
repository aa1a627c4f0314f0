"""Faults that other MTurk clients shipped. Those on the market's side are in tests/market and tests/mturk."""

from contextlib import suppress
from pathlib import Path

import pytest

from tests.daemon.crowds import assert_settled, open_on_market, record, states, steps
from tests.daemon.troubles import ABSENT, EAGER, answer, count, delete, hits, once, problems, simple
from turkseq.base.clock import DAY, HOUR
from turkseq.market.errors import Refusal
from turkseq.market.faults import Faults
from turkseq.mturk.errors import Unavailable
from turkseq.mturk.question import render_question
from turkseq.replay.world import World
from turkseq.store.jobs import set_state
from turkseq.store.overview import overview
from turkseq.store.states import Stop
from turkseq.store.tasks import task_at


def persist(world, cycles):
    for _ in range(cycles):
        with suppress(Unavailable):
            world.daemon.cycle()
        world.work()


@pytest.mark.parametrize("old_style", [False, True])
def test_a_large_batch_outlasts_throttling(old_style):
    def script(_, number):
        return "throttled" if 40 <= number <= 60 else None

    with World(faults=Faults(script=script, old_style_throttling=old_style)) as world:
        job = world.add(simple(), record(150, [0.9] * 3))
        persist(world, 25)
        assert world.market.faults.calls > 60
        world.run()
        assert len(hits(world)) == world.job(job).labels == 150
        assert_settled(world, job)


def test_no_page_of_answers_is_lost():
    with World(faults=Faults(empty_last_page=True)) as world:
        job, sizes = world.add(simple(), record(4, [0.9]), ABSENT), (10, 11, 100, 261)
        for number, size in enumerate(sizes):
            task = task_at(world.store, job.id, number)
            world.client.create_hit(
                Title="Pets",
                Description="Pets",
                Reward="0.10",
                AssignmentDurationInSeconds=600,
                LifetimeInSeconds=DAY,
                MaxAssignments=size,
                Question=render_question(job.spec, task.item),
                RequesterAnnotation=world.daemon.ctx.annotation(job, task.digest),
            )
        for hit, size in zip(hits(world), sizes, strict=True):
            for worker in range(size):
                answer(world, f"A{worker}", hit)
        world.run()
        assert count(world, "answers") == count(world, "votes") == 382


@pytest.mark.parametrize("restart_after", [0, 25 * HOUR])
@pytest.mark.parametrize(
    "operation", ["CreateQualificationType", "CreateHITWithHITType", "CreateAdditionalAssignmentsForHIT"]
)
@pytest.mark.parametrize("mishap", ["reply_lost", "failed_after_write"])
def test_a_write_whose_reply_is_lost_happens_once(mishap, operation, restart_after):
    with World(faults=Faults(script=once(mishap, operation))) as world:
        job = world.add(simple(), record(1, [0.9] * 2), ABSENT * 2)
        persist(world, 1)
        if operation == "CreateAdditionalAssignmentsForHIT":
            answer(world, "AUNSURE", hits(world)[0], {})
            persist(world, 1)
        assert world.calls[operation] == 1
        if restart_after:
            world.clock.advance(restart_after)
            world.restart()
        steps(world, 3)
        books, labels = world.market.books(), 1 + (operation == "CreateAdditionalAssignmentsForHIT")
        assert [hit.slots for hit in books.hits] == [labels]
        job = world.job(job)
        assert {job.list_qualification, job.exclusion_qualification} == {*books.qualification_types.values()}
        assert books.paid + books.held == job.committed == 12 * labels


def test_a_task_that_wants_twelve_labels_stops_at_nine_and_says_why(world):
    job = world.add(simple(3), record(1, [0.5] * 12), EAGER * 12)
    world.step()
    world.store.execute("UPDATE jobs SET spec = json_set(spec, '$.overlap', 12)")
    world.restart()
    world.run()
    assert [hit.slots for hit in hits(world)] == [9]
    assert states(world, job) == {Stop.LABEL_CAP: 1}


def test_an_extension_that_is_always_refused_is_given_up_with_a_reason():
    with World(faults=Faults(settling_seconds=365 * DAY)) as world:
        job = world.add(simple(), record(1, [0.9]), ABSENT)
        world.step()
        answer(world, "AUNSURE", hits(world)[0], {})
        steps(world, 150)
        assert world.calls["CreateAdditionalAssignmentsForHIT"] == 8
        assert states(world, job) == {Stop.REFUSED: 1}
        assert_settled(world, job)


def test_work_that_is_approved_between_listing_and_approving_is_paid_once(world):
    job = world.add(simple(2), record(1, [0.9]), ABSENT)
    world.step()
    answer(world, "AFIRST", hits(world)[0])
    world.market.faults.script = lambda name, _: world.clock.advance(4 * DAY * (name == "ApproveAssignment"))
    assert steps(world, 3) == []
    world.market.faults.stop()
    answer(world, "ASECOND", hits(world)[0])  # the next listing shows the first answer again
    world.run()
    assert (world.calls["GetAssignment"], count(world, "votes"), world.job(job).paid) == (1, 2, 24)
    assert_settled(world, job)


def test_submitted_work_that_no_counter_shows_is_owed_and_not_bought_again():
    with World(faults=Faults(approval_lag_seconds=HOUR)) as world:
        job = world.add(simple(3), record(1, [0.9]), ABSENT)
        world.step()
        for worker in ("AONE", "ATWO"):
            answer(world, worker, hits(world)[0])
        steps(world, 5)
        assert world.client.get_hit(HITId=hits(world)[0].id)["HIT"]["NumberOfAssignmentsCompleted"] == 0
        assert (world.job(job).owed, world.job(job).reserved) == (24, 12)
        assert [hit.slots for hit in hits(world)] == [3]


def test_a_deleted_hit_and_an_empty_answer_hold_up_nothing(world):
    job = world.add(simple(), record(20, [0.9]), ABSENT)
    world.step()
    posted = hits(world)
    delete(world, posted[2])
    for hit in posted[:2] + posted[3:]:
        answer(world, "AONE", hit, {} if hit is posted[4] else None)
    assert world.step() == []
    assert world.store.value("SELECT count(*) FROM votes WHERE labels NOTNULL") == 18
    world.crowds[0].habits = EAGER
    world.run()
    assert f"HIT {posted[2].id} was deleted" in problems(world)
    assert "empty answer" in problems(world)
    assert states(world, job) == {Stop.OVERLAP: 20}
    assert_settled(world, job)


@pytest.mark.parametrize("from_cron", [False, True])
def test_funds_that_run_out_mid_batch_strand_nothing(from_cron):
    with World(balance=100) as world:
        job = world.add(simple(), record(20, [0.9]), ABSENT)
        assert "waits for funds" in world.step()[0]
        assert len(open_on_market(world)) == count(world, "hits WHERE hit_id IS NOT NULL") == 8
        answer(world, "AONE", hits(world)[0])
        for _ in range(3):
            if from_cron:
                world.restart()
            assert "balance is 0.04" in world.step()[0]
        assert world.calls["CreateHITWithHITType"] == 9
        assert str(overview(world.store, running=True).jobs[0].paid) == "0.12"
        set_state(world.store, job, "stopping", Stop.STOPPED)
        world.run()
        assert_settled(world, job)


def test_amounts_are_whole_cents(world, turkseq):
    world.add(simple(reward=10 + 20), record(1, [0.9]))
    world.daemon.cycle()
    assert world.client.list_hits()["HITs"][0]["Reward"] == "0.30"

    Path("items.csv").write_text("text\nMeow\n")
    job = 'name = "pets"\nitems = "items.csv"\nquestion = "Cat?"\nclasses = ["yes", "no"]\nbudget = 1\n'
    for reward in (0.015, 0.1 + 0.2):
        Path("job.toml").write_text(f"{job}reward = {reward}")
        assert "whole cents" in turkseq("add", "job.toml", code=2).stderr


def test_a_worker_cannot_take_a_task_twice_even_if_it_is_reposted_and_would_count_once(world):
    job = world.add(simple(2), record(1, [0.9]), ABSENT)
    world.step()
    answer(world, "AONE", hits(world)[0])
    with pytest.raises(Refusal):
        answer(world, "AONE", hits(world)[0])
    steps(world, 4)
    delete(world, hits(world)[0])
    world.clock.advance(DAY)
    steps(world, 2)
    with pytest.raises(Refusal):
        answer(world, "AONE", hits(world)[1])
    barrier = world.store.value("SELECT barrier FROM hits WHERE barrier IS NOT NULL")
    world.client.disassociate_qualification_from_worker(QualificationTypeId=barrier, WorkerId="AONE")
    answer(world, "AONE", hits(world)[1])
    world.step()
    assert (world.job(job).paid, count(world, "votes")) == (24, 1)


def test_several_values_in_a_single_choice_field_cast_no_vote(world):
    job = world.add(simple(), record(1, [0.9]), ABSENT)
    world.step()
    answer(world, "AONE", hits(world)[0], {"label": ["cat", "dog"]})
    world.step()
    label, raw = world.store.execute("SELECT json_extract(labels, '$[0]'), raw FROM answers").fetchone()
    assert (label, world.job(job).paid) == (None, 12)
    assert "cat|dog" in raw
