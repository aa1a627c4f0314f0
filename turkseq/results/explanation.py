"""One task's story: its votes, what they add up to, and where it stands."""

from decimal import Decimal
from typing import Any

from msgspec import Struct

from turkseq.base.money import as_amount
from turkseq.questions.form import in_words
from turkseq.results.audit import assurance
from turkseq.results.beliefs import accuracy_of, reading_beliefs
from turkseq.store.answers import votes_on
from turkseq.store.beliefs import StoredBeliefs
from turkseq.store.hits import hits_of_task
from turkseq.store.jobs import Job, job_named
from turkseq.store.overview import is_unpaid
from turkseq.store.predictions import predictions_on
from turkseq.store.states import MEANINGS, OPEN
from turkseq.store.store import Store
from turkseq.store.tasks import task_named


class Vote(Struct, frozen=True, kw_only=True):
    worker: str
    name: str | None
    label: str | None
    problem: str | None  # why there is no label
    comment: str | None
    set_aside: bool  # the operator has taken this person's votes out of the job
    worker_accuracy: float | None  # None until something has checked their votes
    seconds: float | None
    cost: Decimal | None  # None where Prolific is paid by the sitting
    payment: str  # owed, paid, rejected or imported


class TaskHit(Struct, frozen=True, kw_only=True):
    id: str | None  # None while it is being posted
    state: str
    answered: int
    open_slots: int
    audience: str


class Explanation(Struct, frozen=True, kw_only=True):
    job: str
    unpaid: bool
    task: str
    item: dict[str, str]  # the columns that workers see
    state: str
    why: str
    label: str | None
    confidence: float | None
    assurance: str  # what stands behind the confidence
    posterior: dict[str, float]
    votes: list[Vote]
    hits: list[TaskHit]


def explain(store: Store, job_name: str, task_id: str) -> Explanation:
    """The posterior is the one that `export` would write now."""
    task_named(store, job_named(store, job_name), task_id)  # so that a wrong id does not wait for a fit
    with reading_beliefs(store, job_name) as (job, beliefs):
        task = task_named(store, job, task_id)
        hits = [hit for hit in hits_of_task(store, job.id, task.task) if hit.hit_id or hit.live]
        votes = [_vote(job, beliefs, row) for row in votes_on(store, job.id, task.task)]
        predicted = any(predictions_on(store, job, task.task))
        standing = assurance(store, job)
    item, posterior = task.item, beliefs.posteriors[0][task.task]
    posterior = beliefs.prevalences[0] if posterior[0] != posterior[0] else posterior
    voted = any(vote.label is not None and not vote.set_aside for vote in votes)
    labelled = not item.gold and (voted or item.known is not None or predicted)
    why = MEANINGS[task.state]
    if task.state == OPEN and not any(hit.live for hit in hits):
        why += "; it waits for its turn" if job.state == "active" else f"; the job is {job.state}"
    return Explanation(
        job=job.name,
        unpaid=is_unpaid(job),
        task=item.id,
        item={column: item.fields[column] for column in job.spec.shown},
        state=task.state,
        why=why,
        label=job.spec.classes[posterior.argmax()] if labelled else None,
        confidence=round(float(posterior.max()), 4) if labelled else None,
        assurance=standing,
        posterior=dict(zip(job.spec.classes, posterior.round(4).tolist(), strict=True)),
        votes=votes,
        hits=[
            TaskHit(
                id=hit.hit_id,
                state=hit.state,
                answered=hit.answered,
                open_slots=hit.held,
                audience=audience.in_words()
                if (audience := hit.wanted_audience or hit.audience)
                else "unknown",
            )
            for hit in hits
        ],
    )


def _vote(job: Job, beliefs: StoredBeliefs, row: dict[str, Any]) -> Vote:
    return Vote(
        worker=row["id"],
        name=row["name"],
        label=row["labels"] and in_words(job.spec.questions, row["labels"]),
        problem=row["problem"],
        comment=row["comment"] or None,
        set_aside=bool(row["set_aside"]),
        worker_accuracy=accuracy_of(beliefs, row["worker"]),
        seconds=row["seconds"] and round(row["seconds"], 1),
        cost=None if job.spec.prolific else as_amount(row["cost"] or 0),
        payment=row["payment"] or "imported",
    )
