"""The daemon's waits. Most are counted in polls, so one setting speeds up or slows down all of them."""

from dataclasses import dataclass
from typing import Self

from turkseq.base.clock import DAY, HOUR
from turkseq.base.settings import Settings
from turkseq.mturk.client import AMAZON_ENDPOINTS

HIT_LIFETIME = 13 * DAY  # one report puts MTurk's limit at 14 days
TOKEN_TRUSTED_FOR = 12 * HOUR  # the marketplace remembers a token for 24
LONGEST_WAIT = 6 * HOUR


@dataclass(frozen=True)
class Timing:
    poll: float
    lag: float  # how long a write may take to show in a listing

    @classmethod
    def of(cls, settings: Settings) -> Self:
        lag = settings.lag_seconds
        if lag is None:
            lag = {"local": 0, **dict.fromkeys(AMAZON_ENDPOINTS, 90)}.get(settings.marketplace, 15)
        return cls(settings.poll_seconds, lag)

    @property
    def patience(self) -> float:
        """How long a slot waits for its list before the list is widened."""
        return 5 * self.poll

    @property
    def period(self) -> float:
        """The length of one offer, in which any submission counts as acceptance."""
        return 20 * self.poll

    @property
    def recent(self) -> float:
        """How long after their last answer a worker still counts as being around."""
        return 120 * self.poll

    @property
    def head_start(self) -> float:
        """How long people's orders wait for a language model's first answer."""
        return min(self.poll, 10)

    def back_off(self, tries: int) -> float:
        return min(self.poll * 2.0 ** min(tries, 30), LONGEST_WAIT)


def is_due(at: float, now: float) -> bool:
    """A time further ahead than the longest wait was set before the clock jumped back."""
    return not now < at <= now + LONGEST_WAIT
