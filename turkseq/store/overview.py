"""The figures behind `status`. They come from running totals and indexes, so history does not slow them."""

import time
from datetime import datetime
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import asdict

from turkseq.base.clock import HOUR, as_datetime
from turkseq.base.money import as_amount
from turkseq.base.text import count
from turkseq.store.answers import count_since
from turkseq.store.backups import is_copy
from turkseq.store.binding import bound_marketplace
from turkseq.store.health import Pulse, disk_concerns, latest_problems, read_pulse
from turkseq.store.hits import count_live
from turkseq.store.jobs import Job, JobState, all_jobs
from turkseq.store.model_overview import ModelsOverview, models_overview
from turkseq.store.states import OPEN, WAITING, Stop
from turkseq.store.store import Store
from turkseq.store.study_overview import StudyOverview, study_overview
from turkseq.store.tasks import state_counts

_SILENCE = 300  # seconds without progress, beyond two polls, that mean the daemon is stuck
_PROBLEMS_SHOWN = 5


class Money(Struct, frozen=True, kw_only=True):
    """A job's totals, fees included."""

    currency: str
    budget: Decimal | None
    paid: Decimal
    owed: Decimal  # for submitted work
    reserved: Decimal  # for open slots
    overrun: Decimal
    written_off: Decimal
    left: Decimal | None


class JobOverview(Money, frozen=True, kw_only=True):
    name: str
    state: JobState
    reason: str | None
    unpaid: bool
    tasks: int
    tasks_open: int
    tasks_waiting_for_workers: int
    tasks_stopped: int
    stop_reasons: dict[str, int]
    labels: int
    labels_last_hour: int
    max_labels: int | None
    open_hits: int
    closing_hits: int
    open_slots: int
    outstanding: str | None
    prolific: StudyOverview | None
    models: ModelsOverview | None = None
    waiting_for: dict[str, int] = {}  # by annotator's name, the waiting tasks that they could answer


class DaemonOverview(Struct, frozen=True, kw_only=True):
    running: bool
    catching_up: bool  # a restored copy buys nothing until it has
    marketplace: str | None
    last_cycle: datetime | None
    last_error: str | None


class Problem(Struct, frozen=True):
    message: str
    at: datetime


class Overview(Struct, frozen=True, kw_only=True):
    healthy: bool
    concerns: list[str]
    daemon: DaemonOverview
    jobs: list[JobOverview]
    problems: list[Problem]


def money_of(job: Job) -> Money:
    return Money(
        currency=job.spec.currency,
        budget=None if job.budget is None else as_amount(job.budget),
        paid=as_amount(job.paid),
        owed=as_amount(job.owed),
        reserved=as_amount(job.reserved),
        overrun=as_amount(job.overrun),
        written_off=as_amount(job.written_off),
        left=None if job.budget is None else as_amount(max(0, job.budget - job.committed)),
    )


def is_unpaid(job: Job) -> bool:
    """No money moves for it, not even a marketplace's fee."""
    paid_model = any(model.is_paid for model in job.spec.llm)
    return not (job.spec.reward or job.spec.prolific or paid_model or job.committed)


def outstanding(store: Store, job: Job) -> str | None:
    """A remote marketplace tells of an answer only when its HIT is full, or is asked about."""
    if not job.slots or bound_marketplace(store) == "local":
        return None
    return (
        f"Up to {count(job.slots, 'answer')} to {job.name} may be on the marketplace and not collected yet. "
        "The daemon fetches all that there are when it starts, and when the job is paused or stopped."
    )


def overview(store: Store, *, running: bool) -> Overview:
    with store.snapshot():
        pulse, jobs = read_pulse(store), [_job_overview(store, job) for job in all_jobs(store)]
        concerns = _daemon_concerns(pulse, running)
        concerns += [concern for job in jobs for concern in _job_concerns(job)] + disk_concerns(store)
        cycle_finished_at = pulse.cycle_finished_at if pulse else None
        return Overview(
            healthy=not concerns,
            concerns=concerns,
            daemon=DaemonOverview(
                running=running,
                catching_up=is_copy(store),
                marketplace=bound_marketplace(store) or (pulse.marketplace if pulse else None),
                last_cycle=as_datetime(cycle_finished_at) if cycle_finished_at else None,
                last_error=pulse.error if pulse else None,
            ),
            jobs=jobs,
            problems=[
                Problem(row["message"], as_datetime(row["at"]))
                for row in latest_problems(store, _PROBLEMS_SHOWN)
            ],
        )


def waiting_tasks_answered(store: Store, job: int) -> dict[str, int]:
    """By worker's id, how many of the tasks that wait for workers they have answered already."""
    sql = """SELECT members.id, count(*) FROM tasks CROSS JOIN votes USING (job, task)
             CROSS JOIN members USING (job, worker)
             WHERE job = ? AND gold = 0 AND tasks.state = ? GROUP BY 1"""
    return dict(store.tuples(sql, [job, WAITING]))


def _job_overview(store: Store, job: Job) -> JobOverview:
    stopped = state_counts(store, job.id)
    total, still_open, waiting = sum(stopped.values()), stopped.pop(OPEN, 0), stopped.pop(WAITING, 0)
    open_hits, closing_hits = count_live(store, job.id)
    return JobOverview(
        name=job.name,
        state=job.state,
        reason=job.reason,
        unpaid=is_unpaid(job),
        tasks=total,
        tasks_open=still_open,
        tasks_waiting_for_workers=waiting,
        tasks_stopped=total - still_open - waiting,
        stop_reasons=stopped,
        labels=job.labels,
        labels_last_hour=count_since(store, job.id, time.time() - HOUR, job.labels),
        max_labels=job.max_labels,
        open_hits=open_hits,
        closing_hits=closing_hits,
        open_slots=job.slots,
        outstanding=outstanding(store, job),
        prolific=study_overview(store, job),
        models=models_overview(store, job),
        **asdict(money_of(job)),
    )


def _daemon_concerns(pulse: Pulse | None, running: bool) -> list[str]:
    if not running or pulse is None:
        return ["the daemon is not running"]
    if pulse.error:
        return [f"the last cycle had an error: {pulse.error}"]
    if (silence := time.time() - pulse.at) > 2 * pulse.poll_seconds + _SILENCE:
        return [f"the daemon has made no progress for {silence / 60:.0f} minutes"]
    return []


def _job_concerns(job: JobOverview) -> list[str]:
    concerns = list(job.prolific.concerns) if job.prolific else []
    if job.overrun:
        concerns.append(f"job {job.name} is over its budget by {job.overrun}")
    if job.state == "paused" and job.reason == Stop.UNUSABLE:
        concerns.append(f"job {job.name} paused itself because of unusable answers")
    if job.state == "active" and job.models:
        concerns += [f"job {job.name}: {model.trouble}" for model in job.models.models if model.trouble]
    return concerns
