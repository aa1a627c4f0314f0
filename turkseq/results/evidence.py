"""Everything that the store knows about one job's labels, and the beliefs that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray
from turkseq.questions.outcome import best_labels, complete, confidences, least
from turkseq.store.beliefs import StoredBeliefs, read_beliefs, write_beliefs
from turkseq.store.evidence import StoredEvidence
from turkseq.store.jobs import Job, job_named
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.votes import load_tasks


@dataclass(frozen=True)
class Evidence(StoredEvidence):
    states: list[str]
    gold: BoolArray
    stored: StoredBeliefs | None  # None if the evidence has changed since they were fitted

    @cached_property
    def beliefs(self) -> StoredBeliefs:
        """What every view shows."""
        return self.stored or StoredBeliefs.of(self.fit())

    def without_models(self) -> "Evidence":
        """What people's votes and the known answers say by themselves."""
        if not any(self.predictions):
            return self
        return replace(self, predictions=[{} for _ in self.predictions], stored=None)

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


def load_evidence(store: Store, job: Job, *, latest: bool = False) -> Evidence:
    """Call it inside `reading` if the daemon may be at work."""
    states, gold = load_tasks(store, job)
    return Evidence.load(store, job, states=states, gold=gold, stored=read_beliefs(store, job, latest=latest))


@contextmanager
def reading(store: Store, name: str, *, latest: bool = False) -> Iterator[Evidence]:
    """The job at one moment. Queries inside see that same moment, and do not hold the daemon up.

    `latest` is as for `reading_beliefs`.
    """
    with store.snapshot():
        evidence = load_evidence(store, job_named(store, name), latest=latest)
        yield evidence
    if evidence.stored is None and "beliefs" in vars(evidence):  # the view has had them fitted
        write_beliefs(store, evidence.job, evidence.beliefs)
