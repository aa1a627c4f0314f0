"""The console runs in a process of its own, which its first visitor starts.

So a heavy page takes no turn from the daemon or the annotators, a crash here leaves them running, and a
console that nobody opens costs nothing.
"""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait

from turkseq.base.settings import Settings
from turkseq.operations.links import LOOPBACK, announcing
from turkseq.operations.running import log, start_logs

_THREADS = 8
_NICENESS = 5
_PARTING_SECONDS = 10
_RESTART_SECONDS = 1


@contextmanager
def serving_console(settings: Settings) -> Iterator[None]:
    """Until the block ends. If it cannot be served, the block runs all the same."""
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(_listen(settings.console_port))
            address = stack.enter_context(announcing(settings, listener.getsockname()[1]))
        except OSError as error:
            log.warning("the console cannot be served", message=str(error))
        else:
            ended, ending = socket.socketpair()
            keeper = threading.Thread(target=_keep, args=(settings, listener, ended), name="console")
            keeper.start()
            stack.enter_context(ended)
            stack.callback(keeper.join)
            stack.enter_context(ending)
            log.info("console open", url=address, hint="`turkseq console` prints your private link")
        yield


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        log.warning("the console takes another port", port=port, message=error.strerror)
        return socket.create_server((LOOPBACK, 0))


def _keep(settings: Settings, listener: socket.socket, ended: socket.socket) -> None:
    """Starts the process whenever a visitor waits and none is running, until `ended` can be read."""
    while ended not in wait([listener, ended]):
        process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(settings, listener, ended), name="console"
        )
        try:
            process.start()
        except OSError as error:
            log.error("the console cannot start", message=str(error))
        else:
            if ended not in wait([process.sentinel, ended]):
                log.error("the console has ended, and starts again for its next visitor")
            process.join(_PARTING_SECONDS)
            process.kill()
        wait([ended], _RESTART_SECONDS)


def _serve(settings: Settings, listener: socket.socket, ended: socket.socket) -> None:
    """`ended` can also be read once the parent has been killed."""
    for number in (signal.SIGINT, signal.SIGTERM):  # a terminal or systemd sends them to the parent too
        signal.signal(number, signal.SIG_IGN)
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)
    sys.setswitchinterval(0.0005)  # so that a page does not wait at each query for a fit in the background
    start_logs(settings)
    from turkseq.console.app import UPLOAD_BYTES, create_app
    from turkseq.market.web_server import web_server

    with web_server(create_app(settings), listener, threads=_THREADS, body_bytes=UPLOAD_BYTES // 8):
        wait([ended])
