"""The model of a question with one class for an answer."""

from turkseq.inference import Beliefs, fit
from turkseq.inference.estimate import Given


def fit_choice(given: Given) -> Beliefs:
    start = given.start if isinstance(given.start, Beliefs) else None
    return fit(given.votes, given.model, given.known, given.predictions, given.records, start)
