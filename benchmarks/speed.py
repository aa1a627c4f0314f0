"""Speed and memory beside crowd-kit, in CPU seconds on one thread.

Whole processes of turkseq run in `.venv` if there is one, since its users have no pandas to import.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import GLAD, DawidSkene

from benchmarks._crowds import bought, recorded
from benchmarks._process import process
from benchmarks._tables import header, row
from benchmarks.growth import measure, write_job
from turkseq.base.strategy import Strategy
from turkseq.inference import Votes, fit
from turkseq.policy.buyer import Buyer
from turkseq.policy.orders import Situation, Steering
from turkseq.questions.choice import one_choice

NEEDS_CORPUS = False

RUNTIME = Path(__file__).parents[1] / ".venv" / "bin" / "python"
PYTHON = RUNTIME if RUNTIME.exists() else sys.executable
PEER = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2])
"""


def run(corpus):
    votes = crowd(200_000)
    frame = as_frame(votes)
    header("work", "turkseq", "compared with", "ratio")
    fit(crowd(100), "dawid-skene")  # loads scipy
    cold = seconds(lambda: fit(votes, "dawid-skene"))
    compare("Dawid-Skene fit, a million votes: crowd-kit", cold, seconds(lambda: DawidSkene().fit(frame)))
    compare("100 new votes, ranking and planning: that cold fit", one_round(votes), cold)
    with tempfile.TemporaryDirectory() as folder:
        big, small, tiny, out = (Path(folder) / f"{name}.csv" for name in ("big", "small", "tiny", "out"))
        for path, tasks in ((big, 200_000), (small, 20_000), (tiny, 2_000)):
            as_frame(crowd(tasks)).to_csv(path, index=False)
        ours, theirs = turkseq("aggregate", big, "-o", out), process(sys.executable, "-c", PEER, big, out)
        compare("`aggregate`, whole process: crowd-kit's Dawid-Skene", ours[0], theirs[0])
        compare("its memory", ours[1], theirs[1], "MB")
        compare(
            "`aggregate` on a tenth of the votes: on all", turkseq("aggregate", small, "-o", out)[0], ours[0]
        )
        for workers, tasks in ((5_000, 6_000), (50_000, 20_000)):
            as_frame(crowd(tasks, workers, 100)).to_csv(wide := Path(folder) / "wide.csv", index=False)
            time_taken, memory = turkseq("aggregate", wide, "-o", out)
            work = f"100 classes, {workers:,} workers, {5 * tasks:,} votes, in {memory:.0f} MB"
            compare(f"{work}: `aggregate` on a million", time_taken, ours[0])
        for n_items in (2_000, 333_333):
            work = f"`forecast` with {3 * n_items:,} votes: `aggregate` on a million"
            compare(work, forecast(n_items), ours[0])
        replays = [turkseq("replay", path, "--budget-per-task", "3")[0] for path in (tiny, small)]
        compare("`replay` of 2,000 tasks: of 20,000", *replays)
    for name in ("duck", "sentiment") if corpus else ():
        record, _ = recorded(corpus, name)
        ours = seconds(lambda v=record: bought(v, "blind", len(v) / v.n_tasks, 0, policy="crowdinc"))
        compare(
            f"`crowdinc` replay of {name}: one GLAD fit",
            ours,
            seconds(lambda v=record: GLAD().fit(as_frame(v))),
        )


def crowd(n_tasks, n_workers=2000, n_classes=4, overlap=5):
    rng = np.random.default_rng(0)
    task = np.repeat(np.arange(n_tasks), overlap)
    worker = (rng.integers(1, n_workers // overlap, (n_tasks, overlap)).cumsum(axis=1)).T
    worker = ((worker + rng.integers(n_workers, size=n_tasks)) % n_workers).T.ravel()
    knows = rng.random(len(task)) < rng.beta(3, 2, n_workers)[worker]
    label = np.where(
        knows, rng.integers(n_classes, size=n_tasks)[task], rng.integers(n_classes, size=len(task))
    )
    return Votes(task, worker, label, n_tasks, n_workers, n_classes)


def as_frame(votes):
    columns = {"task": votes.task, "worker": votes.worker, "label": votes.label}
    return pd.DataFrame({name: name[0] + pd.Series(values).astype(str) for name, values in columns.items()})


def one_round(votes):
    buyer = Buyer(Strategy(), one_choice("?", map(str, range(votes.n_classes))))
    buyer.add_tasks(votes.n_tasks)
    offers = np.bincount(votes.worker)

    def play(part):
        new = votes.take(part)
        buyer.observe(new.task, new.worker, new.label[:, None])
        buyer.infer()
        facts = {
            "steering": Steering.LISTS,
            "labels_left": 100_000,
            "room": 100,
            "pending": np.zeros(votes.n_tasks, dtype=np.int64),
            "headroom": np.full(votes.n_tasks, 4),
            "offers": offers + 10,
            "taken": offers,
            "available": offers > 0,
        }
        buyer.plan(Situation(**facts, levels=buyer.rank_workers(Situation(**facts))))

    play(slice(-1000))
    firsts = range(len(votes) - 1000, len(votes), 100)
    return np.median([seconds(lambda first=first: play(slice(first, first + 100))) for first in firsts])


def forecast(n_items):
    with tempfile.TemporaryDirectory() as folder:
        write_job(Path(folder), n_items, 4)
        measure("add job.toml", Path(folder))
        return measure("forecast big", Path(folder), PYTHON)[0]


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def turkseq(*arguments):
    return process(PYTHON, "-m", "turkseq", *arguments)


def compare(work, ours, theirs, unit="s"):
    row(work, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}", f"{theirs / ours:.1f}")
