"""How likely people's votes are, given the models' scores for their tasks.

A worker knows the class with some probability, and otherwise guesses with a bias. These are fitted together
with the models' weights, because a vote against the models may be either side's mistake.
"""

from typing import NamedTuple

import numpy as np

from turkseq.inference.numerics import row_max, softmax
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes

_USUAL_SKILL = 1.5  # a logit. Where votes cannot tell who errs, it is the models
_CROWD_SPREAD, _WORKER_SPREAD = 1.0, 1.0  # of the logits of skill
_CROWD_BIAS, _WORKER_BIAS = 0.5, 0.5  # the same of guesses


class Likelihood(NamedTuple):
    log: float
    pull: FloatArray  # its gradient in the scores
    gradient: FloatArray  # and in the workers' traits


class People:
    """The traits are a flat table, with a row for the crowd and one for each worker's difference from it.

    A row holds the logit of skill, and then a logit for each guess.
    """

    def __init__(self, votes: Votes, known: IntArray) -> None:
        workers, self._worker = np.unique(votes.worker, return_inverse=True)
        self._votes, self._known = votes, known
        self._shape = 1 + len(workers), 1 + votes.n_classes
        self._cell = votes.task * votes.n_classes + votes.label
        self._ruled_out = (known[:, None] != UNKNOWN) & (known[:, None] != np.arange(votes.n_classes))

        mean, spread = np.zeros((2, *self._shape))
        mean[0, 0] = _USUAL_SKILL
        spread[0, 0], spread[0, 1:] = _CROWD_SPREAD, _CROWD_BIAS
        spread[1:, 0], spread[1:, 1:] = _WORKER_SPREAD, _WORKER_BIAS
        self.mean, self.spread = mean.ravel(), spread.ravel()
        # About how much the votes tell of each trait.
        n_votes = np.append(len(votes), np.bincount(self._worker))
        self.information = np.outer(n_votes / 10, [1] + [1 / votes.n_classes] * votes.n_classes).ravel()

    def likelihood(self, scores: FloatArray, traits: FloatArray) -> Likelihood:
        worker, label, table = self._worker, self._votes.label, traits.reshape(self._shape)
        own = table[0] + table[1:]
        skill, guess = 1 / (1 + np.exp(-own[:, 0].clip(-30, 30))), softmax(own[:, 1:])
        if_wrong = np.maximum((1 - skill[worker]) * guess[worker, label], 1e-30)
        if_right = skill[worker] + if_wrong

        heard = np.bincount(self._cell, np.log(if_right / if_wrong), scores.size).reshape(scores.shape)
        prior, log_prior_total = _softmax_and_log_total(scores)
        posterior, log_total = _softmax_and_log_total(np.where(self._ruled_out, -np.inf, scores + heard))

        knew = posterior.ravel()[self._cell] * skill[worker] / if_right
        guessed = np.bincount(worker * guess.shape[1] + label, 1 - knew, guess.size).reshape(guess.shape)
        by_worker = np.column_stack(
            [
                np.bincount(worker, knew - skill[worker], len(skill)),
                guessed - guessed.sum(axis=1, keepdims=True) * guess,
            ]
        )
        total = log_total - log_prior_total + np.log(if_wrong).sum()
        return Likelihood(float(total), posterior - prior, np.append(by_worker.sum(axis=0), by_worker))


def _softmax_and_log_total(scores: FloatArray) -> tuple[FloatArray, float]:
    top = row_max(scores)
    weights = np.exp(scores - top[:, None])
    totals = np.einsum("tk->t", weights)
    return weights / totals[:, None], float(top.sum() + np.log(totals).sum())
