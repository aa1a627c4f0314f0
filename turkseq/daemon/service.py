"""The long-running process: schedules cycles, backs off through outages, and stops cleanly."""

import logging
import queue
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from apscheduler.events import EVENT_JOB_ERROR, EVENT_JOB_EXECUTED
from apscheduler.schedulers.background import BackgroundScheduler

from turkseq.base.clock import HOUR
from turkseq.base.database import explain, is_damage
from turkseq.base.errors import TurkseqError
from turkseq.daemon.background import Background
from turkseq.daemon.context import Interrupted, log
from turkseq.daemon.cycle import Daemon
from turkseq.daemon.notify import notify
from turkseq.daemon.repair import WrongAccount
from turkseq.store.health import Pulse, note_problem, write_pulse

_LONGEST_BACK_OFF = 15 * 60
_WAKE_GAP = 0.2  # between cycles that wake-ups start, so that the worker site gets its share of the process
_ONCE_SECONDS = 60
_SHUTDOWN_SECONDS = 30  # for which calls to models may finish, well within systemd's patience
_PING_GAP = 1.0
_PULSE_GAP = 10.0

_scheduler_log = logging.getLogger("turkseq.scheduler")
_scheduler_log.setLevel(logging.ERROR)  # it warns of a cycle that outlasts its interval, which is normal

_Event = Literal["wake", "finished", "stop"]


def wait_after(failures: int, poll: float) -> float:
    """The seconds until the next cycle, when this many in a row have failed."""
    return max(poll, min(poll * 2.0 ** min(failures, 20), _LONGEST_BACK_OFF))


def _describe(error: Exception) -> str:
    if isinstance(error, sqlite3.DatabaseError):
        return explain(error)
    return str(error) if isinstance(error, TurkseqError) else f"{type(error).__name__}: {error}"


