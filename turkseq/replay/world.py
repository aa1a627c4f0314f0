"""The real daemon, boto3 and the local market, with crowds, on a virtual clock."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from turkseq.base.clock import DAY, VirtualClock
from turkseq.base.errors import TurkseqError
from turkseq.base.predictors import Predictions
from turkseq.base.settings import Settings
from turkseq.daemon.context import Context
from turkseq.daemon.cycle import Daemon
from turkseq.daemon.offers import Annotation
from turkseq.inference import Votes
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.market.faults import Faults
from turkseq.market.hook import attach
from turkseq.market.market import MARKET_FILE, Market
from turkseq.market.side_channel import MarketSideChannel
from turkseq.mturk.client import make_client
from turkseq.mturk.fees import fees_of
from turkseq.mturk.gateway import Gateway
from turkseq.mturk.question import PROBLEM_FIELD
from turkseq.questions import Labels
from turkseq.questions.form import form_fields
from turkseq.questions.question import Fields
from turkseq.replay.crowd import Crowd, Habit
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.loading import add_job
from turkseq.store.store import FILE_NAME, Store
from turkseq.store.tasks import task_at

# Simulated money is not worth rationing by the hour.
SIMULATION = Settings(marketplace="local", fees="amazon", max_spend_per_hour=10**12)


def numbered_items(count: int) -> list[Item]:
    return [Item(str(number), {"text": f"Item {number}"}) for number in range(count)]


class World:
    def __init__(
        self,
        settings: Settings = SIMULATION,
        *,
        home: Path | None = None,
        seed: int = 0,
        balance: int = 10**11,
        faults: Faults | None = None,
        side_channel: bool = False,
    ) -> None:
        """State is kept in memory unless `home` names a folder. With no side channel, the market is as
        silent as a remote one."""
        self.settings = replace(settings, home=home) if home else settings
        self.clock = VirtualClock()
        self.crowds: list[Crowd] = []
        self._seed = seed
        self.store = Store(home and home / FILE_NAME, durable=False)
        self.market = Market(
            home and home / MARKET_FILE,
            clock=self.clock,
            fees=fees_of(settings),
            balance=balance,
            seed=seed,
            durable=False,
        )
        self.side_channel = MarketSideChannel(self.market) if side_channel else None
        self.client = make_client("local")
        self.calls = attach(self.client, self.market, faults)
        self.restart()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
        self.market.close()

    def restart(self) -> None:
        """A new daemon, which knows only what the store holds."""
        gateway = Gateway(self.client, "local", self.clock, self.clock.advance)
        rng = random.Random(self._seed)
        self.daemon = Daemon(
            Context(self.store, gateway, self.settings, side_channel=self.side_channel, rng=rng)
        )

    def add(
        self,
        spec: JobSpec,
        record: Votes,
        habits: Sequence[Habit] | None = None,
        items: Sequence[Item] | None = None,
        answers: Sequence[Labels] | None = None,
        predictions: Predictions | None = None,
    ) -> Job:
        """Load a job, and a crowd that answers it from `record`.

        A label there is a place among `answers`, or without them the one question's own. -1 is "cannot tell".
        """
        items = items or numbered_items(record.n_tasks)
        job = add_job(self.store, spec, items, self.clock(), predictions=predictions)
        tasks = {task_at(self.store, job.id, task).digest: task for task in range(job.n_tasks)}

        def task_of(text: str) -> int | None:
            annotation = Annotation.parse(text)
            return tasks.get(annotation.task_digest) if annotation.tag == job.tag else None

        def form_for(label: int) -> Fields:
            if label < 0:
                return {PROBLEM_FIELD: ["cannot tell"]}
            return form_fields(spec.questions, answers[label] if answers else (label,))

        self.crowds.append(Crowd(self.market, self.clock, record, task_of, form_for, habits, self._seed))
        return job

    def job(self, job: Job) -> Job:
        return job_by_id(self.store, job.id)

    def step(self) -> list[str]:
        """One cycle, then one poll interval of the crowds' work. Returns the cycle's errors."""
        errors = self.daemon.cycle()
        self.work()
        return errors

    def work(self) -> None:
        self.clock.advance(self.settings.poll_seconds / 2)
        for crowd in self.crowds:
            crowd.tick()
        self.clock.advance(self.settings.poll_seconds / 2)

    def run(self, after_step: Callable[[], None] = lambda: None, quiet_limit: int = 60) -> None:
        """Step until every job has ended. A crowd that has stayed silent for long has nothing more to give,
        so the clock then skips ahead by days, to where jobs give up waiting."""
        quiet, answers = 0, 0
        while not self.daemon.all_done:
            if errors := self.step():
                raise TurkseqError(errors[0])
            after_step()
            answers, before = sum(len(crowd.submitted) for crowd in self.crowds), answers
            quiet = 0 if answers > before else quiet + 1
            if quiet > 10 * quiet_limit:
                raise TurkseqError("the simulated job neither gets answers nor ends")
            if quiet > quiet_limit:
                self.clock.advance(DAY)
