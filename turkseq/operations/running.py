"""Run the daemon: for one cycle, until it is stopped, or on a thread of its own."""

import atexit
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Self

from turkseq.base.errors import TurkseqError
from turkseq.base.settings import Settings
from turkseq.daemon.context import log as log
from turkseq.daemon.cycle import Daemon, greet
from turkseq.daemon.logs import configure_logs
from turkseq.daemon.metrics import serving_metrics
from turkseq.daemon.preview import PlannedOrder, preview
from turkseq.daemon.service import Service
from turkseq.operations.status import status_in
from turkseq.operations.wiring import connected
from turkseq.store.lock import daemon_lock
from turkseq.store.overview import Overview
from turkseq.store.store import Store


def start_logs(settings: Settings) -> None:
    configure_logs(settings.log_level, settings.market_secret, settings.prolific_token)


def dry_run(settings: Settings) -> list[PlannedOrder]:
    """What the next cycle would post, by the answers collected so far."""
    with Store.open(settings.home) as store:
        return preview(store, settings)


def run_once(settings: Settings) -> Overview:
    with _started(settings, serve=False) as service:
        service.once()
        if service.pulse.error:
            raise TurkseqError(service.pulse.error)
        return status_in(settings, service.daemon.ctx.store, running=False)


def run(settings: Settings, beside: AbstractContextManager[None], *, until_done: bool = False) -> Overview:
    """Until a signal comes or, with `until_done`, every job has ended.

    `beside` is entered once the daemon has its lock and its ports.
    """
    with _started(settings, serve=True) as service, beside:
        service.run(until_done=until_done)
        return status_in(settings, service.daemon.ctx.store, running=False)


class BackgroundDaemon:
    """The daemon on a thread. It stops with `stop`, at the end of a `with` block, or when Python exits."""

    def __init__(self, settings: Settings, *, until_done: bool = False) -> None:
        """Returns once it is up, or raises what kept it from starting."""
        self._service: Future[Service] = Future()
        self._error: Exception | None = None
        self._thread = threading.Thread(
            target=self._run, args=(settings, until_done), name="turkseq", daemon=True
        )
        self._thread.start()
        try:
            self._service.result()
        except KeyboardInterrupt:  # or a daemon that nobody can stop would go on spending
            self.stop()
            raise
        atexit.register(self.stop)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether it has ended within this many seconds. If an error ended it, that is raised, once."""
        self._thread.join(timeout)
        if self.running:
            return False
        atexit.unregister(self.stop)
        if error := self._error:
            self._error = None
            raise error
        return True

    def stop(self) -> None:
        """Ends the cycle at its next call, and closes the worker site. Open slots stay open."""
        if not self._service.exception():
            self._service.result().stop()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, settings: Settings, until_done: bool) -> None:
        try:
            with _started(settings, serve=True) as service:
                self._service.set_result(service)
                service.run(until_done=until_done)
        except Exception as error:
            if self._service.done():
                self._error = error
            else:
                self._service.set_exception(error)


@contextmanager
def _started(settings: Settings, *, serve: bool) -> Iterator[Service]:
    """With `serve`, the worker site and the metrics are open."""
    with (
        Store.open(settings.home, create=True) as store,
        daemon_lock(settings.home),
        connected(settings, store, serve=serve) as ctx,
    ):
        greet(ctx)
        service = Service(Daemon(ctx))
        with serving_metrics(service) if serve else nullcontext():
            yield service
