"""Every model on all the recorded votes."""

import numpy as np

from benchmarks._crowds import EVERY_VOTE, recorded, seeds, with_gold
from benchmarks._tables import header, mean_of, row_with_mean
from turkseq.base.strategy import MODELS
from turkseq.inference import fit
from turkseq.replay.scoring import score


def run(corpus):
    crowds = [recorded(corpus, name) for name in EVERY_VOTE]
    scores = {
        model: [score(fit(votes, model).posterior, truth) for votes, truth in crowds] for model in MODELS
    }
    for field in ("accuracy", "calibration_error"):
        header(field.replace("_", " "), *EVERY_VOTE, "mean")
        for model in MODELS:
            row_with_mean(model, [getattr(s, field) for s in scores[model]])
    helped = [[with_gold(votes, truth, "default", seed) for seed in seeds(5)] for votes, truth in crowds]
    errors = [mean_of("calibration_error", [score(b.posterior, rest) for b, rest in runs]) for runs in helped]
    row_with_mean("default with known answers", errors)
    header("Brier score", *EVERY_VOTE, "mean")
    accuracy = np.array([s.accuracy for s in scores["default"]])
    row_with_mean("default", [s.brier for s in scores["default"]])
    row_with_mean("the set's best constant", accuracy * (1 - accuracy))
