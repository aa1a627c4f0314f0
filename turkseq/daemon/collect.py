"""Fetches new answers, stores each once, and releases slots that can no longer be filled."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from turkseq.daemon.context import Context
from turkseq.daemon.observe import observe
from turkseq.daemon.timing import is_due
from turkseq.mturk.answers import read_choice
from turkseq.mturk.errors import MarketError, Missing, Refused
from turkseq.mturk.gateway import Assignment, RemoteHit
from turkseq.store.answers import Answer, add_answer, is_stored
from turkseq.store.hits import Hit, hit_with_id, live_hits
from turkseq.store.jobs import Job
from turkseq.store.ledger import book

# A HIT with one slot shows up as reviewable once answered. Sweeping it only catches changes made by hand.
_SINGLE_SLOT_HEAD_START = 6  # doublings


class _Sighting(NamedTuple):
    assignments: list[Assignment] | None  # None when there was no need to list them
    listed_at: float
    full: bool = False  # every slot is answered, so the HIT itself was not fetched
    remote: RemoteHit | None = None


def schedule_check(ctx: Context, hit: Hit) -> None:
    quiet = hit.state == "open" and hit.slots - hit.answered == 1
    doublings = hit.checks + (_SINGLE_SLOT_HEAD_START if quiet else 1)
    wait = ctx.timing.back_off(doublings)
    if hit.state == "closing":
        wait = ctx.timing.poll if hit.seen_closed_at is None else ctx.timing.lag
    hit.check_at = ctx.now() + wait


def collect(ctx: Context, job: Job, reviewable: Sequence[Hit], *, someone_waits: bool) -> None:
    """Visit the HITs that the marketplace lists as reviewable, and the others whose turn has come."""
    now = ctx.now()
    listed = {hit.id for hit in reviewable}
    visits = [hit for hit in reviewable if hit.state in ("open", "resting")]
    visited = {hit.id for hit in visits}
    for hit in live_hits(ctx.store, job.id):
        partly_answerable = hit.open and hit.slots - hit.answered > 1
        just_closed = hit.id in listed and hit.seen_closed_at is None
        due = is_due(hit.check_at, now) or just_closed or (someone_waits and partly_answerable)
        if due and hit.token is None and hit.id not in visited:
            visits.append(hit)
    ctx.rng.shuffle(visits)  # so that a few bad HITs cannot always go first and look like an outage

    def failed(hit: Hit, error: MarketError) -> None:
        ctx.fail(f"{ctx.about(job, hit.task)}: {error}")
        hit.check_at = ctx.now() + ctx.timing.poll
        ctx.save(job, hit)

    ctx.each(
        visits,
        lambda hit: _look(ctx, hit, hit.id in listed),
        lambda hit, sighting: _record(ctx, job, hit, sighting),
        failed,
    )


def _look(ctx: Context, hit: Hit, reviewable: bool) -> _Sighting:
    assert hit.hit_id
    now = ctx.now()
    assignments = None
    try:
        if reviewable:
            assignments = ctx.gateway.assignments(hit.hit_id)
            if hit.state == "open" and len(assignments) == hit.slots:
                return _Sighting(assignments, now, full=True)
        remote = ctx.gateway.hit(hit.hit_id)
        if remote is None or remote.status == "Disposed":
            return _Sighting(assignments, now, remote=remote)
        if assignments is None and (remote.closed or remote.most_submitted > hit.answered):
            assignments = ctx.gateway.assignments(hit.hit_id)
    except Missing:
        return _Sighting(assignments, now)
    return _Sighting(assignments, now, remote=remote)


def _record(ctx: Context, job: Job, hit: Hit, sighting: _Sighting) -> None:
    now, remote = ctx.now(), sighting.remote
    hit.checks += 1
    for assignment in sighting.assignments or ():
        if not is_stored(ctx.store, assignment.assignment_id):
            add_answer(ctx.store, hit, _answer(ctx, job, assignment), now)
            hit.checks, hit.waiting_since = 0, now
    if not sighting.full:
        seen_closed_before = hit.seen_closed_at is not None
        observe(hit, remote, now)
        if hit.state == "gone":
            _report_deletion(ctx, job, hit, remote)
        elif remote and seen_closed_before and _nothing_can_come(ctx, hit, remote, sighting):
            hit.state = "resting"
    schedule_check(ctx, hit)
    ctx.save(job, hit)


def _nothing_can_come(ctx: Context, hit: Hit, remote: RemoteHit, sighting: _Sighting) -> bool:
    """The HIT was seen closed, and its answers were listed late enough after that to be complete."""
    if hit.state != "closing" or hit.seen_closed_at is None or sighting.assignments is None:
        return False
    return sighting.listed_at - hit.seen_closed_at >= ctx.timing.lag and hit.answered >= remote.completed


def _answer(ctx: Context, job: Job, assignment: Assignment) -> Answer:
    choice = read_choice(assignment.answer, job.spec)
    if choice.problem in ("empty", "unknown"):
        ctx.notice(
            f"job {job.name}: worker {assignment.worker_id} gave an {choice.problem} answer in the field "
            f"{job.spec.answer_field!r}; it is paid and casts no vote"
        )
    return Answer(
        assignment_id=assignment.assignment_id,
        worker_id=assignment.worker_id,
        label=choice.label,
        problem=choice.problem,
        seconds=assignment.seconds,
        raw=assignment.answer,
        reward=job.spec.reward,
        fee=ctx.fees.charged(job.spec.reward),
    )


def _report_deletion(ctx: Context, job: Job, hit: Hit, remote: RemoteHit | None) -> None:
    message = f"{ctx.about(job, hit.task)}: HIT {hit.hit_id} was deleted from the marketplace"
    if remote is not None and (lost := remote.completed - hit.answered) > 0:
        message += f" with {lost} answers that had not been collected; they are booked as paid"
        cost = lost * (job.spec.reward + ctx.fees.charged(job.spec.reward))
        book(
            ctx.store, job.id, ctx.now(), "lost", task=hit.task, reference=hit.hit_id, paid=cost, labels=lost
        )
    ctx.notice(message)


def park(ctx: Context, job: Job, hit_ids: Collection[str]) -> None:
    """Take HITs that are at rest off the reviewable list, so that it never grows with history."""
    resting = [h for i in hit_ids if (h := hit_with_id(ctx.store, i)) and h.state == "resting" and not h.live]
    with ctx.store.transaction():
        for hit in resting:
            hit.parked = True  # stored first: a needless revert is harmless, and a missed one hides the HIT
            ctx.save(job, hit)

    def call(hit: Hit) -> None:
        assert hit.hit_id
        try:
            ctx.gateway.set_parked(hit.hit_id, True)
        except Refused:  # the listing was stale, or someone changed the HIT
            observe(hit, ctx.gateway.hit(hit.hit_id), ctx.now())

    ctx.each_hit(job, resting, call)
