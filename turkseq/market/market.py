"""The market as one thread-safe object. The rules are in the modules beside this one."""

import random
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from turkseq.base.clock import Clock
from turkseq.base.database import connect, scrub, transaction
from turkseq.base.settings import Settings
from turkseq.market import lifecycle, people, work, worker_quirks
from turkseq.market.books import Books, read_books
from turkseq.market.disk import WriteAheadLog
from turkseq.market.faults import Faults
from turkseq.market.state import State
from turkseq.mturk.fees import SCHEDULES, Fees

MARKET_FILE = "market.db"  # in the state folder
FORMATS = Path(__file__).with_name("formats")
SANDBOX_BALANCE = 10_000_00

# Of the workers who wait. One may not qualify, but a stampede would hold up the HITs that follow.
_WOKEN_PER_OPENING = 4


class Market:
    """A marketplace for one requester. A request that breaks a rule raises `Refusal`."""

    def __init__(
        self,
        path: Path | None,
        *,
        clock: Clock = time.time,
        fees: Fees = SCHEDULES["none"],
        balance: int | None = None,
        seed: int | None = None,
        durable: bool = True,
    ) -> None:
        db = connect(path, FORMATS, durable=durable)
        # Ids depend on what is stored already, or a reopened market would give out the same ones again.
        tables = ("hits", "assignments", "workers", "qualification_types", "requests")
        sizes = [db.execute(f"SELECT max(n) FROM {table}").fetchone()[0] for table in tables]
        self.clock = clock
        self._state = State(db, fees, balance, random.Random(None if seed is None else f"{seed} {sizes}"))
        self.faults = Faults()
        self._log = WriteAheadLog(db, path) if path and durable else None
        self._lock = threading.RLock()
        self._opened = threading.Condition()

    def close(self) -> None:
        with self._lock:
            if self._log:
                self._log.close()
            self._state.db.close()

    @contextmanager
    def transaction(self, *, sync: bool = True) -> Iterator[State]:
        """The state as of now, for this thread alone. An exception undoes every change.

        Without `sync`, the changes are safe from a power cut only after the next call of `sync`.
        """
        with self._lock:
            state = self._state
            state.now, openings = self.clock(), state.openings
            if lifecycle.anything_due(state):
                with transaction(state.db):
                    lifecycle.catch_up(state)
            with transaction(state.db):
                yield state
            if self._log and not state.db.in_transaction:
                self._log.committed = state.db.total_changes
            if opened := state.openings - openings:
                with self._opened:
                    self._opened.notify(_WOKEN_PER_OPENING * opened)
        if sync:
            self.sync()

    def sync(self) -> None:
        if self._log:
            self._log.sync()

    def scrub(self) -> bool:
        with self._lock:
            return scrub(self._state.db)

    def wait_for_opening(self, seen: int, seconds: float) -> bool:
        """Whether work may have appeared, within that much real time, since `State.openings` was `seen`."""
        with self._opened:
            return self._opened.wait_for(lambda: self._state.openings != seen, seconds)

    @property
    def balance(self) -> int | None:
        """All that the requester has put in, in cents, or None for no limit."""
        return self._state.balance

    @balance.setter
    def balance(self, cents: int | None) -> None:
        self._state.balance = cents

    @property
    def fees(self) -> Fees:
        return self._state.fees

    @property
    def faults(self) -> Faults:
        return self._faults

    @faults.setter
    def faults(self, faults: Faults) -> None:
        self._faults = self._state.conduct = faults

    def charged(self) -> int:
        """The cents paid out so far, fees included."""
        with self.transaction() as state:
            return int(state.run("SELECT paid FROM account").fetchone()[0])

    def books(self) -> Books:
        with self.transaction() as state:
            return read_books(state)

    def register(
        self, worker_id: str | None = None, name: str | None = None, locale: str | None = None
    ) -> str:
        with self.transaction() as state:
            return people.register(state, worker_id, name, locale)

    def available(self, worker: str, limit: int = 100, *, strictest_first: bool = False) -> list[str]:
        """The ids of HITs that the worker may accept now, oldest first, less those they just gave back."""
        with self.transaction() as state:
            closed = worker_quirks.closed_to(self.faults, state, worker)
            found = work.available(
                state, worker, limit + len(closed), lambda kind: kind.strictness if strictest_first else ()
            )
        return [hit_id for hit_id in found if hit_id not in closed][:limit]

    def open_hits(self) -> list[tuple[str, str]]:
        """The id and annotation of every HIT with a free slot, whoever it is for, oldest first."""
        with self.transaction() as state:
            rows = state.run(
                "SELECT id, coalesce(annotation, '') FROM hits WHERE status = 'Assignable' ORDER BY n"
            )
            return list(map(tuple, rows))

    def question(self, hit_id: str) -> str:
        with self._lock:
            return lifecycle.question_of(self._state, lifecycle.find_hit(self._state, hit_id).n)

    def annotation(self, hit_id: str) -> str | None:
        with self._lock:
            return lifecycle.find_hit(self._state, hit_id).annotation

    def accept(self, worker: str, hit_id: str) -> str:
        """Take a slot until the HIT type's duration runs out. Returns the assignment's id."""
        with self.transaction() as state:
            return worker_quirks.accept_with(self.faults, state, worker, hit_id)

    def submit(self, worker: str, assignment_id: str, fields: Mapping[str, Sequence[str]]) -> None:
        """Like Amazon, this takes any fields. Our worker site is what checks them against the question."""
        with self.transaction() as state:
            assignment = work.held_assignment(state, worker, assignment_id)
            worker_quirks.check_submission(self.faults, state, assignment)
            work.submit(state, assignment, fields)

    def give_back(self, worker: str, assignment_id: str) -> None:
        with self.transaction() as state:
            work.give_back(state, work.held_assignment(state, worker, assignment_id))


def open_market(settings: Settings) -> Market:
    """The state folder's market, with the fees last named. Amazon's come with its sandbox's balance."""
    market = Market(settings.home / MARKET_FILE)
    with market.transaction() as state:
        if settings.fees:
            state.run("UPDATE account SET fees = ?1 WHERE fees != ?1", settings.fees)
        state.fees = SCHEDULES[state.run("SELECT fees FROM account").fetchone()[0]]
        state.balance = SANDBOX_BALANCE if state.fees.name == "amazon" else None
    return market
