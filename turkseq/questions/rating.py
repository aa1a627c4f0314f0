"""A point on a scale, where a near miss is a small error."""

from decimal import Decimal

from msgspec import field

from turkseq.questions.question import Question

_NEAR = 0.25  # of the scale's length: one point on a scale of five


class Rating(Question, frozen=True, kw_only=True):
    """A label is the number of steps from the scale's low end."""

    scale: tuple[Decimal, Decimal]
    step: Decimal = Decimal(1)
    descriptions: dict[str, str] = field(default_factory=dict)  # by point

    @property
    def n_steps(self) -> int:
        return int((self.scale[1] - self.scale[0]) / self.step)

    @property
    def options(self) -> tuple[str, ...]:
        points = (self.scale[0] + steps * self.step for steps in range(self.n_steps + 1))
        return tuple(f"{point.normalize():f}" for point in points)

    @property
    def chance(self) -> float:
        return 1 - (1 - _NEAR) ** 2

    def is_right(self, label: int, known: int) -> bool:
        return abs(label - known) <= _NEAR * self.n_steps
