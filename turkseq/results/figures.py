"""The figures of a job's report, as plain data."""

from collections import Counter
from decimal import Decimal
from itertools import compress

import numpy as np
from msgspec import Struct

from turkseq.base.money import as_amount
from turkseq.results.audit import Finding, latest_finding
from turkseq.results.evidence import Evidence
from turkseq.results.question_figures import Agreement, QuestionFigures, question_figures
from turkseq.results.review import chances_right, crowd_work, hardest
from turkseq.results.savings import Saving, savings_of, usage_of
from turkseq.results.sources import seen_by_person
from turkseq.results.trust import Trust, trust_of
from turkseq.results.wording import with_results
from turkseq.results.worker_figures import WorkerFigures, worker_figures
from turkseq.store.report import RunningTotal, running_totals
from turkseq.store.states import OPEN, WAITING
from turkseq.store.store import Store
from turkseq.store.tasks import task_at

CONFIDENCE_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
_HARDEST = 12
_TIME_POINTS = 120


class HardItem(Struct, frozen=True, kw_only=True):
    task: str
    fields: dict[str, str]
    question: str  # the one most in doubt, which the next three are about
    label: str | None
    confidence: float | None
    votes: dict[str, int]
    state: str


class Figures(Struct, frozen=True, kw_only=True):
    """`question`, `classes` and `agreement` repeat what `questions` has on the first of them."""

    job: str
    question: str
    state: str
    reason: str | None
    items: int
    labelled: int
    known: int
    predicted_only: int  # labelled by models, and seen by nobody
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
    mean_confidence: float | None  # an item's is that of its least sure question
    estimated_error: float | None  # the share of items with a wrong label, by the model
    items_by_confidence: list[int]  # between the CONFIDENCE_EDGES
    audit: Finding | None
    classes: dict[str, int]
    agreement: Agreement | None
    questions: list[QuestionFigures]  # those that have a result
    models: Trust | None
    workers: list[WorkerFigures]
    hardest: list[HardItem]


def figures_of(store: Store, evidence: Evidence) -> Figures:
    job, own, labelled = evidence.job, ~evidence.left_out, evidence.labelled
    confidence = evidence.confidence[labelled]
    states = Counter(compress(evidence.states, own.tolist()))
    questions = [question_figures(store, evidence, place) for place, _ in with_results(job.spec.questions)]
    finding, usage = latest_finding(store, job), usage_of(store, evidence)
    known = labelled & evidence.settled
    unchecked = bool((labelled & ~known).any() and not evidence.beliefs.checked.any())
    can_estimate = len(confidence) and not unchecked
    return Figures(
        job=job.name,
        question=questions[0].ask,
        state=job.state,
        reason=job.reason,
        items=int(own.sum()),
        labelled=int(labelled.sum()),
        known=int(known.sum()),
        predicted_only=int((labelled & ~seen_by_person(evidence)).sum()),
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
        mean_confidence=float(confidence.mean()) if can_estimate else None,
        estimated_error=float(1 - chances_right(evidence)[labelled].prod(axis=1).mean())
        if can_estimate
        else None,
        items_by_confidence=np.histogram(confidence.clip(max=1), CONFIDENCE_EDGES)[0].tolist(),
        audit=finding,
        classes=questions[0].classes,
        agreement=questions[0].agreement,
        questions=questions,
        models=trust_of(store, evidence),
        workers=worker_figures(store, evidence),
        hardest=_hardest(store, evidence),
    )


def _hardest(store: Store, evidence: Evidence) -> list[HardItem]:
    spec, tasks = evidence.job.spec, hardest(evidence)
    # An item with a single vote is unchecked, which is not the same as hard.
    contested = np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks)[tasks] > 1
    tasks = tasks[contested][:_HARDEST]
    rows = []
    for task, work in crowd_work(evidence, tasks).items():
        item, said = task_at(store, evidence.job.id, task).item, work.said(spec.questions)
        question = min(said, key=lambda name: said[name].confidence or np.inf)
        fields = {name: item.fields[name] for name in spec.shown}
        rows.append(
            HardItem(
                task=item.id,
                fields=fields,
                question=question,
                state=evidence.states[task],
                **said[question]._asdict(),
            )
        )
    return rows
