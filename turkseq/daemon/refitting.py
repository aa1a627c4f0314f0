"""Keeps the stored beliefs of large jobs recent, so that a view need not wait for a fit."""

import time
from collections import defaultdict
from dataclasses import replace

from turkseq.base.settings import Settings
from turkseq.daemon.context import Context
from turkseq.store.beliefs import (
    StoredBeliefs,
    has_current_beliefs,
    is_slow_to_fit,
    size_of_fit,
    write_beliefs,
)
from turkseq.store.evidence import StoredEvidence
from turkseq.store.jobs import all_jobs, job_by_id
from turkseq.store.store import Store

# The time from one fit to the next, of which a fit takes about a fifth.
_LEAST_SECONDS = 5
_SIZE_A_SECOND = 50_000


class Refitting:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._next_at = 0.0
        self._asked_at: defaultdict[int, float] = defaultdict(float)

    def step(self) -> None:
        """The job that has waited longest goes first."""
        ctx, store, now = self._ctx, self._ctx.store, time.monotonic()
        if ctx.background is None:
            return
        ctx.background.reap()
        if now < self._next_at:
            return
        stale = [
            job
            for job in all_jobs(store)
            if is_slow_to_fit(store, job) and not has_current_beliefs(store, job)
        ]
        if job := min(stale, key=lambda job: self._asked_at[job.id], default=None):
            self._asked_at[job.id] = now
            self._next_at = now + _LEAST_SECONDS + size_of_fit(store, job) / _SIZE_A_SECOND
            if failure := ctx.background.request(refit, job.id):
                ctx.notice(f"job {job.name}: its results could not be worked out ahead of time: {failure}")


def refit(store: Store, settings: Settings, job: int) -> None:
    read_at = time.time()
    with store.snapshot():
        evidence = StoredEvidence.load(store, job_by_id(store, job))
    write_beliefs(store, evidence.job, replace(StoredBeliefs.of(evidence.fit()), fitted_at=read_at))
