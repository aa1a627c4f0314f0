"""Which of two is better."""

from dataclasses import dataclass, fields, replace

import numpy as np

from turkseq.inference import Beliefs
from turkseq.inference.choices import fit_choice
from turkseq.inference.estimate import Given
from turkseq.inference.votes import UNKNOWN, Votes

_N_VERDICTS = 3


@dataclass
class PreferenceBeliefs(Beliefs):
    def absorb(self, votes: Votes) -> None:
        super().absorb(_verdicts(votes))


def fit_preferences(given: Given) -> PreferenceBeliefs:
    known = np.where(given.known == UNKNOWN, UNKNOWN, given.known % _N_VERDICTS)
    fitted = fit_choice(replace(given, votes=_verdicts(given.votes), known=known))
    beliefs = PreferenceBeliefs(*(getattr(fitted, field.name) for field in fields(fitted) if field.init))
    beliefs.posterior = fitted.posterior
    return beliefs


def _verdicts(votes: Votes) -> Votes:
    return replace(votes, label=votes.label % _N_VERDICTS)
