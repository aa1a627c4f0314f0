"""Which tasks go to an expert: the doubtful ones for a review, and a random sample for an audit."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turkseq.base.errors import InputError
from turkseq.inference.votes import BoolArray, FloatArray, IntArray
from turkseq.questions import NO_LABEL, Question
from turkseq.results.evidence import Evidence
from turkseq.results.wording import as_said, with_results
from turkseq.store.expert import Audit, audits_of, begin_audit, checks_of, extend_audit, waiting_in
from turkseq.store.jobs import Job
from turkseq.store.states import OPEN, REMOVED, Stop
from turkseq.store.store import Store

SETTLED = 0.95  # the confidence above which an expert's time is better spent on an audit
_UNUSABLE = "(no class)"


class Said(NamedTuple):
    """The crowd's work on one question about one task."""

    label: str | None
    confidence: float | None
    votes: dict[str, int]  # by answer, the commonest first


class CrowdWork(NamedTuple):
    """On one task, with a column for each question."""

    labels: IntArray
    confidences: FloatArray
    answers: IntArray  # a row for each person

    def said(self, questions: Sequence[Question]) -> dict[str, Said]:
        """By name, for each question with a result. `questions` are the job's, as the reader has them."""
        unusable = [_UNUSABLE] * int((self.answers == NO_LABEL).all(axis=1).sum())
        said = {}
        for at, question in with_results(questions):
            given = [as_said(question, label) for label in sorted(self.answers[:, at].tolist())]
            votes = dict(Counter([*filter(None, given), *unusable]).most_common())
            label = as_said(question, int(self.labels[at]))
            said[question.name] = Said(label, None if label is None else float(self.confidences[at]), votes)
        return said


def hardest(evidence: Evidence) -> IntArray:
    """Tasks that people or models have tried and that are still in doubt, the most doubtful first."""
    tried = evidence.labelled | (np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks) > 0)
    confidence = np.nan_to_num(evidence.confidence)
    doubtful = (confidence < SETTLED) | np.array([state == Stop.TEAM_DONE for state in evidence.states])
    tasks = np.flatnonzero(tried & doubtful & ~evidence.left_out & ~evidence.settled)
    return tasks[np.argsort(confidence[tasks], kind="stable")]


def unsettled(evidence: Evidence) -> IntArray:
    """The hardest tasks that the crowd is done with."""
    passed_over = not_for_review(evidence.job)
    return np.array(
        [t for t in hardest(evidence).tolist() if evidence.states[t] not in passed_over], np.int64
    )


def not_for_review(job: Job) -> set[str]:
    """The states of tasks that are settled, or that the crowd is still at work on."""
    return {Stop.CONFIDENT, Stop.KNOWN, REMOVED, *([OPEN] if job.state == "active" else [])}


def crowd_work(evidence: Evidence, tasks: IntArray) -> dict[int, CrowdWork]:
    task, _, answers, _ = evidence.answers
    rows: dict[int, list[int]] = {number: [] for number in tasks.tolist()}
    for at in np.flatnonzero(np.isin(task, tasks)).tolist():
        rows[task[at]].append(at)
    return {
        n: CrowdWork(evidence.labels[n], evidence.confidences[n], answers[own]) for n, own in rows.items()
    }


def estimated(evidence: Evidence) -> BoolArray:
    """The labels that rest on the crowd or on models, as (tasks, questions)."""
    return np.asarray((evidence.labels != NO_LABEL) & (evidence.known == NO_LABEL))


def chances_right(evidence: Evidence) -> FloatArray:
    """By the model, as (tasks, questions). A label that is known or absent cannot be wrong."""
    pairs = zip(evidence.job.spec.questions, evidence.beliefs.posteriors, strict=True)
    return np.where(
        estimated(evidence), np.column_stack([each.chance_right(rows) for each, rows in pairs]), 1
    )


def draw_sample(
    store: Store, evidence: Evidence, basis: str, size: int, now: float
) -> tuple[Audit, IntArray]:
    """While the labels stand, asking again continues the same sample, unanswered tasks first, so that an
    unwelcome result cannot be redrawn."""
    job, in_doubt = evidence.job, estimated(evidence)
    with store.transaction():
        audits = audits_of(store, job.id)
        audit = audits[-1] if audits and audits[-1].basis == basis else _begin(store, evidence, basis, now)
        checks = checks_of(store, audit)
        waiting = waiting_in(store, audit)[:size]
        rest = np.setdiff1d(np.flatnonzero(in_doubt.any(axis=1)), [check.task for check in checks])
        rng = np.random.default_rng([job.spec.seed, audit.number, len(checks)])
        drawn = rng.permutation(rest)[: size - len(waiting)].tolist()
        if not waiting + drawn:
            raise InputError(f"job {job.name!r} has no labels from the crowd left to audit")
        labels = np.where(in_doubt[drawn], evidence.labels[drawn], NO_LABEL).tolist()
        extend_audit(store, audit, dict(zip(drawn, map(tuple, labels), strict=True)))
    return audit, np.array(waiting + drawn, np.int64)


def _begin(store: Store, evidence: Evidence, basis: str, now: float) -> Audit:
    in_doubt, job = estimated(evidence), evidence.job
    population = int(in_doubt.any(axis=1).sum())
    expected = float((1 - chances_right(evidence).prod(axis=1)).sum() / max(1, population))
    names = [question.name for question in job.spec.questions]
    by_question = dict(zip(names, in_doubt.sum(axis=0).tolist(), strict=True))
    return begin_audit(store, job.id, basis, population, by_question, expected, now)


def awaiting_audit(store: Store, job: int) -> set[int]:
    """The unanswered tasks of the newest sample. No sheet shows what the crowd said of them."""
    audits = audits_of(store, job)[-1:]
    return {task for audit in audits for task in waiting_in(store, audit)}
