"""A simulated crowd that answers every kind of question."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from turkseq.inference.form_votes import FormVotes
from turkseq.questions import NO_LABEL, Choice, Preference, Rating, Tags
from turkseq.questions.outcome import applying

CHOICE = Choice(name="topic", ask="?", classes=("a", "b", "c"))
TAGS = Tags(name="faults", ask="?", tags=tuple("uvwxyz"))
STARS = Rating(name="stars", ask="?", scale=(Decimal(1), Decimal(5)))
PERCENT = Rating(name="percent", ask="?", scale=(Decimal(0), Decimal(100)))
PREFERENCE = Preference(name="better", ask="?", between=("a", "b"), systems=("made_a", "made_b"))
FORMS = {
    "choice": [CHOICE],
    "tags": [TAGS],
    "rating, 1 to 5": [STARS],
    "rating, 0 to 100": [PERCENT],
    "preference": [PREFERENCE],
    "four questions": [PREFERENCE, STARS, TAGS, CHOICE],
}

_NOISE, _BIAS = 0.1, 0.06  # of a careful rating and of a worker's level, in lengths of the scale


class Simulated(NamedTuple):
    votes: FormVotes
    truth: np.ndarray  # (tasks, questions). A rating's lies between the steps


def simulated_form(questions, skill, tasks=400, overlap=3, *, lean=0.0, seed=0):
    """A worker knows each answer with probability `skill`, or else guesses.

    `lean` is the chance that they choose the left of a comparison without looking.
    """
    rng, skill = np.random.default_rng(seed), np.asarray(skill)
    task = np.repeat(np.arange(tasks), overlap)
    worker = np.argsort(rng.random((tasks, len(skill))), axis=1)[:, :overlap].ravel()
    truth, labels = np.empty((tasks, len(questions))), np.empty((len(task), len(questions)), np.int64)
    for place, question in enumerate(questions):
        truth[:, place] = _truth(question, tasks, rng)
        knows, guess = rng.random(len(task)) < skill[worker], _truth(question, len(task), rng, evenly=True)
        labels[:, place] = _answers(question, np.where(knows, truth[task, place], guess), worker, lean, rng)
    labels[~applying(questions, labels)] = NO_LABEL
    return Simulated(FormVotes(task, worker, labels, tasks, len(skill)), truth)


def _truth(question, tasks, rng, evenly=False):
    k = len(question.options)
    if question.kind == "rating":
        return rng.beta(2, 2, tasks) * question.n_steps
    if question.kind == "tags":
        return (rng.random((tasks, k)) < np.linspace(0.05, 0.5, k)) @ (1 << np.arange(k))
    shares = np.array([0.6, 0.25, 0.15] if question.kind == "preference" and not evenly else np.ones(k))[:k]
    return rng.choice(k, tasks, p=shares / shares.sum())


def _answers(question, meant, worker, lean, rng):
    if question.kind == "rating":
        level = rng.normal(0, _BIAS, worker.max() + 1)
        error = (level - level.mean())[worker] + rng.normal(0, _NOISE, len(worker))
        return (meant + error * question.n_steps).clip(0, question.n_steps).round()
    if question.kind == "preference":
        left = rng.integers(2, size=len(worker))
        return np.where(rng.random(len(worker)) < lean, left, meant) + 3 * (1 + left)
    return meant
