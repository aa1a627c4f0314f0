"""The people who work on jobs: their records, and admission to a job with a quiz."""

from typing import TYPE_CHECKING

from msgspec import Struct

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.results.audit import assurance
from turkseq.results.workers import WorkerRecord, workers_of
from turkseq.store import entrants
from turkseq.store.jobs import all_jobs, job_named
from turkseq.store.overview import is_unpaid
from turkseq.store.store import Store

if TYPE_CHECKING:
    from turkseq.results.worker_detail import WorkerDetail


class JobWorkers(Struct, frozen=True, kw_only=True):
    job: str
    unpaid: bool
    assurance: str  # what stands behind the accuracies
    workers: list[WorkerRecord]


def workers(settings: Settings, name: str | None = None, *, latest: bool = False) -> Noted[list[JobWorkers]]:
    """Of one job or of all."""
    with collected(settings, wait_for_daemon=False) as (store, notes):
        found = [
            JobWorkers(
                job=job.name,
                unpaid=is_unpaid(job),
                assurance=assurance(store, job),
                workers=workers_of(store, job.name, latest=latest),
            )
            for job in ([job_named(store, name)] if name else all_jobs(store))
        ]
    return Noted(found, notes)


def worker_detail(
    settings: Settings, name: str, worker: str, most: int = 50, *, latest: bool = False
) -> "WorkerDetail":
    """Someone's confusions, and the `most` surest labels that they differ from. `worker` may be a name."""
    from turkseq.results.evidence import reading  # with the engine, which is slow to import
    from turkseq.results.worker_detail import detail_of

    with (
        collected(settings, wait_for_daemon=False) as (store, _),
        reading(store, name, latest=latest) as evidence,
    ):
        return detail_of(store, evidence, worker, most)


def admit(settings: Settings, name: str, worker: str) -> None:
    """Let someone, by name or id, work on a job without passing its quiz."""
    with Store.open(settings.home) as store:
        job = job_named(store, name)
        if not job.spec.quiz:
            raise InputError(f"job {name!r} has no quiz, so nobody needs admitting")
        entrants.admit(store, job.id, worker)
