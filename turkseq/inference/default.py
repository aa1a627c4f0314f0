"""The default model: pooled workers, subtypes where the votes call for them, and calibrated confidence."""

from dataclasses import replace

import numpy as np

from turkseq.inference import calibration, pooled, subtypes, turns
from turkseq.inference.beliefs import Beliefs, overcount, with_floor
from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut
from turkseq.inference.numerics import log, normalised, softmax
from turkseq.inference.votes import FloatArray

_TRIAL_VOTES = 30_000
_CONVINCING = 3.0  # standard errors by which subtypes must predict better to get their full say
_FULL_SAY = 0.9
_LOO = True


def fit(evidence: Evidence, start: Beliefs | None) -> Beliefs:
    n_workers = evidence.votes.n_workers
    state = {} if start is None else start.state
    if start is not None:
        state = state | {"posterior": _resumed(evidence, start)}
    turned = state.get("turns", np.zeros(n_workers))
    held_out, crowd = _fit_pooled(turns.split(evidence, turned), state)
    if evidence.in_order:
        before, turned = turned, turns.find(held_out, evidence.votes.worker, n_workers)
        if not np.array_equal(np.flatnonzero(before), np.flatnonzero(turned)):
            held_out, crowd = _fit_pooled(turns.split(evidence, turned), {})
    evidence, base, scores = held_out.evidence, held_out.fit, held_out.scores
    dirichlet = base.dirichlet
    if not _LOO:
        scores = evidence.score(pooled.log_likelihood(dirichlet)) + base.log_prior

    say = float(state["say"][0]) if state else _say_of_subtypes(held_out)
    if say > 0:
        detailed = subtypes.by_class(softmax(HeldOut(evidence, subtypes.fit(evidence, base)).scores))
        scores = (1 - say) * scores + say * log(detailed)
        dirichlet = dirichlet + evidence.count(evidence.posterior(scores) - base.counted)

    correlation, floor = calibration.from_votes(held_out)
    tests = np.flatnonzero((evidence.known >= 0) & ((evidence.per_task > 0) | evidence.has_prior))
    if len(tests):
        correlation, floor = calibration.from_known(
            scores[tests], evidence.per_task[tests], evidence.known[tests], correlation, floor
        )
    posterior = evidence.posterior(scores / overcount(evidence.per_task, correlation)[:, None])
    unknown = evidence.known < 0
    posterior[unknown] = with_floor(posterior[unknown], floor)

    confusion = normalised(dirichlet.transpose(0, 2, 1))
    state = {
        "posterior": base.posterior,
        "per_task": evidence.per_task.astype(np.float64),
        "spread": crowd.spread,
        "guess": crowd.guess[:n_workers],
        "turns": turned,
        "say": np.array([say]),
    }
    prevalence = normalised(evidence.posterior(scores).sum(axis=0) + 1)
    checked = evidence.checked[:n_workers]
    return Beliefs(
        posterior, prevalence, confusion[:n_workers], confusion[-1], checked, correlation, floor, state
    )


def _resumed(evidence: Evidence, start: Beliefs) -> FloatArray:
    """The last pooled posterior, with the tasks that have changed judged by the last confusions."""
    confusion = np.concatenate([start.confusion[: evidence.votes.n_workers], start.stranger[None]])
    posterior = evidence.posterior(evidence.score(log(confusion.transpose(0, 2, 1))) + log(start.prevalence))
    n_before = len(start.state["per_task"])
    same = np.flatnonzero(
        (evidence.per_task[:n_before] == start.state["per_task"]) & (evidence.known[:n_before] < 0)
    )
    posterior[same] = start.state["posterior"][same]
    return posterior


def _fit_pooled(evidence: Evidence, state: dict[str, FloatArray]) -> tuple[HeldOut, pooled.Crowd]:
    crowd = pooled.Crowd(evidence, state)
    return HeldOut(evidence, pooled.fit(evidence, crowd, state.get("posterior"))), crowd


def _say_of_subtypes(held_out: HeldOut) -> float:
    """Subtypes get a say as far as they predict held-out votes better. A large job is tried on a sample."""
    evidence = held_out.evidence
    if (evidence.per_task > 2).sum() < 30:
        return 0.0
    if (stride := 1 + len(evidence.votes) // _TRIAL_VOTES) > 1:
        held_out, _ = _fit_pooled(_every(stride, evidence), {})
        evidence = held_out.evidence
    by_task = HeldOut(evidence, subtypes.fit(evidence, held_out.fit)).log_evidence() - held_out.log_evidence()
    standard_errors = by_task.sum() / np.sqrt(by_task @ by_task + 1e-9)
    return float(_FULL_SAY * np.clip(standard_errors / _CONVINCING, 0, 1))


def _every(stride: int, evidence: Evidence) -> Evidence:
    known = evidence.known[::stride]
    votes = evidence.votes.take(evidence.votes.task % stride == 0)
    priors = None if evidence.priors is None else evidence.priors[::stride]
    votes = replace(votes, task=votes.task // stride, n_tasks=len(known))
    return replace(evidence, votes=votes, known=known, priors=priors)
