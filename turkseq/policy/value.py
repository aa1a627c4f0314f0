"""What one more label is worth. Each gain is shaped (tasks, workers)."""

import numpy as np

from turkseq.inference.gain import mixed
from turkseq.inference.numerics import log
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions.fitting import FormBeliefs


def entropy(probabilities: FloatArray) -> FloatArray:
    """In bits, along the last axis."""
    bits: FloatArray = -np.einsum("...k,...k->...", probabilities, log(probabilities)) / np.log(2)
    return bits


def bits_from(workers: IntArray, beliefs: FormBeliefs) -> FloatArray:
    """What an answer from each of them tells of a task of which nothing is known."""
    estimates = beliefs.estimates.values()
    return np.asarray(sum(_information(each.skill_of(workers), each.n_outcomes) for each in estimates))


def _information(skill: FloatArray, k: int) -> FloatArray:
    """The bits in a label of each skill, on a task with k classes of which nothing is known."""
    wrong = (1 - skill.clip(0, 1)) * (k - 1) / k
    bits: FloatArray = np.log2(k) - entropy(np.column_stack([wrong, 1 - wrong])) - wrong * np.log2(k - 1)
    return np.maximum(bits, 0)  # for rounding alone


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
