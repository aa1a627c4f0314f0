"""`status`, with each job's pace, who is at work, and what its owner should do next."""

import time
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from turkseq.base.clock import HOUR
from turkseq.base.settings import Settings
from turkseq.base.text import count
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.description import title_of
from turkseq.mturk.fees import fees_of
from turkseq.operations.cycling import collected, local_side_channel
from turkseq.operations.notes import Noted
from turkseq.operations.status import status_in
from turkseq.results.audit import latest_finding
from turkseq.results.costs import allowance
from turkseq.store.activity import recent_answers, seen_since, traces_of_change
from turkseq.store.jobs import Job, digest, job_named
from turkseq.store.lock import daemon_is_running
from turkseq.store.overview import DaemonOverview, JobOverview, Problem
from turkseq.store.states import Stop
from turkseq.store.store import Store
from turkseq.store.tasks import state_counts
from turkseq.store.votes import next_position

Remedy = Literal["invite", "budget", "settle", "items", "resume"]

_AT_WORK_SECONDS = 5 * 60
_PACE_SECONDS = 15 * 60
_LEAST_FOR_PACE = 5  # answers
_MOST_NAMES = 5

_NO_DAEMON = "the daemon is not running"
# What to do about each of the concerns in `status` that does not say so itself, by a phrase of it.
_ADVICE = {
    _NO_DAEMON: "Nothing is bought or collected until you start it with `turkseq run`.",
    "had an error": "It keeps trying. If this stays, `turkseq doctor` looks for the cause.",
    "no progress": "Restart it: nothing is lost or bought twice.",
    "disk is full": "Free some space: nothing stored is lost.",
    "over its budget": "Work that people had accepted is paid all the same.",
    "unusable answers": "Look at those items, mend them or the instructions, and resume it.",
}


class Attention(Struct, frozen=True):
    text: str
    job: str | None = None
    remedy: Remedy | None = None
    urgent: bool = False  # `status --check` fails for it


class Pace(Struct, frozen=True, kw_only=True):
    """Over the last quarter of an hour. Nobody knows how many labels are still wanted, so it gives bounds."""

    labels_an_hour: int
    least_seconds_left: float | None  # with a label for each unfinished item, unless models may spare it
    most_seconds_left: float | None  # with all the labels that the limits allow


class JobGlance(Struct, frozen=True, kw_only=True):
    status: JobOverview
    spec: JobSpec
    title: str  # as workers get it
    at_work: list[str]  # whoever has answered in the last five minutes
    pace: Pace | None


class Glance(Struct, frozen=True, kw_only=True):
    daemon: DaemonOverview
    jobs: list[JobGlance]  # the newest first, and those that have ended last
    attention: list[Attention]
    problems: list[Problem]


class Stamp(Struct, frozen=True):
    version: tuple[str, int]  # which job it is, and which edit of it
    content: str  # changes with its results
    size: int  # its items and votes


def glance(settings: Settings, name: str | None = None) -> Noted[Glance]:
    """Of one job, or of all."""
    with collected(settings, wait_for_daemon=False, or_empty=True) as (store, notes):
        if name is not None:
            job_named(store, name)
        whole = status_in(settings, store, name, running=daemon_is_running(settings.home))
        under_way = any(job.state != "done" for job in whole.jobs)
        attention = [_advised(concern) for concern in whole.concerns if under_way or concern != _NO_DAEMON]
        newest_first = whole.jobs[::-1]
        jobs, nobody_invited = [], _is_nobody_invited(settings, store)
        for status in sorted(newest_first, key=lambda job: job.state == "done"):
            job = job_named(store, status.name)
            at_work = (
                seen_since(store, job.id, time.time() - _AT_WORK_SECONDS) if job.state == "active" else []
            )
            title = title_of(job.spec.questions)
            pace = _pace(settings, store, job, status) if at_work else None
            jobs.append(JobGlance(status=status, spec=job.spec, title=title, at_work=at_work, pace=pace))
            if job.state == "done":
                attention += _after_the_end(store, job, status)
            elif job.state == "active":
                attention += _while_active(status, nobody_invited, bool(at_work))
    return Noted(Glance(daemon=whole.daemon, jobs=jobs, attention=attention, problems=whole.problems), notes)


def stamp_of(settings: Settings, name: str) -> Stamp:
    with Store.open(settings.home) as store, store.snapshot():
        job = job_named(store, name)
        content = digest(repr(job), state_counts(store, job.id), traces_of_change(store, job.id))
        return Stamp((job.tag, job.version), content, job.n_tasks + next_position(store, job.id))


def _pace(settings: Settings, store: Store, job: Job, status: JobOverview) -> Pace | None:
    now = time.time()
    answers, first_at = recent_answers(store, job.id, now - _PACE_SECONDS)
    if first_at is None or answers < _LEAST_FOR_PACE:
        return None
    seconds_each = max(1, now - first_at) / answers
    unfinished, allowed = status.tasks - status.tasks_stopped, allowance(job, fees_of(settings)).labels
    least = unfinished if allowed is None else min(unfinished, allowed)
    return Pace(
        labels_an_hour=round(HOUR / seconds_each),
        least_seconds_left=None if status.models else seconds_each * least,
        most_seconds_left=None if allowed is None else seconds_each * allowed,
    )


def _advised(concern: str) -> Attention:
    advice = next((advice for phrase, advice in _ADVICE.items() if phrase in concern), "")
    return Attention(f"{concern.removesuffix('.')}. {advice}".strip(), urgent=True)


def _is_nobody_invited(settings: Settings, store: Store) -> bool:
    with local_side_channel(settings, store) as market:
        return not market.invited() if market else False


def _while_active(job: JobOverview, nobody_invited: bool, at_work: bool) -> Iterator[Attention]:
    if nobody_invited and not job.prolific:
        yield Attention("Nobody can work on it yet. Invite your annotators.", job.name, "invite")
    elif job.waiting_for and not (at_work and job.tasks_open):
        people = [f"{who} ({count(n, 'item')})" for who, n in job.waiting_for.items()]
        others = f" or {len(people) - _MOST_NAMES:,} more" if people[_MOST_NAMES:] else ""
        text = f"It waits for {', '.join(people[:_MOST_NAMES])}{others}. Ask them to open their links."
        yield Attention(text, job.name)
    elif job.tasks_waiting_for_workers and not job.tasks_open and not job.prolific:
        waiting = count(job.tasks_waiting_for_workers, "item")
        text = f"It needs someone new for {waiting}. Wait for more people, or stop it with the labels it has."
        yield Attention(text, job.name)
    if broken := job.stop_reasons.get(Stop.BROKEN):
        text = f"Workers have flagged {count(broken, 'item')} as broken. Mend or remove what they flagged."
        yield Attention(text, job.name, "items")


def _after_the_end(store: Store, job: Job, status: JobOverview) -> Iterator[Attention]:
    if refused := status.stop_reasons.get(Stop.REFUSED):
        text = f"The marketplace refused {count(refused, 'item')}. Resume the job to try again."
        yield Attention(text, job.name, "resume")
    if job.labels and latest_finding(store, job):
        return  # the owner has taken the labels as they are
    if unfinished := status.stop_reasons.get(Stop.BUDGET):
        text = f"It reached its limit while {count(unfinished, 'item')} could use another label."
        yield Attention(f"{text} Raise the limit to go on.", job.name, "budget")
    if job.labels:
        text = "It has ended, and is not audited. Answer a random sample to learn how many labels are wrong."
        yield Attention(text, job.name, "settle")
