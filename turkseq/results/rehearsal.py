"""The rest of a job, played through by its own policy on a sample of its tasks with workers like its own."""

from typing import NamedTuple

import numpy as np

from turkseq.inference.votes import FloatArray, IntArray
from turkseq.policy.audience import most_workers
from turkseq.policy.buyer import Buyer
from turkseq.policy.orders import EXCLUDED, Order, Situation, Steering, Verdict
from turkseq.questions import NO_LABEL
from turkseq.questions.fitting import FormBeliefs
from turkseq.questions.outcome import applying, best_labels, confidences, least
from turkseq.results.evidence import Evidence

_TASKS = 2000  # a smaller job's tasks are each played several times
_ROUND = 200  # labels


class Standing(NamedTuple):
    """The sampled tasks at one moment."""

    votes: float  # per task
    labels: IntArray  # (tasks, questions)
    confidence: FloatArray  # NaN while nothing speaks for the task


class Rehearsal:
    """Beliefs about the workers stay as they are now, and their future votes are drawn from those beliefs."""

    def __init__(self, evidence: Evidence, beliefs: FormBeliefs, tasks: IntArray) -> None:
        spec, votes = evidence.job.spec, evidence.votes
        self._rng = np.random.default_rng(spec.seed)
        sample = np.resize(self._rng.permutation(tasks), _TASKS)
        held = beliefs.of_tasks(sample)
        self._truths = {place: each.draw_truth(self._rng) for place, each in held.estimates.items()}

        welcome = np.array([member["level"] != EXCLUDED for member in evidence.members])
        lately = np.bincount(votes.worker[len(votes) // 2 :], minlength=votes.n_workers)
        self._activity = (lately + 1) * (welcome | ~welcome.any())
        count = min(most_workers(beliefs), int(np.count_nonzero(self._activity)))
        self._workers = np.argsort(-self._activity)[:count]

        self._buyer = Buyer(spec, spec.questions)
        self._buyer.add_tasks(_TASKS)
        so_far = votes.of_tasks(sample)
        self._buyer.observe(so_far.task, so_far.worker, so_far.labels)
        self._buyer.hold(held)
        self._per_task, self._cap = so_far.per_task(), np.full(_TASKS, spec.label_cap)
        self._closed = np.zeros(_TASKS, dtype=bool)

    def buy_up_to(self, labels_per_task: float) -> Standing:
        """It ends sooner if the policy wants no more."""
        while (left := round(labels_per_task * _TASKS) - int(self._per_task.sum())) > 0:
            if not (plan := self._buyer.plan(self._situation(left))).orders:
                break
            self._closed = plan.verdicts == Verdict.CONFIDENT
            self._answer(plan.orders)
            self._buyer.infer()
        questions, results = self._buyer.questions, self._buyer.beliefs.results
        confidence = least(confidences(questions, results))
        return Standing(float(self._per_task.mean()), best_labels(questions, results), confidence)

    def _situation(self, labels_left: int) -> Situation:
        return Situation(
            steering=Steering.NONE,  # who has answered lately already shows the steering
            labels_left=labels_left,
            room=_ROUND,
            pending=np.zeros(_TASKS, dtype=np.int64),
            headroom=np.maximum(self._cap - self._per_task, 0),
            closed=self._closed,
            offers=self._activity,
            taken=self._activity,
            available=np.isin(np.arange(len(self._activity)), self._workers),
        )

    def _answer(self, orders: list[Order]) -> None:
        """Busier workers come sooner. A task that nobody is left for is closed."""
        tasks, wanted = np.array([(order.task, order.labels) for order in orders]).T
        free = self._buyer.history.may_ask(tasks, self._workers)
        arrival = np.where(
            free, self._rng.exponential(size=free.shape) / self._activity[self._workers], np.inf
        )
        row, column = np.nonzero(free & (arrival.argsort(axis=1).argsort(axis=1) < wanted[:, None]))
        task = tasks[row]
        self._buyer.observe(task, self._workers[column], self._labels(task, self._workers[column]))
        np.add.at(self._per_task, task, 1)
        self._cap[tasks[~free.any(axis=1)]] = 0

    def _labels(self, tasks: IntArray, workers: IntArray) -> IntArray:
        questions = self._buyer.questions
        labels = np.full((len(tasks), len(questions)), NO_LABEL)
        for place, each in self._buyer.beliefs.estimates.items():
            labels[:, place] = each.draw_labels(self._truths[place][tasks], workers, self._rng)
        return np.where(applying(questions, labels), labels, NO_LABEL)
