"""Everything that the store knows about one job's labels, and the beliefs that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from turkseq.base.predictors import Predictions
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray
from turkseq.questions.fitting import FormBeliefs, fit_form
from turkseq.questions.outcome import best_labels, complete, confidences, least
from turkseq.store.beliefs import StoredBeliefs, read_beliefs, write_beliefs
from turkseq.store.jobs import Job, job_named
from turkseq.store.members import members_of
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.votes import StoredVotes, load_known, load_tasks, load_votes, predictions_from


@dataclass(frozen=True)
class Evidence:
    """Arrays have one entry for each task, gold items included, and some a column for each question."""

    job: Job
    answers: StoredVotes  # unusable ones too
    members: list[dict[str, Any]]
    states: list[str]
    gold: BoolArray
    known: IntArray  # (tasks, questions)
    predictions: Predictions
    stored: StoredBeliefs | None  # None if the evidence has changed since they were fitted

    @cached_property
    def votes(self) -> FormVotes:
        task, worker, labels, _ = self.answers
        usable = np.flatnonzero((labels >= 0).any(axis=1))
        return FormVotes(task, worker, labels, self.job.n_tasks, len(self.members)).take(usable)

    @cached_property
    def beliefs(self) -> StoredBeliefs:
        """What every view shows."""
        return self.stored or StoredBeliefs.of(self.fit())

    def fit(self) -> FormBeliefs:
        """The whole model. The same evidence always gives the same beliefs."""
        skill, n_votes = (np.array([m[key] for m in self.members]) for key in ("past_skill", "past_votes"))
        spec = self.job.spec
        return fit_form(spec.questions, spec, self.votes, self.known, self.predictions, (skill, n_votes))

    @cached_property
    def left_out(self) -> BoolArray:
        """The tasks that are no part of the results: gold items, and those that were removed."""
        return self.gold | np.array([state == REMOVED for state in self.states], np.bool_)

    @cached_property
    def settled(self) -> BoolArray:
        """The tasks whose whole answer is known."""
        return complete(self.job.spec.questions, self.known)

    @cached_property
    def labels(self) -> IntArray:
        """For each question. NO_LABEL where it has no result."""
        best = best_labels(self.job.spec.questions, self.beliefs.posteriors)
        return np.where(self.left_out[:, None], UNKNOWN, best)

    @cached_property
    def labelled(self) -> BoolArray:
        """Whether any question has a result."""
        return np.asarray((self.labels != UNKNOWN).any(axis=1))

    @cached_property
    def confidences(self) -> FloatArray:
        """For each question. NaN where it has no result."""
        each = confidences(self.job.spec.questions, self.beliefs.posteriors)
        return np.where(self.left_out[:, None], np.nan, each)

    @cached_property
    def confidence(self) -> FloatArray:
        return least(self.confidences)


def load_evidence(store: Store, job: Job) -> Evidence:
    """Call it inside `reading` if the daemon may be at work."""
    tasks = load_tasks(store, job)
    known = np.full((job.n_tasks, len(job.spec.questions)), UNKNOWN)
    which, labels = load_known(store, job)
    known[which] = labels
    answers, members = load_votes(store, job), members_of(store, job.id)
    return Evidence(
        job,
        answers,
        members,
        tasks.states,
        tasks.gold,
        known,
        predictions_from(tasks.priors, job),
        read_beliefs(store, job),
    )


@contextmanager
def reading(store: Store, name: str) -> Iterator[Evidence]:
    """The job at one moment. Queries inside see that same moment, and do not hold the daemon up."""
    with store.snapshot():
        evidence = load_evidence(store, job_named(store, name))
        yield evidence
    if evidence.stored is None and "beliefs" in vars(evidence):  # the view has had them fitted
        write_beliefs(store, evidence.job, evidence.beliefs)
