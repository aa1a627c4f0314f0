"""What a question that compares two things can tell, beyond each item's label. Intervals are 95%."""

from typing import Self

import msgspec

from turkseq.base.intervals import Z_95


class Interval(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


class PositionBias(msgspec.Struct, frozen=True):
    """Of the `n` votes that chose a side, the share that chose the left. With no bias it is a half."""

    left: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, left: int, n: int) -> Self:
        """With Wilson's interval."""
        middle, reach = left + Z_95**2 / 2, Z_95 * (left * (n - left) / n + Z_95**2 / 4) ** 0.5
        return cls(left / n, (middle - reach) / (n + Z_95**2), (middle + reach) / (n + Z_95**2), n)


class Standing(msgspec.Struct, frozen=True):
    system: str
    games: int  # the items that compare it with another system
    win_rate: Interval  # a tie counts half
    strength: Interval  # Bradley-Terry's, in log odds from the mean system
    rank: Interval  # 1 is the best
