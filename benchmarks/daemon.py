"""The real daemon at scale: whole jobs, API calls per label, a cycle and the read commands over a long
history, and memory over a simulated month.

Times are CPU seconds, so that other work on the machine counts for little.
"""

import gc
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks._process import process
from turkseq.base.clock import DAY
from turkseq.daemon.logs import configure_logs
from turkseq.daemon.offers import Annotation
from turkseq.inference import Votes, fit
from turkseq.jobfile.spec import JobSpec
from turkseq.market.errors import Refusal
from turkseq.questions.choice import one_choice
from turkseq.replay.crowd import Habit, worker_id
from turkseq.replay.world import SIMULATION, World, numbered_items
from turkseq.store.loading import add_job
from turkseq.store.votes import load_votes
from turkseq.tables.votes import VoteTable

CLASSES = ("a", "b", "c", "d")
LABEL_COST = 6  # cents, with Amazon's fee
VOTERS_PER_TASK = 12
READS = (
    "status",
    "workers",
    "ledger",
    "explain big 7",
    "run --dry-run",
    "export big -o out.csv",
    "report big",
    "doctor",
    "backup {folder}",
)

# Adding a job enlarges its connection's cache, and here that is also the daemon's connection.
_USUAL_CACHE = "PRAGMA cache_size = -2000"

# What buying each stored vote would have left behind. The HITs count as deleted, as no market has them.
_PAST_PURCHASES = """
BEGIN;
INSERT INTO hits (id, job, task, hit_id, state, slots, answered, parked, retired, expires_at, waiting_since,
                  check_at, checks, refusals, held, reserved)
    SELECT task + 1, job, task, hex(randomblob(15)), 'gone', count(*), count(*), 1, 0, 0, 0, 0, 0, 0, 0, 0
    FROM votes GROUP BY job, task;
INSERT INTO answers (job, task, worker, assignment_id, hit, labels, seconds, collected_at, reward, fee,
                     payment, pay_at, raw)
    SELECT job, task, worker, hex(randomblob(15)), task + 1, labels, 10, position, 5, 1, 'paid', 0,
        hex(zeroblob(150))
    FROM votes ORDER BY position;
INSERT INTO ledger (job, at, kind, task, reference, reserved, owed, paid, written_off, slots, labels)
    SELECT job, collected_at, column1, task, assignment_id, column2, column3, column4, 0, column5, column6
    FROM answers CROSS JOIN
        (VALUES ('reserve', 6, 0, 0, 1, 0), ('answer', -6, 6, 0, -1, 1), ('paid', 0, -6, 6, 0, 0));
COMMIT;
"""


def spec(labels, name="big"):
    return JobSpec(
        name=name,
        questions=one_choice("Which?", CLASSES),
        shown={"text": "text"},
        reward=5,
        budget=labels * LABEL_COST,
    )


