"""Fits all of a job's questions. It loads the engine, so the package itself does not import it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from turkseq.base.predictors import Predictions
from turkseq.base.strategy import Strategy
from turkseq.inference.estimate import Estimate, Given
from turkseq.inference.evidence import Records
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.predictions import covered
from turkseq.questions.arrays import BoolArray, FloatArray, IntArray
from turkseq.questions.outcome import applying, best_labels, conditions, confidences, least
from turkseq.questions.question import NO_LABEL, Question

Profiles = dict[int, FloatArray]  # of some workers, by the place of the question


@dataclass
class FormBeliefs:
    """Two-dimensional arrays are shaped (tasks, questions). A text question has a column, and no estimate."""

    questions: Sequence[Question]
    estimates: dict[int, Estimate]  # by the place of the question
    n_votes: IntArray
    known: BoolArray
    predicted: BoolArray
    upheld: dict[int, FloatArray]  # by place: rows that stand in for the estimate's, and NaN elsewhere

    @property
    def posteriors(self) -> list[FloatArray]:
        posteriors = [np.empty((len(self.known), 0))] * len(self.questions)
        for place, each in self.estimates.items():
            rows = self.upheld.get(place)
            posteriors[place] = (
                each.posterior if rows is None else np.where(np.isnan(rows), each.posterior, rows)
            )
        return posteriors

    @property
    def spoken_for(self) -> BoolArray:
        return np.asarray((self.n_votes > 0) | self.known | self.predicted)

    @property
    def applies(self) -> BoolArray:
        """Going by the results of the earlier questions."""
        labels = np.full(self.known.shape, NO_LABEL)
        if conditions(self.questions):
            labels = np.where(self.spoken_for, best_labels(self.questions, self.posteriors), NO_LABEL)
        return applying(self.questions, labels)

    @property
    def results(self) -> list[FloatArray]:
        """The posteriors, with NaN where a question does not apply, or nothing speaks for an answer."""
        has_result = (self.applies & self.spoken_for).T
        pairs = zip(has_result, self.posteriors, strict=True)
        return [np.where(tasks[:, None], rows, np.nan) for tasks, rows in pairs]

    @property
    def confidence(self) -> FloatArray:
        """Of each task: the least among the questions that apply."""
        return least(np.where(self.applies, confidences(self.questions, self.posteriors), np.nan))

    @property
    def checked(self) -> FloatArray:
        """How many of each worker's answers could be compared with other evidence."""
        return reduce(np.maximum, (each.checked for each in self.estimates.values()))

    @property
    def accuracy(self) -> FloatArray:
        return np.asarray(np.mean([each.accuracy for each in self.estimates.values()], axis=0))

    @property
    def skill(self) -> FloatArray:
        return np.asarray((self._shares() * [each.skill for each in self.estimates.values()]).sum(axis=0))

    @property
    def skill_error(self) -> FloatArray:
        errors = self._shares() * [each.skill_error for each in self.estimates.values()]
        return np.asarray(np.linalg.norm(errors, axis=0))

    def profiles(self, workers: IntArray) -> Profiles:
        return {place: each.profiles(workers) for place, each in self.estimates.items()}

    def gain(self, tasks: IntArray | slice, profiles: Profiles) -> FloatArray:
        """Of another whole answer, shaped (tasks, profiles). A question counts as far as it may apply."""
        chance = np.ones(self.known[tasks].shape)
        for place, earlier, options in conditions(self.questions):
            question, posterior = self.questions[earlier], self.estimates[earlier].posterior[tasks]
            chance[:, place] *= chance[:, earlier] * question.chance_of(posterior, options)
        gains = (
            each.gain(tasks, self.n_votes[tasks, place], profiles[place]) * chance[:, place, None]
            for place, each in self.estimates.items()
        )
        return reduce(np.add, gains)

    def welcome(self, n_workers: int) -> None:
        for each in self.estimates.values():
            each.welcome(n_workers)

    def absorb(self, votes: FormVotes) -> None:
        """Move only the posteriors that these votes touch."""
        for place, each in self.estimates.items():
            own = votes.on(place, len(self.questions[place].options))
            np.add.at(self.n_votes[:, place], own.task, 1)
            if len(own := own.take(~self.known[own.task, place])):
                each.absorb(own)
                if place in self.upheld:
                    self.upheld[place][own.task] = np.nan

    def of_tasks(self, tasks: IntArray) -> Self:
        """A copy about these tasks alone. It can absorb votes, but no refit can start from it."""
        return replace(
            self,
            estimates={place: each.of_tasks(tasks) for place, each in self.estimates.items()},
            n_votes=self.n_votes[tasks],
            known=self.known[tasks],
            predicted=self.predicted[tasks],
            upheld={place: rows[tasks] for place, rows in self.upheld.items()},
        )

    def _shares(self) -> FloatArray:
        """How much of each worker's record lies in each question."""
        checked = 1 + np.array([each.checked for each in self.estimates.values()])
        return np.asarray(checked / checked.sum(axis=0))


def fit_form(
    questions: Sequence[Question],
    model: str | Strategy,
    votes: FormVotes,
    known: IntArray | None = None,
    predictions: Predictions | None = None,
    records: Records | None = None,
    start: FormBeliefs | None = None,
) -> FormBeliefs:
    """`known` is shaped (tasks, questions). `records` are the workers' in earlier jobs.

    A worker's skill on the other questions is a record too. So with no `start`, the questions are fitted in
    turn, and all but the last once more.
    """
    known = np.full((votes.n_tasks, len(questions)), NO_LABEL) if known is None else known
    predictions = predictions or [{}] * len(questions)
    places = [place for place, question in enumerate(questions) if question.has_result]
    estimates = dict(start.estimates) if start else {}
    upheld = {}
    for place in places if start else places + places[:-1]:
        others = [each for at, each in estimates.items() if at != place]
        given = Given(
            votes.on(place, len(questions[place].options)),
            model,
            known[:, place],
            predictions[place],
            _joined(records, others, votes.n_workers),
            estimates.get(place),
        )
        estimates[place] = questions[place].fit(given)
        if given.predictions and len(given.votes) and np.ptp(given.votes.worker) == 0:
            upheld[place] = _one_persons_word(questions[place], given, estimates[place])
    predicted = np.column_stack([covered(models, votes.n_tasks) for models in predictions])
    return FormBeliefs(questions, estimates, votes.per_question(), known != NO_LABEL, predicted, upheld)


def _one_persons_word(question: Question, given: Given, estimate: Estimate) -> FloatArray:
    """The posterior without the models, on the tasks where they would overrule the only person who votes.

    That person defines the label, unless known answers can show that they err.
    """
    alone = question.fit(replace(given, predictions={}, start=None))
    overruled = question.best(alone.posterior) != question.best(estimate.posterior)
    overruled &= (given.votes.per_task() > 0) & ~alone.checked.any()
    return np.where(overruled[:, None], alone.posterior, np.nan)


def _joined(records: Records | None, others: list[Estimate], n_workers: int) -> Records | None:
    """One record for each worker, from earlier jobs and from the job's other questions."""
    if not others:
        return records
    total, count = np.zeros((2, n_workers))
    for skill, n_votes in [(each.skill, each.checked) for each in others] + ([records] if records else []):
        size = min(len(skill), n_workers)
        total[:size] += (np.nan_to_num(skill) * n_votes)[:size]
        count[:size] += n_votes[:size]
    return total / np.maximum(count, 1), count.round().astype(np.int64)
