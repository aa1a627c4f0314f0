"""What every step of the cycle works with, and the loop that keeps one failure from stopping the rest."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import structlog

from turkseq.base.errors import TurkseqError
from turkseq.base.money import format_cents
from turkseq.base.settings import Settings
from turkseq.base.venue import SideChannel, Venue
from turkseq.daemon.background import Background
from turkseq.daemon.timing import Timing
from turkseq.llm.caller import Caller
from turkseq.mturk.client import make_client
from turkseq.mturk.errors import MarketError, Unavailable
from turkseq.mturk.fees import fees_of
from turkseq.mturk.gateway import Gateway
from turkseq.store import hits
from turkseq.store.binding import bind, with_binding
from turkseq.store.health import note_problem
from turkseq.store.hit import Hit
from turkseq.store.jobs import Job, digest
from turkseq.store.store import Store
from turkseq.store.tasks import task_at

if TYPE_CHECKING:
    from turkseq.prolific.recruiter import Link

log = structlog.stdlib.BoundLogger(
    logging.getLogger("turkseq"),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.processors.format_exc_info,
        structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
    ],
    context={},
)

T = TypeVar("T")
R = TypeVar("R")

_BATCH = 100  # calls whose results share one commit
_SUSPECT = 3  # calls in a row with no verdict, after which the marketplace as a whole is tested
_HOPELESS = 30  # such calls, after which the rest of a step is left for the next cycle


class Interrupted(Exception):
    """The process is shutting down."""


@dataclass
class Context:
    store: Store
    gateway: Gateway
    settings: Settings
    venue: Venue | None = None
    prolific: "Link | None" = None  # only with the local market
    side_channel: SideChannel | None = None  # likewise
    background: Background | None = None  # only in a process that stays
    caller: Caller = field(default_factory=Caller)  # of language models
    rng: random.Random = field(default_factory=random.Random)
    on_progress: Callable[[], None] = lambda: None  # may raise Interrupted
    errors: list[str] = field(default_factory=list)  # of the current cycle

    def __post_init__(self) -> None:
        self.settings = with_binding(self.store, self.settings)
        self.timing = Timing.of(self.settings)
        self.fees = fees_of(self.settings)
        self.home_id: str = self.store.get("home_id")
        self.gateway.before_call = lambda: self.on_progress()

    def now(self) -> float:
        return self.gateway.now()

    def bind(self) -> None:
        """Once the marketplace holds something of ours. Its own word on its fees beats our assumption."""
        bind(self.store, self.settings.marketplace, (self.gateway.stated_fees or self.fees).name)
        self.settings = with_binding(self.store, self.settings)
        self.fees = fees_of(self.settings)

    def check_fees(self) -> None:
        stated = self.gateway.stated_fees
        if self.settings.fees and stated and stated != self.fees:
            raise TurkseqError(
                f"the marketplace charges the fees {stated.name!r}, and the ledger would count "
                f"{self.fees.name!r}, so nothing is bought. Put the marketplace's fees back, or leave "
                f"TURKSEQ_FEES out and run `turkseq doctor --set-fees {stated.name}`."
            )

    def slot_cost(self, job: Job) -> int:
        return self.fees.slot_cost(job.spec.reward)

    def save(self, job: Job, hit: Hit) -> None:
        slot_cost = self.fees.slot_cost(hit.reward)
        if hit.state == "gone" and hit.held:
            message = f"{self.about(job, hit.task)}: HIT {hit.hit_id} was deleted from the marketplace"
            if (lost := hit.slots - hit.answered) > 0:
                cost = format_cents(lost * slot_cost)
                message += f"; the {cost} that it may have paid out stays counted against the budget"
            self.notice(message)
        hits.save(self.store, hit, slot_cost, self.now())

    def annotation(self, job: Job, offer: str) -> str:
        return f"turkseq/{self.home_id}/{job.tag}/{offer}"

    def owns(self, annotation: str) -> bool:
        return annotation.startswith(f"turkseq/{self.home_id}/")

    def token(self, *parts: object) -> str:
        """Drawn from the state folder's random id, so a restored backup repeats a token, not a purchase."""
        return digest(self.home_id, *parts)

    def notice(self, message: str) -> None:
        """Tell the operator of something that the daemon has dealt with."""
        log.warning("problem", message=message)
        note_problem(self.store, message, self.now())

    def fail(self, message: str) -> None:
        """Report something that is still wrong, and that makes this cycle unhealthy."""
        self.errors.append(message)
        self.notice(message)

    def fail_unless_outage(self, message: str) -> None:
        """For a call with no verdict. Raises Unavailable if the marketplace as a whole is down."""
        self.gateway.set_watch()
        self.fail(message)

    def about(self, job: Job, task: int) -> str:
        return f"job {job.name}, task {task_at(self.store, job.id, task).item.id}"

    def each(
        self,
        items: Sequence[T],
        call: Callable[[T], R],
        succeeded: Callable[[T, R], None],
        failed: Callable[[T, MarketError], None],
    ) -> None:
        """Call the marketplace for each item, outside any transaction, then record the outcomes in one.

        A crash before that commit is safe, as each call is either repeatable or has a stored intent.
        Raises Unavailable only in an outage: a few items that always fail hold nothing else up.
        """
        silent = 0
        for start in range(0, len(items), _BATCH):
            outcomes: list[tuple[T, R | MarketError]] = []
            try:
                for item in items[start : start + _BATCH]:
                    try:
                        outcomes.append((item, call(item)))
                        silent = 0
                    except MarketError as error:
                        outcomes.append((item, error))
                        silent = silent + 1 if isinstance(error, Unavailable) else 0
                        if silent == _HOPELESS:
                            break
                        if silent and silent % _SUSPECT == 0:
                            self.gateway.set_watch()
            except (Unavailable, Interrupted):
                self._record(outcomes, succeeded, failed)
                raise
            self._record(outcomes, succeeded, failed)
            if silent == _HOPELESS:
                return

    def _record(
        self,
        outcomes: list[tuple[T, R | MarketError]],
        succeeded: Callable[[T, R], None],
        failed: Callable[[T, MarketError], None],
    ) -> None:
        with self.store.transaction():
            for item, outcome in outcomes:
                if isinstance(outcome, MarketError):
                    failed(item, outcome)
                else:
                    succeeded(item, outcome)

    def each_hit(self, job: Job, chosen: Sequence[Hit], call: Callable[[Hit], None]) -> None:
        """For calls that update the HIT in memory as they go: it is saved whatever the outcome."""

        def failed(hit: Hit, error: MarketError) -> None:
            self.fail(f"{self.about(job, hit.task)}: {error}")
            self.save(job, hit)

        self.each(chosen, call, lambda hit, _: self.save(job, hit), failed)


def offline(store: Store, settings: Settings) -> Context:
    """For deciding without acting: this context's client has no market behind it."""
    return Context(store, Gateway(make_client("local"), "local"), settings)
