"""One job's beliefs and policy, kept in memory between rounds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Protocol

import numpy as np

from turkseq.base.predictors import Predictions, has_prediction
from turkseq.base.strategy import Strategy
from turkseq.inference.votes import UNKNOWN, BoolArray, FloatArray, IntArray
from turkseq.policy import checks, raykar, value
from turkseq.policy.calls import Calls, Source, worth_making
from turkseq.policy.crowdinc import CrowdInc
from turkseq.policy.default import Default
from turkseq.policy.fixed import Fixed
from turkseq.policy.history import History
from turkseq.policy.orders import Plan, Situation
from turkseq.policy.round import Round
from turkseq.questions import Question
from turkseq.questions.fitting import FormBeliefs, fit_form
from turkseq.questions.outcome import complete

# Refits come as the votes grow by a share, so their cost per vote does not grow with the job.
_WARM_GROWTH = 1.02
_COLD_GROWTH = 1.5


class Policy(Protocol):
    def rank(self, round: Round) -> IntArray: ...

    def plan(self, round: Round) -> Plan: ...


_POLICIES: dict[str, Callable[[], Policy]] = {
    "default": Default,
    "fixed": Fixed,
    "random": raykar.Random,
    "welinder": raykar.Welinder,
    "lindley": lambda: raykar.Greedy(value.lindley_information),
    "okg": lambda: raykar.Greedy(value.optimistic_gain),
    "crowdinc": CrowdInc,
}


class Buyer:
    """Tell it what happened, call `infer`, then ask it to rank and plan. A seed repeats its choices."""

    def __init__(self, strategy: Strategy, questions: Sequence[Question]) -> None:
        self.strategy, self.questions = strategy, questions
        self._policy = _POLICIES[strategy.policy]()
        self.history = History(len(questions))
        self._known = np.zeros((0, len(questions)), dtype=np.int64)
        self._settled = np.zeros(0, dtype=bool)  # the tasks whose whole answer is known
        self._predictions: Predictions = [{}] * len(questions)
        self._answered: dict[str, BoolArray] = {}  # by model, as of the last refit
        self._records = np.zeros(0), np.zeros(0, dtype=np.int64)
        self._beliefs: FormBeliefs | None = None
        self._stale = False  # something other than votes has changed
        self._held = False
        # These two are read through more than the posterior, or have no likelihood to absorb a vote with.
        self._absorbs = strategy.model not in ("majority", "difficulty")
        self._cold_at = self._warm_at = self._absorbed = 0  # numbers of votes

    def add_tasks(self, count: int) -> None:
        if not count:
            return
        more = (0, count), (0, 0)
        self._predictions = [
            {name: np.pad(rows, more, constant_values=np.nan) for name, rows in models.items()}
            for models in self._predictions
        ]
        self._known = np.pad(self._known, more, constant_values=UNKNOWN)
        self._settled = np.pad(self._settled, (0, count))
        self.history.add_tasks(count)
        self._stale = True

    def predict(self, predictions: Predictions) -> None:
        """Replaces all predictions. Each array has a row for every task so far."""
        self._predictions, self._stale = predictions, True

    def know(self, tasks: IntArray, labels: IntArray) -> None:
        """`labels` is shaped (tasks, questions)."""
        self._stale |= bool((self._known[tasks] != labels).any())
        self._known[tasks], self._settled[tasks] = labels, complete(self.questions, labels)

    def remember(self, workers: IntArray, skill: FloatArray, n_votes: IntArray) -> None:
        """Records from earlier jobs, for the next refit. Skill 0 is guessing and 1 is perfect."""
        self.history.meet(np.asarray(workers))
        more = 0, self.history.n_workers - len(self._records[0])
        self._records = np.pad(self._records[0], more), np.pad(self._records[1], more)
        self._records[0][workers], self._records[1][workers] = skill, n_votes

    def observe(
        self, task: IntArray, worker: IntArray, labels: IntArray, seconds: FloatArray | None = None
    ) -> None:
        """Answers in order of arrival, with `labels` shaped (answers, questions).

        One with no label is unusable: no vote, but that worker had that task.
        """
        rows = np.vstack([task, worker, np.transpose(labels)], dtype=np.int64)
        self.history.add_answers(rows, None if seconds is None else np.asarray(seconds, dtype=np.float64))

    def declined(self, task: IntArray, worker: IntArray) -> None:
        """Single workers who were asked and said no. They are not asked for those tasks again."""
        self.history.add_declines(task, worker)

    def hold(self, beliefs: FormBeliefs) -> None:
        """Take these beliefs for the votes so far and refit no more, if the model can absorb later votes."""
        if self._absorbs:
            self._beliefs, self._absorbed, self._held = beliefs, self.history.n_votes, True

    def infer(self, full: bool = False) -> None:
        history, growth = self.history, _WARM_GROWTH if self._absorbs else 1
        if self._held:
            self._absorb()
        elif full or self._beliefs is None or history.n_votes > _COLD_GROWTH * self._cold_at:
            self._refit(None)
            self._cold_at = history.n_votes
        elif self._stale or history.n_votes > growth * self._warm_at:
            self._refit(self._beliefs)
        else:
            self._absorb()

    @property
    def beliefs(self) -> FormBeliefs:
        return self._beliefs or self._refit(None)

    def rank_workers(self, situation: Situation) -> IntArray:
        """A list level for each worker of the situation."""
        return self._policy.rank(self._round(situation))

    def plan(self, situation: Situation) -> Plan:
        if situation.awaited is not None:
            situation = replace(situation, headroom=situation.headroom * ~situation.awaited)
        round = self._round(situation)
        return checks.with_checks(round, round.paced(self._policy.plan(round)))

    def calls(self, situation: Situation, sources: Sequence[Source], money: float) -> Calls:
        """The calls that are worth their price now. `money` is what the budget has left, in labels."""
        return worth_making(self._round(situation), sources, money)

    def _absorb(self) -> None:
        self.beliefs.welcome(self.history.n_workers)
        if len(fresh := self.history.votes(since=self._absorbed)):
            self.beliefs.absorb(fresh)
        self._absorbed = self.history.n_votes

    def _refit(self, start: FormBeliefs | None) -> FormBeliefs:
        history = self.history
        self._beliefs = fit_form(
            self.questions,
            self.strategy,
            history.votes(),
            self._known,
            self._predictions,
            self._records,
            start,
        )
        self._answered = {}
        for name, rows in chain.from_iterable(models.items() for models in self._predictions):
            self._answered[name] = has_prediction(rows) | self._answered.get(name, False)
        self._stale, self._warm_at, self._absorbed = False, history.n_votes, history.n_votes
        return self._beliefs

    def _round(self, situation: Situation) -> Round:
        self.history.meet(np.array([len(situation.offers) - 1]))
        self.beliefs.welcome(self.history.n_workers)
        return Round(self.strategy, situation, self.beliefs, self.history, self._settled, self._answered)
