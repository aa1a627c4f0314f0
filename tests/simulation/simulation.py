"""Whole jobs under faults: first a spell of trouble, then calm until every job has ended.

A *point* is the moment before one of the daemon's calls or commits. A crash leaves the same state
wherever it falls between two points, so crashing at each point covers every state there is.

To add a service, subclass `Simulation`: call `self.point()` before each of its requests, extend
`restart`, `work`, `calm` and `audit`, and list the class in `seeds.KINDS`.
"""

import logging
import random
import sqlite3
from contextlib import contextmanager, suppress
from functools import cache
from unittest.mock import patch

import numpy as np
from botocore.exceptions import ReadTimeoutError

from tests.daemon.crowds import record
from tests.simulation.audit import Audit, stem
from tests.simulation.forms import items_for, with_more_answers
from tests.simulation.plot import BY_HAND, COST, FAILS_THE_QUIZ, WORKERS, Plot, draw_plot, other_shell
from turkseq.base import database
from turkseq.base.clock import DAY, HOUR
from turkseq.daemon.context import Context
from turkseq.daemon.cycle import Daemon
from turkseq.daemon.repair import WrongAccount, write_off
from turkseq.llm.caller import Caller
from turkseq.market import people, quizzes
from turkseq.market.api.dispatch import dispatch
from turkseq.market.mischief import Mischief
from turkseq.mturk.errors import Unavailable
from turkseq.mturk.gateway import Gateway
from turkseq.mturk.page import read_description
from turkseq.replay.crowd import Habit, worker_id
from turkseq.replay.world import World
from turkseq.store import jobs
from turkseq.store.backups import mark_as_copy
from turkseq.store.binding import bound_marketplace
from turkseq.store.loading import add_job
from turkseq.store.states import Stop
from turkseq.store.store import Store

CALM_CYCLES = 150  # within which every job must end
DISK_FULL = "database or disk is full"
_WRITES = ("CreateHITWith", "CreateAdditional", "Update", "Approve")
_LATEST_LANDING = 20  # seconds; with the listings' own lag, still under the 90 that the daemon allows


@cache
def _blank(scripts, migrate=database._migrate):
    """Copying an empty database is far quicker than making one."""
    migrate(connection := sqlite3.connect(":memory:", isolation_level=None), scripts)
    return connection


def quickly_made():
    return patch.object(database, "_migrate", lambda new, scripts: _blank(tuple(scripts)).backup(new))


@contextmanager
def captured_logs():
    """Every entry that the daemon logs, in a list and nowhere else."""
    entries, logger = [], logging.getLogger("turkseq")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    try:
        with patch.object(logger, "handle", lambda record: entries.append(record.msg)):
            yield entries
    finally:
        logger.setLevel(level)


class Crash(BaseException):
    """The daemon's process is gone."""


class MortalStore(Store):
    """The daemon's way to the database, with a point before each commit."""

    def __init__(self, simulation):
        self.connection, self._simulation = simulation.store.connection, simulation
        self.before_write = simulation.store.before_write

    @contextmanager
    def transaction(self):
        if self.connection.in_transaction:
            yield
            return
        self._simulation.interlude()
        changes = self.connection.total_changes
        with super().transaction():
            yield
            if self.connection.total_changes != changes:
                self._simulation.before_commit()

    def execute(self, sql, parameters=()):
        if self.connection.in_transaction or sql.lstrip().startswith("SELECT"):
            return super().execute(sql, parameters)
        with self.transaction():
            return super().execute(sql, parameters)


