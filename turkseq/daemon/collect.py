"""Fetches new answers, stores each once, and releases slots that can no longer be filled."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turkseq.base.money import format_cents
from turkseq.base.text import some
from turkseq.daemon.context import Context
from turkseq.daemon.observe import observe
from turkseq.daemon.timing import is_due
from turkseq.mturk.answers import read_reply
from turkseq.mturk.errors import MarketError, Missing, Refused
from turkseq.mturk.gateway import Assignment, RemoteHit
from turkseq.store.answers import Answer, add_answer, correct_answer, settle, stored_text
from turkseq.store.hit import Hit
from turkseq.store.hits import hits_with_ids, live_hits
from turkseq.store.jobs import Job
from turkseq.store.versions import versions_of

# A HIT with one slot shows up as reviewable once answered. Sweeping it only catches changes made by hand.
_SINGLE_SLOT_HEAD_START = 6  # doublings


KnownTypes = Mapping[tuple[int, str | None], str]  # by audience and barrier


class _Sighting(NamedTuple):
    assignments: list[Assignment] | None  # None when there was no need to list them
    listed_at: float
    full: bool = False  # every slot is answered, so the HIT itself was not fetched
    remote: RemoteHit | None = None


def schedule_check(ctx: Context, hit: Hit) -> None:
    quiet = hit.state == "open" and hit.slots - hit.answered == 1
    doublings = hit.checks + (_SINGLE_SLOT_HEAD_START if quiet else 1)
    wait = ctx.timing.back_off(doublings)
    if hit.state != "open":
        wait = ctx.timing.poll if hit.live and hit.seen_closed_at is None else ctx.timing.lag
    hit.check_at = ctx.now() + wait


def collect(
    ctx: Context, job: Job, reviewable: Sequence[Hit], unread: Sequence[Hit], types: KnownTypes
) -> list[Hit]:
    """Visit the HITs that are reviewable or known to hold unread answers, and others whose turn has come.

    Returns the HITs whose answers were listed.
    """
    now = ctx.now()
    listed = {hit.id for hit in reviewable}
    visits = {hit.id: hit for hit in unread}
    for hit in reviewable:
        just_parked = hit.parked and not is_due(hit.check_at, now)  # it stays on the list for a while
        if hit.state in ("open", "resting") and not just_parked:
            visits[hit.id] = hit
    for hit in live_hits(ctx.store, job.id):
        just_closed = hit.id in listed and hit.seen_closed_at is None
        if hit.token is None and (just_closed or is_due(hit.check_at, now)):
            visits.setdefault(hit.id, hit)
    with_answers = listed | {hit.id for hit in unread}
    read = []

    def succeeded(hit: Hit, sighting: _Sighting) -> None:
        _record(ctx, job, hit, sighting, types)
        if hit.id in with_answers:
            read.append(hit)

    def failed(hit: Hit, error: MarketError) -> None:
        ctx.fail(f"{ctx.about(job, hit.task)}: {error}")
        hit.check_at = ctx.now() + ctx.timing.poll
        ctx.save(job, hit)

    # In a random order, so that a few bad HITs cannot always go first and look like an outage.
    shuffled = ctx.rng.sample(list(visits.values()), len(visits))
    ctx.each(shuffled, lambda hit: _look(ctx, hit, hit.id in with_answers), succeeded, failed)
    return read


def _look(ctx: Context, hit: Hit, has_answers: bool) -> _Sighting:
    assert hit.hit_id
    now = ctx.now()
    assignments = None
    try:
        if has_answers:
            assignments = ctx.gateway.assignments(hit.hit_id)
            if len(assignments) == hit.slots:
                return _Sighting(assignments, now, full=True)
        remote = ctx.gateway.hit(hit.hit_id)
        if remote is None or remote.status == "Disposed":
            return _Sighting(assignments, now, remote=remote)
        if assignments is None and (remote.closed or remote.most_submitted > hit.answered):
            assignments = ctx.gateway.assignments(hit.hit_id)
    except Missing:
        return _Sighting(assignments, now)
    return _Sighting(assignments, now, remote=remote)


def _record(ctx: Context, job: Job, hit: Hit, sighting: _Sighting, types: KnownTypes) -> None:
    now, remote = ctx.now(), sighting.remote
    if hit.token is not None:  # the rest of its row belongs to the paying call that is in doubt
        _store_answers(ctx, job, hit, sighting.assignments or ())
        ctx.save(job, hit)
        return
    hit.checks += 1
    seen_closed_before = hit.seen_closed_at is not None
    if not sighting.full:
        observe(hit, remote, now)
    if _store_answers(ctx, job, hit, sighting.assignments or ()):
        hit.checks, hit.waiting_since = 0, now
    if sighting.full or (remote and seen_closed_before and _nothing_can_come(ctx, hit, remote, sighting)):
        hit.rest()
    if remote and hit.open and not hit.outdated:
        _check_type(ctx, job, hit, remote, types)
    schedule_check(ctx, hit)
    ctx.save(job, hit)


def _store_answers(ctx: Context, job: Job, hit: Hit, assignments: Sequence[Assignment]) -> bool:
    """Returns whether any was new."""
    answered_before, now = hit.answered, ctx.now()
    for assignment in assignments:
        stored = stored_text(ctx.store, assignment.assignment_id)
        if stored is None:
            debt = add_answer(ctx.store, hit, _answer(ctx, job, hit, assignment), now)
            if assignment.status != "Submitted":
                settle(ctx.store, debt, assignment.status == "Approved", now)
        elif stored and assignment.answer not in ("", stored):
            correct_answer(ctx.store, _answer(ctx, job, hit, assignment))
    return hit.answered > answered_before


def _nothing_can_come(ctx: Context, hit: Hit, remote: RemoteHit, sighting: _Sighting) -> bool:
    """The HIT was seen closed, and its answers were listed late enough after that to be complete."""
    if hit.state != "closing" or hit.seen_closed_at is None or sighting.assignments is None:
        return False
    return sighting.listed_at - hit.seen_closed_at >= ctx.timing.lag and hit.answered >= remote.completed


def _answer(ctx: Context, job: Job, hit: Hit, assignment: Assignment) -> Answer:
    """Read and priced as it was offered."""
    versions = versions_of(ctx.store, job.id)
    # Where a restore has lost the HIT's version, the newest that can read the answer stands in.
    offered = [each for each in versions if each.number == hit.version] or versions
    for version in offered:
        reply = read_reply(assignment.answer, version.spec)
        if reply.problem not in ("empty", "unknown"):
            break
    else:
        version = offered[0]
        reply = read_reply(assignment.answer, version.spec)
        fields = some([question.name for question in version.spec.questions if question.has_result])
        ctx.notice(
            f"job {job.name}: worker {assignment.worker_id} gave an {reply.problem} answer in {fields}; "
            f"it is paid and {'its other answers count' if reply.labels else 'casts no vote'}"
        )
    labels = reply.labels and version.moves.apply(reply.labels)
    return Answer(
        assignment_id=assignment.assignment_id,
        worker_id=assignment.worker_id,
        labels=labels,
        problem=None if reply.labels else reply.problem,
        seconds=assignment.seconds,
        raw=assignment.answer,
        reward=hit.reward,
        fee=ctx.fees.charged(hit.reward),
        comment=reply.comment,
        may_vote=labels is not None or reply.labels is None,
    )


def _check_type(ctx: Context, job: Job, hit: Hit, remote: RemoteHit, types: KnownTypes) -> None:
    """A HIT whose audience is unknown gets one of our types again in this cycle."""
    if remote.reward != hit.reward:
        ctx.notice(
            f"{ctx.about(job, hit.task)}: someone changed the reward of HIT {hit.hit_id} to "
            f"{format_cents(remote.reward)}. It is being changed back; the ledger counts the job's reward."
        )
        hit.audience = None
    elif (
        hit.audience is not None and types.get((hit.audience, hit.barrier), remote.type_id) != remote.type_id
    ):
        hit.audience = None


def park(ctx: Context, job: Job, hit_ids: Sequence[str]) -> None:
    """Take emptied HITs that are at rest off the reviewable list, so it never grows with history."""
    resting = [hit for hit in hits_with_ids(ctx.store, hit_ids) if hit.state == "resting" and not hit.live]
    with ctx.store.transaction():
        for hit in resting:
            hit.parked = True  # stored first: a needless revert is harmless, and a missed one hides the HIT
            schedule_check(ctx, hit)
            ctx.save(job, hit)

    def call(hit: Hit) -> None:
        assert hit.hit_id
        try:
            ctx.gateway.set_parked(hit.hit_id, True)
        except Refused:  # the listing was stale, or someone changed the HIT
            observe(hit, ctx.gateway.hit(hit.hit_id), ctx.now())

    ctx.each_hit(job, resting, call)
