"""What one more label is worth. Each gain is shaped (tasks, workers)."""

import numpy as np

from turkseq.inference.gain import mixed
from turkseq.inference.numerics import log
from turkseq.inference.votes import FloatArray


def entropy(probabilities: FloatArray) -> FloatArray:
    """In bits, along the last axis."""
    bits: FloatArray = -np.einsum("...k,...k->...", probabilities, log(probabilities)) / np.log(2)
    return bits


def lindley_information(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The expected fall in the posterior's entropy, which is the mutual information of class and label."""
    bits = entropy(mixed(posterior, confusion)) - posterior @ entropy(confusion).T
    return np.maximum(bits, 0)  # for rounding alone


def optimistic_gain(posterior: FloatArray, confusion: FloatArray) -> FloatArray:
    """The fall in entropy if the worker gives the label that lowers it most."""
    chance = mixed(posterior, confusion)
    joint = mixed(posterior * log(posterior), confusion) + mixed(posterior, confusion * log(confusion))
    after = (log(chance) - joint / chance) / np.log(2)
    gain: FloatArray = entropy(posterior)[:, None] - after.min(axis=2)
    return gain


def utility(net_gain: FloatArray, acceptance: FloatArray) -> FloatArray:
    """A reluctant worker ranks lower, whether the gain less its cost is negative or positive."""
    return np.where(net_gain < 0, net_gain / acceptance, net_gain * acceptance)
