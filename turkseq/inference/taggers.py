"""How each worker errs on tags: they miss one that is there at one rate, and add one at another.

A rate starts as the tag's own times the worker's own, and then follows their record on that tag. So what a
worker does on one tag tells of the others.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from turkseq.inference.evidence import PRIOR_STRENGTH, Evidence
from turkseq.inference.numerics import normalised
from turkseq.inference.votes import BoolArray, FloatArray, IntArray

_USUAL_SKILL = 0.7
_ERRORS = 4.0  # each prior is worth this many
_MOST_RATE = 0.95


class Rates(NamedTuple):
    """Each is shaped (workers and the stranger, tags)."""

    missing: FloatArray
    adding: FloatArray

    def take(self, workers: IntArray) -> "Rates":
        rows = np.where(workers < len(self.missing) - 1, workers, -1)
        return Rates(self.missing[rows], self.adding[rows])

    def log_odds(self, marks: BoolArray | bool) -> FloatArray:
        """What marks, or their absence, say for the tags."""
        return np.log(np.where(marks, (1 - self.missing) / self.adding, self.missing / (1 - self.adding)))

    def skill(self, prevalence: FloatArray) -> FloatArray:
        """Youden's index, in which a tag counts as far as it varies."""
        return np.asarray((1 - self.missing - self.adding) @ normalised(prevalence * (1 - prevalence)))


class Marks:
    """The votes, kept so that a step's cost follows the tags that were given and not all that might be."""

    def __init__(self, evidence: Evidence) -> None:
        votes, n_tags = evidence.votes, evidence.votes.n_classes
        self._evidence, self._shape = evidence, (votes.n_workers + 1, n_tags)
        where, shape = (votes.task, votes.worker), (votes.n_tasks, votes.n_workers + 1)
        weight = evidence.freshness
        self._cast = csr_array((np.ones(len(votes)), where), shape=shape)
        self._counter = csr_array((weight, where), shape=shape).T
        vote, tag = np.nonzero(unpacked(votes.label, n_tags))
        self._on_task, self._by_worker = votes.task[vote] * n_tags + tag, votes.worker[vote] * n_tags + tag
        self._weight = weight[vote]
        self._task = votes.task[vote]

        tally = self._sum_by_task(np.ones(len(vote)))
        self.shares = tally / np.maximum(evidence.per_task, 1)[:, None]  # of each task's votes

    def rates(self, posterior: FloatArray, counted: BoolArray, usual: FloatArray) -> Rates:
        """From the votes on the `counted` tasks. `usual` is about the share of tasks that have each tag."""
        posterior = posterior * counted[:, None]
        there = np.asarray(self._counter @ posterior)
        absent = np.asarray(self._counter @ counted)[:, None] - there
        hits = self._sum_by_worker(self._weight * posterior.ravel()[self._on_task])
        given = self._sum_by_worker(self._weight * counted[self._task])
        return Rates(
            self._rate(there - hits, there, 1 - usual),
            self._rate(given - hits, absent, usual),
        )

    def heard(self, rates: Rates) -> FloatArray:
        """What the votes add to the log odds of each task's tags, if they are independent."""
        unmarked = rates.log_odds(False)
        marked = (rates.log_odds(True) - unmarked).ravel()[self._by_worker]
        return np.asarray(self._cast @ unmarked + self._sum_by_task(marked))

    def _rate(self, errors: FloatArray, chances: FloatArray, guessing: FloatArray) -> FloatArray:
        """Each level has a gamma prior about the one above.

        One who does not know a task's tags gives each as often as it usually is, and errs at `guessing`.
        """
        presumed = PRIOR_STRENGTH * (1 - _USUAL_SKILL) * guessing
        of_tag = (errors.sum(axis=0) + presumed) / (chances.sum(axis=0) + PRIOR_STRENGTH)
        past_skill, past_votes = self._evidence.past
        per_vote = 1 - guessing  # the chances for this error in one vote
        made = errors.sum(axis=1) + past_votes * (1 - past_skill) * (per_vote @ guessing)
        expected = chances @ of_tag + past_votes * (per_vote @ of_tag)
        implied = np.minimum(np.outer((made + _ERRORS) / (expected + _ERRORS), of_tag), _MOST_RATE)
        return np.asarray((errors + _ERRORS) / (chances + _ERRORS / implied))

    def _sum_by_worker(self, values: FloatArray) -> FloatArray:
        return _table(self._by_worker, values, self._shape)

    def _sum_by_task(self, values: FloatArray) -> FloatArray:
        return _table(self._on_task, values, (self._evidence.votes.n_tasks, self._shape[1]))


def unpacked(labels: IntArray, n_tags: int) -> BoolArray:
    """Shaped (labels, tags)."""
    distinct, which = np.unique(labels, return_inverse=True)
    return np.asarray((distinct[:, None] >> np.arange(n_tags) & 1).astype(np.bool_)[which])


def _table(cells: IntArray, values: FloatArray, shape: tuple[int, int]) -> FloatArray:
    return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(np.float64, copy=False)
