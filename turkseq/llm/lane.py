"""One job's calls to one model. The cycle queues those that it has reserved for, and threads make them."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from turkseq.base.clock import Clock
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.client import Client
from turkseq.llm.health import LONGEST_REST, Health
from turkseq.llm.journal import Journal, Subject
from turkseq.llm.outcomes import Outcome, Result
from turkseq.llm.prompt import Prompt

_PACE_SECONDS = 10  # the queue holds twice what was finished in this time
_LEAST_ROUNDS = 4
_MOST_QUEUED = 5000


@dataclass
class Call:
    task: int
    subject: Subject
    spell: str
    model: LanguageModel
    prompt: Prompt
    most: int  # millionths
    budget: int | None  # the job's, in cents
    id: int | None = None  # in the journal, once it is sent
    setbacks: int = 0


class Surroundings(NamedTuple):
    journal: Journal
    client: Client
    clock: Clock
    spawn: Callable[[Callable[[], None]], None]  # starts a thread
    wake: Callable[[], None]  # asks for a cycle


class Lane:
    """A call is *in hand*, and must stay reserved, until it is withdrawn or its receipt has been counted."""

    def __init__(self, around: Surroundings, health: Health) -> None:
        self._around, self._health = around, health
        self._changed = threading.Condition()
        self._in_hand: dict[int, Call] = {}  # by task
        self._queue: deque[Call] = deque()
        self._items: object = None
        self._low = 0  # the length of the queue at which more are wanted
        self._under_way = self._threads = 0
        self._next_at = 0.0
        self._finished_at: deque[float] = deque(maxlen=_MOST_QUEUED)
        self._unsaved: deque[tuple[Call, Result]] = deque()
        self._fault: Exception | None = None

    # For the cycle

    @property
    def health(self) -> Health:
        with self._changed:
            return msgspec.structs.replace(self._health)

    @property
    def tasks(self) -> list[int]:
        with self._changed:
            return list(self._in_hand)

    def reserved(self, without: Collection[int] = ()) -> int:
        with self._changed:
            return sum(call.most for call in self._in_hand.values() if call.id not in without)

    def room(self, model: LanguageModel) -> int:
        """How many more to queue. None while half of the last lot is left."""
        with self._changed:
            now = self._around.clock()
            recent = sum(abs(now - at) < _PACE_SECONDS for at in self._finished_at)
            stock = min(max(_LEAST_ROUNDS * model.at_once, 2 * recent), _MOST_QUEUED)
            return max(0, stock - len(self._queue)) if len(self._queue) <= self._low else 0

    def follow(self, spell: str, items: object) -> None:
        """Queued calls are for one spell, and for the items as they stood."""
        with self._changed:
            if (spell, items) != (self._health.spell, self._items):
                self.withdraw()
            self._health = self._health if spell == self._health.spell else Health(spell=spell)
            self._items = items

    def offer(self, calls: Iterable[Call]) -> None:
        with self._changed:
            for call in () if self._health.stopped else calls:
                self._in_hand[call.task] = call
                self._queue.append(call)
                if self._threads < call.model.at_once:
                    self._around.spawn(self._work)
                    self._threads += 1
            self._low = len(self._queue) // 2

    def withdraw(self, keep: int = 0) -> None:
        """The calls that have not been sent."""
        with self._changed:
            while len(self._queue) > keep:
                del self._in_hand[self._queue.pop().task]
            self._changed.notify_all()

    def release(self, counted: Collection[int]) -> None:
        with self._changed:
            self._in_hand = {task: call for task, call in self._in_hand.items() if call.id not in counted}

    def check(self) -> None:
        """Raises what has kept a thread from writing to the journal, such as a full disk."""
        with self._changed:
            self._save()
            fault, self._fault = self._fault, None
        if fault:
            raise fault

    def wait(self, seconds: float) -> None:
        """For the calls that are under way."""
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way, seconds)

    # For the threads

    def start(self) -> Call | None:
        """The next call, if one may be sent now."""
        with self._changed:
            if not self._queue or self._wait():
                return None
            call, now = self._queue[0], self._around.clock()
            call.id = self._around.journal.begin(call.subject, call.spell, call.most, now)
            call.setbacks = self._health.setbacks
            self._queue.popleft()
            self._under_way += 1
            self._next_at = now + 60 / (call.model.calls_per_minute or float("inf"))
            if len(self._queue) == self._low > 0:
                self._around.wake()
            return call

    def send(self, call: Call) -> Result:
        try:
            return self._around.client.ask(call.model, call.prompt, self.health.refused_options)
        except Exception as error:  # its text might hold the key
            return Result(Outcome.LOST, f"turkseq failed with {type(error).__name__}", call.most)

    def finish(self, call: Call, result: Result) -> None:
        with self._changed:
            health, now = self._health, self._around.clock()
            self._under_way -= 1
            self._finished_at.append(now)
            if call.spell == health.spell:
                health.note(result, most=call.most, budget=call.budget, setbacks=call.setbacks, now=now)
            if health.stopped:
                self.withdraw()
            self._changed.notify_all()
            self._unsaved.append((call, result))
            self._save()
            if health.is_failing or not (self._queue or self._under_way):
                self._around.wake()

    def _save(self) -> None:
        while self._unsaved:
            call, result = self._unsaved[0]
            self._around.journal.finish(call.subject.job, call.id or 0, result)
            self._unsaved.popleft()

    def _wait(self) -> float:
        """In seconds. A time further ahead than the longest rest was set before the clock jumped back."""
        if self._under_way >= min(self._health.earned, self._queue[0].model.at_once):
            return LONGEST_REST
        wait = max(self._health.rest_until, self._next_at) - self._around.clock()
        return wait if 0 < wait <= LONGEST_REST else 0

    def _work(self) -> None:
        while True:
            try:
                with self._changed:
                    while not (call := self.start()):
                        if not self._queue:
                            self._threads -= 1
                            return
                        self._changed.wait(self._wait())
                self.finish(call, self.send(call))
            except Exception as error:
                with self._changed:
                    self._fault = error
                    self.withdraw()
                self._around.wake()
