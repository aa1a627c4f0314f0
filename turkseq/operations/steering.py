"""Pause, resume and stop a job, and say beforehand what that would do."""

import time
from dataclasses import replace

from turkseq.base.clock import TIME_FORMAT, as_datetime
from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.base.settings import Settings
from turkseq.base.text import count
from turkseq.mturk.fees import fees_of
from turkseq.operations.cycling import withdraw_soon
from turkseq.operations.notes import Noted
from turkseq.results.costs import allowance
from turkseq.store.jobs import Job, activate, job_named, set_state
from turkseq.store.overview import is_unpaid
from turkseq.store.states import OPEN, WAITING, Stop
from turkseq.store.store import Store
from turkseq.store.tasks import state_counts


def pause(settings: Settings, name: str) -> Noted[None]:
    with Store.open(settings.home) as store:
        with store.transaction():
            job = job_named(store, name)
            if job.state in ("stopping", "done"):
                raise InputError(f"job {name!r} has ended ({job.reason}), so there is nothing to pause")
            set_state(store, job, "paused", "by operator")
        return Noted(None, withdraw_soon(settings, store, job))


def resume(settings: Settings, name: str) -> None:
    with Store.open(settings.home) as store:
        job, now = job_named(store, name), time.time()
        if (deadline := job.spec.deadline) is not None and deadline <= now:
            raise InputError(f"job {name!r} is past its deadline, {as_datetime(deadline):{TIME_FORMAT}}")
        activate(store, job, now)


def stop(settings: Settings, name: str) -> Noted[str | None]:
    """Returns why the job had ended, if it had already."""
    with Store.open(settings.home) as store:
        with store.transaction():
            job = job_named(store, name)
            if job.state == "done":
                if job.reason == Stop.TEAM_DONE:  # or the next invitation would reopen it
                    set_state(store, job, "done", Stop.STOPPED)
                return Noted(job.reason, [])
            set_state(store, job, "stopping", Stop.STOPPED)
        return Noted(None, withdraw_soon(settings, store, job))


def effects_of_stopping(settings: Settings, name: str) -> list[str]:
    with Store.open(settings.home) as store:
        job = job_named(store, name)
        states = state_counts(store, job.id)
    unfinished = count(states.get(OPEN, 0) + states.get(WAITING, 0), "unfinished item")
    return [
        f"The job ends with the {count(job.labels, 'label')} that it has, and {unfinished}.",
        f"This withdraws its {count(job.slots, 'open slot')}. Work in hand is still collected and paid.",
        "You can resume it later.",
    ]


def effects_of_resuming(settings: Settings, name: str) -> list[str]:
    """Empty if it can spend no money."""
    with Store.open(settings.home) as store:
        job = job_named(store, name)
    return [] if is_unpaid(job) else ["The job buys labels again.", _still_allowed(settings, job)]


def effects_of_limits(settings: Settings, name: str, cents: int | None, max_labels: int | None) -> list[str]:
    """Of `money.budget` with the same limits. Empty if they are those in force."""
    with Store.open(settings.home) as store:
        old = job_named(store, name)
    new = replace(
        old,
        budget=old.budget if cents is None else cents,
        max_labels=old.max_labels if max_labels is None else max_labels,
    )
    if new == old:
        return []
    effects = []
    if new.budget != old.budget:
        effects.append(f"The budget goes from {_money(old, old.budget)} to {_money(new, new.budget)}.")
    if new.max_labels != old.max_labels:
        before = "none" if old.max_labels is None else f"{old.max_labels:,}"
        effects.append(f"The cap on labels goes from {before} to {new.max_labels:,}.")
    effects.append(_still_allowed(settings, new))
    if new.overrun:
        spent = _money(new, new.committed - new.reserved)
        effects.append(f"Open slots are withdrawn. The {spent} spent so far, and work in hand, stay paid.")
    elif old.reason == Stop.BUDGET:
        effects.append("The job had reached its limit. A higher one starts it again.")
    return effects


def _still_allowed(settings: Settings, job: Job) -> str:
    allowed = []
    if job.budget is not None and not is_unpaid(job):
        allowed.append(f"spend up to {_money(job, max(0, job.budget - job.committed + job.reserved))} more")
    if (labels := allowance(job, fees_of(settings)).labels) is not None:
        allowed.append(f"get up to {count(labels, 'more label')} from people")
    return f"It may then {', and '.join(allowed)}." if allowed else "It has no limit."


def _money(job: Job, cents: int | None) -> str:
    return "none" if cents is None else f"{format_cents(cents)} {job.spec.currency}"
