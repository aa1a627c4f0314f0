"""Keeps the predictions of a job's text learner up to date."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.predictors import LEARNER, Predictions
from turkseq.base.settings import Settings
from turkseq.learning.schedule import is_due
from turkseq.questions import NO_LABEL
from turkseq.store.evidence import StoredEvidence
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.predictions import Batch, write_predictions
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.tasks import closed_tasks
from turkseq.store.training import item_columns, last_training, note_training, training_now

if TYPE_CHECKING:
    from turkseq.daemon.context import Context
    from turkseq.learning.features import Features

_MOST_AHEAD = 0.1  # of the job's labels
_NUMBERS_A_TURN = 500_000  # written in one transaction


def learn(ctx: "Context", job: Job) -> None:
    """If it is due: in the background where the daemon has one, and otherwise at once."""
    if not learner_is_behind(ctx.store, job):
        return
    if ctx.background is None:
        train(ctx.store, ctx.settings, job.id)
    elif failure := ctx.background.request(train, job.id):
        trouble = f"learning from the text failed: {failure}"
        note_training(ctx.store, job.id, training_now(ctx.store, job)._replace(trouble=trouble))


def learner_is_behind(store: Store, job: Job) -> bool:
    if not job.spec.learn:
        return False
    now, last = training_now(store, job), last_training(store, job.id)
    return is_due(now.lessons, last.lessons if last and last.basis == now.basis else 0)


def learner_is_outrun(store: Store, job: Job, labels_left: int | None) -> bool:
    """A quick crowd could spend the budget before the learner has said where it is needed."""
    if not learner_is_behind(store, job):
        return False
    lessons, last = training_now(store, job).lessons, last_training(store, job.id)
    whole = job.n_tasks if labels_left is None else min(job.n_tasks, job.labels + job.slots + labels_left)
    return lessons - (last.lessons if last else 0) > _MOST_AHEAD * whole


def train(store: Store, settings: Settings, job_id: int) -> None:
    from turkseq.learning.items import text_columns  # these are slow to import
    from turkseq.learning.learner import TextLearner

    with store.snapshot():
        job = job_by_id(store, job_id)
        training, evidence = training_now(store, job), StoredEvidence.load(store, job)
        names, vectors = text_columns(job.spec), job.spec.embedding_column
        columns = item_columns(store, job, [*names, vectors] if vectors else names)
    try:
        features, troubles = _features(
            tuple(tuple(columns[name]) for name in names),
            tuple(columns[vectors]) if vectors else None,
            settings.embeddings,
            store.path and store.path.parent,
        )
    except InputError as error:
        troubles = [f"nothing is learned from the text: {error}"]
    else:
        votes, learner = evidence.votes, TextLearner(features, job.spec.questions)
        _store(store, job, learner.predict(votes.task, votes.worker, votes.labels, evidence.known))
    note_training(store, job.id, training._replace(trouble="; ".join(troubles) or None))


@lru_cache(maxsize=1)
def _features(
    columns: tuple[tuple[str, ...], ...],
    vectors: tuple[str, ...] | None,
    model: str | None,
    home: Path | None,
) -> "tuple[Features, list[str]]":
    from turkseq.learning.features import features_of
    from turkseq.learning.items import vectors_in

    troubles: list[str] = []
    return features_of(columns, vectors_in(vectors) if vectors else None, troubles, model, home), troubles


def _store(store: Store, job: Job, predictions: Predictions) -> None:
    """Unless the job has been edited since it was read. Items that were removed get none."""
    nothing = np.full(job.n_tasks, NO_LABEL)
    for place, (question, models) in enumerate(zip(job.spec.questions, predictions, strict=True)):
        if not question.has_result:
            continue
        rows = models.get(LEARNER, question.as_prediction(nothing))  # its votes may have been set aside
        for tasks in np.array_split(np.arange(len(rows)), 1 + rows.size // _NUMBERS_A_TURN):
            with store.transaction():
                if (now := job_by_id(store, job.id)).version != job.version or not now.n_tasks:
                    return
                removed = [task for task, reason in closed_tasks(store, job.id) if reason == REMOVED]
                kept = np.setdiff1d(tasks, np.array(removed, np.int64), assume_unique=True)
                write_predictions(store, job.id, [Batch(place, LEARNER, kept, rows[kept])])
