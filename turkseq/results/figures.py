"""The figures of a job's report, as plain data."""

from collections import Counter
from decimal import Decimal
from itertools import compress

import numpy as np
from msgspec import Struct

from turkseq.base.money import as_amount
from turkseq.inference import Votes
from turkseq.inference.votes import UNKNOWN
from turkseq.results.audit import Finding, latest_finding
from turkseq.results.evidence import Evidence
from turkseq.results.review import hardest, tallies
from turkseq.results.savings import Saving, savings_of, usage_of
from turkseq.results.worker_figures import WorkerFigures, worker_figures
from turkseq.store.report import RunningTotal, running_totals
from turkseq.store.states import OPEN, WAITING
from turkseq.store.store import Store
from turkseq.store.tasks import task_at

CONFIDENCE_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
_HARDEST = 12
_TIME_POINTS = 120


class Agreement(Struct, frozen=True):
    items: int
    share: float
    alpha: float | None  # Krippendorff's


class HardItem(Struct, frozen=True, kw_only=True):
    task: str
    fields: dict[str, str]
    label: str | None
    confidence: float | None
    votes: dict[str, int]
    state: str


class Figures(Struct, frozen=True, kw_only=True):
    job: str
    question: str
    state: str
    reason: str | None
    items: int
    labelled: int
    known: int
    predicted_only: int
    stopped: int
    states: dict[str, int]
    labels_bought: int
    labels_imported: int
    items_by_labels: list[int]  # those with no label, with one, and so on
    currency: str
    spent: Decimal
    budget: Decimal | None
    timeline: list[RunningTotal]
    savings: list[Saving]
    unchecked: bool  # no vote could be compared with anything
    mean_confidence: float | None
    items_by_confidence: list[int]  # between the CONFIDENCE_EDGES
    audit: Finding | None
    classes: dict[str, int]
    agreement: Agreement | None
    workers: list[WorkerFigures]
    hardest: list[HardItem]


def figures_of(store: Store, evidence: Evidence) -> Figures:
    job, own, labelled = evidence.job, ~evidence.left_out, evidence.labelled
    confidence = evidence.confidence[labelled]
    states = Counter(compress(evidence.states, own.tolist()))
    classes = np.bincount(evidence.labels[labelled, 0], minlength=len(job.spec.classes))
    finding, usage = latest_finding(store, job), usage_of(store, evidence)
    known = labelled & evidence.settled
    unchecked = bool((labelled & ~known).any() and not evidence.beliefs.checked.any())
    return Figures(
        job=job.name,
        question=job.spec.question,
        state=job.state,
        reason=job.reason,
        items=int(own.sum()),
        labelled=int(labelled.sum()),
        known=int(known.sum()),
        predicted_only=int((labelled & ~known & (evidence.votes.per_task() == 0)).sum()),
        stopped=states.total() - states[OPEN] - states[WAITING],
        states=dict(states.most_common()),
        labels_bought=job.labels,
        labels_imported=int(usage.imported.sum()),
        items_by_labels=np.bincount(evidence.votes.per_task()[own]).tolist(),
        currency=job.spec.currency,
        spent=as_amount(job.paid + job.owed),
        budget=None if job.budget is None else as_amount(job.budget),
        timeline=running_totals(store, job.id, _TIME_POINTS),
        savings=savings_of(store, evidence, usage),
        unchecked=unchecked,
        mean_confidence=float(confidence.mean()) if len(confidence) and not unchecked else None,
        items_by_confidence=np.histogram(confidence.clip(max=1), CONFIDENCE_EDGES)[0].tolist(),
        audit=finding,
        classes=dict(zip(job.spec.classes, classes.tolist(), strict=True)),
        agreement=agreement(evidence.votes.take(own[evidence.votes.task]).on(0, len(job.spec.classes))),
        workers=worker_figures(store, evidence),
        hardest=_hardest(store, evidence),
    )


def agreement(votes: Votes) -> Agreement | None:
    """On each task's first two votes, since further ones are bought mostly where people disagree."""
    counts = votes.per_task()
    first = (counts.cumsum() - counts)[counts > 1]
    if not len(first):
        return None
    pairs = votes.label[np.argsort(votes.task, kind="stable")[[first, first + 1]]]
    observed = float(np.mean(pairs[0] == pairs[1]))
    totals = np.bincount(pairs.ravel())
    by_chance = float(totals @ (totals - 1) / (pairs.size * (pairs.size - 1)))
    alpha = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(len(first), observed, alpha)


def _hardest(store: Store, evidence: Evidence) -> list[HardItem]:
    spec, tasks = evidence.job.spec, hardest(evidence)
    # An item with a single vote is unchecked, which is not the same as hard.
    contested = np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks)[tasks] > 1
    tasks = tasks[contested][:_HARDEST]
    rows = []
    for task, votes in zip(tasks.tolist(), tallies(evidence, tasks), strict=True):
        item, known = task_at(store, evidence.job.id, task).item, evidence.labels[task, 0] != UNKNOWN
        rows.append(
            HardItem(
                task=item.id,
                fields={name: item.fields[name] for name in spec.shown},
                label=spec.classes[evidence.labels[task, 0]] if known else None,
                confidence=float(evidence.confidence[task]) if known else None,
                votes=votes,
                state=evidence.states[task],
            )
        )
    return rows
