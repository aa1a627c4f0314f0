"""What one more vote for a class is worth."""

import numpy as np

from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.numerics import log, softmax
from turkseq.inference.votes import FloatArray, IntArray

_CORRELATION = 0.3  # between the votes of a crowd whose errors are all shared
_AMBIGUOUS = 0.3  # a crowd this far from perfect is presumed to share all its errors


def error_gain(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The expected rise in the posterior's 3-norm, a smooth stand-in for the chance of being right.

    That chance itself gains nothing from any label too weak to change the answer alone.
    """
    cubes = posterior * posterior * posterior
    after = np.einsum("twl->tw", np.cbrt(mixed(cubes, confusion**3)))
    gain: FloatArray = after - np.cbrt(np.einsum("tk->t", cubes))[:, None]
    return np.maximum(gain, 0)


def gain_with_shared_errors(
    consensus: FloatArray, n_votes: IntArray, confusion: FloatArray, shared: float
) -> FloatArray:
    overcount, added = design_effect(n_votes, shared)
    return np.asarray(error_gain(softmax(log(consensus) / overcount), confusion) * added)


def design_effect(n_votes: IntArray, shared: float) -> tuple[FloatArray, FloatArray]:
    """Votes that err together repeat each other, so each is worth less than the last.

    Returns two columns: by what factor each task's votes are overcounted, and the worth of one more.
    """
    votes, correlation = n_votes[:, None], _CORRELATION * shared
    overcount = 1 + np.maximum(votes - 1, 0) * correlation
    return overcount, (votes + 1) / (1 + votes * correlation) - votes / overcount


def presumed_shared(shortfall: FloatArray, checked: FloatArray) -> float:
    """How far workers err together, from 0 to 1, going by how far each one's skill falls short of 1.

    A team that seldom disagrees has little error to share. Each worker has about one say.
    """
    says = checked / (checked + PRIOR_STRENGTH)
    return float(min(says @ shortfall / (says.sum() + 1) / _AMBIGUOUS, 1) ** 2)


def mixed(weights: FloatArray, confusion: FloatArray) -> FloatArray:
    """Sums over the true class, to the shape (tasks, workers, labels)."""
    n_workers, k, _ = confusion.shape
    return (weights @ confusion.transpose(1, 0, 2).reshape(k, -1)).reshape(len(weights), n_workers, k)


def draw(chances: FloatArray, rng: np.random.Generator) -> IntArray:
    """One class for each row."""
    return np.asarray((chances / rng.exponential(size=chances.shape)).argmax(axis=1))
