"""Where workers' answers differ from the job's labels."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from turkseq.inference.votes import IntArray
from turkseq.questions import NO_LABEL, Question
from turkseq.results.evidence import Evidence
from turkseq.results.sources import predicted


class ConfusionCell(Struct, frozen=True):
    label: str  # the job's; empty for a tag that the worker added
    answer: str  # the worker's; empty for a tag that they missed
    votes: int
    question: str
    right: bool


class Compared(NamedTuple):
    """Votes on one question, each beside its task's label."""

    task: IntArray
    worker: IntArray
    answer: IntArray
    label: IntArray


def compared(evidence: Evidence, place: int) -> Compared:
    """A vote with nothing else to go by is left out, since the label only repeats it."""
    votes = evidence.votes.on(place, len(evidence.job.spec.questions[place].options))
    known = evidence.known[:, place]
    labels = np.where(known == NO_LABEL, evidence.labels[:, place], known)  # gold items too
    seconded = (votes.per_task() > 1) | (known != NO_LABEL) | predicted(evidence, place)
    votes = votes.take((seconded & (labels != NO_LABEL))[votes.task])
    return Compared(votes.task, votes.worker, votes.label, labels[votes.task])


def confusions(question: Question, votes: Compared) -> dict[int, list[ConfusionCell]]:
    """For each worker, their votes counted by the job's label and their own answer, the commonest first."""
    pairs, pair = distinct_pairs(votes.label, votes.answer)
    cells = [_cells(question, label, answer) for label, answer in pairs.tolist()]
    groups, sizes = np.unique(votes.worker * len(pairs) + pair, return_counts=True)
    counts: dict[int, Counter[tuple[str, str, bool]]] = {}
    for group, size in zip(groups.tolist(), sizes.tolist(), strict=True):
        worker, which = divmod(group, len(pairs))
        own = counts.get(worker) or counts.setdefault(worker, Counter())
        for cell in cells[which]:
            own[cell] += size
    name = question.name
    return {
        worker: [
            ConfusionCell(label, answer, n, name, right) for (label, answer, right), n in own.most_common()
        ]
        for worker, own in counts.items()
    }


def distinct_pairs(first: IntArray, second: IntArray) -> tuple[IntArray, IntArray]:
    """As (pairs, 2), and which of them each row is. `np.unique` along an axis takes ten times as long."""
    values = np.union1d(np.unique(first), np.unique(second))
    codes, which = np.unique(
        values.searchsorted(first) * len(values) + values.searchsorted(second), return_inverse=True
    )
    return values[np.column_stack(np.divmod(codes, max(1, len(values))))], which


def _cells(question: Question, label: int, answer: int) -> list[tuple[str, str, bool]]:
    """One option in place of another is a confusion. Any others were missed or added."""
    true, given = question.chosen(label), question.chosen(answer)
    missed, added = [each for each in true if each not in given], [each for each in given if each not in true]
    cells = [(each, each, True) for each in true if each in given]
    if len(missed) == len(added) == 1:
        return [*cells, (missed[0], added[0], question.is_right(answer, label))]
    return [*cells, *((each, "", False) for each in missed), *(("", each, False) for each in added)]
