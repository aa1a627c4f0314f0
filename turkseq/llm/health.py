"""How a model is doing: when it may next be called, how many calls it has earned, and when to give it up."""

import msgspec

from turkseq.base.money import MILLIONTHS_IN_A_CENT, cents_for, format_cents
from turkseq.llm.outcomes import REPLIES, Outcome, Result

LONGEST_REST = 15 * 60

_MOST_MISSES = 20
_FEW_MISSES = 3
_WASTED_SHARE = 0.1  # of the budget
_FAILURES_TO_TELL = 2
_FAILURES_TO_BE_DOWN = 4
_LATEST_CALLS = 20  # about as many make up the typical cost


class Health(msgspec.Struct, kw_only=True):
    spell: str  # names the terms that this is about: an edit or `resume` starts afresh
    failures: int = 0  # in a row, with no word on the item
    failing_since: float = 0
    rest_until: float = 0
    setbacks: int = 0  # all the failures so far
    declines: int = 0  # in a row
    answered: bool = False  # at all
    earned: int = 1  # calls at once: one more for each answer since the last failure
    misses: int = 0  # calls that gave no answer, less one for each later call that gave one
    waste: int = 0  # the same in millionths
    typical_cost: float | None = None
    refused_options: tuple[str, ...] = ()
    why: str = ""  # the latest call that gave no answer gave none
    stopped: str | None = None  # why it is called no more

    @property
    def is_delivering(self) -> bool:
        return self.earned > 1

    @property
    def is_failing(self) -> bool:
        return self.failures >= _FAILURES_TO_TELL

    @property
    def declines_all(self) -> bool:
        return self.declines >= _MOST_MISSES

    def is_down(self, now: float, patience: float) -> bool:
        """Then nothing waits for it, though it is still tried now and then."""
        return self.failures >= _FAILURES_TO_BE_DOWN and abs(now - self.failing_since) >= patience

    def note(self, result: Result, *, most: int, budget: int | None, setbacks: int, now: float) -> None:
        """`most` was reserved for the call, and `setbacks` is their number when it was sent."""
        if result.refused_option:
            self.refused_options = tuple({*self.refused_options, result.refused_option})
            return
        self.why = result.why or self.why
        if result.outcome == Outcome.DECLINED:  # it is free, and may be the item's fault, so it stops nothing
            self.failures, self.declines = 0, self.declines + 1
            self.earned = 1 if self.declines_all else self.earned
            return
        if result.outcome in REPLIES:
            self.failures, self.declines, missed = 0, 0, True
        elif missed := setbacks == self.setbacks:  # calls that were under way together fail as one
            self._rest(result.wait, now)
            missed = result.cost > 0
        if result.outcome in REPLIES:
            typical = result.cost if self.typical_cost is None else self.typical_cost
            self.typical_cost = typical + (result.cost - typical) / _LATEST_CALLS
        if result.answer:
            self.answered, self.earned = True, self.earned + 1
            self.misses, self.waste = max(0, self.misses - 1), max(0, self.waste - result.cost)
        else:
            self.misses, self.waste = self.misses + missed, self.waste + result.cost
        self.stopped = self.stopped or self._reason_to_stop(result.cost, most, budget)

    def _rest(self, seconds: float, now: float) -> None:
        self.failing_since = self.failing_since if self.failures else now
        self.rest_until = now + min(max(seconds, 2 ** min(self.failures, 20)), LONGEST_REST)
        self.failures, self.setbacks, self.earned = self.failures + 1, self.setbacks + 1, 1

    def _reason_to_stop(self, cost: int, most: int, budget: int | None) -> str | None:
        if cost > most:
            return (
                f"its server ignores the limit on tokens, "
                f"and charged {format_cents(cents_for(cost))} for one call"
            )
        too_dear = self.waste > _WASTED_SHARE * (budget or 0) * MILLIONTHS_IN_A_CENT
        if self.misses >= _MOST_MISSES or (self.misses >= _FEW_MISSES and too_dear):
            return f"too many calls gave no answer. The last time, {self.why}"
        return None
