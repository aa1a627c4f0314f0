"""The entry quiz, from the daemon's side and through the Requester API."""

import pytest

from tests.daemon.crowds import assert_settled, fixed, member, record, states, steps
from turkseq.base.errors import InputError
from turkseq.base.venue import Presence
from turkseq.jobfile.spec import QuizItem
from turkseq.market import quizzes
from turkseq.market.errors import Refusal
from turkseq.market.faults import MISHAPS, Faults
from turkseq.market.site.attendance import Attendance
from turkseq.mturk.quiz import read_choices, read_test, render_test
from turkseq.replay.crowd import Habit, worker_id
from turkseq.store.entrants import admit, entrants_of
from turkseq.store.jobs import set_state

QUIZ = tuple(
    QuizItem(fields={"text": f"Pet {n}", "note": "hidden"}, answer=(n % 2,), feedback=f"Why {n}")
    for n in range(5)
)
CAT, DOG = (0,), (1,)
PERFECT, ENOUGH, TOO_FEW = [CAT, DOG, CAT, DOG, CAT], [CAT, DOG, CAT, DOG, DOG], [CAT, DOG, CAT, CAT, None]


def started(world, workers=3, overlap=1, tasks=6):
    habits = [Habit(eagerness=1)] * workers
    job = world.add(fixed(overlap, quiz=QUIZ), record(tasks, [1.0] * workers), habits)
    for index in range(workers):
        world.market.register(worker_id(index))
    assert world.daemon.cycle() == []
    return job


def offered(world, index):
    with world.market.transaction() as state:
        return quizzes.next_quiz(state, worker_id(index))


def take(world, index, choices):
    qualification = offered(world, index)
    with world.market.transaction() as state:
        quizzes.hand_in(state, worker_id(index), qualification, choices)


def verdicts(world):
    with world.market.transaction() as state:
        return [tuple(row) for row in state.run("SELECT status, reason FROM requests ORDER BY worker")]


def may_work(world, count=3):
    return [bool(world.market.available(worker_id(index))) for index in range(count)]


def test_only_those_who_pass_work_and_their_score_is_their_first_record(world):
    job = started(world, overlap=2)
    assert may_work(world) == [False] * 3
    for index, choices in enumerate([PERFECT, ENOUGH, TOO_FEW]):
        take(world, index, choices)
    world.daemon.cycle()
    assert may_work(world) == [True, True, False]
    assert verdicts(world)[2] == (
        "Rejected",
        "You got 3 of 5 right, and this job needs 4.\n"
        'Question 4: the answer is "dog". Why 3\nQuestion 5: the answer is "cat". Why 4',
    )
    world.run()
    assert_settled(world, job)
    records = [(member(world, job, i)["past_votes"], member(world, job, i)["past_skill"]) for i in (0, 1)]
    assert records == [(5, 1), (5, pytest.approx(0.6))]


def test_there_is_one_try_and_the_operator_can_admit(world):
    job = started(world)
    take(world, 0, TOO_FEW)
    world.daemon.cycle()
    assert offered(world, 0) is None
    with pytest.raises(Refusal, match="already"), world.market.transaction() as state:
        quizzes.hand_in(state, worker_id(0), world.job(job).quiz_qualification, PERFECT)
    with pytest.raises(InputError, match="no worker 'nobody'"):
        admit(world.store, job.id, "nobody")
    admit(world.store, job.id, worker_id(0))
    steps_taken = [world.daemon.cycle() for _ in range(3)]
    assert steps_taken == [[]] * 3
    assert may_work(world) == [True, False, False]
    assert world.calls["AssociateQualificationWithWorker"] == 1


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_and_a_restart_at_each_quiz_call_change_nothing(world, mishap):
    struck = set()

    def once_each(operation, _):
        if "QualificationRequest" in operation and operation not in struck:
            struck.add(operation)
            return mishap
        return None

    job = started(world)
    take(world, 0, ENOUGH)
    take(world, 1, TOO_FEW)
    world.market.faults.script = once_each
    for _ in range(3):
        errors = world.daemon.cycle()
        world.restart()
    assert (errors, len(struck)) == ([], 3)
    assert [status for status, _ in verdicts(world)] == ["Accepted", "Rejected"]
    assert [entrant["correct"] for entrant in entrants_of(world.store, job.id).values()] == [4, 3]
    assert may_work(world) == [True, False, False]


