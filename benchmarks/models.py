"""What models cost in processor time as a job grows: the text learner, stored predictions and `status`.

Items are 25 made-up words in 4 classes. A fifth have a vote, and three imported models predict them all.
Embeddings are left out, since their time depends on the model alone.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from benchmarks._process import process
from benchmarks._tables import header, row
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.store.jobs import job_by_id
from turkseq.store.loading import add_job
from turkseq.store.predictions import Batch, catch_up_predictions, load_predictions, write_predictions
from turkseq.store.store import Store
from turkseq.tables.output import write_table
from turkseq.tables.votes import read_votes

CLASSES = list("abcd")
TRAIN = """
import sys, pathlib
from turkseq.base.settings import Settings
from turkseq.daemon.learning import train
from turkseq.store.store import Store
train(Store.open(pathlib.Path(sys.argv[1])), Settings(embeddings="none"), 1)
"""


def load_job(home, n_items):
    rng = np.random.default_rng(0)
    truth = rng.integers(len(CLASSES), size=n_items)
    words = ["".join(rng.choice(list("etaoinshrdlucmfw"), rng.integers(3, 9))) for _ in range(20_000)]
    chosen = rng.zipf(1.2, (n_items, 25)) % len(words)
    chosen[:, :2] = 100 + rng.integers(200, size=(n_items, 2)) * len(CLASSES) + truth[:, None]
    items = [
        Item(str(n), {"text": " ".join(words[at] for at in some)}) for n, some in enumerate(chosen.tolist())
    ]
    voted = np.arange(n_items // 5)
    said = np.where(rng.random(len(voted)) < 0.85, truth[voted], rng.integers(len(CLASSES), size=len(voted)))
    votes = {"task": list(map(str, voted)), "worker": [f"w{n % 20}" for n in voted]}
    write_table(home / "votes.csv", votes | {"label": [CLASSES[label] for label in said]})
    spec = JobSpec(
        name="j", questions=one_choice("Which?", CLASSES), shown={"text": "text"}, reward=0, learn=True
    )
    predictions = [{name: rng.dirichlet(np.ones(len(CLASSES)), n_items) for name in "xyz"}]
    with Store.open(home, create=True) as store:
        return add_job(store, spec, items, 0, read_votes(home / "votes.csv"), predictions)


def seconds(work):
    start = time.process_time()
    return work(), time.process_time() - start


def measure(home, n_items):
    job = load_job(home, n_items)
    with Store.open(home) as store:
        held, whole = seconds(lambda: load_predictions(store, job))
        write_predictions(store, job.id, [Batch(0, "x", np.arange(8), np.full((8, len(CLASSES)), 0.25))])
        _, catching_up = seconds(lambda: catch_up_predictions(store, job_by_id(store, job.id), held, job))
    training, megabytes = process(sys.executable, "-c", TRAIN, home)
    status, _ = process(
        sys.executable, "-m", "turkseq", "status", env=os.environ | {"TURKSEQ_HOME": str(home)}
    )
    return training, round(megabytes), whole, catching_up, status


@click.command()
@click.option("--items", "sizes", type=int, multiple=True, default=[1000, 100_000])
def main(sizes):
    header("Items", "One training, s", "Its MB", "Loading predictions, s", "Catching up, s", "`status`, s")
    for n_items in sizes:
        with tempfile.TemporaryDirectory() as home:
            row(f"{n_items:,}", *measure(Path(home), n_items))
