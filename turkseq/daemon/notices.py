"""What the local market is told about the jobs, for the people who work on them."""

from collections.abc import Mapping
from typing import Literal

from turkseq.base.venue import JobNotice
from turkseq.daemon.context import Context
from turkseq.mturk.description import title_of
from turkseq.store.jobs import Job, all_jobs
from turkseq.store.states import COMPLETE, Stop


class Notices:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._currencies: dict[str, str] = {}

    def post(self, progress: Mapping[int, tuple[int, int]]) -> None:
        """`progress` holds the items, and those that are done, of each job that is still at work."""
        ctx = self._ctx
        if ctx.side_channel is None and ctx.venue is None:
            return
        notices = [
            JobNotice(
                job.exclusion_qualification,
                job.quiz_qualification,
                title_of(job.spec.questions),
                _state(job),
                job.spec.currency,
                *progress.get(job.id, (job.n_tasks, job.n_tasks)),
            )
            for job in all_jobs(ctx.store)
            if job.exclusion_qualification
        ]
        currencies = {notice.qualification: notice.currency for notice in notices}
        if ctx.side_channel and currencies != self._currencies:
            ctx.side_channel.name_currencies(currencies)
            self._currencies = currencies
        if ctx.venue:
            ctx.venue.show_jobs(notices)


def _state(job: Job) -> Literal["active", "paused", "finished", "ended"]:
    if job.state == "active" or job.state == "paused":
        return job.state
    return "finished" if job.reason in (COMPLETE, Stop.TEAM_DONE) else "ended"
