"""What one more label is worth. Each gain is shaped (tasks, workers)."""

import numpy as np

from turkseq.inference.numerics import log
from turkseq.inference.votes import FloatArray


def entropy(probabilities: FloatArray) -> FloatArray:
    """In bits, along the last axis."""
    bits: FloatArray = -np.einsum("...k,...k->...", probabilities, log(probabilities)) / np.log(2)
    return bits


def lindley_information(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The expected fall in the posterior's entropy, which is the mutual information of class and label."""
    bits = entropy(_mixed(posterior, confusion)) - posterior @ entropy(confusion).T
    return np.maximum(bits, 0)  # for rounding alone


def optimistic_gain(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The fall in entropy if the worker gives the label that lowers it most."""
    chance = _mixed(posterior, confusion)
    joint = _mixed(posterior * log(posterior), confusion) + _mixed(posterior, confusion * log(confusion))
    after = (log(chance) - joint / chance) / np.log(2)
    gain: FloatArray = entropy(posterior)[:, None] - after.min(axis=2)
    return gain


def error_gain(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The expected rise in the posterior's 3-norm, a smooth stand-in for the chance of being right.

    That chance itself gains nothing from any label too weak to change the answer alone.
    """
    cubes = posterior * posterior * posterior
    after = np.einsum("twl->tw", np.cbrt(_mixed(cubes, confusion**3)))
    gain: FloatArray = after - np.cbrt(np.einsum("tk->t", cubes))[:, None]
    return np.maximum(gain, 0)


def utility(net_gain: FloatArray, acceptance: FloatArray) -> FloatArray:
    """A reluctant worker ranks lower, whether the gain less its cost is negative or positive."""
    return np.where(net_gain < 0, net_gain / acceptance, net_gain * acceptance)


def _mixed(weights: FloatArray, confusion: FloatArray) -> FloatArray:
    """Sums over the true class, to the shape (tasks, workers, labels)."""
    n_workers, k, _ = confusion.shape
    return (weights @ confusion.transpose(1, 0, 2).reshape(k, -1)).reshape(len(weights), n_workers, k)
