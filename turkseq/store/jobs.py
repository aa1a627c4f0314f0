"""Jobs: their state, their limits and what those still allow."""

import hashlib
import sqlite3
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Literal

import msgspec

from turkseq.base.errors import InputError
from turkseq.jobfile.spec import JobSpec
from turkseq.store.states import Stop
from turkseq.store.store import Store

JobState = Literal["active", "paused", "stopping", "done"]


def digest(*parts: object) -> str:
    """A short name that follows from content, so that it is the same after a restore from backup."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]


@dataclass(frozen=True)
class Job:
    id: int
    name: str
    spec: JobSpec
    state: JobState
    reason: str | None
    budget: int | None
    max_labels: int | None
    n_tasks: int
    revision: int
    created_at: float
    active_since: float
    list_qualification: str | None
    exclusion_qualification: str | None
    quiz_qualification: str | None
    reserved: int
    owed: int
    paid: int
    written_off: int
    slots: int
    labels: int
    rewrites: int
    version: int
    terms: str  # names what this version offers workers
    tag: str  # names the job on the marketplace, whatever is edited

    @property
    def committed(self) -> int:
        return self.paid + self.owed + self.reserved + self.written_off

    @property
    def overrun(self) -> int:
        return 0 if self.budget is None else max(0, self.committed - self.budget)

    def labels_left(self, slot_cost: int) -> int | None:
        """How many more slots the limits allow: negative past a limit, and None with no limit."""
        limits = []
        if self.budget is not None and slot_cost:
            limits.append((self.budget - self.committed) // slot_cost)
        if self.max_labels is not None:
            limits.append(self.max_labels - self.labels - self.slots)
        return min(limits, default=None)


@lru_cache(maxsize=64)
def decode_spec(spec: str) -> JobSpec:
    return msgspec.json.decode(spec, type=JobSpec)


def _job(row: sqlite3.Row) -> Job:
    spec = decode_spec(row["spec"])
    return Job(**{**dict(row), "spec": spec, "tag": row["tag"] or _first_tag(spec)})


def _first_tag(spec: JobSpec) -> str:
    return digest(spec.name, spec.questions[0].ask, spec.questions[0].options)


def free_tag(store: Store, spec: JobSpec) -> str:
    """It follows from the job file, so that adding that again after a restore finds the job's HITs."""
    taken, tag = {job.tag for job in all_jobs(store)} | removed_tags(store), _first_tag(spec)
    while tag in taken:  # by a job that was renamed or removed
        tag = digest(tag)
    return tag


def removed_tags(store: Store) -> set[str]:
    return {tag for (tag,) in store.tuples("SELECT tag FROM removed_jobs")}


def all_jobs(store: Store) -> list[Job]:
    """A job with no tasks is still being loaded, and does not exist for anyone else."""
    return [_job(row) for row in store.execute("SELECT * FROM jobs WHERE n_tasks ORDER BY id")]


def unsettled_jobs(store: Store) -> list[Job]:
    """Jobs that the daemon still has work for. A finished job returns here if a HIT is reopened by hand."""
    rows = store.execute(
        """SELECT * FROM jobs WHERE n_tasks AND (state != 'done' OR slots OR reserved
           OR EXISTS (SELECT 1 FROM answers WHERE job = jobs.id AND payment = 'owed')) ORDER BY id"""
    )
    return [_job(row) for row in rows]


def job_by_id(store: Store, job_id: int) -> Job:
    if (row := store.execute("SELECT * FROM jobs WHERE id = ?", [job_id]).fetchone()) is None:
        raise InputError("the job has been removed")
    return _job(row)


def job_named(store: Store, name: str) -> Job:
    row = store.execute("SELECT * FROM jobs WHERE name = ? AND n_tasks", [name]).fetchone()
    if row is None:
        names = ", ".join(job.name for job in all_jobs(store)) or "none"
        raise InputError(f"there is no job named {name!r}. Jobs: {names}")
    return _job(row)


def set_state(store: Store, job: Job, state: JobState, reason: str) -> None:
    store.execute("UPDATE jobs SET state = ?, reason = ? WHERE id = ?", [state, reason, job.id])


def advance(store: Store, job: Job, state: JobState, reason: str) -> bool:
    """The daemon's change of state. It yields to whatever an operator did since `job` was read."""
    with store.transaction():
        current = job_by_id(store, job.id)
        decisive = attrgetter("state", "budget", "max_labels", "revision", "rewrites")
        if unchanged := decisive(current) == decisive(job):
            set_state(store, job, state, reason)
    return bool(unchanged)


def activate(store: Store, job: Job, now: float) -> None:
    """Let the job buy again. Tasks that the marketplace refused get another try."""
    with store.transaction():
        store.execute("UPDATE tasks SET closed = NULL WHERE job = ? AND closed = ?", [job.id, Stop.REFUSED])
        store.execute(
            """UPDATE jobs SET state = 'active', reason = NULL, active_since = ?, revision = revision + 1
               WHERE id = ?""",
            [now, job.id],
        )


def reopen_if_finished(store: Store, job: Job, now: float) -> None:
    """New items, money or people wake a job that ended by itself, but not one that was told to stop."""
    with store.transaction():
        job = job_by_id(store, job.id)
        if job.state in ("stopping", "done") and job.reason not in (Stop.STOPPED, Stop.DEADLINE):
            activate(store, job, now)


def reconsider(store: Store, job: Job, now: float) -> None:
    """After its evidence has changed. Even a job that stays ended needs the daemon's verdicts anew."""
    reopen_if_finished(store, job, now)
    store.execute("UPDATE jobs SET state = 'stopping' WHERE id = ? AND state = 'done'", [job.id])


def note_rewrite(store: Store, job: int) -> None:
    """Whoever holds the job's votes in memory must read them anew."""
    store.execute("UPDATE jobs SET rewrites = rewrites + 1 WHERE id = ?", [job])


def set_limits(store: Store, job: Job, budget: int | None, max_labels: int | None) -> None:
    store.execute("UPDATE jobs SET budget = ?, max_labels = ? WHERE id = ?", [budget, max_labels, job.id])


def set_qualifications(store: Store, job: Job, lists: str, exclusion: str) -> None:
    store.execute(
        "UPDATE jobs SET list_qualification = ?, exclusion_qualification = ? WHERE id = ?",
        [lists, exclusion, job.id],
    )
