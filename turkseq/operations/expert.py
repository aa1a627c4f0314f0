"""Reviews and audits: a sheet goes out to an expert, and comes back with answers."""

import time
from pathlib import Path

from msgspec import Struct

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.questions import Question
from turkseq.results.audit import Finding, finding_of, latest_finding
from turkseq.results.evidence import reading
from turkseq.results.expert_answers import Effect, take_audit, take_review
from turkseq.results.expert_items import Handed, for_audit, for_review
from turkseq.results.marks import Mark, mark_of
from turkseq.results.review import draw_sample, unsettled
from turkseq.results.sheets import columns_to_fill, write_sheet
from turkseq.store.expert import Audit, audit_basis, audits_of
from turkseq.store.jobs import Job, job_named
from turkseq.store.store import Store
from turkseq.tables.output import STDOUT, check_output


class Sheet(Struct, frozen=True):
    path: Path
    items: int
    returns_as: Path  # the file that will hold the answers: itself, or the one that a page saves
    columns: dict[str, Question]  # that hold the answers


class Review(Struct, frozen=True):
    unsettled: int  # items that the crowd is done with and has left in doubt
    sheet: Sheet | None


class AuditStanding(Struct, frozen=True):
    samples: int  # drawn so far
    finding: Finding | None  # None until one has an answer


class AuditRead(Struct, frozen=True):
    effect: Effect
    finding: Finding | None


def hand_out_review(settings: Settings, name: str, path: Path | None, size: int) -> Noted[Review]:
    """The hardest `size` items. With no `path`, they are only counted."""
    if path:
        _check_new_sheet(path, size)
    with collected(settings) as (store, notes), reading(store, name) as evidence:
        tasks, sheet = unsettled(evidence), None
        if path and len(handed := tasks[:size]):
            mark = mark_of(store, evidence.job, None)
            sheet = _written(settings, path, evidence.job, mark, for_review(store, evidence, handed))
    return Noted(Review(len(tasks), sheet), notes)


def read_review(settings: Settings, name: str, path: Path) -> Noted[Effect]:
    with collected(settings) as (store, notes):
        return Noted(take_review(store, name, path), notes)


def hand_out_audit(settings: Settings, name: str, path: Path, size: int) -> Noted[Sheet]:
    """A random sample, with nothing on it of what the crowd said."""
    _check_new_sheet(path, size)
    with collected(settings) as (store, notes):
        job, audit, tasks = draw(store, name, size)
        rows = for_audit(store, job, audit, tasks)
        return Noted(_written(settings, path, job, mark_of(store, job, audit), rows), notes)


def read_audit(settings: Settings, name: str, path: Path) -> Noted[AuditRead]:
    with collected(settings) as (store, notes):
        effect, audit = take_audit(store, name, path)
        return Noted(AuditRead(effect, finding_of(store, job_named(store, name), audit)), notes)


def audit_standing(settings: Settings, name: str) -> Noted[AuditStanding]:
    with collected(settings) as (store, notes):
        job = job_named(store, name)
        return Noted(AuditStanding(len(audits_of(store, job.id)), latest_finding(store, job)), notes)


def draw(store: Store, name: str, size: int) -> tuple[Job, Audit, list[int]]:
    """An audit's next `size` tasks."""
    with reading(store, name) as evidence:
        basis = audit_basis(store, evidence.job)
        evidence.beliefs  # noqa: B018 - fitted here, so that they are stored and no writer waits for the fit
    audit, tasks = draw_sample(store, evidence, basis, size, time.time())
    return evidence.job, audit, tasks.tolist()


def _written(settings: Settings, path: Path, job: Job, mark: Mark, rows: list[Handed]) -> Sheet:
    returns_as = write_sheet(path, job.spec, mark, rows, settings.home)
    return Sheet(path, len(rows), returns_as, columns_to_fill(job.spec))


def _check_new_sheet(path: Path, size: int) -> None:
    if size < 1:
        raise InputError(f"a sheet holds at least one item, not {size}")
    if path == STDOUT:
        raise InputError("a sheet needs a file, which the expert will fill in")
    check_output(path)
    if path.exists():
        raise InputError(f"{path} exists and may hold answers. Read it with --answers, or name a new file.")
