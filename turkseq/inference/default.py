"""The default model: pooled workers, two second opinions, and calibrated confidence."""

from dataclasses import dataclass, replace

import numpy as np

from turkseq.inference import calibration, plain, pooled, subtypes, turns
from turkseq.inference.beliefs import Beliefs
from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut
from turkseq.inference.numerics import log, normalised, softmax
from turkseq.inference.votes import FloatArray, IntArray


@dataclass(frozen=True)
class State:
    """What a warm refit starts from."""

    posterior: FloatArray  # the pooled model's
    per_task: IntArray
    spread: FloatArray
    guess: FloatArray
    turns: FloatArray
    subtype_weight: float


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    n_workers, state = evidence.votes.n_workers, _resumed(evidence, start)
    turned = state.turns if state else np.zeros(n_workers)
    held_out, crowd = _fit_pooled(turns.split(evidence, turned), state)
    if evidence.in_order:
        before, turned = turned, turns.find(held_out, evidence.votes.worker, n_workers)
        if not np.array_equal(np.flatnonzero(before), np.flatnonzero(turned)):
            held_out, crowd = _fit_pooled(turns.split(evidence, turned))
    evidence, base = held_out.evidence, held_out.fit

    scores = (held_out.scores + plain.scores(evidence)) / 2
    subtype_weight = state.subtype_weight if state else _try_subtypes(evidence)
    if subtype_weight > 0:
        detailed = subtypes.by_class(softmax(HeldOut(evidence, subtypes.fit(evidence, base)).scores))
        scores = (1 - subtype_weight) * scores + subtype_weight * log(detailed)

    if len(evidence.votes) and not evidence.checked.any():
        scores = plain.at_their_word(evidence)
    scores = np.where(evidence.per_task[:, None] > 0, scores, evidence.log_prior(scores))

    consensus = evidence.posterior(scores)
    confusion = crowd.implied.having_seen(evidence.cells, evidence.count(consensus))
    prevalence = normalised(((evidence.per_task > 0) | evidence.has_prior) @ consensus + 1)
    skill, accuracy = confusion.skill[:-1], confusion.recall[:-1] @ prevalence
    floor = calibration.estimate(evidence, scores, crowd.implied, skill, accuracy)
    guess = crowd.guess[:n_workers]
    state = State(base.posterior, evidence.per_task, crowd.spread, guess, turned, subtype_weight)
    confusion = replace(confusion, n_workers=n_workers)  # without the former selves of those who turned
    beliefs = Beliefs(consensus, prevalence, confusion, evidence.checked[:n_workers], floor, state)
    beliefs.posterior[evidence.known >= 0] = consensus[evidence.known >= 0]
    return beliefs


def _resumed(evidence: Evidence, start: Beliefs | None) -> State | None:
    """The last state, with the tasks that have changed judged by the last confusions."""
    if start is None or not isinstance(start.state, State):
        return None
    likelihood = start.confusion.likelihood(evidence.cells.worker, evidence.cells.label)
    posterior = evidence.posterior(evidence.score(log(likelihood)) + log(start.prevalence))
    before = start.state.per_task
    same = np.flatnonzero((evidence.per_task[: len(before)] == before) & (evidence.known[: len(before)] < 0))
    posterior[same] = start.state.posterior[same]
    return replace(start.state, posterior=posterior)


def _fit_pooled(evidence: Evidence, state: State | None = None) -> tuple[HeldOut, pooled.Crowd]:
    crowd = pooled.Crowd(evidence)
    if state:
        crowd.resume(state.spread, state.guess)
    return HeldOut(evidence, pooled.fit(evidence, crowd, state.posterior if state else None)), crowd


def _try_subtypes(evidence: Evidence) -> float:
    """Subtypes cost several times the rest, so they must first earn their weight on a sample."""
    if not (evidence.per_task > 2).any():
        return 0
    return subtypes.weight(_fit_pooled(evidence.sample(evidence.per_task > 0))[0])
