"""Fits one tier's weights to people's votes."""

import numpy as np
import scipy  # which loads scipy.optimize, a slow import, on first use

from turkseq.inference.layer.design import Design, Inputs
from turkseq.inference.layer.people import SKILL_SPREAD, USUAL_SKILL, People
from turkseq.inference.numerics import softmax
from turkseq.inference.votes import FloatArray, IntArray

_REVISIONS = 3  # of the priors' spreads
_SPREAD_STRENGTH = 1.0  # the weights that a group's first spread is worth
_HEED, _HEED_PRIOR = np.array([0, 0.5, 1]), np.array([0.4, 0.1, 0.5])  # a tier may well be useless
_INFORMATION = 0.1  # about what a vote tells of the voters' skill
_MOST_ITERATIONS = 60
_TOLERANCE = 0.02  # of the gradient, where the curvature is about 1


class Training:
    """Every task given has a vote or a known answer."""

    def __init__(self, inputs: Inputs, tally: FloatArray, known: IntArray) -> None:
        self.design = Design(inputs, tally + (known[:, None] == np.arange(tally.shape[1])))
        self._inputs, self._people = inputs, People(tally, known)
        self._weights, self._spread, self._skill = self.design.mean, self.design.spread, USUAL_SKILL
        if len(known):
            self._maximise(self._covariance(self._gradients()))
            for _ in range(_REVISIONS):
                covariance = self._covariance(self._gradients())
                self._revise_spread(covariance.diagonal())
                self._maximise(covariance)

    def result(self) -> tuple[FloatArray, FloatArray]:
        """The weights and the held-out scores. The tier is heeded as far as those foretell the votes."""
        design, inputs = self.design, self._inputs
        weights = self._weights * design.predicts
        held_out = design.scores(inputs, weights) - self._own_effect()
        if not len(held_out):
            return weights, held_out
        unheeding = design.unheeding((held_out - inputs.earlier).mean(axis=0))
        without = design.scores(inputs, unheeding)
        fits = [
            self._people.likelihood(without + heed * (held_out - without), self._skill).log for heed in _HEED
        ]
        heed = softmax(np.array([fits]) + np.log(_HEED_PRIOR))[0] @ _HEED
        return unheeding + heed * (weights - unheeding), without + heed * (held_out - without)

    def _own_effect(self) -> FloatArray:
        """What each task's votes add to its own scores by moving the weights: one Newton step's worth."""
        gradients = self._gradients()
        steps = gradients @ self._covariance(gradients)
        steps /= 1 - np.einsum("tw,tw->t", steps, gradients)[:, None]
        return self.design.each_scores(self._inputs, steps * self.design.predicts)

    def _gradients(self) -> FloatArray:
        fit = self._people.likelihood(self.design.scores(self._inputs, self._weights), self._skill)
        return self.design.gradients(self._inputs, fit.pull)

    def _covariance(self, gradients: FloatArray) -> FloatArray:
        """Of the weights. The gradients' outer product stands in for the likelihood's curvature."""
        return np.asarray(np.linalg.inv(gradients.T @ gradients + np.diag(self._spread**-2.0)))

    def _revise_spread(self, variance: FloatArray) -> None:
        """MacKay's rule: a group's mean square, counting each weight as far as the votes determine it."""
        design = self.design
        squares = np.bincount(design.group, (self._weights - design.mean) ** 2)[design.group]
        determined = np.bincount(design.group, 1 - variance / self._spread**2)[design.group]
        squares += _SPREAD_STRENGTH * design.spread**2
        self._spread = np.sqrt(squares / (determined + _SPREAD_STRENGTH))

    def _maximise(self, covariance: FloatArray) -> None:
        """Goes to the posterior's mode, in steps measured by its rough uncertainty."""
        design, people = self.design, self._people
        weight_unit = np.linalg.cholesky(covariance)
        skill_unit = (_INFORMATION * people.n_votes + SKILL_SPREAD**-2) ** -0.5

        def after(step: FloatArray) -> tuple[FloatArray, float]:
            return self._weights + weight_unit @ step[:-1], self._skill + skill_unit * step[-1]

        def loss(step: FloatArray) -> tuple[float, FloatArray]:
            weights, skill = after(step)
            fit = people.likelihood(design.scores(self._inputs, weights), skill)
            odd_weights, odd_skill = (
                (weights - design.mean) / self._spread,
                (skill - USUAL_SKILL) / SKILL_SPREAD,
            )
            in_weights = odd_weights / self._spread - design.gradient(self._inputs, fit.pull)
            in_skill = odd_skill / SKILL_SPREAD - fit.slope
            total = (odd_weights @ odd_weights + odd_skill**2) / 2 - fit.log
            return total, np.append(in_weights @ weight_unit, in_skill * skill_unit)

        start = np.zeros(len(self._weights) + 1)
        best = scipy.optimize.minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _MOST_ITERATIONS, "gtol": _TOLERANCE},
        )
        self._weights, self._skill = after(best.x)
