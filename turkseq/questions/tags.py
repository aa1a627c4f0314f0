"""Any number of tags."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from msgspec import field

from turkseq.base.errors import InputError
from turkseq.base.strategy import MODELS
from turkseq.questions.arrays import BoolArray, FloatArray, IntArray, np
from turkseq.questions.checks import check_descriptions, check_names
from turkseq.questions.question import NO_LABEL, Fields, OptionMoves, Question

if TYPE_CHECKING:
    from turkseq.inference.estimate import Estimate, Given

MOST_TAGS = 62  # a stored label has 63 bits
NO_TAG = "(none)"  # a form's word for "none of these", which a blank form does not say


class Tags(Question, frozen=True, kw_only=True):
    """A label has one bit for each tag, and a posterior a probability.

    With more than MOST_TAGS, which no job may have, arrays of labels hold Python's own integers.
    """

    tags: tuple[str, ...]
    descriptions: dict[str, str] = field(default_factory=dict)  # by tag
    at_least_one: bool = False

    takes_several: ClassVar[bool] = True
    models: ClassVar[tuple[str, ...]] = MODELS
    unit: ClassVar[str] = "tag"

    @property
    def options(self) -> tuple[str, ...]:
        return self.tags

    @property
    def chance(self) -> float:
        return 1 / 2

    @property
    def none_value(self) -> str | None:
        return None if self.at_least_one else NO_TAG

    def check(self) -> None:
        check_names("tags", self.tags, 1 + self.at_least_one, MOST_TAGS)
        check_descriptions(self.descriptions, self.tags)
        if NO_TAG in map(str.casefold, self.tags):
            raise InputError(f"tags: leave out {NO_TAG!r}, which the form offers by itself")

    def label_of(self, places: Sequence[int]) -> int:
        return sum(1 << place for place in set(places))

    def places_in(self, label: int) -> tuple[int, ...]:
        return tuple(place for place in range(label.bit_length()) if label >> place & 1)

    def read(self, fields: Fields) -> int:
        says_none = not self.at_least_one and list(fields.get(self.name, ())) == [NO_TAG]
        return 0 if says_none else super().read(fields)

    def fields(self, label: int) -> dict[str, list[str]]:
        return super().fields(label) if label else {self.name: [NO_TAG]}

    def value_of(self, label: int) -> list[str]:
        return list(self.chosen(label))

    @property
    def wrong_means(self) -> str:
        return "any tag differs"

    def distance(self, labels: IntArray | int, others: IntArray | int) -> FloatArray:
        return np.asarray(np.bitwise_count(np.asarray(labels ^ others, self.label_type)), np.float64)

    def continues(self, earlier: Self) -> bool:
        return True

    def moved(self, label: int, moves: OptionMoves) -> int:
        places = [moved for place in self.places_in(label) if (moved := moves[place]) is not None]
        return NO_LABEL if self.at_least_one and not places else self.label_of(places)

    def fit(self, given: "Given") -> "Estimate":
        from turkseq.inference.tags import fit_tags

        return fit_tags(given, self.at_least_one)

    def best(self, posterior: FloatArray) -> IntArray:
        bits: IntArray = np.array([1 << place for place in range(len(self.tags))], self.label_type)
        return np.where(np.isnan(posterior[:, 0]), NO_LABEL, self._chosen(posterior) @ bits)

    def confidence(self, posterior: FloatArray) -> FloatArray:
        """Of the tag that is most in doubt."""
        return np.asarray(self._each_right(posterior).min(axis=1))

    def chance_right(self, posterior: FloatArray) -> FloatArray:
        return np.asarray(self._each_right(posterior).prod(axis=1))

    def chance_of(self, posterior: FloatArray, options: Sequence[str]) -> FloatArray:
        return np.asarray(1 - (1 - posterior[:, np.isin(self.options, options)]).prod(axis=1))

    def from_probabilities(self, shares: FloatArray) -> FloatArray:
        return shares

    @property
    def label_type(self) -> type:
        return np.int64 if len(self.tags) <= MOST_TAGS else object

    def _chosen(self, posterior: FloatArray) -> BoolArray:
        chosen = posterior > 0.5
        if self.at_least_one:
            chosen |= (posterior == posterior.max(axis=1, keepdims=True)) & (posterior > 0)
        return chosen

    def _each_right(self, posterior: FloatArray) -> FloatArray:
        return np.where(self._chosen(posterior), posterior, 1 - posterior)

    def _predicted(self, labels: IntArray, confidence: FloatArray) -> FloatArray:
        return np.where(labels[:, None] >> np.arange(len(self.tags)) & 1, confidence, 1 - confidence)
