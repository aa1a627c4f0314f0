"""From a regression's scores to rows like its targets, by how well held-out scores foretold them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from turkseq.inference.votes import FloatArray

_PULL = 0.3  # on each parameter, toward even odds, so that a class with no vote yet stays possible


@dataclass(frozen=True)
class Calibration:
    """Scores that foretell nothing get no slope, and every item then gets the same row."""

    exclusive: bool  # a row adds up to 1. If not, each column is a share of `top`
    top: float
    slope: float
    offsets: FloatArray
    loss: float

    def rows(self, scores: FloatArray) -> FloatArray:
        odds = self.slope * scores + self.offsets
        return np.asarray(softmax(odds, axis=1) if self.exclusive else self.top * expit(odds))


def calibrate(scores: FloatArray, targets: FloatArray) -> Calibration:
    exclusive, top = np.allclose(targets.sum(axis=1), 1), max(1.0, float(targets.max()))
    spread = float(scores.std()) or 1.0
    scores, shares = scores / spread, targets / top

    def loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        odds = parameters[0] * scores + parameters[1:]
        if exclusive:
            logs = log_softmax(odds, axis=1)
            loss, error = -(shares * logs).sum(), np.exp(logs) - shares
        else:
            loss, error = (np.logaddexp(0, odds) - shares * odds).sum(), expit(odds) - shares
        gradient = np.append((error * scores).sum(), error.sum(axis=0))
        return loss + _PULL * parameters @ parameters / 2, gradient + _PULL * parameters

    bounds = [(0, None)] + [(None, None)] * targets.shape[1]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    return Calibration(exclusive, top, best.x[0] / spread, best.x[1:], float(best.fun))
