"""Each worker's figures in a job's report."""

from decimal import Decimal

import numpy as np
from msgspec import Struct

from turkseq.base.clock import HOUR
from turkseq.base.money import as_amount
from turkseq.inference.votes import BoolArray
from turkseq.policy.orders import EXCLUDED
from turkseq.results.costs import Pay, pay_by_worker
from turkseq.results.evidence import Evidence
from turkseq.results.workers import median_seconds
from turkseq.store.store import Store

LEAST_CHECKED = 10  # votes, below which a worker's accuracy is mostly the model's prior
BELOW_MEDIAN, ABOVE_GUESSING = 0.15, 0.1  # the margins of accuracy that mark a worker as weak


class ConfusionCell(Struct, frozen=True):
    label: str  # the job's
    answer: str  # the worker's
    votes: int


class WorkerFigures(Struct, frozen=True, kw_only=True):
    worker: str
    name: str | None
    labels: int
    unusable: int
    excluded: bool
    weak: bool
    accuracy: float | None
    checked: int  # votes that could be compared with other evidence
    confusion: list[ConfusionCell]
    median_seconds: float | None
    earned: Decimal
    hourly_pay: Decimal | None


def worker_figures(store: Store, evidence: Evidence) -> list[WorkerFigures]:
    """The busiest first."""
    beliefs, seconds = evidence.beliefs, median_seconds(evidence.answers)
    pay, confusions, weak = pay_by_worker(store, evidence.job), _confusions(evidence), _weak(evidence)
    accuracy = beliefs.accuracy
    rows = [
        WorkerFigures(
            worker=member["id"],
            name=member["name"],
            labels=member["votes"],
            unusable=member["unusable"],
            excluded=member["level"] == EXCLUDED,
            weak=bool(weak[n]),
            accuracy=float(accuracy[n]) if beliefs.checked[n] else None,
            checked=int(beliefs.checked[n]),
            confusion=confusions[n],
            median_seconds=seconds.get(n),
            earned=as_amount(pay[n].earned if n in pay else 0),
            hourly_pay=_hourly(pay.get(n)),
        )
        for n, member in enumerate(evidence.members)
        if member["votes"]
    ]
    return sorted(rows, key=lambda row: -row.labels)


def _weak(evidence: Evidence) -> BoolArray:
    """Far below the median worker or, since most may be poor, not far above guessing."""
    accuracy, checked = evidence.beliefs.accuracy, evidence.beliefs.checked
    judged = checked >= LEAST_CHECKED
    if not judged.any():
        return judged
    luck = np.sqrt(accuracy * (1 - accuracy) / checked.clip(1))  # one standard error
    median, guessing = float(np.median(accuracy[judged])), 1 / len(evidence.job.spec.classes)
    return np.asarray(judged & (accuracy + luck < max(median - BELOW_MEDIAN, guessing + ABOVE_GUESSING)))


def _confusions(evidence: Evidence) -> list[list[ConfusionCell]]:
    """For each worker, their votes counted by the job's label and their own answer, the commonest first.

    A vote with nothing else to go by is left out, since the label only repeats it.
    """
    classes = evidence.job.spec.classes
    votes, known = evidence.votes.on(0, len(classes)), evidence.settled
    predicted = np.any([~np.isnan(rows[:, 0]) for rows in evidence.predictions[0].values()], axis=0)
    votes = votes.take(((votes.per_task() > 1) | known | predicted)[votes.task])
    label = np.where(known, evidence.known[:, 0], evidence.labels[:, 0])[votes.task]
    shape = (max(1, votes.n_workers), len(classes), len(classes))
    cells = np.ravel_multi_index((votes.worker, label, votes.label), shape)
    cells, counts = np.unique(cells, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    confusions: list[list[ConfusionCell]] = [[] for _ in evidence.members]
    for worker, true, given, n in np.column_stack([*np.unravel_index(cells, shape), counts])[order].tolist():
        confusions[worker].append(ConfusionCell(classes[true], classes[given], n))
    return confusions


def _hourly(pay: Pay | None) -> Decimal | None:
    return as_amount(round(pay.earned * HOUR / pay.seconds)) if pay and pay.earned and pay.seconds else None
