"""Results that read all of a job's votes. A large job's are kept in memory, and renewed in the background."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from flask import g, request

from turkseq.console.job_page import job_page
from turkseq.console.replies import note
from turkseq.operations.glance import stamp_of

T = TypeVar("T")

LARGE = 30_000  # items and votes. A smaller job's results are worked out for each page

_PATIENCE = 0.1  # seconds that a page waits for new results
_REST = 10  # times as long as a result took, before a page that refreshes itself has it renewed
_ERROR_SECONDS = 5  # for which a failure is shown, before another try
_MOST_KEPT = 12


class StillWorking(Exception):
    """There is nothing to show yet."""


@dataclass
class _Attempt:
    stamp: str
    started: float = field(default_factory=time.monotonic)
    rested_at: float = 0.0
    outcome: Future[Any] = field(default_factory=Future)


@dataclass
class _Shelf:
    newest: _Attempt
    earlier: _Attempt | None = None  # it has ended


_shelves: dict[tuple[object, ...], _Shelf] = {}  # the one that was used last comes last
_shelving, _working = threading.Lock(), threading.Lock()


def kept(job: str, what: str, compute: Callable[[], T], *, current: bool = False) -> T:
    """What `compute` gives for the job, or lately gave, with a note. With `current` it waits instead."""
    stamp = stamp_of(g.settings, job)
    if stamp.size < LARGE:
        return compute()
    with _shelving:
        shelf = _shelves.pop(key := (g.settings.home, stamp.version, what), None) or _Shelf(
            _begun(stamp.content, compute)
        )
        if _is_due(shelf.newest, stamp.content):
            shelf = _Shelf(_begun(stamp.content, compute), shelf.newest)
        _shelves[key] = shelf
        if len(_shelves) > _MOST_KEPT:
            del _shelves[next(iter(_shelves))]
    ended = wait([shelf.newest.outcome], None if current else _PATIENCE).done
    shown = shelf.newest if ended else shelf.earlier
    if shown is None or (not ended and shown.outcome.exception()):
        raise StillWorking
    if shown.stamp != stamp.content:
        if current:
            return compute()
        age = time.monotonic() - shown.started
        note(f"This job is large, so its results are renewed in the background. These are {age:,.0f} s old.")
    value: T = shown.outcome.result()
    return value


def still_working(_: StillWorking) -> tuple[str, int, dict[str, str]]:
    return job_page("working.html", (request.view_args or {})["job"]), 202, {"Refresh": "1"}


def _is_due(attempt: _Attempt, stamp: str) -> bool:
    if not attempt.outcome.done():
        return False
    rested = time.monotonic() > attempt.rested_at
    if attempt.outcome.exception():
        return rested
    return attempt.stamp != stamp and (rested or "X-Live" not in request.headers)


def _begun(stamp: str, compute: Callable[[], object]) -> _Attempt:
    attempt = _Attempt(stamp)

    def work() -> None:
        with _working:
            started = time.monotonic()
            try:
                value = compute()
            except Exception as error:
                attempt.rested_at = time.monotonic() + _ERROR_SECONDS
                attempt.outcome.set_exception(error)
            else:
                attempt.rested_at = time.monotonic() + _REST * (time.monotonic() - started)
                attempt.outcome.set_result(value)

    threading.Thread(target=work, name="kept", daemon=True).start()
    return attempt