class People:
    def __init__(self, n_tasks, n_workers, seed=0):
        self.rng = np.random.default_rng(seed)
        self.truth = self.rng.integers(len(CLASSES), size=n_tasks)
        self.care = np.random.default_rng(0).uniform(0.3, 0.9, n_workers)

    def answers(self, task, worker):
        guesses = self.rng.integers(len(CLASSES), size=len(task))
        return np.where(self.rng.random(len(task)) < self.care[worker], self.truth[task], guesses)

    def record(self, per_task):
        n_tasks, n_workers = len(self.truth), len(self.care)
        strides = self.rng.integers(1, n_workers // per_task, size=(n_tasks, per_task))
        worker = ((self.rng.integers(n_workers, size=(n_tasks, 1)) + strides.cumsum(1)) % n_workers).ravel()
        task = np.repeat(np.arange(n_tasks), per_task)
        votes = Votes(task, worker, self.answers(task, worker), n_tasks, n_workers, len(CLASSES))
        return votes.take(self.rng.permutation(len(votes)))


class Stopwatch:
    """Splits each cycle's time into API calls, which include the local market's work, and the rest."""

    def __init__(self, world):
        self.api, self.own = 0.0, []
        gateway, daemon = world.daemon.ctx.gateway, world.daemon
        call, cycle = gateway.call, daemon.cycle

        def timed_call(*given, **named):
            started = time.process_time()
            try:
                return call(*given, **named)
            finally:
                self.api += time.process_time() - started

        def timed_cycle():
            world.store.execute(_USUAL_CACHE)
            started = time.process_time() - self.api
            errors = cycle()
            self.own.append(time.process_time() - self.api - started)
            return errors

        gateway.call, daemon.cycle = timed_call, timed_cycle


@contextmanager
def on_disk(settings=SIMULATION):
    with tempfile.TemporaryDirectory() as folder, World(settings, home=Path(folder)) as world:
        yield world


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def whole_jobs(sizes):
    print("tasks    labels  cycles  daemon s   API s  calls per label  peak MB")
    for n_tasks in sizes:
        with on_disk() as world:
            job = world.add(spec(2 * n_tasks), People(n_tasks, 200).record(VOTERS_PER_TASK))
            watch = Stopwatch(world)
            world.run()
            labels = world.job(job).labels
            assert world.job(job).paid == world.market.charged()
            print(
                f"{n_tasks:7,} {labels:7,} {len(watch.own):7,} {sum(watch.own):9.1f} {watch.api:7.1f} "
                f"{world.calls.total() / labels:16.2f} {peak_megabytes():8.0f}",
                flush=True,
            )


def slow_crowd(pace):
    with on_disk() as world:
        habits = [Habit(eagerness=pace / VOTERS_PER_TASK)] * 40
        job = world.add(spec(3000), People(1000, 40).record(VOTERS_PER_TASK), habits)
        offered = []
        world.run(lambda: offered.append(world.job(job).slots), quiet_limit=600)
        labels = world.job(job).labels
        print(
            f"{labels / sum(offered):.1%} of open slots filled per cycle: "
            f"{world.calls.total() / labels:.2f} calls per label"
        )
        for operation, count in world.calls.most_common(9):
            print(f"  {count / labels:5.2f}  {operation}")


def load_history(world, people):
    votes = people.record(5)
    names = [str(n) for n in range(votes.n_tasks)], [worker_id(n) for n in range(votes.n_workers)]
    table = VoteTable(votes.task, votes.worker, votes.label[:, None], *names, list(CLASSES), None, [])
    job = add_job(world.store, spec(2 * len(votes)), numbered_items(votes.n_tasks), world.clock(), table)
    world.store.connection.executescript(_PAST_PURCHASES)
    world.store.execute("UPDATE members SET last_seen = ?", [world.clock()])
    for worker in names[1]:
        world.market.register(worker)
    return job


def answer_some(world, people, count):
    """Returns how many open HITs were answered, each by a random worker who may."""
    market, done = world.market, 0
    for hit, annotation in market.open_hits()[:count]:
        sql = "SELECT task FROM tasks_by_digest WHERE job = 1 AND key = ?"
        task = world.store.value(sql, [Annotation.parse(annotation).task_digest])
        for worker in people.rng.integers(len(people.care), size=100):
            with suppress(Refusal):
                assignment = market.accept(worker_id(worker), hit)
                label = CLASSES[people.answers([task], [worker])[0]]
                market.submit(worker_id(worker), assignment, {"label": [label]})
                done += 1
                break
    return done


def process_cost(arguments, folder, repeats):
    """The least CPU time of a whole process, and its memory."""
    variables = {"TURKSEQ_HOME": str(folder), "TURKSEQ_MARKETPLACE": "local", "TURKSEQ_FEES": "amazon"}
    options = {"cwd": folder, "env": os.environ | variables, "stderr": subprocess.DEVNULL}
    return min(process(sys.executable, *arguments, **options) for _ in range(repeats))


def long_history(sizes):
    reads = {}
    for n_votes in sizes:
        with on_disk(replace(SIMULATION, max_open_slots=200)) as world:
            people, home = People(n_votes // 5, 2000), world.settings.home
            job = load_history(world, people)
            started = time.process_time()
            stored = load_votes(world.store, job)
            fit(
                Votes(stored.task, stored.worker, stored.labels[:, 0], job.n_tasks, 2000, len(CLASSES)),
                "dawid-skene",
            )
            cold = time.process_time() - started
            cycles = max(10, n_votes // 4000)  # enough to include a refit, which comes with 2% more votes
            watch, taken = Stopwatch(world), []
            for _ in range(cycles + 1):
                assert not world.step()
                taken.append(answer_some(world, people, 100))
            first, *later = watch.own
            mean = statistics.mean(later)
            print(
                f"{n_votes:,} votes: load and cold fit {cold:.2f} s; first cycle {first:.2f} s; "
                f"then {cycles} cycles of {statistics.mean(taken):.0f} new votes: mean "
                f"{mean * 1000:.0f} ms ({mean / cold:.2f} of the cold fit), "
                f"longest {max(later) * 1000:.0f} ms",
                flush=True,
            )
            for read in READS:
                arguments = ["-m", "turkseq", *read.format(folder=home / "copy").split()]
                reads.setdefault(read, []).append(process_cost(arguments, home, 5 if read == "status" else 1))
            yardstick, _ = process_cost(["-c", "import sqlite_utils"], home, 5)
    for read, costs in reads.items():
        cells = "".join(f"{seconds:8.2f} s {megabytes:5.0f} MB" for seconds, megabytes in costs)
        print(f"{read.split(' {')[0]:22}{cells}  {costs[-1][0] / costs[0][0]:5.1f}x the time")
    print(f"status takes {reads['status'][-1][0] / yardstick:.2f} of the time of `import sqlite_utils`")


def month():
    """One daemon, a cycle every five minutes, and a new job of 200 tasks each day."""
    with on_disk(replace(SIMULATION, poll_seconds=300)) as world:
        for day in range(1, 31):
            world.crowds.clear()
            job = world.add(spec(400, f"day{day}"), People(200, 40, day).record(VOTERS_PER_TASK))
            world.store.execute(_USUAL_CACHE)
            for _ in range(DAY // 300):
                assert not world.step()
            assert world.job(job).labels
            if day in (1, 5, 10, 20, 30):
                print(f"day {day}: {resident_megabytes():.0f} MB", flush=True)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["month", "calls", "history", "jobs"]))
@click.option("--quick", is_flag=True, help="A tenth of the sizes.")
def main(parts, quick):
    """Run the named parts, or all four."""
    configure_logs("error")
    scale = 1 if quick else 10
    work = {
        "month": month,
        "calls": lambda: [slow_crowd(pace) for pace in (0.08, 0.03)],
        "jobs": lambda: whole_jobs([1000 * scale, 10_000 * scale]),
        "history": lambda: long_history([10_000 * scale, 100_000 * scale]),
    }
    for part in parts or work:
        work[part]()


if __name__ == "__main__":
    main()