def test_work_is_collected_and_paid_while_only_grading_fails(world):
    job = started(world)
    take(world, 0, PERFECT)
    world.daemon.cycle()
    world.market.faults.script = lambda operation, _: "failed" if "QualificationReq" in operation else None
    errors = steps(world, 10)
    assert {error.partition(":")[0] for error in errors} == {"quizzes cannot be graded"}
    assert_settled(world, job)


def test_calls_do_not_grow_with_past_entrants(world):
    started(world, workers=40)
    world.market.faults = Faults(short_pages=True)
    for index in range(40):
        take(world, index, ENOUGH if index % 2 else TOO_FEW)
    world.daemon.cycle()
    assert may_work(world, 40) == [False, True] * 20
    world.restart()
    world.calls.clear()
    world.daemon.cycle()
    assert {name: n for name, n in world.calls.items() if "Request" in name or "Worker" in name} == {
        "ListQualificationRequests": 1
    }


def test_a_quiz_handed_in_after_the_job_ended_is_still_graded(world):
    job = started(world)
    qualification = offered(world, 0)
    set_state(world.store, job, "stopping", "stopped by operator")
    world.run()
    assert offered(world, 1) is None
    with world.market.transaction() as state:
        quizzes.hand_in(state, worker_id(0), qualification, PERFECT)
    world.daemon.cycle()
    assert verdicts(world) == [("Accepted", "")]


def test_a_deleted_quiz_is_replaced_and_earlier_results_stand(world):
    job = started(world)
    take(world, 0, PERFECT)
    take(world, 1, TOO_FEW)
    world.daemon.cycle()
    deleted = world.job(job).quiz_qualification
    world.client.delete_qualification_type(QualificationTypeId=deleted)
    world.restart()
    world.daemon.cycle()
    assert offered(world, 1) not in (None, deleted)
    take(world, 1, PERFECT)
    world.daemon.cycle()
    assert may_work(world) == [True, False, False]


def test_people_outside_the_job_do_not_keep_its_tasks_from_waiting(world):
    everyone = frozenset(map(worker_id, range(3)))
    world.daemon.ctx.venue = venue = Attendance(world.market)
    venue.presence = lambda: Presence(everyone, everyone)
    job = started(world, overlap=2)
    take(world, 0, PERFECT)
    take(world, 1, TOO_FEW)
    assert steps(world, 8) == []
    assert states(world, job) == {"waiting for workers": 6}
    take(world, 2, PERFECT)
    world.run()
    assert world.job(job).labels == 12


def test_the_form_holds_what_is_shown_and_no_answer():
    awkward = 'AT&T <b>"x"</b> ]]> \N{CAT}'
    shown = {"text": "text", "photo": "image", "sound": "audio"}
    fields = {"text": awkward, "photo": "/media/a.png?b&c", "sound": "", "note": "hidden"}
    cat, dog = (
        QuizItem(fields=fields, answer=(n,), feedback=f"a {name}") for n, name in enumerate(("cat", "dog"))
    )
    test = render_test(fixed(1, shown=shown, quiz=(cat,)))
    assert test == render_test(fixed(1, shown=shown, quiz=(dog,)))
    assert "hidden" not in test
    (entry,) = read_test(test).entries
    assert entry.description.questions[0].options == ("cat", "dog")
    assert entry.description.fields == (
        ("text", "text", awkward),
        ("photo", "image", "/media/a.png?b&c"),
        ("sound", "text", ""),
    )


def test_an_oversized_quiz_is_refused_and_an_unreadable_answer_scores_nothing():
    with pytest.raises(InputError, match="at most 2,000,000"):
        render_test(fixed(1, quiz=(QuizItem(fields={"text": "x" * 2_000_000}, answer=(0,)),)))
    assert read_choices("", fixed(1, quiz=QUIZ)) == read_choices("<a", fixed(1, quiz=QUIZ)) == [(-1,)] * 5


@pytest.mark.parametrize(("mark", "size", "needed"), [(0.8, 5, 4), (0.28, 25, 7), (0.8, 3, 3), (1, 50, 50)])
def test_the_pass_mark_is_rounded_up_exactly(mark, size, needed):
    assert fixed(1, quiz=QUIZ[:1] * size, quiz_pass_mark=mark).quiz_needed == needed
