"""A point on a scale, where a near miss is a small error."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, ClassVar

from msgspec import field

from turkseq.base.errors import InputError
from turkseq.base.intervals import Z_95
from turkseq.questions.arrays import BoolArray, FloatArray, IntArray, np
from turkseq.questions.checks import check_descriptions
from turkseq.questions.question import NO_LABEL, Question

if TYPE_CHECKING:
    from turkseq.inference.estimate import Estimate, Given

MOST_STEPS = 1000
_NEAR = 0.25  # of the scale's length: one point on a scale of five


class Rating(Question, frozen=True, kw_only=True):
    """A label is the number of steps from the scale's low end.

    A posterior is a score, its standard error, and the spread of an expert's rating about it. A prediction is
    one number. Those are in steps too.
    """

    scale: tuple[Decimal, Decimal]
    step: Decimal = Decimal(1)
    descriptions: dict[str, str] = field(default_factory=dict)  # by point

    unit: ClassVar[str] = "point"

    def __post_init__(self) -> None:
        """The site decodes questions from any requester's HIT, so an endless scale is never built."""
        (low, high), step = self.scale, self.step
        if not all(n.is_finite() and abs(n) <= 10**9 and n == round(n, 6) for n in (low, high, step)):
            raise InputError("scale, step: use numbers up to a billion, with up to 6 decimals")
        if low >= high:
            raise InputError("scale: give its low end and then its high end, as in [1, 5]")
        if step <= 0 or (high - low) % step:
            raise InputError(f"step: steps of {step} do not lead from {low} to {high}")
        if (count := self.n_steps) > MOST_STEPS:
            raise InputError(f"scale: it has {count:,} steps, and the limit is {MOST_STEPS:,}; raise `step`")

    def check(self) -> None:
        check_descriptions(self.descriptions, self.options)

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

    @property
    def scale_in_words(self) -> str:
        return f"a number from {self.options[0]} to {self.options[-1]}, in steps of {self.step.normalize():f}"

    def value_of(self, label: int) -> float:
        return float(self.scale[0] + label * self.step)

    def _are_near(self, labels: IntArray | int, known: IntArray | int) -> BoolArray | bool:
        return (labels <= known + self._near) & (known <= labels + self._near)

    @property
    def wrong_means(self) -> str:
        return f"off by more than {(self._near * self.step).normalize():f}" if self._near else ""

    def distance(self, labels: IntArray | int, others: IntArray | int) -> FloatArray:
        return np.asarray(np.abs(labels - others) * float(self.step))

    def fit(self, given: "Given") -> "Estimate":
        from turkseq.inference.ratings import fit_ratings

        return fit_ratings(given, self._near)

    @property
    def width(self) -> int:
        return 3

    def best(self, posterior: FloatArray) -> IntArray:
        return np.nan_to_num(np.floor(posterior[:, 0] + 0.5), nan=NO_LABEL).astype(np.int64)

    def confidence(self, posterior: FloatArray) -> FloatArray:
        """That an expert's rating would be near the label."""
        best, (score, _, spread) = self.best(posterior), posterior.T
        return self._between(best - self._near, best + self._near, score, spread)

    def chance_of(self, posterior: FloatArray, options: Sequence[str]) -> FloatArray:
        places, (score, error, _) = np.flatnonzero(np.isin(self.options, options)).tolist(), posterior.T
        return np.asarray(np.sum([self._between(at, at, score, error) for at in places], axis=0))

    def figures(self, posterior: FloatArray) -> dict[str, FloatArray]:
        score, error, _ = posterior.T
        steps = {"score": score, "low": score - Z_95 * error, "high": score + Z_95 * error}
        low_end, step = float(self.scale[0]), float(self.step)
        return {name: low_end + step * column.clip(0, self.n_steps) for name, column in steps.items()}

    @property
    def prediction_width(self) -> int:
        return 1

    def from_probabilities(self, shares: FloatArray) -> FloatArray:
        return super().from_probabilities(shares) @ np.arange(self.n_steps + 1.0)[:, None]

    def from_numbers(self, numbers: FloatArray) -> FloatArray:
        return ((numbers[:, None] - float(self.scale[0])) / float(self.step)).clip(0, self.n_steps)

    def _predicted(self, labels: IntArray, confidence: FloatArray) -> FloatArray:
        return labels[:, None].astype(np.float64)

    @property
    def _near(self) -> int:
        """The most steps by which a label may miss and still count as right."""
        return int(_NEAR * self.n_steps)

    def _between(
        self, low: IntArray | int, high: IntArray | int, mean: FloatArray, spread: FloatArray
    ) -> FloatArray:
        """The chance that a normal value is nearest to one of these labels."""
        spread = np.maximum(spread, 1e-9)
        under = np.where(low > 0, _normal_below((low - 0.5 - mean) / spread), 0)
        over = np.where(high < self.n_steps, _normal_below((mean - high - 0.5) / spread), 0)
        return np.where(np.isnan(mean), np.nan, 1 - under - over)


def _normal_below(z: FloatArray) -> FloatArray:
    """To within 0.0002, and without scipy, which `explain` need not load."""
    return np.asarray((1 + np.tanh(np.sqrt(2 / np.pi) * z * (1 + 0.044715 * z * z))) / 2)
