"""Finds our HITs in the marketplace's full listing: after a crash, a lost reply or a restore from backup."""

from turkseq.daemon.context import Context
from turkseq.daemon.observe import observe
from turkseq.mturk.gateway import RemoteHit
from turkseq.store.hits import Hit, hit_with_id, hits_of_task
from turkseq.store.jobs import Job, all_jobs
from turkseq.store.tasks import task_with_digest


def adopt(ctx: Context) -> int:
    """Returns how many of this state folder's HITs belong to no loaded task."""
    jobs = {ctx.annotation(job, ""): job for job in all_jobs(ctx.store)}
    ours = []
    for remote in ctx.gateway.all_hits():
        ctx.on_progress()
        if remote.annotation.startswith(f"turkseq/{ctx.home_id}/"):
            ours.append(remote)
    strays = 0
    with ctx.store.transaction():
        for remote in ours:
            prefix, slash, digest = remote.annotation.rpartition("/")
            job = jobs.get(prefix + slash)
            task = None if job is None else task_with_digest(ctx.store, job.id, digest)
            if job is None or task is None:
                strays += 1
            else:
                _take(ctx, job, task, remote)
    if strays:
        ctx.notice(
            f"the marketplace holds {strays} HITs for items that this state folder does not have. "
            "Add those items again with `turkseq add` to collect their answers."
        )
    return strays


def _take(ctx: Context, job: Job, task: int, remote: RemoteHit) -> None:
    hit = hit_with_id(ctx.store, remote.hit_id)
    if hit is None:
        unconfirmed = (h for h in hits_of_task(ctx.store, job.id, task) if not h.hit_id and h.state != "gone")
        hit = next(unconfirmed, None) or Hit(job=job.id, task=task)
        hit.hit_id, hit.audience = remote.hit_id, hit.wanted_audience
        hit.clear_intent()
    elif hit.state == "gone" or hit.answered >= remote.slots:
        return
    # A listing may be stale, so it may raise a reservation but settles nothing: the sweep looks again.
    before = hit.state, hit.slots
    if remote.slots >= hit.slots:
        observe(hit, remote, ctx.now())
    if (hit.state, hit.slots) != before or remote.most_submitted > hit.answered:
        hit.check_at, hit.seen_closed_at = 0, None
        ctx.save(job, hit)
