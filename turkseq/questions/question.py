"""What every kind of question supplies.

One person's answer to one question is a *label*: a whole number, whose meaning is the kind's own. It is sent
by a form as *fields*, and written in a table as *text*, which names the *options* that were chosen.

What is believed about a task is a row of a *posterior*, also in the kind's own terms. A row of NaN is no
result. The methods here take a row to start with the options' probabilities, and other kinds replace them.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, ClassVar, Self

import msgspec

from turkseq.base.strategy import MODELS
from turkseq.base.text import writable
from turkseq.questions.arrays import BoolArray, FloatArray, IntArray, np
from turkseq.questions.comparison import PositionBias, Standing

if TYPE_CHECKING:  # the engine and the tables are slow to import
    from turkseq.inference.estimate import Estimate, Given
    from turkseq.tables.output import Column

NO_LABEL = -1  # the question was not asked, or has no result

Labels = tuple[int, ...]  # one for each of a job's questions
Fields = Mapping[str, Sequence[str]]  # a posted form
OptionMoves = Sequence[int | None]  # where an edit puts each option; None removes it


class Unreadable(ValueError):
    """An answer that the question does not allow. The message says why."""


def plain(value: str) -> str:
    """A value as it survives XML attributes and a browser's form, which both change white space."""
    return " ".join(writable(value).split())


