"""What a worker's price says about their skill.

Newcomers look alike, so ranking by gain over price would try only the cheapest. Where better workers charge
more, those are the worst, and the good ones would never be found.
"""

import numpy as np

from turkseq.inference.evidence import PRIOR_STRENGTH
from turkseq.inference.votes import FloatArray

_FAIR_PRICE, _SPREAD = 1.0, 3.0  # the slope's prior: a label tells in proportion to its price
_SCATTER = 1.0  # of the log of what labels tell, at one price
_LEAST_BITS = 0.01


def for_the_quality(cost: FloatArray, bits: FloatArray, checked: FloatArray) -> FloatArray:
    """Each cost over the quality that it promises, as far as the worker's record has yet to show theirs."""
    shown = checked / (checked + PRIOR_STRENGTH)
    logs = np.log([cost, np.maximum(bits, _LEAST_BITS)])
    price, tells = logs - (logs @ shown)[:, None] / max(shown.sum(), 1e-9)
    # A short record is drawn toward the crowd's, so it shows only that share of the slope.
    seen, prior = shown * price, (_SCATTER / _SPREAD) ** 2
    slope = (seen @ tells + prior * _FAIR_PRICE) / (seen @ seen + prior)
    return np.asarray(cost ** (1 - slope * (1 - shown)))
