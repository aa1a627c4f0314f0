"""Everything a model may learn from, with the two sparse products that make an iteration."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from turkseq.base.predictors import has_prediction
from turkseq.inference.cells import Cells
from turkseq.inference.numerics import deviation, log, normalised, softmax
from turkseq.inference.votes import BoolArray, FloatArray, IntArray, Votes

Records = tuple[FloatArray, IntArray]  # per worker: skill in earlier jobs (0 chance, 1 perfect), and votes

PRIOR_STRENGTH = 8.0  # every prior of the default model is worth this many observations

_FULL_RECORD = 40  # votes in earlier jobs, which asked other questions, that are worth one such prior
_SAMPLE_SIZE = 120_000  # votes x classes
_LEAST_PRIOR = 0.01  # no class is ruled out before the votes are weighed


@dataclass(frozen=True)
class Evidence:
    """Tables are indexed (cell, state). Arrays by worker end with one who has no votes: the stranger."""

    votes: Votes
    known: IntArray  # a class per task, or UNKNOWN
    prior: FloatArray | None = None  # (tasks, classes): what the models make of each, or NaN
    records: Records | None = None
    in_order: bool = False  # whether the order of the votes is that of time
    half_life: int | None = None

    @cached_property
    def per_task(self) -> IntArray:
        return self.votes.per_task()

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.votes)

    @cached_property
    def has_prior(self) -> BoolArray:
        return np.zeros(self.votes.n_tasks, dtype=bool) if self.prior is None else has_prediction(self.prior)

    @cached_property
    def heard(self) -> BoolArray:
        """The tasks that have a vote or a known answer."""
        return (self.per_task > 0) | (self.known >= 0)

    @cached_property
    def lift(self) -> FloatArray:
        """What the models add to the log of the classes' shares among the tasks that were heard."""
        if self.prior is None:
            return np.zeros(self.votes.n_classes)
        usual = normalised(self.prior[self.heard & self.has_prior].sum(axis=0) + 1)
        return np.nan_to_num(log(self.prior / usual))

    @cached_property
    def corroborated(self) -> BoolArray:
        """Tasks on which a vote can be checked. A lone vote agrees with itself, which proves nothing."""
        return (self.per_task > 1) | (self.known >= 0)

    @cached_property
    def freshness(self) -> FloatArray:
        """What each vote counts for in its worker's record."""
        if self.half_life is None:
            return np.ones(len(self.votes))
        order = np.argsort(self.votes.worker, kind="stable")
        last = np.cumsum(np.bincount(self.votes.worker)) - 1
        age = np.empty(len(order))
        age[order] = last[self.votes.worker[order]] - np.arange(len(order))
        return 0.5 ** (age / self.half_life)

    @cached_property
    def checked(self) -> FloatArray:
        weight = self.freshness * self.corroborated[self.votes.task]
        return np.bincount(self.votes.worker, weight, self.votes.n_workers).astype(np.float64)

    @cached_property
    def past(self) -> tuple[FloatArray, FloatArray]:
        """Each worker's earlier skill, and the number of observations that it is worth."""
        skill, weight = np.zeros((2, self.votes.n_workers + 1))
        if self.records is not None:
            past_skill, n_votes = (column[: self.votes.n_workers] for column in self.records)
            skill[: len(n_votes)] = np.nan_to_num(past_skill).clip(0, 1)
            weight[: len(n_votes)] = np.minimum(n_votes / _FULL_RECORD, 1) * PRIOR_STRENGTH
        return skill, weight

    def right_and_wrong(self, votes: float) -> tuple[FloatArray, FloatArray]:
        """Prior counts per worker: this many halfway from chance to perfect, and their earlier record."""
        chance, (skill, weight) = 1 / self.votes.n_classes, self.past
        right = votes * (1 + chance) / 2 + weight * (chance + (1 - chance) * skill)
        return right, votes + weight - right

    def count(self, posterior: FloatArray) -> FloatArray:
        """How often each worker is expected to have given each label in each state."""
        counts: FloatArray = self._counter @ posterior
        return counts

    def hits_and_misses(self, counts: FloatArray) -> FloatArray:
        """Each worker's right and wrong votes, shaped (workers, 2)."""
        hits = self.cells.hits(counts)
        return self.cells.by_worker(np.column_stack([hits, np.einsum("ck->c", counts) - hits]))

    def score(self, table: FloatArray) -> FloatArray:
        """For each task and state, the sum of its votes' entries."""
        scores: FloatArray = self._cast @ table
        return scores

    def posterior(self, scores: FloatArray) -> FloatArray:
        """The softmax, with known answers held fixed. States are grouped by class."""
        if len(self._sure):
            state_class = np.arange(scores.shape[1]) * self.votes.n_classes // scores.shape[1]
            scores = scores.copy()
            scores[self._sure] += np.where(state_class == self.known[self._sure, None], 0, -np.inf)
        return softmax(scores)

    @cached_property
    def vote_shares(self) -> FloatArray:
        """Where every fit starts: symmetric weights would never leave zero."""
        tally = self.votes.tally() + _LEAST_PRIOR
        tally *= np.exp(self.lift)
        tally[self._sure] = np.eye(self.votes.n_classes)[self.known[self._sure]]
        return normalised(tally)

    @cached_property
    def class_sizes(self) -> FloatArray:
        """The tasks of each class, going by the votes of those whose answers vary."""
        votes = self.votes
        tally = votes.tally(self.variety[votes.worker])
        return np.asarray(normalised(tally[self.per_task > 0]).sum(axis=0))

    @cached_property
    def variety(self) -> FloatArray:
        """How much each worker's answers vary. Near 0 for one who always gives the same."""
        return deviation(
            self.cells.laid_out(np.bincount(self.cells.of_vote, self.freshness).astype(np.float64))
        )

    def sample(self, among: BoolArray) -> "Evidence":
        """These tasks alone, thinned evenly if they are many, with their votes sorted by task."""
        tasks = np.flatnonzero(among)
        tasks = tasks[:: 1 + int(self.per_task[tasks].sum()) * self.votes.n_classes // _SAMPLE_SIZE]
        prior = None if self.prior is None else self.prior[tasks]
        return replace(self, votes=self.votes.of_tasks(tasks), known=self.known[tasks], prior=prior)

    def sum_of_others(self, rows: FloatArray) -> FloatArray:
        """For each vote of a sample, the sum of the rows of the votes that may be used to predict it.

        Those are the others on its task. Of votes bought in turn, only the earlier ones: the later ones were
        bought because of it.
        """
        task = self.votes.task
        running = np.pad(np.cumsum(rows, axis=0), ((1, 0), (0, 0)))
        first = running[np.searchsorted(task, task)]
        if self.in_order:
            return running[:-1] - first
        return np.asarray(running[np.searchsorted(task, task, side="right")] - first - rows)

    def log_prior(self, default: FloatArray) -> FloatArray:
        """The models' word where they have one, and `default`, a log, elsewhere."""
        return default if self.prior is None else np.where(self.has_prior[:, None], log(self.prior), default)

    @cached_property
    def _sure(self) -> IntArray:
        return np.flatnonzero(self.known >= 0)

    @cached_property
    def _cast(self) -> csr_array:
        return self._matrix(np.ones(len(self.votes)))

    @cached_property
    def _counter(self) -> csc_array:
        return (self._cast if self.half_life is None else self._matrix(self.freshness)).T

    def _matrix(self, weights: FloatArray) -> csr_array:
        where = self.votes.task.astype(np.int32), self.cells.of_vote
        return csr_array((weights, where), shape=(self.votes.n_tasks, len(self.cells)))
