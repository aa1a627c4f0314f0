"""The result for each task, as Python gets it from a job or from `aggregate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.text import some, suggestion
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions import NO_LABEL, Question
from turkseq.replay.collected import AnyScore
from turkseq.tables.frames import DataFrame, to_frame
from turkseq.tables.output import Column, Inputs, write_table


@dataclass(frozen=True)
class Labelled:
    """One question's results."""

    question: Question
    posterior: FloatArray = field(repr=False)  # NaN where a task has no label
    n_labels: IntArray = field(repr=False)
    prefix: str = ""  # of its columns, where a job has several questions
    beside: Mapping[str, Column] = field(default_factory=dict, repr=False)  # more columns, or replacements
    classes: Sequence[Any] = field(default=(), repr=False)  # its options as Python gave them, if not as text

    @property
    def values(self) -> list[Any]:
        """Each task's label, or None."""
        value_of = self.classes.__getitem__ if self.classes else self.question.value_of
        best = self.question.best(self.posterior).tolist()
        return [None if label == NO_LABEL else value_of(label) for label in best]

    @property
    def columns(self) -> dict[str, Column]:
        own = {**self.question.columns(self.posterior, self.n_labels), **self.beside}
        return {self.prefix + name: cells for name, cells in own.items()}


@dataclass(frozen=True, kw_only=True)
class Results:
    """With several questions, `results[name]` holds those of one."""

    tasks: Sequence[Any] = field(repr=False)
    parts: Sequence[Labelled]
    worker_accuracy: dict[Any, float] = field(repr=False)  # estimated, for those who voted
    notes: list[str]  # what was left out of the input, and why
    score: AnyScore | None = None  # against `truth`, on the tasks that were not given as gold
    columns_used: list[str] = field(default_factory=list, repr=False)  # how each kind of file was read
    more_columns: Mapping[str, Column] = field(default_factory=dict, repr=False)  # a job's, as in `export`

    @property
    def questions(self) -> list[str]:
        return [part.question.name for part in self.parts]

    def __getitem__(self, name: str) -> Self:
        if name not in self.questions:
            raise KeyError(f"no question with a result is {name!r}; {suggestion(str(name), self.questions)}")
        return replace(self, parts=[self.parts[self.questions.index(name)]])

    @property
    def labels(self) -> dict[Any, Any]:
        """Of the tasks that have one. With several questions it is a dict, by their names."""
        if len(self.parts) == 1:
            pairs = zip(self.tasks, self._only.values, strict=True)
            return {task: value for task, value in pairs if value is not None}
        each = {name: self[name].labels for name in self.questions}
        whole = {task: {name: own[task] for name, own in each.items() if task in own} for task in self.tasks}
        return {task: answers for task, answers in whole.items() if answers}

    @property
    def confidence(self) -> dict[Any, float]:
        """With several questions, that of the one most in doubt."""
        least = np.fmin.reduce([part.question.confidence(part.posterior) for part in self.parts])
        return {self.tasks[row]: float(least[row]) for row in np.flatnonzero(~np.isnan(least)).tolist()}

    @property
    def classes(self) -> Sequence[Any]:
        return self._only.classes or list(self._only.question.options)

    @property
    def n_labels(self) -> IntArray:
        return np.asarray(np.max([part.n_labels for part in self.parts], axis=0))

    @property
    def figures(self) -> dict[str, FloatArray]:
        """The kind's own columns, such as a rating's score, low and high."""
        return self._only.question.figures(self._only.posterior)

    @property
    def probabilities(self) -> FloatArray:
        """(tasks, classes), with NaN where nothing speaks for a task."""
        figures, names = self.figures, [f"p_{option}" for option in self._only.question.options]
        if names[0] not in figures:
            raise InputError(
                f"a {self._only.question.kind} has no probabilities; `figures` has {some(figures)}"
            )
        return np.column_stack([figures[name] for name in names])

    def write(self, path: str | PathLike[str], *, inputs: Inputs = ()) -> None:
        """In the format that the suffix names. It refuses to replace any of `inputs`."""
        write_table(Path(path), self.columns | {"task": list(map(str, self.tasks))}, inputs=inputs)

    def to_pandas(self) -> DataFrame:
        """The columns that `write` writes. Tasks and single labels keep their types."""
        single = [part for part in self.parts if not part.question.takes_several]
        return to_frame(self.columns | {f"{part.prefix}label": part.values for part in single})

    @property
    def columns(self) -> dict[str, Column]:
        own = {name: cells for part in self.parts for name, cells in part.columns.items()}
        return {"task": self.tasks, **own, **self.more_columns}

    @property
    def _only(self) -> Labelled:
        if len(self.parts) > 1:
            raise InputError(f"there are several questions: pick one, as in results[{self.questions[0]!r}]")
        return self.parts[0]
