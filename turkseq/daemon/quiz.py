"""The entry quiz: a qualification with a test and no answer key, whose requests the daemon grades."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from turkseq.base.clock import DAY
from turkseq.base.venue import Mark, Presence
from turkseq.daemon.context import Context, log
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.description import Description
from turkseq.mturk.errors import MarketError
from turkseq.mturk.lists import associate, ensure_qualification
from turkseq.mturk.quiz import entries_of, read_choices, render_test
from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.form import are_right
from turkseq.store import entrants
from turkseq.store.jobs import Job, job_by_id


class _Result(NamedTuple):
    request: str
    job: Job
    worker: str
    marks: list[Mark]
    admitted: bool


def open_quiz(ctx: Context, job: Job) -> str | None:
    """The qualification that passing grants, or None for a job without a quiz."""
    if job.quiz_qualification or not job.spec.quiz:
        return job.quiz_qualification
    qualification = _create(ctx, job, f"quiz {job.terms}".rstrip())
    entrants.set_quiz_qualification(ctx.store, job, qualification)
    return qualification


def replace_quiz(ctx: Context, job: Job) -> str:
    return _create(ctx, job, f"quiz after {job.quiz_qualification}")


def admitted_only(ctx: Context, job: Job, presence: Presence) -> Presence:
    """Those who have not passed can take nothing here, so the job must not cater or wait for them."""
    if not job.spec.quiz or not presence.present:
        return presence
    admitted = entrants.admitted_ids(ctx.store, job.id)
    return Presence(presence.present & admitted, presence.idle & admitted)


def grade_quizzes(ctx: Context) -> None:
    """One listing serves every job, even one that ended while somebody was still at its quiz.

    A request stays listed until it is answered, and that is the last step, so a crash only repeats this.
    """
    jobs = entrants.jobs_by_quiz(ctx.store)
    if not jobs:
        return
    if ours := [request for request in _pending(ctx) if request["QualificationTypeId"] in jobs]:
        with ctx.store.transaction():
            results = [_grade(ctx, job_by_id(ctx.store, jobs[r["QualificationTypeId"]]), r) for r in ours]
        _announce(ctx, results)
    ctx.each(
        entrants.grants_owed(ctx.store),
        lambda grant: associate(ctx.gateway, *grant, 1),
        lambda grant, _: entrants.settle_grant(ctx.store, jobs[grant[0]], grant[1]),
        lambda grant, error: ctx.fail(f"worker {grant[1]} could not be admitted: {error}"),
    )


def _pending(ctx: Context) -> list[dict[str, Any]]:
    """If only this listing fails, the rest of the cycle still collects and pays."""
    try:
        return list(ctx.gateway.pages("list_qualification_requests", "QualificationRequests"))
    except MarketError as error:
        ctx.gateway.set_watch()  # raises in an outage
        ctx.fail(f"quizzes cannot be graded: {error}")
        return []


def _create(ctx: Context, job: Job, suffix: str) -> str:
    spec = job.spec
    return ensure_qualification(
        ctx.gateway,
        f"turkseq {ctx.home_id} {job.tag} {suffix}",
        f"You need {spec.quiz_needed} of {len(spec.quiz)} right. The quiz is not paid, and you have one try.",
        Test=render_test(spec),
        TestDurationInSeconds=DAY,
    )


def _grade(ctx: Context, job: Job, request: dict[str, Any]) -> _Result:
    worker, choices = request["WorkerId"], read_choices(request.get("Answer", ""), job.spec)
    correct = _score(_marks(job.spec, worker, choices))
    passed = correct >= job.spec.quiz_needed
    first, admitted = entrants.record_try(ctx.store, job.id, worker, choices, correct, passed)
    return _Result(request["QualificationRequestId"], job, worker, _marks(job.spec, worker, first), admitted)


def _announce(ctx: Context, results: Sequence[_Result]) -> None:
    def call(result: _Result) -> None:
        if ctx.venue:
            ctx.venue.show_marks(result.request, result.marks)
        if result.admitted:
            ctx.gateway.call("accept_qualification_request", QualificationRequestId=result.request)
        else:
            ctx.gateway.call(
                "reject_qualification_request", QualificationRequestId=result.request, Reason=_reason(result)
            )

    def succeeded(result: _Result, _: None) -> None:
        outcome = {"correct": _score(result.marks), "admitted": result.admitted}
        log.info("quiz graded", job=result.job.name, worker=result.worker, **outcome)

    def failed(result: _Result, error: MarketError) -> None:
        ctx.fail(f"job {result.job.name}, quiz of worker {result.worker}: {error}")

    ctx.each(results, call, succeeded, failed)


def _marks(spec: JobSpec, worker: str, choices: Sequence[Labels]) -> list[Mark]:
    marks = []
    for item, entry, labels in zip(spec.quiz, entries_of(spec, blank=True), choices, strict=True):
        seen = entry.seen_by(worker)
        marked = [
            NO_LABEL if known == NO_LABEL else label for label, known in zip(labels, item.answer, strict=True)
        ]
        right = are_right(spec.questions, labels, item.answer)
        marks.append(
            Mark(_in_words(seen, marked) or None, _in_words(seen, item.answer), item.feedback, right)
        )
    return marks


def _in_words(seen: Description, labels: Sequence[int]) -> str:
    """As the worker saw the form, so that no compared column is named."""
    alone = len(seen.with_results_only().questions) == 1
    return "\n".join(answer if alone else f"{ask} {answer}" for ask, answer in seen.answers(labels))


def _score(marks: Sequence[Mark]) -> int:
    return sum(mark.right for mark in marks)


def _reason(result: _Result) -> str:
    marks, needed = result.marks, result.job.spec.quiz_needed
    missed = (
        f'Question {number}: the answer is "{mark.answer}". {mark.feedback}'.rstrip()
        for number, mark in enumerate(marks, 1)
        if not mark.right
    )
    return "\n".join(
        [f"You got {_score(marks)} of {len(marks)} right, and this job needs {needed}.", *missed]
    )
