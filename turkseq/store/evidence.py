"""All that a job's beliefs follow from, read at one moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from turkseq.base.predictors import Predictions
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.votes import UNKNOWN, IntArray
from turkseq.questions.fitting import FormBeliefs, fit_form
from turkseq.store.jobs import Job
from turkseq.store.members import members_of
from turkseq.store.predictions import load_predictions
from turkseq.store.store import Store
from turkseq.store.votes import StoredVotes, load_known, load_votes


@dataclass(frozen=True)
class StoredEvidence:
    """Arrays have one entry for each task, gold items included, and some a column for each question."""

    job: Job
    answers: StoredVotes  # unusable ones too
    members: list[dict[str, Any]]
    known: IntArray  # (tasks, questions)
    predictions: Predictions

    @classmethod
    def load(cls, store: Store, job: Job, **more: Any) -> Self:
        """Call it inside a snapshot if the daemon may be at work. `more` holds a subclass's fields."""
        known = np.full((job.n_tasks, len(job.spec.questions)), UNKNOWN)
        which, labels = load_known(store, job)
        known[which] = labels
        answers, members = load_votes(store, job), members_of(store, job.id)
        return cls(job, answers, members, known, load_predictions(store, job), **more)

    @cached_property
    def votes(self) -> FormVotes:
        task, worker, labels, _ = self.answers
        usable = np.flatnonzero((labels >= 0).any(axis=1))
        return FormVotes(task, worker, labels, self.job.n_tasks, len(self.members)).take(usable)

    def fit(self) -> FormBeliefs:
        """The whole model. The same evidence always gives the same beliefs."""
        skill, n_votes = (np.array([m[key] for m in self.members]) for key in ("past_skill", "past_votes"))
        spec = self.job.spec
        return fit_form(spec.questions, spec, self.votes, self.known, self.predictions, (skill, n_votes))
