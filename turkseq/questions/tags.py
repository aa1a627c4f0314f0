"""Any number of tags."""

from collections.abc import Sequence
from typing import Self

from msgspec import field

from turkseq.questions.question import NO_LABEL, Fields, OptionMoves, Question

MOST_TAGS = 62  # a stored label has 63 bits
NO_TAG = "(none)"  # a form's word for "none of these", which a blank form does not say


class Tags(Question, frozen=True, kw_only=True):
    """A label has one bit for each tag."""

    tags: tuple[str, ...]
    descriptions: dict[str, str] = field(default_factory=dict)  # by tag
    at_least_one: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        return self.tags

    @property
    def chance(self) -> float:
        return 1 / 2

    def label_of(self, places: Sequence[int]) -> int:
        return sum(1 << place for place in set(places))

    def places_in(self, label: int) -> tuple[int, ...]:
        return tuple(place for place in range(label.bit_length()) if label >> place & 1)

    def read(self, fields: Fields) -> int:
        says_none = not self.at_least_one and list(fields.get(self.name, ())) == [NO_TAG]
        return 0 if says_none else super().read(fields)

    def fields(self, label: int) -> dict[str, list[str]]:
        return super().fields(label) if label else {self.name: [NO_TAG]}

    def continues(self, earlier: Self) -> bool:
        return True

    def moved(self, label: int, moves: OptionMoves) -> int:
        places = [moved for place in self.places_in(label) if (moved := moves[place]) is not None]
        return NO_LABEL if self.at_least_one and not places else self.label_of(places)
