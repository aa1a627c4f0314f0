"""Which of two columns is better, or a tie."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from turkseq.questions.arrays import BoolArray, FloatArray, IntArray, np
from turkseq.questions.checks import check_names
from turkseq.questions.comparison import Interval, PositionBias, Standing
from turkseq.questions.question import NO_LABEL, Fields, Question, Unreadable

if TYPE_CHECKING:
    from turkseq.inference.estimate import Estimate, Given

FIRST, SECOND, TIE = VERDICTS = range(3)
SIDES = ("", "first", "second")  # the column that a worker saw on the left, where that is known
MOST_SYSTEMS = 200  # that are ranked: those with the most games


class Preference(Question, frozen=True, kw_only=True):
    """A label is a verdict, plus 3 times the place of its side among SIDES.

    A posterior is the verdicts' probabilities, and then their likelihoods.
    """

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

    @property
    def width(self) -> int:
        return 2 * len(self.options)

    def position_bias(self, labels: IntArray) -> PositionBias | None:
        from turkseq.inference.preferences import sides_chosen

        left, right = sides_chosen(labels)
        return PositionBias.of(left, left + right) if left + right else None

    def standings(self, posterior: FloatArray, first: Sequence[str], second: Sequence[str]) -> list[Standing]:
        """Rows with no result, with a blank name, or with one system on both sides are left out."""
        from turkseq.inference.bradley_terry import rank_systems

        rows = np.flatnonzero(~np.isnan(posterior[:, 0])).tolist()
        rows = [row for row in rows if first[row] and second[row] and first[row] != second[row]]
        busiest = dict(_games(rows, first, second).most_common(MOST_SYSTEMS))
        if not (rows := [row for row in rows if first[row] in busiest and second[row] in busiest]):
            return []
        games = _games(rows, first, second)
        places = {system: place for place, system in enumerate(sorted(games))}
        players = (np.array([places[names[row]] for row in rows]) for names in (first, second))
        ranking = rank_systems(next(players), next(players), posterior[rows, len(self.options) :])
        standings = (
            Standing(system, games[system], *(Interval(*figure[place].tolist()) for figure in ranking))
            for system, place in places.items()
        )
        return sorted(standings, key=lambda standing: standing.rank.value)

    def _predicted(self, labels: IntArray, confidence: FloatArray) -> FloatArray:
        return super()._predicted(labels % len(VERDICTS), confidence)


def _games(rows: list[int], first: Sequence[str], second: Sequence[str]) -> Counter[str]:
    return Counter(names[row] for names in (first, second) for row in rows)
