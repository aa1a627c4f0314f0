"""Each worker's figures in a job's report."""

from decimal import Decimal

import numpy as np
from msgspec import Struct

from turkseq.base.clock import HOUR
from turkseq.base.money import as_amount
from turkseq.inference.votes import BoolArray
from turkseq.policy.orders import EXCLUDED
from turkseq.questions.form import chance_of_guessing
from turkseq.results.confusions import ConfusionCell, compared, confusions
from turkseq.results.costs import Pay, pay_by_worker
from turkseq.results.evidence import Evidence
from turkseq.results.wording import with_results
from turkseq.results.workers import accuracy_by_question, median_seconds
from turkseq.store.store import Store

LEAST_CHECKED = 10  # votes, below which a worker's accuracy is mostly the model's prior
BELOW_MEDIAN, ABOVE_GUESSING = 0.15, 0.1  # the margins of accuracy that mark a worker as weak


class WorkerFigures(Struct, frozen=True, kw_only=True):
    worker: str
    name: str | None
    labels: int
    unusable: int
    excluded: bool
    weak: bool
    accuracy: float | None
    accuracy_on: dict[str, float | None]  # each question
    checked: int  # votes that could be compared with other evidence
    confusion: list[ConfusionCell]  # the commonest first
    median_seconds: float | None
    earned: Decimal
    hourly_pay: Decimal | None


def worker_figures(store: Store, evidence: Evidence) -> list[WorkerFigures]:
    """The busiest first."""
    beliefs, seconds = evidence.beliefs, median_seconds(evidence.answers)
    pay, weak, accuracy = pay_by_worker(store, evidence.job), _weak(evidence), beliefs.accuracy
    questions = evidence.job.spec.questions
    by_question = [confusions(each, compared(evidence, place)) for place, each in with_results(questions)]
    rows = [
        WorkerFigures(
            worker=member["id"],
            name=member["name"],
            labels=member["votes"],
            unusable=member["unusable"],
            excluded=member["level"] == EXCLUDED,
            weak=bool(weak[n]),
            accuracy=float(accuracy[n]) if beliefs.checked[n] else None,
            accuracy_on=accuracy_by_question(questions, beliefs, n, LEAST_CHECKED),
            checked=int(beliefs.checked[n]),
            confusion=sorted(
                (cell for each in by_question for cell in each.get(n, ())), key=lambda cell: -cell.votes
            ),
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
    median, guessing = float(np.median(accuracy[judged])), chance_of_guessing(evidence.job.spec.questions)
    return np.asarray(judged & (accuracy + luck < max(median - BELOW_MEDIAN, guessing + ABOVE_GUESSING)))


def _hourly(pay: Pay | None) -> Decimal | None:
    return as_amount(round(pay.earned * HOUR / pay.seconds)) if pay and pay.earned and pay.seconds else None
