"""The default model: pooled workers, two second opinions, and calibrated confidence."""

from dataclasses import replace

import numpy as np

from turkseq.inference import calibration, plain, pooled, subtypes, turns
from turkseq.inference.beliefs import Beliefs, overcount, with_floor
from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut
from turkseq.inference.numerics import log, normalised, softmax
from turkseq.inference.votes import FloatArray

State = dict[str, FloatArray]


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    n_workers = evidence.votes.n_workers
    state = {} if start is None else start.state | {"posterior": _resumed(evidence, start)}
    turned = state.get("turns", np.zeros(n_workers))
    held_out, crowd = _fit_pooled(turns.split(evidence, turned), state)
    if evidence.in_order:
        before, turned = turned, turns.find(held_out, evidence.votes.worker, n_workers)
        if not np.array_equal(np.flatnonzero(before), np.flatnonzero(turned)):
            held_out, crowd = _fit_pooled(turns.split(evidence, turned), {})
    evidence, base = held_out.evidence, held_out.fit

    plain_say = plain.say(evidence)
    scores = (1 - plain_say) * held_out.scores + plain_say * plain.scores(evidence, base)
    subtype_say = float(state["subtype_say"][0]) if state else _try_subtypes(held_out)
    if subtype_say > 0:
        detailed = subtypes.by_class(softmax(HeldOut(evidence, subtypes.fit(evidence, base)).scores))
        scores = (1 - subtype_say) * scores + subtype_say * log(detailed)

    raw = evidence.posterior(scores)
    dirichlet = base.dirichlet + evidence.count(raw - base.counted)
    confusion = normalised(np.maximum(dirichlet, 1e-9).transpose(0, 2, 1))
    prevalence = normalised(((evidence.per_task > 0) | evidence.has_prior) @ raw + 1)
    correlation, floor = calibration.estimate(held_out, scores, dirichlet)
    posterior = with_floor(softmax(scores / overcount(evidence.per_task, correlation)[:, None]), floor)
    posterior[evidence.known >= 0] = raw[evidence.known >= 0]

    state = {
        "posterior": base.posterior,
        "per_task": evidence.per_task.astype(np.float64),
        "spread": crowd.spread,
        "guess": crowd.guess[:n_workers],
        "turns": turned,
        "subtype_say": np.array([subtype_say]),
    }
    checked = evidence.checked[:n_workers]
    return Beliefs(
        posterior, prevalence, confusion[:n_workers], confusion[-1], checked, correlation, floor, state
    )


def _resumed(evidence: Evidence, start: Beliefs) -> FloatArray:
    """The last pooled posterior, with the tasks that have changed judged by the last confusions."""
    confusion = np.concatenate([start.confusion[: evidence.votes.n_workers], start.stranger[None]])
    posterior = evidence.posterior(evidence.score(log(confusion.transpose(0, 2, 1))) + log(start.prevalence))
    before = start.state["per_task"]
    same = np.flatnonzero((evidence.per_task[: len(before)] == before) & (evidence.known[: len(before)] < 0))
    posterior[same] = start.state["posterior"][same]
    return posterior


def _fit_pooled(evidence: Evidence, state: State) -> tuple[HeldOut, pooled.Crowd]:
    crowd = pooled.Crowd(evidence, state)
    return HeldOut(evidence, pooled.fit(evidence, crowd, state.get("posterior"))), crowd


def _try_subtypes(held_out: HeldOut) -> float:
    """Subtypes cost several times the rest, so a large job tries them on a sample of its tasks."""
    evidence = held_out.evidence
    if (stride := 1 + len(evidence.votes) // subtypes.TRIAL_VOTES) > 1:
        known = evidence.known[::stride]
        votes = evidence.votes.take(evidence.votes.task % stride == 0)
        votes = replace(votes, task=votes.task // stride, n_tasks=len(known))
        priors = None if evidence.priors is None else evidence.priors[::stride]
        held_out, _ = _fit_pooled(replace(evidence, votes=votes, known=known, priors=priors), {})
    return subtypes.say(held_out)
