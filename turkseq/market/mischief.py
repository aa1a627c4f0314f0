"""What people and time do to a market behind its client's back, seeded. A simulation calls these."""

import random
from contextlib import suppress

from turkseq.base.clock import DAY, HOUR, VirtualClock
from turkseq.market.api.dispatch import OPERATIONS
from turkseq.market.api.quirks import Call, with_quirks
from turkseq.market.errors import Refusal
from turkseq.market.market import Market
from turkseq.market.state import Json
from turkseq.mturk.page import read_layout

_OPEN = "SELECT id FROM hits WHERE status IN ('Assignable', 'Unassignable')"
_ANY = "SELECT id FROM hits WHERE status != 'Disposed'"
_UNREVIEWED = "SELECT id FROM assignments WHERE status = 'Submitted'"


class Mischief:
    """Each deed picks its own victim, and does nothing when there is none or the market refuses."""

    def __init__(self, market: Market, clock: VirtualClock, seed: int) -> None:
        self.done: list[tuple[str, str]] = []  # each operation that succeeded, with its HIT or assignment
        self._market = market
        self._clock = clock
        self._random = random.Random(f"mischief {seed}")
        self._stragglers: list[tuple[str, str, str]] = []
        self._balance = market.balance

    def expire_a_hit(self) -> None:
        self._by_hand("UpdateExpirationForHIT", "HITId", self._pick(_OPEN), ExpireAt=0)

    def extend_a_hit(self) -> None:
        hit = self._pick(_ANY)
        self._by_hand("CreateAdditionalAssignmentsForHIT", "HITId", hit, NumberOfAdditionalAssignments=1)

    def revive_a_hit(self) -> None:
        hit = self._pick(f"{_ANY} AND NOT live AND free")
        self._by_hand("UpdateExpirationForHIT", "HITId", hit, ExpireAt=self._clock() + DAY)

    def delete_a_hit(self) -> None:
        hit = self._pick(f"{_ANY} AND NOT pending AND NOT unreviewed")
        self._by_hand("UpdateExpirationForHIT", "HITId", hit, ExpireAt=0)
        self._by_hand("DeleteHIT", "HITId", hit)

    def approve_an_answer(self) -> None:
        self._by_hand("ApproveAssignment", "AssignmentId", self._pick(_UNREVIEWED))

    def reject_an_answer(self) -> None:
        self._by_hand("RejectAssignment", "AssignmentId", self._pick(_UNREVIEWED), RequesterFeedback="No.")

    def start_a_straggler(self) -> None:
        """A newcomer accepts a slot and sits on it, perhaps past the HIT's expiry."""
        worker = self._market.register()
        if hits := self._market.available(worker):
            hit = self._random.choice(hits)
            self._stragglers.append((worker, self._market.accept(worker, hit), hit))

    def submit_late(self) -> None:
        """Every straggler whose time has not run out submits a guess."""
        while self._stragglers:
            worker, assignment, hit = self._stragglers.pop()
            asked = read_layout(self._market.question(hit))
            questions = asked.with_results_only().questions if asked else ()
            fields = {question.name: [self._random.choice(question.values)] for question in questions}
            with suppress(Refusal):
                self._market.submit(worker, assignment, fields)

    def drain_funds(self) -> None:
        """Leave only what is paid or held already."""
        books = self._market.books()
        self._market.balance = books.paid + books.held

    def restore_funds(self) -> None:
        self._market.balance = self._balance

    def jump_clock(self) -> None:
        """Mostly forward, at times past the 24 hours for which tokens are remembered."""
        self._clock.advance(self._random.choice((-HOUR, -60, 600, HOUR, 25 * HOUR, 3 * DAY)))

    def _pick(self, select: str) -> str | None:
        with self._market.transaction() as state:
            ids = [row["id"] for row in state.run(f"{select} ORDER BY n")]
        return self._random.choice(ids) if ids else None

    def _by_hand(self, operation: str, key: str, victim: str | None, **more: object) -> None:
        if victim is not None:
            request: Json = {key: victim, **more}
            with suppress(Refusal), self._market.transaction() as state:
                with_quirks(Call(self._market.faults, state, operation, request), OPERATIONS[operation])
                self.done.append((operation, victim))
