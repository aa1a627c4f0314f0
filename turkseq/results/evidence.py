"""Everything that the store knows about one job's labels, and the beliefs that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from turkseq.inference import Beliefs, Votes, fit
from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray
from turkseq.store.beliefs import StoredBeliefs, read_beliefs, write_beliefs
from turkseq.store.jobs import Job, job_named
from turkseq.store.members import members_of
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.votes import StoredVotes, load_known, load_tasks, load_votes


@dataclass(frozen=True)
class Evidence:
    """Arrays have one entry for each task, gold items included."""

    job: Job
    answers: StoredVotes  # unusable ones too
    members: list[dict[str, Any]]
    states: list[str]
    gold: BoolArray
    known: IntArray
    priors: FloatArray | None
    stored: StoredBeliefs | None  # None if the evidence has changed since they were fitted

    @cached_property
    def votes(self) -> Votes:
        task, worker, labels, _ = self.answers
        label = labels[:, 0]
        sizes = self.job.n_tasks, len(self.members), len(self.job.spec.classes)
        return Votes(task, worker, label, *sizes).take(label >= 0)

    @cached_property
    def beliefs(self) -> StoredBeliefs:
        """What every view shows."""
        if self.stored:
            return self.stored
        fitted = self.fit()
        return StoredBeliefs(fitted.prevalence, fitted.accuracy, fitted.checked, fitted.posterior)

    def fit(self) -> Beliefs:
        """The whole model. The same evidence always gives the same beliefs."""
        skill, n_votes = (np.array([m[key] for m in self.members]) for key in ("past_skill", "past_votes"))
        return fit(self.votes, self.job.spec, self.known, self.priors, (skill, n_votes))

    @cached_property
    def left_out(self) -> BoolArray:
        """The tasks that are no part of the results: gold items, and those that were removed."""
        return self.gold | np.array([state == REMOVED for state in self.states], np.bool_)

    @cached_property
    def labelled(self) -> BoolArray:
        """Whether anything at all speaks for a class of the task."""
        return self.votes.spoken_for(self.known, self.priors) & ~self.left_out

    @cached_property
    def label(self) -> IntArray:
        return np.where(self.labelled, self.beliefs.posterior.argmax(axis=1), UNKNOWN)

    @cached_property
    def confidence(self) -> FloatArray:
        return np.where(self.labelled, self.beliefs.posterior.max(axis=1), np.nan)


def load_evidence(store: Store, job: Job) -> Evidence:
    """Call it inside `reading` if the daemon may be at work."""
    tasks = load_tasks(store, job)
    known = np.full(job.n_tasks, UNKNOWN)
    which, labels = load_known(store, job)
    known[which] = labels[:, 0]
    answers, members = load_votes(store, job), members_of(store, job.id)
    return Evidence(
        job,
        answers,
        members,
        tasks.states,
        tasks.gold,
        known,
        tasks.priors,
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
