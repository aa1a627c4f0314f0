"""Small chores that run beside the server."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(chore: Callable[[], None], seconds: float) -> Iterator[None]:
    """Do `chore` in a thread, with a pause before each time, until the block ends."""
    ended = threading.Event()

    def loop() -> None:
        while not ended.wait(seconds):
            try:
                chore()
            except Exception:
                logging.getLogger(__name__).exception("%s failed", chore.__name__)

    thread = threading.Thread(target=loop, name=chore.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
