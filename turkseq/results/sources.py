"""Who stands behind each label."""

from enum import IntEnum

import numpy as np

from turkseq.base.predictors import has_prediction
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.questions import NO_LABEL
from turkseq.results.evidence import Evidence
from turkseq.results.wording import with_results
from turkseq.store.store import Store
from turkseq.store.tasks import sources_of_known


class Source(IntEnum):
    """An export writes the names in lower case."""

    CROWD = 0
    PREDICTION = 1
    KNOWN = 2
    REVIEW = 3
    AUDIT = 4


SOURCE_NAMES = [source.name.lower() for source in Source]
_KNOWN_BY = {"gold": Source.KNOWN, "review": Source.REVIEW, "audit": Source.AUDIT}


def label_sources(store: Store, evidence: Evidence) -> IntArray:
    """A Source for each task and question, or NO_LABEL. Where models have overruled every person who
    answered, the label is theirs."""
    labels, n_tasks = evidence.labels, evidence.job.n_tasks
    sources = np.full(labels.shape, Source.CROWD.value)
    for place, question in with_results(evidence.job.spec.questions):
        if (spoken_of := predicted(evidence, place)).any():
            votes = evidence.votes.on(place, len(question.options))
            agree = question.are_right(votes.label, labels[votes.task, place])
            given = np.bincount(votes.task[agree], minlength=n_tasks) > 0
            sources[spoken_of & ~given, place] = Source.PREDICTION
    known_by = np.full(n_tasks, Source.KNOWN.value)
    for task, who in sources_of_known(store, evidence.job.id):
        known_by[task] = _KNOWN_BY[who]
    sources = np.where(evidence.known == NO_LABEL, sources, known_by[:, None])
    return np.where(labels == NO_LABEL, NO_LABEL, sources)


def predicted(evidence: Evidence, place: int) -> BoolArray:
    """The tasks on which any model answers the question at this place."""
    spoken_of = np.zeros(evidence.job.n_tasks, np.bool_)
    for rows in evidence.predictions[place].values():
        spoken_of |= has_prediction(rows)
    return spoken_of


def seen_by_person(evidence: Evidence) -> BoolArray:
    """The tasks that someone has answered, usably or not, or given a known answer."""
    answered = np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks) > 0
    return np.asarray(answered | (evidence.known != NO_LABEL).any(axis=1))
