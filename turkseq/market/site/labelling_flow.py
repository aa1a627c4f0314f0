"""The labelling flow, apart from HTTP: take a worker's answer, and keep their page supplied with items.

The page holds the item on show, the one before it (whose answer it delays, to allow an undo) and the
next. One request per label delivers the delayed answer and fetches one more item.
"""

import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

import msgspec

from turkseq.market import earnings, people, quizzes, sittings, work
from turkseq.market.errors import Refusal
from turkseq.market.hit_types import HitType, type_of
from turkseq.market.lifecycle import find_hit, hit_of, question_of
from turkseq.market.market import Market
from turkseq.market.site import standing
from turkseq.market.site.answering import Answer, take
from turkseq.market.site.attendance import Attendance
from turkseq.market.site.items import describe
from turkseq.market.site.passes import Passes
from turkseq.market.state import Json, State
from turkseq.mturk.page import read_layout

HELD_ITEMS = 3
ROUND = 50  # items, after which another job may have its turn
MOST_WAITING = 48  # requests that may each keep one of the server's threads while they wait for work

_WAIT_SECONDS = 2
_POLL_SECONDS = 0.5  # between the requests of a page that is short of items
_POLLS_PER_SECOND = 50  # from all such pages together
_GATHER_SECONDS = 0.05  # HITs open in bursts, and every waiting request looks again after each


class Visit(msgspec.Struct):
    """What a page sends."""

    tab: Annotated[str, msgspec.Meta(max_length=64)] = ""
    answer: Answer | None = None
    known: Annotated[frozenset[str], msgspec.Meta(max_length=100)] = frozenset()  # the items that it has
    wait: bool = False  # hold the request for a moment if there is no work
    worker: str | None = None  # whose page it is: another link may have been opened in the browser since
    paused: bool = False  # it only delivers, and wants no items


class LabellingFlow:
    def __init__(self, market: Market, attendance: Attendance, passes: Passes) -> None:
        self.market = market
        self.attendance = attendance
        self.passes = passes
        self._waiting = threading.Semaphore(MOST_WAITING)
        # Pages queue here, so that the requester queues for the market behind one of them and not all.
        self._turnstile = threading.Lock()

    def serve(self, token: str, visit: Visit) -> Json:
        """Everything that the worker who signs in with `token` now holds, and their own figures."""
        reply, openings = self._exchange(token, visit)
        if visit.wait and not (reply["holding"] or reply["over"]) and self._waiting.acquire(blocking=False):
            try:
                if self.market.wait_for_opening(openings, _WAIT_SECONDS):
                    time.sleep(_GATHER_SECONDS)
                    reply, _ = self._exchange(token, Visit(visit.tab))
            finally:
                self._waiting.release()
        return reply

    def leave(
        self, token: str, tab: str, answers: Sequence[Answer], owner: str | None = None, keep: int = 0
    ) -> None:
        """A closing page's last answers. It keeps them too, and learns of any refusal when it next opens."""
        with self.market.transaction() as state:
            worker = signed_in(state, token, owner)["id"]
        for answer in answers:
            with suppress(Refusal):
                self.deliver(worker, answer)
        self.attendance.leave(worker, tab, keep)

    def deliver(self, worker: str, answer: Answer) -> None:
        with self.market.transaction() as state:
            if not people.has_link(state, worker):
                raise _signed_out()
            take(state, self.attendance, worker, answer)
        self.attendance.wake()

    def _exchange(self, token: str, visit: Visit) -> tuple[Json, int]:
        with self._turnstile, self.market.transaction(sync=False) as state:
            worker = signed_in(state, token, visit.worker)
            if visit.answer:
                take(state, self.attendance, worker["id"], visit.answer)
                worker = signed_in(state, token)
            freed = work.freed_among(state, worker["id"], visit.known)
            held: list[sqlite3.Row] = []
            sitting = sittings.latest(state, worker["id"])
            if not (visit.paused or self.attendance.has_closed(worker["id"], visit.tab)):
                held, short = _top_up(state, worker)
                short = short and (not sitting or sittings.wants_more(state, worker["id"], sitting))
                self.attendance.see(worker["id"], visit.tab, idle=short)
            new = [assignment for assignment in held if assignment["id"] not in visit.known]
            reply = {
                "holding": [assignment["id"] for assignment in held],
                "seconds_left": {assignment["id"]: assignment["deadline"] - state.now for assignment in held},
                "freed": freed,
                "items": [describe(state, each, self.passes, self.attendance.jobs) for each in new],
                "messages": people.count_messages(state, worker["id"]),
                "poll": max(_POLL_SECONDS, self.attendance.count_idle() / _POLLS_PER_SECOND),
                **(_sitting_figures(state, sitting) if sitting else self._figures(state, worker, held)),
            }
            openings = state.openings
        if visit.answer:
            self.market.sync()
            self.attendance.wake()
        return reply, openings

    def _figures(self, state: State, worker: sqlite3.Row, held: Sequence[sqlite3.Row]) -> Json:
        jobs = self.attendance.jobs
        if held:
            where, job = standing.WAITING, standing.job_of(jobs, type_of(state, hit_of(state, held[0]).type))
        else:
            where, job = standing.overall(state, worker["id"], self.attendance)
        balances = earnings.balances(state, worker["id"])
        return {
            "labels": worker["submitted"],
            "over": False,
            "earned": earnings.listed({each.currency: each.earned for each in balances}),
            "awaited": earnings.listed({each.currency: each.awaited for each in balances}),
            "progress": job and standing.progress(state, worker["id"], job),
            "standing": where._asdict(),
            "quiz": quizzes.awaiting(state, worker["id"]),
        }


def signed_in(state: State, token: str, expected: str | None = None) -> sqlite3.Row:
    worker = people.signed_in(state, token)
    if worker is None:
        raise _signed_out()
    if expected not in (None, worker["id"]):
        raise Refusal("SomeoneElse", "Someone else's link was opened in this browser. Open your own again.")
    return worker


def _signed_out() -> Refusal:
    return Refusal("SignedOut", "To label here, open the link that you were sent, or ask for a new one.")


def _sitting_figures(state: State, sitting: sqlite3.Row) -> Json:
    unpaid = not sitting["labels"] and sittings.was_paid_before(state, sitting)
    return {
        "labels": sitting["labels"],
        "over": not sittings.is_running(sitting),
        "progress": (sitting["labels"], sitting["items"]),
        "standing": (standing.RETURNER_WAITING if unpaid else standing.SITTING_WAITING)._asdict(),
    }


def _top_up(state: State, worker: sqlite3.Row) -> tuple[list[sqlite3.Row], bool]:
    """What the worker holds once they have their fill, and whether the work ran out before that."""
    held = work.held_by(state, worker["id"])
    # A requester's own page may be an hour's survey, so nothing is preloaded behind one.
    while len(held) < HELD_ITEMS and (not held or read_layout(question_of(state, held[-1]["hit"]))):
        stay = held and (worker["submitted"] + len(held)) % ROUND
        title = type_of(state, hit_of(state, held[-1]).type).title if stay else None
        offers = work.available(state, worker["id"], 1, partial(_rank, title))
        if not offers:
            return held, True
        assignment_id = work.accept_available(state, worker["id"], find_hit(state, offers[0]))
        held.append(work.held_assignment(state, worker["id"], assignment_id))
    return held, False


def _rank(title: str | None, hit_type: HitType) -> tuple[int, ...]:
    """Keep to one question, since each has its own keys. Then take first what fewest others may take."""
    return hit_type.title == title, *hit_type.strictness
