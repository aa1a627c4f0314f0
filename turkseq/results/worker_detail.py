"""One worker's confusions, and the items on which they differ from the rest."""

import numpy as np
from msgspec import Struct

from turkseq.base.errors import InputError
from turkseq.results.confusions import Compared, ConfusionCell, compared, confusions
from turkseq.results.evidence import Evidence
from turkseq.results.wording import as_said, with_results
from turkseq.results.workers import accuracy_by_question
from turkseq.store.expert import ids_by_task
from turkseq.store.members import plain_name
from turkseq.store.store import Store


class WorkerOnQuestion(Struct, frozen=True, kw_only=True):
    question: str
    accuracy: float | None  # None until something has checked their votes
    checked: int  # votes that could be compared with other evidence
    confusion: list[ConfusionCell]  # the commonest first


class Difference(Struct, frozen=True, kw_only=True):
    task: str
    question: str
    answer: str | None
    label: str | None
    confidence: float  # in the label


class WorkerDetail(Struct, frozen=True, kw_only=True):
    worker: str
    name: str | None
    questions: list[WorkerOnQuestion]
    n_differences: int
    differences: list[Difference]  # those with the surest labels first


def detail_of(store: Store, evidence: Evidence, who: str, most: int) -> WorkerDetail:
    """`who` is an id or a name."""
    questions, worker = evidence.job.spec.questions, _number_of(evidence, who)
    accuracy = accuracy_by_question(questions, evidence.beliefs, worker)
    confidences = np.nan_to_num(evidence.confidences, nan=1)  # a gold item's answer is known
    records, differences = [], []
    for place, question in with_results(questions):
        everyones = compared(evidence, place)
        own = Compared._make(column[everyones.worker == worker] for column in everyones)
        cells = confusions(question, own).get(worker, [])
        records.append(
            WorkerOnQuestion(
                question=question.name,
                accuracy=accuracy[question.name],
                checked=len(own.task),
                confusion=cells,
            )
        )
        differs = ~question.are_right(own.answer, own.label)
        for task, _, answer, label in np.column_stack(own)[differs].tolist():
            differences.append((float(confidences[task, place]), task, question, answer, label))
    surest = sorted(differences, key=lambda row: -row[0])[:most]
    ids, member = ids_by_task(store, evidence.job.id, [row[1] for row in surest]), evidence.members[worker]
    return WorkerDetail(
        worker=member["id"],
        name=member["name"],
        questions=records,
        n_differences=len(differences),
        differences=[
            Difference(
                task=ids[task],
                question=question.name,
                answer=as_said(question, answer),
                label=as_said(question, label),
                confidence=confidence,
            )
            for confidence, task, question, answer, label in surest
        ],
    )


def _number_of(evidence: Evidence, who: str) -> int:
    ids = [member["id"] for member in evidence.members]
    names = [member["name"] and plain_name(member["name"]) for member in evidence.members]
    if who not in ids and plain_name(who) not in names:
        raise InputError(f"nobody called {who!r} has worked on job {evidence.job.name!r}")
    return ids.index(who) if who in ids else names.index(plain_name(who))
