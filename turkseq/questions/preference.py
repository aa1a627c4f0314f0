"""Which of two columns is better, or a tie."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from turkseq.questions.arrays import BoolArray, FloatArray, IntArray
from turkseq.questions.checks import check_names
from turkseq.questions.question import NO_LABEL, Fields, Question, Unreadable

if TYPE_CHECKING:
    from turkseq.inference.estimate import Estimate, Given

FIRST, SECOND, TIE = VERDICTS = range(3)
SIDES = ("", "first", "second")  # the column that a worker saw on the left, where that is known


class Preference(Question, frozen=True, kw_only=True):
    """A label is a verdict, plus 3 times the place of its side among SIDES."""

    between: tuple[str, str]
    systems: tuple[str, str] | None = None  # hidden columns that name who made each of the two
    ties: bool = True

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.between, "tie") if self.ties else self.between

    @property
    def values(self) -> tuple[str, ...]:
        """A column's name may give its system away."""
        return ("first", "second", "tie")[: len(self.options)]

    @property
    def left_field(self) -> str:
        return f"{self.name}-left"

    @property
    def field_names(self) -> tuple[str, ...]:
        return self.name, self.left_field

    @property
    def compared(self) -> tuple[str, ...]:
        return self.between

    @property
    def hides(self) -> tuple[str, ...]:
        return self.systems or ()

    def with_columns_named(self, names: Mapping[str, str]) -> Self:
        first, second = (names.get(column, column) for column in self.between)
        return replace(super().with_columns_named(names), between=(first, second), systems=None)

    def check(self) -> None:
        check_names("between", self.options, 2, 3)
        if self.systems:
            check_names("systems", self.systems, 2, 2)

    def places_in(self, label: int) -> tuple[int, ...]:
        return (label % len(VERDICTS),)

    def read(self, fields: Fields) -> int:
        if (side := "".join(fields.get(self.left_field, ()))) not in SIDES:
            raise Unreadable(f"{side!r} is not a side")
        verdict = super().read(fields)
        return NO_LABEL if verdict == NO_LABEL else verdict + len(VERDICTS) * SIDES.index(side)

    def fields(self, label: int) -> dict[str, list[str]]:
        side = SIDES[label // len(VERDICTS)]
        return super().fields(label) | ({self.left_field: [side]} if side else {})

    def _are_near(self, labels: IntArray | int, known: IntArray | int) -> BoolArray | bool:
        return labels % len(VERDICTS) == known % len(VERDICTS)

    def fit(self, given: "Given") -> "Estimate":
        from turkseq.inference.preferences import fit_preferences

        return fit_preferences(given)

    def _predicted(self, labels: IntArray, confidence: FloatArray) -> FloatArray:
        return super()._predicted(labels % len(VERDICTS), confidence)