class Service:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.pulse = Pulse(
            marketplace=daemon.ctx.settings.marketplace, poll_seconds=daemon.ctx.timing.poll, at=time.time()
        )
        self._events: queue.SimpleQueue[_Event] = queue.SimpleQueue()  # safe to fill from a signal handler
        self.cycle_seconds = 0.0
        self._stopping = False
        self._fatal = False  # only the operator can help
        self._busy = False
        self.failures = 0
        self._pinged_at = 0.0
        daemon.ctx.on_progress = self._progress

    def once(self, *, buy: bool = True) -> None:
        """One cycle. While language models are answering it is followed by others, for up to a minute."""
        caller, news = self.daemon.ctx.caller, threading.Event()
        caller.on_news, until = news.set, time.monotonic() + _ONCE_SECONDS
        self._cycle(buy=buy)
        while not self.failures and caller.expects_answers and time.monotonic() < until:
            news.wait(self.daemon.ctx.timing.head_start)
            news.clear()
            self._cycle(buy=buy)
        self._wind_up_calls(HOUR)

    def _wind_up_calls(self, seconds: float) -> None:
        with suppress(sqlite3.DatabaseError):  # the next start counts them
            self.daemon.wind_up_calls(seconds)

    def _cycle(self, *, buy: bool = True) -> None:
        """Run one cycle and leave its outcome in the pulse."""
        store, started = self.daemon.ctx.store, time.monotonic()
        try:
            errors = self.daemon.cycle(buy=buy)
        except Interrupted:
            return
        except Exception as error:
            expected = isinstance(error, TurkseqError | sqlite3.DatabaseError | OSError)
            self.pulse.error = _describe(error)
            self._fatal = isinstance(error, WrongAccount) or is_damage(error)
            self.failures += 1
            log.error("cycle failed", message=self.pulse.error, exc_info=not expected)
        else:
            self.pulse.error = errors[-1] if errors else None
            self.pulse.cycle_finished_at = time.time()
            self.failures = 0
        self.cycle_seconds = time.monotonic() - started
        notify(f"STATUS={(self.pulse.error or 'The last cycle went well').splitlines()[0]}")
        with suppress(sqlite3.DatabaseError), store.transaction():  # a full disk is in the log already
            self.pulse.at = time.time()
            write_pulse(store, self.pulse)
            if self.failures and self.pulse.error:
                note_problem(store, self.pulse.error, self.pulse.at)

    def run(self, *, until_done: bool) -> None:
        """Cycle until a signal comes. Only a damaged database or the wrong account ends it with an error."""
        ctx = self.daemon.ctx
        scheduler = BackgroundScheduler(timezone=UTC, logger=_scheduler_log)
        scheduler.add_listener(lambda _: self._events.put("finished"), EVENT_JOB_EXECUTED | EVENT_JOB_ERROR)
        job = scheduler.add_job(
            self._scheduled, "interval", [until_done], seconds=ctx.timing.poll, misfire_grace_time=None
        )

        def start_in(seconds: float) -> None:
            job.modify(next_run_time=datetime.now(UTC) + timedelta(seconds=seconds))

        if ctx.venue:
            ctx.venue.on_activity(lambda: self._events.put("wake"))
        ctx.caller.on_news = lambda: self._events.put("wake")
        write_pulse(ctx.store, self.pulse)
        with self._signals(), self._background():
            scheduler.start()
            notify("READY=1")
            log.info("started", marketplace=ctx.settings.marketplace, home=str(ctx.settings.home))
            try:
                self._supervise(start_in)
            finally:
                self._stopping = True
                notify("STOPPING=1")
                scheduler.shutdown()  # waits for the cycle, which ends at its next call
                self._wind_up_calls(_SHUTDOWN_SECONDS)
        if not self.failures:
            with suppress(sqlite3.DatabaseError):  # the next start does the same
                self.daemon.settle()
        log.info("stopped")
        if self._fatal:
            raise TurkseqError(self.pulse.error)

    def stop(self) -> None:
        """Safe to call from any thread, and from a signal handler."""
        self._events.put("stop")

    def _scheduled(self, until_done: bool) -> None:
        self._busy = True
        try:
            self._cycle()
            if self._fatal or (until_done and not self.failures and self.daemon.all_done):
                self.stop()
        finally:
            self._busy = False

    def _supervise(self, start_in: Callable[[float], None]) -> None:
        """Moves the next cycle earlier for a wake-up and later for an outage."""
        poll, woken, edits = self.daemon.ctx.timing.poll, False, self._edits()
        due = finished = time.monotonic()
        start_in(0)
        while True:
            event = None
            with suppress(queue.Empty):
                event = self._events.get(timeout=0.5)
            now = time.monotonic()
            if event == "stop":
                return
            woken |= event == "wake"
            if event == "finished":
                finished = now
                due = now + wait_after(self.failures, poll)
                start_in(due - now)
            if self._busy:
                continue  # the cycle feeds the watchdog itself, so a hung one is noticed
            self._ping()
            if event is None:
                edits, before = self._edits(), edits
                woken |= edits != before
            # The scheduler goes by the wall clock, which may have been set back.
            if (woken and not self.failures) or now > due + 1:
                woken, due = False, max(now, min(due, finished + _WAKE_GAP))
                start_in(due - now)

    def _edits(self) -> int:
        """Changes whenever another process, such as `turkseq add`, writes to the store."""
        return int(self.daemon.ctx.store.value("PRAGMA data_version"))

    def _ping(self) -> None:
        if time.monotonic() - self._pinged_at >= _PING_GAP:
            self._pinged_at = time.monotonic()
            notify("WATCHDOG=1")

    def _progress(self) -> None:
        if self._stopping:
            raise Interrupted
        self._ping()
        if abs(time.time() - self.pulse.at) > _PULSE_GAP:
            self.pulse.at = time.time()
            write_pulse(self.daemon.ctx.store, self.pulse)

    @contextmanager
    def _background(self) -> Iterator[None]:
        ctx = self.daemon.ctx
        ctx.background = background = Background(ctx.settings)
        try:
            yield
        finally:
            ctx.background = None
            background.close()

    @contextmanager
    def _signals(self) -> Iterator[None]:
        # On another thread, signals belong to the program that runs us.
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGTERM, signal.SIGINT) if on_main_thread else ()
        previous = [signal.signal(number, lambda *_: self.stop()) for number in numbers]
        try:
            yield
        finally:
            for number, handler in zip(numbers, previous, strict=True):
                signal.signal(number, handler)