class Question(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind", tag=str.lower
):
    name: str  # of its form field, and of its columns in an export
    ask: str
    when: dict[str, tuple[str, ...]] = {}  # asked only if each of these questions got one of these options
    about: str | None = None  # the shown column that it concerns, if it concerns only one

    has_result: ClassVar[bool] = True
    takes_several: ClassVar[bool] = False  # options at once
    most_characters: ClassVar[int] = 0  # that a person may type
    models: ClassVar[tuple[str, ...]] = MODELS[:1]  # those that can fit it
    is_one_class: ClassVar[bool] = False  # as the papers' policies need
    unit: ClassVar[str] = ""  # of `distance`, where a wrong answer may be more or less wrong

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def options(self) -> tuple[str, ...]:
        """What can be chosen, by the names that a job file and an export use."""
        raise NotImplementedError

    @property
    def values(self) -> tuple[str, ...]:
        """What a form sends for each option."""
        return self.options

    @property
    def field_names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def chance(self) -> float:
        """The accuracy of someone who guesses."""
        return 1 / len(self.options)

    @property
    def scale_in_words(self) -> str:
        """What the options are, where that says more than a list of them."""
        return ""

    @property
    def none_value(self) -> str | None:
        """What a form sends to choose no option, where that is an answer."""
        return None

    @property
    def compared(self) -> tuple[str, ...]:
        """The columns that it compares. Workers see them shuffled, and never learn their names."""
        return ()

    @property
    def shows(self) -> tuple[str, ...]:
        """The item's columns that a worker must see to answer."""
        return self.compared if self.about is None else (self.about, *self.compared)

    @property
    def hides(self) -> tuple[str, ...]:
        """The item's columns that its results need, and that no worker may see."""
        return ()

    def with_columns_named(self, names: Mapping[str, str]) -> Self:
        """The question as workers get it, who know some columns by other names."""
        return msgspec.structs.replace(self, about=self.about and names.get(self.about, self.about))

    def check(self) -> None:
        """Raises InputError, naming the key, if a job file cannot ask this."""

    def check_answer(self, fields: Fields) -> None:
        """Raises Unreadable unless the form answers it."""
        if self.read(fields) == NO_LABEL:
            raise Unreadable("it needs an answer")

    def label_of(self, places: Sequence[int]) -> int:
        """The label that chooses the options at these places."""
        if len(set(places)) != 1:
            raise Unreadable("it takes exactly one answer")
        return places[0]

    def places_in(self, label: int) -> tuple[int, ...]:
        """The places of the options that a label chooses."""
        return (label,)

    def read(self, fields: Fields) -> int:
        """The label in a posted form, or NO_LABEL if it was left blank."""
        offered = list(map(plain, self.values))
        given = [value for value in map(plain, fields.get(self.name, ())) if value]
        if strays := [value for value in given if value not in offered]:
            raise Unreadable(f"{strays[0]!r} is not among its answers")
        return self.label_of([offered.index(value) for value in given]) if given else NO_LABEL

    def fields(self, label: int) -> dict[str, list[str]]:
        """The form that `read` takes for this label."""
        return {self.name: [self.values[place] for place in self.places_in(label)]}

    def chosen(self, label: int) -> tuple[str, ...]:
        return () if label == NO_LABEL else tuple(self.options[place] for place in self.places_in(label))

    def text(self, label: int) -> str:
        return "|".join(self.chosen(label))

    def value_of(self, label: int) -> object:
        """As Python's results give it."""
        return self.text(label)

    def is_right(self, label: int, known: int) -> bool:
        """Whether a quiz or an audit counts the label as the known answer."""
        return NO_LABEL not in (label, known) and bool(self._are_near(label, known))

    def are_right(self, labels: IntArray | int, known: IntArray | int) -> BoolArray:
        """The same for each pair. NO_LABEL is never right."""
        return np.asarray(self._are_near(labels, known) & (labels != NO_LABEL) & (known != NO_LABEL))

    def _are_near(self, labels: IntArray | int, known: IntArray | int) -> BoolArray | bool:
        return labels == known

    @property
    def wrong_means(self) -> str:
        """When `is_right` fails, in words, if that is not plain."""
        return ""

    def distance(self, labels: IntArray | int, others: IntArray | int) -> FloatArray:
        """How far apart two labels are, or each pair of two arrays."""
        return 1 - np.asarray(self._are_near(labels, others), np.float64)

    def continues(self, earlier: Self) -> bool:
        """Whether answers to the question before an edit can still mean something under this one."""
        return self.options == earlier.options

    def moved(self, label: int, moves: OptionMoves) -> int:
        """The same answer after an edit, or NO_LABEL if what it chose is gone."""
        (place,) = self.places_in(label)
        return NO_LABEL if (moved := moves[place]) is None else label - place + moved

    def fit(self, given: "Given") -> "Estimate":
        raise NotImplementedError

    @property
    def width(self) -> int:
        """Of a posterior."""
        return len(self.options)

    def best(self, posterior: FloatArray) -> IntArray:
        return np.where(np.isnan(posterior[:, 0]), NO_LABEL, self._probabilities(posterior).argmax(axis=1))

    def confidence(self, posterior: FloatArray) -> FloatArray:
        return np.asarray(reduce(np.maximum, self._probabilities(posterior).T))  # quicker than `max`

    def chance_right(self, posterior: FloatArray) -> FloatArray:
        """That `is_right` holds for the best label: what an audit should find."""
        return self.confidence(posterior)

    def chance_of(self, posterior: FloatArray, options: Sequence[str]) -> FloatArray:
        """The chance that the right answer chooses any of these."""
        return np.asarray(self._probabilities(posterior) @ np.isin(self.options, options))

    def figures(self, posterior: FloatArray) -> dict[str, FloatArray]:
        """The columns of an export that are the kind's own."""
        return {f"p_{option}": posterior[:, place] for place, option in enumerate(self.options)}

    def columns(self, posterior: FloatArray, n_labels: IntArray) -> "dict[str, Column]":
        """Of an export."""
        from turkseq.tables.output import picked

        best = self.best(posterior)
        labels, which = np.unique(best, return_inverse=True)
        texts = picked([self.text(label) for label in labels.tolist()], np.where(best == NO_LABEL, -1, which))
        confidence = self.confidence(posterior)
        return {"label": texts, "confidence": confidence, "n_labels": n_labels, **self.figures(posterior)}

    def position_bias(self, labels: IntArray) -> PositionBias | None:
        """From every vote's label. None unless some were given with a known side."""
        return None

    def standings(self, posterior: FloatArray, first: Sequence[str], second: Sequence[str]) -> list[Standing]:
        """The best first, given who made each of the two things that each row compares."""
        return []

    @property
    def prediction_width(self) -> int:
        return len(self.options)

    def as_prediction(self, labels: IntArray, confidence: FloatArray | None = None) -> FloatArray:
        """A model's rows, NaN for NO_LABEL. A label with no confidence, or with NaN, is taken at its word."""
        sure = np.ones(len(labels)) if confidence is None else np.nan_to_num(confidence, nan=1)
        return np.where((labels == NO_LABEL)[:, None], np.nan, self._predicted(labels, sure[:, None]))

    def predicted_by(self, posterior: FloatArray) -> FloatArray:
        """The rows of a model that knew as much."""
        return posterior[:, : self.prediction_width]

    def from_probabilities(self, shares: FloatArray) -> FloatArray:
        """A model's rows, from its probability for each option."""
        with np.errstate(invalid="ignore"):
            return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def from_numbers(self, numbers: FloatArray) -> FloatArray | None:
        """A model's rows, if it may answer with a number that lies between the options."""
        return None

    def _probabilities(self, posterior: FloatArray) -> FloatArray:
        return posterior[:, : len(self.options)]

    def _predicted(self, labels: IntArray, confidence: FloatArray) -> FloatArray:
        chosen = labels[:, None] == np.arange(len(self.options))
        return np.where(chosen, confidence, (1 - confidence) / max(len(self.options) - 1, 1))
