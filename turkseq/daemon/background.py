"""Slow work on a job, done in a process of its own so that it holds up neither the cycle nor the site.

A chore reads the store and writes its result there, which wakes the daemon. It may be cut short.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from turkseq.base.settings import Settings
from turkseq.store.store import Store

Chore = Callable[[Store, Settings, int], None]  # the last is a job's id

_NICENESS = 5


class _Running(NamedTuple):
    job: int
    process: "subprocess.Popen[bytes]"


class Background:
    """Runs one chore of each kind at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._running: dict[Chore, _Running] = {}
        self._failures: dict[tuple[Chore, int], str | None] = {}

    def request(self, chore: Chore, job: int) -> str | None:
        """Start it, unless one is running: ask again for as long as it is wanted. If the last one for
        this job failed, none is started, and the reason is returned."""
        self.reap()
        if failure := self._failures.pop((chore, job), None):
            return failure
        if chore not in self._running:
            self._running[chore] = _Running(job, self._start(chore, job))
        return None

    def reap(self) -> None:
        for chore, (job, process) in list(self._running.items()):
            if process.poll() is not None:
                del self._running[chore]
                self._failures[chore, job] = _outcome(process)

    def close(self) -> None:
        while self._running:
            _, (_, process) = self._running.popitem()
            process.kill()
            _outcome(process)

    def _start(self, chore: Chore, job: int) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the daemon
        )
        assert process.stdin
        with suppress(BrokenPipeError):  # its exit code will tell
            process.stdin.write(pickle.dumps((chore, self._settings, job)))
        return process


def _outcome(process: "subprocess.Popen[bytes]") -> str | None:
    """Why it failed, if it did."""
    said = process.communicate()[0].decode(errors="replace").strip()
    return (said or f"its process ended with the code {process.returncode}") if process.returncode else None


def _end_with_the_daemon() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the other end closes
    os._exit(1)


def _main() -> None:
    with suppress(AttributeError, OSError):
        os.nice(_NICENESS)
    try:
        chore, settings, job = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_the_daemon, daemon=True).start()
        with Store.open(settings.home) as store:
            chore(store, settings, job)
    except Exception as error:
        print(f"{type(error).__name__}: {error}"[:500])
        raise SystemExit(1) from error


if __name__ == "__main__":
    _main()
