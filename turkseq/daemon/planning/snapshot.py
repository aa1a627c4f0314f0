"""All that planning knows of a job, and what follows from it task by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turkseq.daemon.crew import Crew, Group
from turkseq.daemon.timing import Timing
from turkseq.daemon.view import CODE, JobView
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.policy.orders import Situation, Steering
from turkseq.store.hit import Hit
from turkseq.store.jobs import Job
from turkseq.store.states import Stop


class LatestAnswer(NamedTuple):
    worker: int
    unusable: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    job: Job
    view: JobView
    crew: Crew
    live: Sequence[Hit]
    labels_left: int | None  # that the limits cover beyond the open slots; negative past a limit
    unaffordable: Sequence[int]  # tasks whose HIT would reopen more slots than the budget covers
    window: int  # how many slots should stand open
    ran_out_of_work: frozenset[str]  # people on the site who lately found nothing to do
    recent_answers: int  # within the long patience
    latest_answers: Sequence[LatestAnswer]  # if any is new
    timing: Timing
    now: float
    awaited: BoolArray | None = None  # tasks that a working language model is about to see
    models_due: bool = False  # predictions are on their way, so the job does not end by itself

    @cached_property
    def open_hits(self) -> list[Hit]:
        """Those that an edit has not outdated."""
        return [hit for hit in self.live if hit.open and not hit.outdated]

    @cached_property
    def out_of_work(self) -> Group:
        return self.crew.idle or self.crew.group(self.ran_out_of_work)

    @cached_property
    def pending(self) -> IntArray:
        """Slots that hold a reservation."""
        pending = np.zeros(len(self.view), np.int64)
        np.add.at(pending, [hit.task for hit in self.live], [hit.held for hit in self.live])
        return pending

    @cached_property
    def stops(self) -> IntArray:
        return self.view.forced_stops(self.crew, self.job.spec.label_cap)

    @cached_property
    def headroom(self) -> IntArray:
        """How many slots may be ordered now."""
        headroom: IntArray = np.maximum(0, self.job.spec.label_cap - self.view.answered - self.pending)
        headroom[(self.stops > 0) | self.view.feed.held_back()] = 0
        headroom[[hit.task for hit in self.live if hit.outdated or not hit.open]] = 0
        headroom[list(self.unaffordable)] = 0
        return headroom

    @cached_property
    def answered_by_all_around(self) -> BoolArray:
        return self.view.answered_by_all(self.crew.around)

    @cached_property
    def situation(self) -> Situation:
        return Situation(
            steering=Steering.LISTS,
            labels_left=None if self.labels_left is None else max(0, self.labels_left),
            room=0,
            pending=self.pending,
            headroom=self.headroom,
            offers=self.crew.offers,
            taken=self.crew.taken,
            available=self.crew.available,
            levels=self.crew.levels,
            awaited=self.awaited,
            closed=self.view.states == CODE[Stop.CONFIDENT],
        )

    def patiences_waited(self, hit: Hit) -> float:
        return abs(self.now - hit.waiting_since) / self.timing.patience
