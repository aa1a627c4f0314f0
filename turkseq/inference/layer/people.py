"""How likely people's votes are, given the models' scores for their tasks.

A voter knows the class with some probability, and otherwise guesses with a bias. These are fitted together
with the models' weights, because a vote against the models may be either side's mistake. Voters are not told
apart here: with lone votes, their differences would be explained best by taking them all for guessers.
"""

from typing import NamedTuple

import numpy as np

from turkseq.inference.numerics import row_max, softmax
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray

USUAL_SKILL = 1.5  # a logit. Where votes cannot tell who errs, it is the models
_SKILL_SPREAD, _BIAS_SPREAD = 1.0, 0.5
_INFORMATION = 0.1  # about what a vote tells of a trait


class Likelihood(NamedTuple):
    log: float
    pull: FloatArray  # its gradient in the scores
    gradient: FloatArray  # and in the traits


class People:
    """The traits are logits: of skill, and then of each guess."""

    def __init__(self, tally: FloatArray, known: IntArray) -> None:
        k = tally.shape[1]
        self._tally, self._given = tally, tally.sum(axis=0)
        self._ruled_out = np.where((known[:, None] == UNKNOWN) | (known[:, None] == np.arange(k)), 0, -np.inf)
        self.mean = np.append(USUAL_SKILL, np.zeros(k))
        self.spread = np.append(_SKILL_SPREAD, np.full(k, _BIAS_SPREAD))
        self.information = _INFORMATION * np.append(self._given.sum(), self._given)

    def likelihood(self, scores: FloatArray, traits: FloatArray) -> Likelihood:
        skill, guess = 1 / (1 + np.exp(-traits[0].clip(-30, 30))), softmax(traits[None, 1:])[0]
        if_wrong = np.maximum((1 - skill) * guess, 1e-30)
        if_right = skill + if_wrong

        heard = self._tally * np.log(if_right / if_wrong) + self._ruled_out
        prior, log_prior_total = _softmax_and_log_total(scores)
        posterior, log_total = _softmax_and_log_total(scores + heard)

        knew = np.einsum("tk,tk->k", posterior, self._tally) * skill / if_right
        guessed = self._given - knew
        gradient = np.append(knew.sum() - skill * self._given.sum(), guessed - guessed.sum() * guess)
        total = log_total - log_prior_total + self._given @ np.log(if_wrong)
        return Likelihood(float(total), posterior - prior, gradient)


def _softmax_and_log_total(scores: FloatArray) -> tuple[FloatArray, float]:
    top = row_max(scores)
    weights = np.exp(scores - top[:, None])
    totals = np.einsum("tk->t", weights)
    return weights / totals[:, None], float(top.sum() + np.log(totals).sum())