class Simulation(World):
    auditor = Audit

    @classmethod
    def of(cls, seed):
        return cls(draw_plot(seed))

    def __init__(self, plot: Plot):
        self.plot = plot
        self.rng = random.Random(f"simulation {plot.seed}")
        self.story = []  # what happened, for whoever has to explain a failure
        self.points = 0
        self._tags = {}  # by the name under which a job was loaded
        self.troubled = self._dead = False
        self._clock_error = self._outage_calls = self._full_commits = 0
        self._in_flight, self._backups, self._unloaded = [], [], list(plot.jobs)
        with quickly_made():
            super().__init__(
                plot.settings, seed=plot.seed, faults=plot.faults, side_channel=plot.side_channel
            )
        self.store.set("home_id", f"{plot.seed:016x}")
        self.restart()
        self.client.meta.events.register_first("before-send.mturk", self._before_call)
        self.client.meta.events.register("after-call.mturk", lambda **_: self.interlude())
        plot.faults.script = plot.faults.script or self._mishap
        self.mischief = Mischief(self.market, self.clock, plot.seed)
        self.books = self.auditor(self)
        self.load_a_job()
        with self.market.transaction() as state:
            for index in range(plot.team):
                people.register(state, worker_id(index), f"colleague {index}", None)
                people.invite(state, f"colleague {index}")

    def play(self):
        """Raises AssertionError when a promise is broken."""
        with self, captured_logs() as self.logs:
            self.troubled = True
            for number in range(self.plot.troubled_cycles):
                self._between_cycles(number)
                self.cycle()
                self.work()
            self.calm()
            self._run_to_the_end()
            if self.books.by_hand:  # nothing tells the daemon of a HIT reopened by hand at once
                self.wait(14 * DAY)
                self._run_to_the_end()
            self.audit()
        return self

    def audit(self):
        self.books.check_the_end()

    def restart(self):
        self._dead = False
        gateway = Gateway(self.client, "local", lambda: self.clock() + self._clock_error, self.wait)
        rng = random.Random(self.rng.random())
        settings = self.settings
        if self.troubled and self.rng.random() < self.plot.other_shell_chance:
            settings = other_shell(self.rng, settings, bound=bool(bound_marketplace(self.store)))
            self.tell("other settings")
        ctx = Context(MortalStore(self), gateway, settings, side_channel=self.side_channel, rng=rng)
        ctx.caller = self.new_caller()
        self.daemon = Daemon(ctx)

    def new_caller(self):
        return Caller()

    def cycle(self, buy=True):
        """Returns whether it ran to its end with no error."""
        errors, acknowledged = ["cut short"], self.plot.side_channel and self.market.books()
        try:
            errors = self.daemon.cycle(buy=buy)
        except Crash:
            self.tell("crash")
        except Unavailable as error:
            self.tell(error)
        except WrongAccount as error:  # everything was deleted by hand, and the operator does as told
            self.tell(error)
            assert self.mischief.done, "the right account was taken for another"
            write_off(Context(self.store, Gateway(self.client, "local", self.clock), self.settings))
        except sqlite3.OperationalError as error:
            if str(error) != DISK_FULL:
                raise
        for entry in self.logs:
            self.tell(entry)
            assert "exception" not in entry, entry["exception"]
        self.logs.clear()
        self.books.check_the_money()
        if acknowledged and not errors:
            self.books.check_that_answers_count(acknowledged)
        if self._dead or self.plot.from_cron:
            self.restart()
        return not errors

    def work(self):
        self.wait(self.settings.poll_seconds / 2)
        self.take_quizzes()
        for crowd in self.crowds:
            crowd.tick()
        self.wait(self.settings.poll_seconds / 2)

    def wait(self, seconds):
        until = self.clock() + seconds
        while self._in_flight and min(self._in_flight)[0] <= until:
            self._in_flight.remove(request := min(self._in_flight))
            self.clock.now, operation, body = request
            self.tell(f"{operation} lands")
            dispatch(self.market, operation, body)
        self.clock.now = until

    def tell(self, what):
        self.story.append((self.clock(), what))

    def calm(self):
        """Faults stop, funds and jobs are put back, and willing workers come."""
        self.tell("calm")
        self.troubled = False
        self._outage_calls = self._full_commits = 0
        self.market.faults.stop()
        if self.daemon.ctx.settings != self.settings:
            self.restart()
        self.restore_funds()
        self.mischief.submit_late()
        while self._unloaded:
            self.load_a_job()
        self.reload_lost_jobs()
        for job in jobs.all_jobs(self.store):
            self.books.reloaded(job)
            if job.state == "paused" or self.store.value("SELECT 1 FROM tasks WHERE closed IS NOT NULL"):
                jobs.activate(self.store, job, self.clock())
        for crowd in self.crowds:
            crowd.habits = [Habit(eagerness=0.5)] * WORKERS

    def reload_lost_jobs(self):
        """A restore may have lost one."""
        known = {job.tag for job in jobs.all_jobs(self.store)} | jobs.removed_tags(self.store)
        for spec, n_tasks in self.plot.jobs:
            if self._tags.get(spec.name) not in known:
                add_job(self.store, spec, items_for(spec, n_tasks), self.clock())

    def _run_to_the_end(self):
        quiet = 0
        for _ in range(CALM_CYCLES):
            if self.cycle() and self.daemon.all_done and not self._in_flight:
                return
            answers = self._answers()
            self.work()
            quiet = 0 if self._answers() > answers else quiet + 1
            if quiet > 1:  # skip the waits, however long
                self.wait(min(self.settings.poll_seconds * 2**quiet, 12 * DAY))
        raise AssertionError(f"the jobs have not ended {CALM_CYCLES} cycles after the faults stopped")

    def _answers(self):
        return sum(len(crowd.submitted) for crowd in self.crowds)

    # Points

    def point(self):
        """The daemon is about to make a call, and may die first."""
        assert not self.store.connection.in_transaction, "a call was made inside a transaction"
        self._maybe_crash()
        self.wait(self.rng.uniform(0, self.plot.call_seconds))

    def before_commit(self):
        self._maybe_crash()
        if self._full_commits:
            self._full_commits -= 1
            raise sqlite3.OperationalError(DISK_FULL)

    def interlude(self):
        """The rest of the world does not wait for a cycle to end."""
        if self.troubled and not self._dead and self.rng.random() < self.plot.event_chance / 10:
            self.happen(self.rng.choice(self.plot.events + ("let_workers_in",) * 3))

    def _maybe_crash(self):
        self.points += 1
        unlucky = self.troubled and self.rng.random() < self.plot.crash_chance
        if self._dead or unlucky or self.points == self.plot.crash_at:
            self._dead = True  # so that no cleanup code can write or call
            raise Crash

    def _before_call(self, request, event_name, **_):
        self.point()
        operation = event_name.rpartition(".")[2]
        self.tell((operation, request.body))
        if self.troubled and self.rng.random() < self.plot.late_chance:
            self._in_flight.append(
                (self.clock() + self.rng.uniform(0, _LATEST_LANDING), operation, request.body)
            )
            raise ReadTimeoutError(endpoint_url=request.url)

    def _mishap(self, operation, number):
        if self._outage_calls:
            self._outage_calls -= 1
            return self.rng.choice(("unreachable", "failed", "throttled", "reply_lost"))
        if operation.startswith(_WRITES) and self.rng.random() < self.plot.write_trouble:
            return self.rng.choice(("reply_lost", "failed_after_write", "failed"))
        return None

    # Events

    def _between_cycles(self, number):
        plot, rng = self.plot, self.rng
        if number in plot.script:
            self.happen(plot.script[number])
        while plot.events and rng.random() < plot.event_chance:
            self.happen(rng.choice(plot.events))
        if "jump_clock" in plot.events and rng.random() < 0.1:
            self._clock_error = rng.choice((0, -2 * DAY, -HOUR, -100, 100, HOUR, 2 * DAY))
        if plot.restore_chance and (not self._backups or rng.random() < 0.3):
            self.back_up()
        if rng.random() < plot.restore_chance:
            self.happen("restore")
        if "pause" in plot.events and rng.random() < 0.05:
            self.happen("wind_down")

    def happen(self, event):
        self.tell(event)
        if event in BY_HAND:
            with self.books.allowing_for(self.mischief.done):
                (getattr(self, event, None) or getattr(self.mischief, event))()
        else:
            getattr(self, event)()

    def _some_job(self):
        return self.rng.choice(jobs.all_jobs(self.store))

    def load_a_job(self):
        if self._unloaded:
            spec, n_tasks = self._unloaded.pop(0)
            votes = record(n_tasks, np.linspace(0.6, 0.95, WORKERS), self.plot.seed)
            votes.label[np.random.default_rng(self.plot.seed).random(len(votes)) < 0.03] = -1
            votes, answers = with_more_answers(votes, self.plot.seed) if spec.questions[1:] else (votes, None)
            job = self.add(spec, votes, self.plot.habits, items_for(spec, n_tasks), answers)
            self._tags[spec.name] = job.tag
            self.books.budget_set(job)

    def pause(self):
        if (job := self._some_job()).state == "active":
            jobs.set_state(self.store, job, "paused", "by operator")

    def resume(self):
        jobs.activate(self.store, self._some_job(), self.clock())

    def stop(self):
        if (job := self._some_job()).state != "done":
            jobs.set_state(self.store, job, "stopping", Stop.STOPPED)

    def change_budget(self):
        job = self._some_job()
        budget = self.rng.randint(0, 15 * COST[job.spec.reward])
        jobs.set_limits(self.store, job, budget, None)
        if budget > job.budget:
            jobs.reopen_if_finished(self.store, job, self.clock())
        self.books.budget_set(self.job(job))

    def wind_down(self):
        """What `pause` and `stop` do when no daemon runs."""
        self.restart()
        self.cycle(buy=False)
        self.restart()

    def back_up(self):
        self._backups.append(sqlite3.connect(":memory:"))
        self.store.connection.backup(self._backups[-1])

    def restore(self):
        self.rng.choice(self._backups).backup(self.store.connection)
        mark_as_copy(self.store)
        self.books.restored()
        self.restart()

    def let_workers_in(self):
        self.rng.choice(self.crowds).tick()

    def take_quizzes(self):
        if any(spec.quiz for spec, _ in self.plot.jobs):
            with self.market.transaction() as state:
                for index in range(WORKERS):
                    if self.rng.random() < 0.5 and (quiz := quizzes.next_quiz(state, worker_id(index))):
                        self.tell("quiz")
                        [entry, _] = quizzes.quiz_for(state, worker_id(index), quiz).form.entries
                        right = (list(map(stem, entry.description.questions[0].options)).index("cat"),)
                        second = None if index in FAILS_THE_QUIZ else right
                        quizzes.hand_in(state, worker_id(index), quiz, [right, second])

    def correct_an_answer(self):
        if given := [a for a in self.market.books().assignments if ">cat<" in (a.answer or "")]:
            chosen = self.rng.choice(given)
            dog = self.name_on(chosen.hit, "dog")
            with self.market.transaction() as state:
                corrected = chosen.answer.replace(">cat<", f">{dog}<")
                state.run("UPDATE assignments SET answer = ? WHERE id = ?", corrected, chosen.id)

    def name_on(self, hit_id, class_stem):
        classes = read_description(self.market.question(hit_id)).questions[0].options
        return next(name for name in classes if stem(name) == class_stem)

    def straggle(self):
        self.rng.choice((self.mischief.start_a_straggler, self.mischief.submit_late))()

    def drain_funds(self):
        self.mischief.drain_funds()
        self.market.balance += self.rng.randrange(30)

    def restore_funds(self):
        self.mischief.restore_funds()

    def delete_a_qualification(self):
        self.books.lost_a_qualification = True
        with suppress(IndexError):
            victim = self.rng.choice(sorted(self.market.books().qualification_types.values()))
            dispatch(
                self.market, "DeleteQualificationType", b'{"QualificationTypeId": "%s"}' % victim.encode()
            )

    def jump_clock(self):
        """Only the local market's clock can go back, since it is this machine's."""
        back = () if self.settings.lag_seconds else (-HOUR, -60)
        self.wait(self.rng.choice((*back, 600, HOUR, 13 * HOUR, 25 * HOUR, 4 * DAY, 14 * DAY)))

    def outage(self):
        self._outage_calls = self.rng.randint(3, 30)

    def fill_disk(self):
        self._full_commits = self.rng.randint(1, 6)
