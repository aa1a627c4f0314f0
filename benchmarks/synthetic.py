"""Simulated crowds unlike the recorded ones, at three labels a task and with all their votes."""

import numpy as np

from benchmarks._crowds import at_overlap, bought, seeds, simulated
from benchmarks._tables import header, row
from turkseq.inference import fit
from turkseq.replay.scoring import score

NEEDS_CORPUS = False

CROWDS = {
    "2 classes": {},
    "10 uneven classes": {"classes": 10, "skew": 0.3},
    "20 classes in look-alike pairs": {"classes": 20, "mix_up": 0.2},
    "a class of 6%": {"skew": 2.7, "skill": (8, 2)},
    "a team of 4": {"workers": 4, "overlap": 4, "spammers": 0, "classes": 3},
    "4,000 passers-by": {"workers": 4000, "unevenness": 0, "classes": 3},
    "half are spammers": {"spammers": 0.5, "classes": 3},
    "the 3 busiest collude": {"colluders": 3, "spammers": 0},
    "the 3 busiest turn bad": {"drifters": 3, "spammers": 0, "classes": 3},
    "40 votes a task": {"tasks": 300, "workers": 60, "overlap": 40, "skill": (2, 3)},
}


def run(corpus):
    at_three = "majority", "dawid-skene", "blind", "steered", "its calibration error"
    header("crowd", *at_three, "all votes: dawid-skene", "default")
    for name, traits in CROWDS.items():
        row(name, *np.mean([_figures(traits, seed) for seed in seeds(3)], axis=0))


def _figures(traits, seed):
    votes, truth = simulated(**traits, seed=seed)
    fixed = [fit(at_overlap(votes, 3, seed), model) for model in ("majority", "dawid-skene")]
    sequential = [bought(votes, mode, 3, seed)[1] for mode in ("blind", "steered")]
    whole = [fit(votes, model) for model in ("dawid-skene", "default")]
    scores = [score(beliefs.posterior, truth) for beliefs in fixed + sequential + whole]
    accuracies = [s.accuracy for s in scores]
    return *accuracies[:4], scores[3].calibration_error, *accuracies[4:]
