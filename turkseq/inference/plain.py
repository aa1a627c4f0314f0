"""A second opinion with one number per worker.

With few votes a task, confusion matrices are barely determined, and two workers who share a bias can pass
for the best of the crowd. Steering would then feed them. A model with no room for bias resists that.
"""

import numpy as np

from turkseq.inference.evidence import PRIOR_STRENGTH, Evidence
from turkseq.inference.layer.people import USUAL_SKILL, People
from turkseq.inference.numerics import deviation, log, settled
from turkseq.inference.pooled import MOST_ITERATIONS, TOLERANCE
from turkseq.inference.votes import FloatArray


def scores(evidence: Evidence) -> FloatArray:
    cells, posterior = evidence.cells, evidence.vote_shares
    # The classes' shares are held fixed, or they would soak up the biases that it cannot express.
    log_prior = log(evidence.class_sizes + PRIOR_STRENGTH) + evidence.lift
    table = np.zeros((len(cells), evidence.votes.n_classes))
    for _ in range(MOST_ITERATIONS):
        table[np.arange(len(cells)), cells.label] = _weights(evidence, posterior)[cells.worker]
        result = evidence.score(table)
        result += log_prior
        posterior, previous = evidence.posterior(result), posterior
        if settled(previous, posterior, TOLERANCE):
            break
    return result


def at_their_word(evidence: Evidence) -> FloatArray:
    """Scores for votes that nobody has checked. With no sign of who errs, the classes' shares overrule none.

    Models can, where they tell much more than the shares do.
    """
    votes, (right, wrong) = evidence.votes, evidence.right_and_wrong(PRIOR_STRENGTH)
    scores = votes.tally(np.log(right / wrong * (votes.n_classes - 1))[votes.worker])
    if evidence.prior is not None:
        heard = People(votes.tally(), evidence.known).heard(np.exp(USUAL_SKILL))
        scores[evidence.has_prior] = (heard + log(evidence.prior))[evidence.has_prior]
    return scores


def _weights(evidence: Evidence, posterior: FloatArray) -> FloatArray:
    """Each worker's log odds of being right, cut as far as their answers vary less than their tasks do.

    Whoever always gives the commonest answer is often right, and tells nothing.
    """
    counts = evidence.count(posterior)
    right, wrong = evidence.hits_and_misses(counts).T + evidence.right_and_wrong(PRIOR_STRENGTH)
    variety = np.minimum(evidence.variety / deviation(evidence.cells.by_worker(counts)), 1) ** 2
    return np.asarray(variety * np.log(right / wrong * (evidence.votes.n_classes - 1)))
