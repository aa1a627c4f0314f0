"""Scores results against reference answers."""

from dataclasses import dataclass

import numpy as np

from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray

_BINS = 10


@dataclass(frozen=True)
class Score:
    tasks: int  # those with a reference answer
    accuracy: float
    balanced_accuracy: float  # the mean over classes of the share found
    calibration_error: float  # the mean gap between confidence and accuracy, in ten equal bins
    brier: float  # of the confidence; the best constant scores accuracy * (1 - accuracy)


def score(probabilities: FloatArray, truth: IntArray) -> Score:
    """A task with NaN probabilities has no label, which is wrong. UNKNOWN in `truth` leaves a task out."""
    probabilities, truth = probabilities[truth != UNKNOWN], truth[truth != UNKNOWN]
    confidence = np.nan_to_num(probabilities.max(axis=1))
    right = (probabilities.argmax(axis=1) == truth) & (confidence > 0)
    per_class = np.bincount(truth)
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64), confidence - right)
    return Score(
        tasks=len(truth),
        accuracy=float(right.mean()),
        balanced_accuracy=float((np.bincount(truth, right)[per_class > 0] / per_class[per_class > 0]).mean()),
        calibration_error=float(np.abs(gaps).sum() / len(truth)),
        brier=float(np.mean((confidence - right) ** 2)),
    )
