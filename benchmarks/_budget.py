"""Accuracy and calibration at three labels a task."""

import numpy as np

from benchmarks._crowds import BUDGET_SUITE, bought, recorded, seeds, with_gold
from benchmarks._tables import header, mean_of, row_with_mean
from turkseq.base.strategy import Strategy
from turkseq.policy.round import CONFIDENT
from turkseq.replay.scoring import score


def report(corpus, mode, seeds_for):
    columns = []
    for name in BUDGET_SUITE:
        votes, truth = recorded(corpus, name)
        plain, helped, errors = [], [], []
        for seed in seeds(seeds_for(name)):
            purchase, beliefs = bought(votes, mode, 3, seed)
            plain.append(score(beliefs.posterior, truth))
            informed, rest = with_gold(purchase, truth, Strategy(), seed)
            helped.append(score(informed.posterior, rest))
            confident = (beliefs.posterior.max(axis=1) >= CONFIDENT) & (truth >= 0)
            errors += list(beliefs.posterior.argmax(axis=1)[confident] != truth[confident])
        columns.append(
            {
                "accuracy": mean_of("accuracy", plain),
                "its standard error": np.std([s.accuracy for s in plain], ddof=1) / np.sqrt(len(plain)),
                "calibration error": mean_of("calibration_error", plain),
                "the same with known answers": mean_of("calibration_error", helped),
                "Brier score": mean_of("brier", plain),
                "of the set's best constant": np.mean([s.accuracy * (1 - s.accuracy) for s in plain]),
                "share confident": len(errors) / len(plain) / plain[0].tasks,
                "wrong among those": np.mean(errors or [np.nan]),
            }
        )
    header(mode, *BUDGET_SUITE, "mean")
    for figure in columns[0]:
        row_with_mean(figure, [column[figure] for column in columns])
