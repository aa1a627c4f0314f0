"""Who has the site open, and what they may be told of the jobs: the daemon's Venue for the local market."""

import json
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from turkseq.base.venue import JobNotice, Mark, Presence
from turkseq.market import work
from turkseq.market.market import Market
from turkseq.market.storage_log import STORAGE_ERRORS, StorageLog

# A page reports every few seconds, but browsers let a hidden tab do so only once a minute.
GONE_SECONDS = 90


class _Visitor(NamedTuple):
    tabs: dict[str, float]  # when each was last heard from
    idle: bool

    @property
    def seen(self) -> float:
        return max(self.tabs.values())


class Attendance:
    def __init__(self, market: Market) -> None:
        self.jobs: Sequence[JobNotice] = ()  # oldest first; none until a daemon has said
        self.storage_log = StorageLog()
        self._market = market
        self._visitors: dict[str, _Visitor] = {}
        self._closed: dict[tuple[str, str], float] = {}  # when each worker's tabs were
        self._listeners: list[Callable[[], None]] = []
        self._lock = threading.Lock()

    @property
    def has_daemon(self) -> bool:
        return bool(self._listeners)

    def on_activity(self, wake: Callable[[], None]) -> None:
        self._listeners.append(wake)

    def presence(self) -> Presence:
        since = self._market.clock() - GONE_SECONDS
        with self._lock:
            here = {worker: visitor for worker, visitor in self._visitors.items() if visitor.seen > since}
        return Presence(
            frozenset(here), frozenset(worker for worker, visitor in here.items() if visitor.idle)
        )

    def show_marks(self, request: str, marks: Sequence[Mark]) -> None:
        with self._market.transaction() as state:
            state.run("UPDATE requests SET marks = ? WHERE id = ?", json.dumps(marks), request)

    def show_jobs(self, notices: Sequence[JobNotice]) -> None:
        self.jobs = tuple(notices)

    def count_idle(self) -> int:
        with self._lock:
            return sum(visitor.idle for visitor in self._visitors.values())

    def wake(self) -> None:
        for listener in self._listeners:
            listener()

    def see(self, worker: str, tab: str, *, idle: bool) -> None:
        with self._lock:
            before = self._visitors.get(worker, _Visitor({}, idle=False))
            self._visitors[worker] = _Visitor(before.tabs | {tab: self._market.clock()}, idle)
        if idle and not before.idle:
            self.wake()

    def leave(self, worker: str, tab: str, keep: int = 0) -> None:
        """A tab has closed. A worker's tabs share their items, which go back when the last one has.

        The first `keep` stay theirs until their deadlines, since the tab may only be reloading.
        """
        with self._market.transaction() as state, self._lock:
            self._closed[worker, tab] = state.now
            visitor = self._visitors.pop(worker, _Visitor({}, idle=False))
            since = state.now - GONE_SECONDS
            if others := {
                other: seen for other, seen in visitor.tabs.items() if other != tab and seen > since
            }:
                self._visitors[worker] = visitor._replace(tabs=others)
            else:
                work.release(state, worker, keep)

    def has_closed(self, worker: str, tab: str) -> bool:
        """A tab's last requests can arrive after its farewell, and must be given no more work."""
        return (worker, tab) in self._closed

    def forget_the_absent(self) -> None:
        """Free what silent pages had preloaded. The item on show stays theirs until its deadline."""
        try:
            with self._market.transaction() as state, self._lock:
                since = state.now - GONE_SECONDS
                self._closed = {tab: closed for tab, closed in self._closed.items() if closed > since}
                for worker, visitor in list(self._visitors.items()):
                    if visitor.seen <= since:
                        del self._visitors[worker]
                        work.release(state, worker, keep=1)
        except STORAGE_ERRORS as error:
            self.storage_log.report(error)
