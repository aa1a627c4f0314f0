"""Each task's prior on a scale: a Bayesian linear regression from the models' scores to people's mean."""

from dataclasses import dataclass

import numpy as np

from turkseq.base.predictors import has_prediction
from turkseq.inference.predictions import Doubt, Predictions, tiers
from turkseq.inference.votes import FloatArray

# Scores are in lengths of the scale, from its middle.
_SHIFT, _SLOPE, _BEND, _OWN = 0.2, 0.5, 0.5, 0.25  # the spreads of the weights' priors
_MISS, _MISS_STRENGTH = 0.2, 4  # how far the models are presumed to miss, and the tasks which that is worth
_USUAL_SPREAD = 0.3  # of tasks that no model speaks for
_MISSES = np.geomspace(0.01, 1, 41)


@dataclass(frozen=True)
class PredictedScores:
    """By task, in steps, and NaN where no model speaks. A task's own votes play no part."""

    mean: FloatArray
    variance: FloatArray
    parts: dict[str, FloatArray]  # how far each model moves the mean
    doubt: Doubt


def predict_scores(
    predictions: Predictions, mean: FloatArray, variance: FloatArray, n_steps: int
) -> PredictedScores | None:
    """`mean` is that of each task's votes. Its sampling `variance` is inf with none, and 0 if it is known."""
    target, noise = mean / n_steps - 0.5, variance / n_steps**2
    score, unsure = np.full(len(mean), np.nan), np.full(len(mean), _USUAL_SPREAD**2)
    parts: dict[str, FloatArray] = {}
    doubt = Doubt([], [_error(unsure)])
    for names, tasks in tiers(predictions):
        said = np.column_stack(
            [predictions[name][tasks, 0] / n_steps - 0.5 for name in names] + [score[tasks]]
        )
        share = ~np.isnan(said) / np.count_nonzero(~np.isnan(said), axis=1, keepdims=True)
        together = np.nansum(said * share, axis=1)
        apart = np.nan_to_num(said - together[:, None])
        features = np.column_stack([np.ones(len(said)), together, together**2, apart])
        spread = np.array([_SHIFT, _SLOPE, _BEND] + [_OWN] * said.shape[1])
        weights, shift, unsure[tasks] = _regress(features * spread, target[tasks] - together, noise[tasks])
        score[tasks] = together + shift
        doubt.tiers.append(names)
        doubt.steps.append(_error(unsure))

        _, slope, _, *own = weights * spread
        pull = own + share * (1 + slope - (share > 0) @ own)[:, None]  # of each column of `said`
        for part in parts.values():
            part[tasks] *= pull[:, -1]
        for column, name in enumerate(names):
            rows = predictions[name][:, 0]
            parts[name] = rows - rows[has_prediction(predictions[name])].mean()
            parts[name][tasks] *= pull[:, column]
    if not parts:
        return None
    unsure[np.isnan(score)] = np.nan
    return PredictedScores((score + 0.5).clip(0, 1) * n_steps, unsure * n_steps**2, parts, doubt)


def _error(variance: FloatArray) -> FloatArray:
    """A miss by half the scale counts as much as a wrong class."""
    return 4 * variance


def _regress(
    features: FloatArray, target: FloatArray, noise: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """With standard normal priors: the weights, and each task's held-out mean and variance."""
    heard, miss = np.isfinite(noise), _MISS
    target = np.where(heard, target, 0)
    for _ in range(2):
        precision = 1 / (noise + miss**2)
        covariance = np.linalg.inv(features.T * precision @ features + np.eye(features.shape[1]))
        weights = covariance @ (precision * target @ features)
        unsure = np.einsum("tw,tw->t", features @ covariance, features)
        leverage = unsure * precision
        mean, unsure = (features @ weights - leverage * target) / (1 - leverage), unsure / (1 - leverage)
        miss = _likeliest_miss((target - mean)[heard], (noise + unsure)[heard])
    return weights, mean, unsure + miss**2


def _likeliest_miss(errors: FloatArray, explained: FloatArray) -> float:
    """The spread of the errors beyond the variance that is explained."""

    def misfit(miss: float) -> float:
        seen = np.log(explained + miss**2) + errors**2 / (explained + miss**2)
        return float(seen.sum() + _MISS_STRENGTH * (np.log(miss**2) + _MISS**2 / miss**2))

    return float(min(_MISSES, key=misfit))
