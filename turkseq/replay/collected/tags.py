"""The tags are those that anyone gave."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions import NO_LABEL, Tags
from turkseq.replay.collected.asked import Asked
from turkseq.replay.recorded import Answers, Recorded, tags_in
from turkseq.tables.classes import class_index, classes_among


@dataclass(frozen=True)
class TagScore:
    tasks: int  # those with a reference answer
    micro_f1: float


def as_tags(record: Recorded, gold: Answers, truth: Answers | None) -> Asked[TagScore]:
    sets = list(map(tags_in, record.classes))
    given = [tag for own in sets for tag in own]
    tags, places = classes_among(given, "the tags", record.notes)
    if not tags:
        raise InputError("no answer has a tag")
    # Where nobody ever gives no tag, the form asked for at least one.
    at_least_one = all(sets) and all(map(tags_in, gold.by_row.values()))
    question = Tags(name="label", ask="Which tags?", tags=tuple(tags), at_least_one=at_least_one)
    place_of = dict(zip(given, places, strict=True))
    labels: IntArray = np.array(
        [question.label_of([place_of[tag] for tag in own]) for own in sets], question.label_type
    )
    known: IntArray = np.full(len(record.tasks), NO_LABEL, question.label_type)
    known[list(gold.by_row)] = _labels(question, gold)
    scorer = None
    if truth:
        if not any(reference := _labels(question, truth)):
            raise InputError(
                "there is no tag to score among the reference answers that are not given as gold"
            )
        scorer = partial(_score, question, list(truth.by_row), reference)
    return Asked(question, labels, known, scorer)


def _labels(question: Tags, answers: Answers) -> list[int]:
    def place(tag: str) -> int:
        if (found := class_index(tag, question.tags)) is None:
            raise InputError(
                f"{answers.name}: no vote has the tag {tag!r}; the tags are {some(question.tags, 12)}"
            )
        return found

    return [question.label_of(list(map(place, tags_in(answer)))) for answer in answers.by_row.values()]


def _score(question: Tags, rows: list[int], reference: list[int], posterior: FloatArray) -> TagScore:
    """A task with no result counts as having no tag."""
    chosen = [max(label, 0) for label in question.best(posterior[rows]).tolist()]
    hits = sum((ours & theirs).bit_count() for ours, theirs in zip(chosen, reference, strict=True))
    return TagScore(len(rows), 2 * hits / sum(label.bit_count() for label in chosen + reference))
