"""Reviews and audits in place, one item at a time. An item's mark says which of them it belongs to."""

from typing import Any

from msgspec import Struct

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.base.text import some
from turkseq.operations.cycling import collected
from turkseq.operations.expert import draw
from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.form import read_form
from turkseq.questions.question import Fields
from turkseq.results.evidence import reading
from turkseq.results.expert_items import Handed, for_audit, for_review
from turkseq.results.marks import mark_of, parse_mark
from turkseq.results.review import not_for_review, unsettled
from turkseq.store import expert
from turkseq.store.expert import audits_of, checks_of, waiting_in
from turkseq.store.jobs import Job, job_named
from turkseq.store.store import Store
from turkseq.store.tasks import sources_of_known, task_at, task_named


class ExpertItem(Struct, frozen=True):
    task: str
    mark: str  # to send back with its answer
    description: dict[str, Any]  # for ItemForm. A review's shows what the crowd said


class Queue(Struct, frozen=True):
    items: list[ExpertItem]
    left: int  # these included
    done: int


def next_to_review(settings: Settings, name: str, size: int = 20, *, latest: bool = False) -> Queue:
    """The hardest first. Every answer moves the beliefs, so without `latest` each call may refit."""
    with (
        collected(settings, wait_for_daemon=False) as (store, _),
        reading(store, name, latest=latest) as evidence,
    ):
        tasks, job = unsettled(evidence), evidence.job
        done = sum(source == "review" for _, source in sources_of_known(store, job.id))
        return _queue(job, for_review(store, evidence, tasks[:size]), len(tasks), done)


def draw_audit(settings: Settings, name: str, size: int = 200) -> int:
    """Begin an audit or continue the one that stands, until `size` items wait. Returns how many do."""
    if size < 1:
        raise InputError(f"an audit draws at least one item, not {size}")
    with collected(settings) as (store, _):
        return len(draw(store, name, size)[2])


def next_to_audit(settings: Settings, name: str, size: int = 20) -> Queue:
    """The unanswered items of the newest sample, in the order drawn."""
    with Store.open(settings.home) as store, store.snapshot():
        job = job_named(store, name)
        if not (audits := audits_of(store, job.id)):
            return Queue([], 0, 0)
        waiting = waiting_in(store, audits[-1])
        done = sum(check.answer is not None for check in checks_of(store, audits[-1]))
        rows = for_audit(store, job, audits[-1], waiting[:size])
        return _queue(job, rows, len(waiting), done)


def answer_review(settings: Settings, name: str, mark: str, fields: Fields) -> None:
    """Of an item that the crowd is done with and has not settled, or that a review has answered before."""
    with Store.open(settings.home) as store, store.transaction():
        job = job_named(store, name)
        key, task = _parsed(job, mark)
        found = task_at(store, job.id, task)
        is_open = found.state not in not_for_review(job) or expert.known_by(store, job.id, task) == "review"
        if key != mark_of(store, job, None).key or found.item.gold or not is_open:
            raise InputError(f"this item is not up for review in job {job.name!r}")
        expert.set_known(store, job, {task: _labels(job, fields)}, "review")


def answer_audit(settings: Settings, name: str, mark: str, fields: Fields) -> None:
    """Answering again corrects the earlier answer."""
    with Store.open(settings.home) as store, store.transaction():
        job = job_named(store, name)
        key, task = _parsed(job, mark)
        audit = {mark_of(store, job, audit).key: audit for audit in audits_of(store, job.id)}.get(key)
        if audit is None or all(check.task != task for check in checks_of(store, audit)):
            raise InputError(f"this item was not drawn for an audit of job {job.name!r}")
        expert.answer_audit(store, job, audit, {task: _labels(job, fields)}, blind=True)


def set_label(settings: Settings, name: str, task_id: str, fields: Fields) -> None:
    """The owner's answer to any item, which counts as a review's."""
    with Store.open(settings.home) as store, store.transaction():
        job = job_named(store, name)
        expert.set_known(store, job, {task_named(store, job, task_id).task: _labels(job, fields)}, "review")


def _queue(job: Job, rows: list[Handed], left: int, done: int) -> Queue:
    return Queue(
        [ExpertItem(row.item.id, row.mark, row.description(job.spec).as_json()) for row in rows], left, done
    )


def _parsed(job: Job, mark: str) -> tuple[str, int]:
    """The mark's key, and its task."""
    if (parsed := parse_mark(mark)) is None or parsed[1] >= job.n_tasks:
        raise InputError(f"{some([mark])} marks no item of job {job.name!r}")
    return parsed[0].key, parsed[1]


def _labels(job: Job, fields: Fields) -> Labels:
    """A whole answer, without the sides on which it was seen."""
    questions = job.spec.questions
    labels, blank, unreadable = read_form(questions, fields)
    if faults := [f"{name!r}: {why}" for name, why in unreadable.items()] + [
        f"{name!r} has no answer" for name in blank
    ]:
        raise InputError("; ".join(faults))
    return tuple(
        label if label == NO_LABEL else question.label_of(question.places_in(label))
        for question, label in zip(questions, labels, strict=True)
    )
