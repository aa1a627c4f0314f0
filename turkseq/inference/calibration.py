"""Makes confidence true. A posterior that takes workers as independent tells what the crowd would agree on.

The crowd can be wrong, and most often is where its good workers dissent. So a share of each posterior, the
floor, is spread evenly. It follows the dissent on the task, as far as this crowd's errors are shared and not
each worker's own slips. It never changes a label.
"""

from dataclasses import dataclass, replace

import numpy as np

from turkseq.inference.confusion import Confusion
from turkseq.inference.evidence import Evidence
from turkseq.inference.gain import presumed_shared
from turkseq.inference.numerics import log, softmax
from turkseq.inference.votes import FloatArray, IntArray, Votes

_FLOOR_PER_DISSENT = 1.5  # when all errors are shared
_PRESUMPTION = 300  # the new labels that the presumed share of errors is worth

# What known answers choose among. The prior of each is normal in its log, with the spreads below.
_RATE_FACTORS = np.geomspace(1 / 8, 8, 13)
_BASES = np.geomspace(0.001, 1, 13)
_TEMPERATURES = np.array([1, 2, 4])
_FACTOR_SPREAD, _BASE_SPREAD, _TEMPERATURE_SPREAD = 1.0, 2.0, 0.5
_MOST_TESTS = 5000


@dataclass(frozen=True)
class Floor:
    shared: float  # how far workers err together, from 0 to 1
    rate: float  # floor per dissent
    usual_dissent: float
    support: FloatArray  # (tasks, classes): the votes, each weighed by its worker's skill
    prior: FloatArray | None  # what the models make of each task
    # Only known answers can reveal these two.
    base: float = 0  # the floor where nobody dissents
    temperature: float = 1  # softens the consensus

    def hear(self, votes: Votes, skill: FloatArray) -> None:
        np.add.at(self.support, (votes.task, votes.label), _vote_weight(skill)[votes.worker])

    def under(self, consensus: FloatArray, tasks: IntArray | slice) -> FloatArray:
        """The posterior of these tasks, given their rows of the consensus."""
        floor = np.tanh(self.base + self.rate * self.dissent(consensus, tasks))[:, None]
        if self.temperature != 1:
            consensus = softmax(log(consensus) / self.temperature)
        return np.asarray(consensus * (1 - floor) + floor / consensus.shape[1])

    def dissent(self, consensus: FloatArray, tasks: IntArray | slice) -> FloatArray:
        """0 when all agree and 1 when all guess, drawn toward the usual by one vote's weight."""
        support, k = self.support[tasks], consensus.shape[1]
        total = np.einsum("tk->t", support)
        label = np.arange(len(support)), consensus.argmax(axis=1)
        dissent: FloatArray = ((total - support[label]) * k / (k - 1) + self.usual_dissent) / (total + 1)
        if self.prior is None:
            return dissent
        # Only the confidence that votes have added to the models' is in question.
        foreseen = (self.prior[tasks][label] - 1 / k) / np.maximum(consensus[label] - 1 / k, 1e-12)
        return np.asarray(dissent * (1 - np.nan_to_num(foreseen).clip(0, 1)))

    def of_tasks(self, tasks: IntArray) -> "Floor":
        return replace(
            self, support=self.support[tasks], prior=None if self.prior is None else self.prior[tasks]
        )


def estimate(
    evidence: Evidence, scores: FloatArray, implied: Confusion, skill: FloatArray, accuracy: FloatArray
) -> Floor:
    """`implied` is what the crowd implies of each worker, and `scores` leave out the known answers."""
    k = evidence.votes.n_classes
    weight, shortfall = _vote_weight(skill) * evidence.checked, np.minimum((1 - accuracy) * k / (k - 1), 1)
    usual_dissent = float(weight @ shortfall / (weight.sum() + 1))
    presumed = presumed_shared(shortfall, evidence.checked)
    expected, seen = _new_labels(evidence, implied)
    shared = float(np.clip((expected - seen + presumed * _PRESUMPTION) / (expected + _PRESUMPTION), 0, 1))

    floor = Floor(shared, _FLOOR_PER_DISSENT * shared, usual_dissent, np.zeros_like(scores), evidence.prior)
    floor.hear(evidence.votes, skill)
    tests = np.flatnonzero((evidence.known >= 0) & ((evidence.per_task > 0) | evidence.has_prior))
    tests = tests[:: 1 + len(tests) // _MOST_TESTS]
    return _tested(floor, softmax(scores[tests]), tests, evidence.known[tests]) if len(tests) else floor


def _vote_weight(skill: FloatArray) -> FloatArray:
    """A guesser's dissent says nothing about the task."""
    return np.square(np.maximum(skill, 0))


def _new_labels(evidence: Evidence, implied: Confusion) -> tuple[float, float]:
    """How many votes should name a class that no other on their task names, and how many do.

    Independent slips scatter, while shared errors keep naming the same class. Three votes of which two agree
    cannot tell these apart, since any fit matches how often that happens, so they are left out.
    """
    evidence = evidence.sample(evidence.per_task > 2)
    votes = evidence.votes
    label = np.eye(votes.n_classes)[votes.label]
    others = evidence.sum_of_others(label)
    scores = evidence.sum_of_others(log(implied.likelihood(votes.worker, votes.label)))
    chances = implied.predict(votes.worker, softmax(scores + log(label.sum(axis=0) + 1)))
    telling = (others.sum(axis=1) > 2) | (np.count_nonzero(others, axis=1) > 1)
    new = (others == 0) & telling[:, None]
    return float(chances[new].sum()), float(label[new].sum())


def _tested(floor: Floor, consensus: FloatArray, tasks: IntArray, truth: IntArray) -> Floor:
    """The posterior means of the temperature, the rate and the base, given known answers."""
    right, dissent = consensus.argmax(axis=1) == truth, floor.dissent(consensus, tasks)
    temperature, factor, base = (axis.ravel() for axis in np.meshgrid(_TEMPERATURES, _RATE_FACTORS, _BASES))
    spreads = [_FACTOR_SPREAD, _BASE_SPREAD, _TEMPERATURE_SPREAD]
    fits = -np.square(np.log([factor, base / _BASES[0], temperature]).T / spreads).sum(axis=1) / 2
    for candidate in _TEMPERATURES:
        rows = temperature == candidate
        floors = np.tanh(base[rows, None] + np.outer(floor.rate * factor[rows], dissent))
        top = softmax(log(consensus) / candidate).max(axis=1)
        confidence = top * (1 - floors) + floors / consensus.shape[1]
        fits[rows] += log(np.where(right, confidence, 1 - confidence)).sum(axis=1)
    belief = softmax(fits[None])[0]
    return replace(
        floor, rate=floor.rate * belief @ factor, base=belief @ base, temperature=belief @ temperature
    )
