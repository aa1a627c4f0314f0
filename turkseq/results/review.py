"""Which tasks go to an expert: the doubtful ones for a review, and a random sample for an audit."""

import numpy as np

from turkseq.base.errors import InputError
from turkseq.inference.votes import IntArray
from turkseq.results.evidence import Evidence
from turkseq.store.expert import Audit, audits_of, begin_audit, checks_of, extend_audit
from turkseq.store.states import OPEN, Stop
from turkseq.store.store import Store

SETTLED = 0.95  # the confidence above which an expert's time is better spent on an audit


def hardest(evidence: Evidence) -> IntArray:
    """Tasks that people have tried and that are still in doubt, the most doubtful first."""
    tried = np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks) > 0
    confidence = np.nan_to_num(evidence.confidence)
    doubtful = (confidence < SETTLED) | np.array([state == Stop.TEAM_DONE for state in evidence.states])
    tasks = np.flatnonzero(tried & doubtful & ~evidence.left_out & ~evidence.settled)
    return tasks[np.argsort(confidence[tasks], kind="stable")]


def unsettled(evidence: Evidence) -> IntArray:
    """The hardest tasks that the crowd is done with."""
    passed_over = {OPEN, Stop.CONFIDENT} if evidence.job.state == "active" else {Stop.CONFIDENT}
    return np.array(
        [t for t in hardest(evidence).tolist() if evidence.states[t] not in passed_over], np.int64
    )


def tallies(evidence: Evidence, tasks: IntArray) -> list[dict[str, int]]:
    """Each task's answers by class, the commonest first."""
    names = [*evidence.job.spec.classes, "(no class)"]
    task, _, label, _ = evidence.answers
    counts = {number: np.zeros(len(names), np.int64) for number in tasks.tolist()}
    for at in np.flatnonzero(np.isin(task, tasks)):
        counts[task[at]][label[at]] += 1
    return [
        {names[n]: int(row[n]) for n in np.argsort(-row, kind="stable") if row[n]} for row in counts.values()
    ]


def draw_sample(
    store: Store, evidence: Evidence, basis: str, size: int, now: float
) -> tuple[Audit, IntArray]:
    """While the labels stand, asking again continues the same sample, unanswered tasks first, so that an
    unwelcome result cannot be redrawn."""
    job = evidence.job
    population = np.flatnonzero(evidence.labelled & ~evidence.settled)
    with store.transaction():
        audits = audits_of(store, job.id)
        if audits and audits[-1].basis == basis:
            audit = audits[-1]
        else:
            expected = float((1 - evidence.confidence[population]).sum() / max(1, len(population)))
            audit = begin_audit(store, job.id, basis, len(population), expected, now)
        checks = checks_of(store, audit)
        waiting = [check.task for check in checks if check.answer is None][:size]
        rest = np.setdiff1d(population, [check.task for check in checks])
        rng = np.random.default_rng([job.spec.seed, audit.number, len(checks)])
        drawn = rng.permutation(rest)[: size - len(waiting)].tolist()
        if not waiting + drawn:
            raise InputError(f"job {job.name!r} has no labels from the crowd left to audit")
        extend_audit(store, audit, {task: int(evidence.labels[task, 0]) for task in drawn})
    return audit, np.array(waiting + drawn, np.int64)


def awaiting_audit(store: Store, job: int) -> set[int]:
    """The unanswered tasks of the newest sample. No sheet shows what the crowd said of them."""
    audits = audits_of(store, job)[-1:]
    return {check.task for audit in audits for check in checks_of(store, audit) if check.answer is None}
