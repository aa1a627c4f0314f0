"""Finds workers who turned to guessing, so that only their later votes lose weight."""

from dataclasses import replace

import numpy as np

from turkseq.inference.beliefs import overcount
from turkseq.inference.evidence import Evidence
from turkseq.inference.held_out import HeldOut
from turkseq.inference.numerics import normalised, row_max, softmax
from turkseq.inference.votes import FloatArray, IntArray

_SKILLS = np.array([0, 0.25, 0.5, 0.7, 0.9])
_CONVINCING = 9.0  # the log of the likelihood ratio between a turn and a steady worker
_LEAST_VOTES = 30
_CAUTION = 0.3  # the correlation assumed of the other votes, lest a hard task be held against a worker


def find(held_out: HeldOut, worker: IntArray, n_workers: int) -> FloatArray:
    """For each worker, how many of the job's votes had arrived when they turned, or 0."""
    lift = _lift(held_out)
    order = np.argsort(worker, kind="stable")
    counts = np.bincount(worker, minlength=n_workers)
    ends = np.cumsum(counts)
    turns = np.zeros(n_workers)
    for who in np.flatnonzero(counts >= _LEAST_VOTES):
        theirs = order[ends[who] - counts[who] : ends[who]]
        # The log likelihood of their votes so far at each skill, against guessing.
        running = np.cumsum(np.log1p(np.outer(lift[theirs] - 1, _SKILLS)), axis=0)
        best = row_max(running)
        if best.max() - best[-1] > _CONVINCING:
            turns[who] = theirs[best.argmax()] + 1
    return turns


def split(evidence: Evidence, turns: FloatArray) -> Evidence:
    """Gives what each of them did before the turn to a new worker, numbered after all the others."""
    votes, turned = evidence.votes, np.flatnonzero(turns)
    if not len(turned):
        return evidence
    former_self = np.zeros(votes.n_workers, dtype=np.int64)
    former_self[turned] = votes.n_workers + np.arange(len(turned))
    earlier = np.arange(len(votes)) < np.pad(turns, (0, votes.n_workers - len(turns)))[votes.worker]
    worker = np.where(earlier, former_self[votes.worker], votes.worker)
    return replace(evidence, votes=replace(votes, worker=worker, n_workers=votes.n_workers + len(turned)))


def _lift(held_out: HeldOut) -> FloatArray:
    """How much likelier the rest of its task makes each vote's label than the classes' shares do."""
    evidence = held_out.evidence
    votes = evidence.votes
    shares = normalised(held_out.fit.posterior.sum(axis=0) + 1)
    lift = np.empty(len(votes))
    for chunk in held_out.chunks():
        task, label = votes.task[chunk], votes.label[chunk]
        rest = softmax(held_out.without(chunk)[0] / overcount(evidence.per_task[task, None] - 1, _CAUTION))
        known = evidence.known[task]
        lift[chunk] = np.where(known >= 0, known == label, rest[np.arange(len(rest)), label]) / shares[label]
    return lift
