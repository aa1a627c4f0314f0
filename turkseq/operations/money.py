"""A job's budget, and the ledger of where its money is. Amounts include fees."""

import time
from datetime import datetime
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import asdict

from turkseq.base.clock import as_datetime
from turkseq.base.errors import InputError
from turkseq.base.money import as_amount
from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected, withdraw_soon
from turkseq.operations.notes import Noted
from turkseq.store.jobs import Job, all_jobs, job_named, reopen_if_finished, set_limits
from turkseq.store.ledger import RemovedJob, fees_paid, latest_entries, removed_jobs
from turkseq.store.model_accounts import in_cents, model_accounts
from turkseq.store.overview import Money, money_of
from turkseq.store.store import Store


class Budget(Money, frozen=True, kw_only=True):
    job: str
    max_labels: int | None
    labels: int
    open_slots: int
    least_reachable: Decimal  # the total, were every open slot withdrawn


class LedgerEntry(Struct, frozen=True, kw_only=True):
    """Each number is a change to the job's total of that name."""

    at: datetime
    kind: str
    task: str | None
    reference: str | None
    reserved: Decimal
    owed: Decimal
    paid: Decimal
    written_off: Decimal
    slots: int


class Ledger(Money, frozen=True, kw_only=True):
    job: str
    fees: Decimal  # the part of `paid` that did not reach a worker
    models: Decimal | None  # the part that went to language models; no longer known for a removed job
    labels: int
    entries: list[LedgerEntry]  # the oldest first
    removed: bool = False  # only its totals are left


def budget(
    settings: Settings, name: str, cents: int | None = None, max_labels: int | None = None
) -> Noted[Budget]:
    """Sets the limits that are given. A higher one reopens a job that ran out, a lower withdraws slots."""
    if max_labels is not None and not (isinstance(max_labels, int) and 0 <= max_labels <= 10**9):
        raise InputError(f"the cap on labels is a whole number from 0 to a billion, not {max_labels!r}")
    with Store.open(settings.home) as store:
        with store.transaction():
            old = job_named(store, name)
            set_limits(
                store,
                old,
                old.budget if cents is None else cents,
                old.max_labels if max_labels is None else max_labels,
            )
            if _raised(old.budget, cents) or _raised(old.max_labels, max_labels):
                reopen_if_finished(store, old, time.time())
            job = job_named(store, name)
        changed, past_a_limit = (
            (cents, max_labels) != (None, None),
            job.overrun or (job.labels_left(0) or 0) < 0,
        )
        notes = withdraw_soon(settings, store, job) if changed and past_a_limit else []
    limits = Budget(
        job=name,
        max_labels=job.max_labels,
        labels=job.labels,
        open_slots=job.slots,
        least_reachable=as_amount(job.committed - job.reserved),
        **asdict(money_of(job)),
    )
    return Noted(limits, notes)


def ledgers(settings: Settings, name: str | None = None, last: int | None = None) -> Noted[list[Ledger]]:
    """Of one job, or of all and the removed ones too, each with its `last` entries, or with every one."""
    with collected(settings, wait_for_daemon=False) as (store, notes), store.snapshot():
        if name:
            return Noted([_ledger(store, job_named(store, name), last)], notes)
        current = [_ledger(store, job, last) for job in all_jobs(store)]
        return Noted([*current, *map(_remains_of, removed_jobs(store))], notes)


def _raised(old: int | None, new: int | None) -> bool:
    return old is not None and new is not None and new > old


def _ledger(store: Store, job: Job, last: int | None) -> Ledger:
    entries = [
        LedgerEntry(
            at=as_datetime(row["at"]),
            kind=row["kind"],
            task=row["task"],
            reference=row["reference"],
            reserved=as_amount(row["reserved"]),
            owed=as_amount(row["owed"]),
            paid=as_amount(row["paid"]),
            written_off=as_amount(row["written_off"]),
            slots=row["slots"],
        )
        for row in latest_entries(store, job.id, last)
    ]
    fees = as_amount(fees_paid(store, job.id))
    models = as_amount(in_cents(model_accounts(store, job.id).values()).paid)
    return Ledger(
        job=job.name, fees=fees, models=models, labels=job.labels, entries=entries, **asdict(money_of(job))
    )


def _remains_of(job: RemovedJob) -> Ledger:
    nothing = as_amount(0)
    return Ledger(
        job=job.name,
        removed=True,
        labels=job.labels,
        currency=job.currency,
        paid=as_amount(job.paid),
        fees=as_amount(job.fees),
        models=None,
        written_off=as_amount(job.written_off),
        owed=nothing,
        reserved=nothing,
        overrun=nothing,
        budget=None,
        left=None,
        entries=[],
    )
