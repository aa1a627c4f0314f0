"""How each worker answers a comparison as it stands on their screen: left, right or tie.

A worker knows the verdict with some probability, and otherwise guesses with a bias of their own, which may
be a lean to one side. Sides are shuffled, so a lean can be told from a system that really wins. A crowd is a
mixture of such types, and each worker's confusion matrix is Dirichlet around what their type implies.
"""

from itertools import product

import numpy as np

from turkseq.inference.evidence import PRIOR_STRENGTH, Evidence
from turkseq.inference.numerics import normalised, softmax
from turkseq.inference.votes import FloatArray

# A label is a verdict (first, second or tie), plus 3 times its side (unknown, first on the left, or second).
N_VERDICTS = N_SIDES = 3

Shares = tuple[FloatArray, FloatArray]  # of a crowd: at each skill, and with each way of guessing

_LOGITS = np.linspace(-4, 4, 13)  # of skill
_USUAL_LOGIT, _LOGIT_SPREAD = 1.0, 1.5
_GUESS_STEPS, _LEAST_GUESS = 6, 0.1  # a guess's shares come in sixths, each with this much added
_TYPE_STRENGTH = 30  # votes in each verdict that a worker's type is worth


class Screens:
    """Arrays by worker end with the stranger. A confusion matrix is indexed (truth, answer)."""

    def __init__(self, evidence: Evidence, shares: Shares | None) -> None:
        k = evidence.votes.n_classes
        steps = np.array(
            [each for each in product(range(_GUESS_STEPS + 1), repeat=k) if sum(each) == _GUESS_STEPS]
        )
        self._guesses = normalised(steps + _LEAST_GUESS)
        skill = (1 / (1 + np.exp(-_LOGITS)))[:, None, None, None]
        self._types = (skill * np.eye(k) + (1 - skill) * self._guesses[:, None]).reshape(-1, k * k)
        self._usual = (
            normalised(np.exp(-(((_LOGITS - _USUAL_LOGIT) / _LOGIT_SPREAD) ** 2) / 2)),
            normalised(np.sqrt(self._guesses.prod(axis=1))),
        )
        self.shares = shares or self._usual
        (past, weight), skill = evidence.past, np.repeat(skill, len(self._guesses))
        knew, guessed = np.outer(past, np.log(skill)), np.outer(1 - past, np.log1p(-skill))
        self._record = weight[:, None] * (knew + guessed)

    def update(self, counts: FloatArray) -> FloatArray:
        """The workers' confusion matrices, from counts of the same shape."""
        flat = counts.reshape(len(counts), -1)
        belief = softmax(flat @ np.log(self._types).T + self._record + np.log(np.outer(*self.shares)).ravel())
        members = ((flat.sum(axis=1) > 0) @ belief).reshape(len(_LOGITS), -1)
        self.shares = (
            normalised(members.sum(axis=1) + PRIOR_STRENGTH * self._usual[0]),
            normalised(members.sum(axis=0) + PRIOR_STRENGTH * self._usual[1]),
        )
        implied = (belief @ self._types).reshape(counts.shape)
        # What everyone mixes up, such as a narrow win and a tie.
        expected = (counts.sum(axis=2, keepdims=True) * implied).sum(axis=0)
        mix_up = (counts.sum(axis=0) + PRIOR_STRENGTH) / (expected + PRIOR_STRENGTH)
        return normalised(counts + _TYPE_STRENGTH * normalised(implied * mix_up))


def mirrored(matrices: FloatArray) -> FloatArray:
    """With left and right exchanged."""
    order = [1, 0, 2][: matrices.shape[-1]]
    return matrices[..., order, :][..., order]


def on_either_side(matrices: FloatArray) -> FloatArray:
    return (matrices + mirrored(matrices)) / 2


def by_label(screens: FloatArray) -> FloatArray:
    """The chance of each vote under each verdict, shaped (workers, labels, verdicts)."""
    k = screens.shape[-1]
    table = np.ones((len(screens), N_SIDES, N_VERDICTS, k))
    table[:, :, :k] = np.stack([on_either_side(screens), screens, mirrored(screens)], axis=1).swapaxes(2, 3)
    return table.reshape(len(screens), -1, k)


def on_screen(counts: FloatArray) -> FloatArray:
    """The reverse: from counts shaped (workers, labels, verdicts) to each worker's matrix."""
    k = counts.shape[-1]
    unknown, straight, crossed = counts.reshape(-1, N_SIDES, N_VERDICTS, k)[:, :, :k].transpose(1, 0, 3, 2)
    return np.asarray(on_either_side(unknown) + straight + mirrored(crossed))


def leaning_only(screens: FloatArray) -> FloatArray:
    """The matrices of workers who lean as these do, and otherwise never err."""
    k = screens.shape[-1]
    lean = (screens[:, :, 0] - screens[:, :, 1]).mean(axis=1)[:, None, None]
    side = np.eye(k)[(lean[:, 0] < 0).astype(int)]
    return np.asarray((1 - np.abs(lean)) * np.eye(k) + np.abs(lean) * side)
