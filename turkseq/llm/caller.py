"""A process's calls to models: its lanes, which outlast any one cycle, and the journal that they share."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from turkseq.base.clock import Clock
from turkseq.base.database import connect
from turkseq.llm.client import Client
from turkseq.llm.health import Health
from turkseq.llm.journal import FORMATS, JOURNAL_FILE, Journal
from turkseq.llm.lane import Lane, Surroundings
from turkseq.llm.transport import Transport, post


def _on_a_thread(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="turkseq-llm", daemon=True).start()  # a hung call cannot keep us alive


class Caller:
    def __init__(
        self,
        home: Path | None = None,
        *,
        transport: Transport = post,
        clock: Clock = time.time,
        journal: Journal | None = None,
        spawn: Callable[[Callable[[], None]], None] = _on_a_thread,
    ) -> None:
        """With no state folder, the journal is kept in memory."""
        self._path = home / JOURNAL_FILE if home else None
        self._client = Client(home or Path(), transport)
        self.clock, self._journal, self._spawn = clock, journal, spawn
        self.lanes: dict[tuple[str, str], Lane] = {}  # by the job's tag and the model's name
        self.on_news: Callable[[], None] = lambda: None

    @property
    def has_journal(self) -> bool:
        return self._journal is not None or bool(self._path and self._path.exists())

    @property
    def journal(self) -> Journal:
        """Made when a job first needs it."""
        self._journal = self._journal or Journal(connect(self._path, FORMATS))
        return self._journal

    def lane(self, job: str, model: str, health: Health) -> Lane:
        """`health` is how an earlier process left the model."""
        if (job, model) not in self.lanes:
            around = Surroundings(self.journal, self._client, self.clock, self._spawn, lambda: self.on_news())
            self.lanes[job, model] = Lane(around, health)
        return self.lanes[job, model]

    def has_calls(self, job: str) -> bool:
        return any(lane.tasks for (tag, _), lane in self.lanes.items() if tag == job)

    @property
    def expects_answers(self) -> bool:
        """Not from a model that keeps failing, unless it is time to try it again."""
        healths = (lane.health for lane in self.lanes.values() if lane.tasks)
        return any(not health.is_failing or health.rest_until <= self.clock() for health in healths)

    def withdraw(self) -> None:
        for lane in self.lanes.values():
            lane.withdraw()

    def wind_up(self, seconds: float) -> None:
        """Send nothing more, wait this long for what is under way, and give up on the rest."""
        self.withdraw()
        until = time.monotonic() + seconds
        for lane in self.lanes.values():
            lane.wait(until - time.monotonic())
            lane.check()
        for job in {job for job, _ in self.lanes}:
            self.journal.give_up(job)

    def close(self) -> None:
        self.withdraw()
        if self._journal:
            self._journal.close()
