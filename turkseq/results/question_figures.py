"""Each question's figures in a job's report."""

import numpy as np
from msgspec import Struct

from turkseq.inference import Votes
from turkseq.questions import NO_LABEL, Question
from turkseq.questions.comparison import PositionBias, Standing
from turkseq.results.comparisons import position_bias, standings
from turkseq.results.confusions import distinct_pairs
from turkseq.results.evidence import Evidence
from turkseq.store.store import Store


class Agreement(Struct, frozen=True):
    items: int
    share: float  # of pairs in which one vote would count as right, given the other
    alpha: float | None  # Krippendorff's


class QuestionFigures(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    ask: str
    wrong_means: str  # when two answers count as differing, where that is not plain
    labelled: int
    classes: dict[str, int]  # the labels that choose each option
    mean_score: float | None
    agreement: Agreement | None
    position_bias: PositionBias | None
    systems: list[Standing]  # the best first


def question_figures(store: Store, evidence: Evidence, place: int) -> QuestionFigures:
    question, labels = evidence.job.spec.questions[place], evidence.labels[:, place]
    labelled, classes = labels != NO_LABEL, dict.fromkeys(question.options, 0)
    for label, items in np.column_stack(np.unique(labels, return_counts=True)).tolist():
        for option in question.chosen(label):
            classes[option] += items
    scores = question.figures(evidence.beliefs.posteriors[place][labelled]).get("score", ())
    votes = evidence.votes.on(place, len(question.options))
    return QuestionFigures(
        name=question.name,
        kind=question.kind,
        ask=question.ask,
        wrong_means=question.wrong_means,
        labelled=int(labelled.sum()),
        classes=classes,
        mean_score=float(np.mean(scores)) if len(scores) else None,
        agreement=agreement(question, votes.take(~evidence.left_out[votes.task])),
        position_bias=position_bias(evidence, place),
        systems=standings(store, evidence, place),
    )


def agreement(question: Question, votes: Votes) -> Agreement | None:
    """On each task's first two votes, since further ones are bought mostly where people disagree.

    Alpha takes the squared distance between two answers written as predictions. That is Krippendorff's
    nominal metric for classes and his interval metric for a scale, and it counts the tags that differ.
    """
    counts = votes.per_task()
    starts = (counts.cumsum() - counts)[counts > 1]
    if not len(starts):
        return None
    first, second = votes.label[np.argsort(votes.task, kind="stable")[[starts, starts + 1]]]
    pairs, which = distinct_pairs(first, second)
    times, points = np.bincount(which), np.array([question.as_prediction(labels) for labels in pairs.T])
    observed = np.average(((points[0] - points[1]) ** 2).sum(axis=1), weights=times)
    centre = np.average(points.mean(axis=0), axis=0, weights=times)
    by_chance = 2 * ((points - centre) ** 2).sum(axis=(0, 2)) @ times / (2 * len(first) - 1)
    alpha = float(1 - observed / by_chance) if by_chance > 0 else None
    return Agreement(len(first), float(question.are_right(first, second).mean()), alpha)
