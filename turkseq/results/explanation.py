"""One task's story: its votes, what they add up to, and where it stands."""

from decimal import Decimal
from typing import Any

import numpy as np
from msgspec import Struct

from turkseq.base.money import as_amount
from turkseq.jobfile.spec import FieldKind
from turkseq.questions import NO_LABEL, Question
from turkseq.questions.arrays import FloatArray
from turkseq.questions.outcome import best_labels, confidences, least
from turkseq.questions.partial import ruled_out
from turkseq.results.audit import assurance
from turkseq.results.beliefs import accuracy_of, reading_beliefs
from turkseq.results.wording import answers_by_name, as_said, seen_on_the_left, whole_answer, with_results
from turkseq.results.written import Words, words_in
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
    label: str | None  # their whole answer
    answers: dict[str, str]  # the same, by question
    on_the_left: list[str]  # the compared columns that they saw there
    words: Words  # their answers to text questions, and a template's other fields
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


class ModelSaid(Struct, frozen=True, kw_only=True):
    model: str
    answer: str | None
    confidence: float | None  # its own, where it gives probabilities
    part: float | None  # the log odds that it adds to the label, or the steps by which it moves a score


class QuestionStory(Struct, frozen=True, kw_only=True):
    name: str
    ask: str
    applies: bool  # unless the label of an earlier question rules it out
    label: str | None
    confidence: float | None
    posterior: dict[str, float]  # each option's probability, or a score and its interval
    models: list[ModelSaid]


class Explanation(Struct, frozen=True, kw_only=True):
    job: str
    unpaid: bool
    task: str
    item: dict[str, str]  # the columns that workers see
    kinds: dict[str, FieldKind]  # of those columns
    state: str
    why: str
    label: str | None  # the whole answer
    confidence: float | None  # that of the least sure question
    assurance: str  # what stands behind the confidence
    posterior: dict[str, float]  # the first question's
    questions: list[QuestionStory]  # those that have a result
    votes: list[Vote]
    hits: list[TaskHit]


def explain(store: Store, job_name: str, task_id: str, *, latest: bool = False) -> Explanation:
    """The posterior is the one that `export` would write now, or with `latest` the newest stored."""
    task_named(store, job_named(store, job_name), task_id)  # so that a wrong id does not wait for a fit
    with reading_beliefs(store, job_name, latest=latest) as (job, beliefs):
        task = task_named(store, job, task_id)
        hits = [hit for hit in hits_of_task(store, job.id, task.task) if hit.hit_id or hit.live]
        words = words_in(store, job, task.task)
        votes = [
            _vote(job, beliefs, row, words.get((task.task, row["worker"]), {}))
            for row in votes_on(store, job.id, task.task)
        ]
        predictions, standing = predictions_on(store, job, task.task), assurance(store, job)
    item, questions = task.item, job.spec.questions
    rows = [posterior[[task.task]] for posterior in beliefs.posteriors]
    labels, confidence = best_labels(questions, rows), confidences(questions, rows)
    (applies,) = (~ruled_out(questions, labels)).tolist()
    if item.gold:  # no part of the results
        labels[:], confidence[:] = NO_LABEL, np.nan
    stories = [
        QuestionStory(
            name=question.name,
            ask=question.ask,
            applies=applies[at],
            label=as_said(question, int(labels[0, at])),
            confidence=_rounded(confidence[0, at]),
            posterior=_posterior(question, rows[at], beliefs.prevalences[at]) if applies[at] else {},
            models=[
                _model_said(question, model, row[None], beliefs.parts[at].get(model), task.task)
                for model, row in predictions[at].items()
            ],
        )
        for at, question in with_results(questions)
    ]
    why = MEANINGS[task.state]
    if task.state == OPEN and not any(hit.live for hit in hits):
        why += "; it waits for its turn" if job.state == "active" else f"; the job is {job.state}"
    return Explanation(
        job=job.name,
        unpaid=is_unpaid(job),
        task=item.id,
        item={column: item.fields[column] for column in job.spec.shown},
        kinds=job.spec.shown,
        state=task.state,
        why=why,
        label=whole_answer(questions, labels[0].tolist()),
        confidence=_rounded(least(confidence)[0]),
        assurance=standing,
        posterior=stories[0].posterior,
        questions=stories,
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


def _rounded(number: float) -> float | None:
    return None if np.isnan(number) else round(float(number), 4)


def _posterior(question: Question, row: FloatArray, prevalence: FloatArray) -> dict[str, float]:
    """With no evidence, what is expected of any item."""
    figures = question.figures(prevalence[None] if np.isnan(row[0, 0]) else row)
    return {name.removeprefix("p_"): round(float(column[0]), 4) for name, column in figures.items()}


def _model_said(
    question: Question, model: str, row: FloatArray, parts: FloatArray | None, task: int
) -> ModelSaid:
    is_hedged = question.prediction_width > 1 and not np.isin(row, (0, 1)).all()
    return ModelSaid(
        model=model,
        answer=as_said(question, int(question.best(row)[0])),
        confidence=_rounded(question.confidence(row)[0]) if is_hedged else None,
        part=None if parts is None else _rounded(parts[task]),
    )


def _vote(job: Job, beliefs: StoredBeliefs, row: dict[str, Any], words: Words) -> Vote:
    questions = job.spec.questions
    labels = row["labels"] or (NO_LABEL,) * len(questions)
    return Vote(
        worker=row["id"],
        name=row["name"],
        label=whole_answer(questions, labels),
        answers=answers_by_name(questions, labels),
        on_the_left=seen_on_the_left(questions, labels),
        words=words,
        problem=row["problem"],
        comment=row["comment"] or None,
        set_aside=bool(row["set_aside"]),
        worker_accuracy=accuracy_of(beliefs, row["worker"]),
        seconds=row["seconds"] and round(row["seconds"], 1),
        cost=None if job.spec.prolific else as_amount(row["cost"] or 0),
        payment=row["payment"] or "imported",
    )
