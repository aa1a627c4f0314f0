"""Sorts workers into nested lists."""

import numpy as np

from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.policy.orders import ANYONE, EXCLUDED
from turkseq.policy.round import NEAR_ZERO, Round

_CUTS = np.array([0.3, 0.5, 0.7, 0.9])  # shares of the best workers' merit, for the lists above ANYONE
_BEST = 0.9  # the quantile of merit that the shares refer to
_STICKY = 0.05  # each change of list costs an API call

_LEAST_CHECKED = 15
_SPAM_SKILL, _PARDON_SKILL = 0.25, 0.35  # upper limits; 0 is guessing and 1 is perfect
_STANDARD_ERRORS = 1.5
_LEAST_TEAM = 3


def spammers(round: Round) -> BoolArray:
    """Workers shown to be near guessing and far below the rest, as long as a team remains without them."""
    beliefs, situation = round.beliefs, round.situation
    n_workers = len(situation.offers)
    estimate, checked = beliefs.skill[:n_workers], beliefs.checked[:n_workers]
    ceiling = estimate + _STANDARD_ERRORS * beliefs.skill_error[:n_workers]
    excluded = np.zeros(n_workers, dtype=bool) if situation.levels is None else situation.levels == EXCLUDED
    poor = (ceiling < np.where(excluded, _PARDON_SKILL, _SPAM_SKILL)) & (checked >= _LEAST_CHECKED)
    better = np.sort(estimate[~poor & situation.available])
    if len(better) < _LEAST_TEAM:
        return np.zeros(n_workers, dtype=bool)
    return np.asarray(poor & (ceiling < better[-_LEAST_TEAM]))


def levels_by(merit: FloatArray, round: Round) -> IntArray:
    """`merit` is 0 for a useless worker. Those not yet checked stay among the strangers."""
    situation = round.situation
    tried = round.beliefs.checked[: len(merit)] > 0
    yardstick = merit[tried & situation.available]
    if not len(yardstick):
        return np.full(len(merit), ANYONE)
    share = tried * merit / max(np.quantile(yardstick, _BEST, method="higher"), NEAR_ZERO)
    if situation.levels is None:
        return ANYONE + np.digitize(share, _CUTS)
    lowest, highest = (ANYONE + np.digitize(share + margin, _CUTS) for margin in (-_STICKY, _STICKY))
    return np.clip(situation.levels, lowest, highest)
