"""What comes out of a job with four questions and a reason, as whole processes, against `status`.

Each item has three answers, stored as the daemon stores them, and a third of the answers give a reason.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks._tables import header, row
from benchmarks.growth import measure
from tests.results.comparison import QUESTIONS, SPEC, answer, comparisons
from turkseq.mturk.answers import answer_xml
from turkseq.questions.form import form_fields
from turkseq.store.answers import Answer, add_answer
from turkseq.store.hit import Hit
from turkseq.store.hits import save
from turkseq.store.loading import add_job
from turkseq.store.store import Store

WORKERS = 200
COMMANDS = (
    "status",
    "explain j c1",
    "workers j",
    "report j",
    "export j -o results.csv",
    "export j --votes -o votes.csv",
    "export j --systems -o systems.csv",
    "review j -o hard.html",
    "audit j -o sample.xlsx",
)


def write_job(home, n_items):
    rng = np.random.default_rng(n_items)
    (items, truth), cares = comparisons(n_items, rng), rng.uniform(0.5, 0.95, WORKERS)
    with Store.open(home, create=True) as store:
        job = add_job(store, SPEC, items, 0)
        with store.transaction():
            for task in range(n_items):
                hit = Hit(job.id, task, version=1)
                save(store, hit, 0, 0)
                for turn, worker in enumerate(rng.choice(WORKERS, 3, replace=False).tolist()):
                    labels = answer(truth[task], rng, cares[worker])
                    reason = "" if turn else f"The one on the left is clearer about point {task}."
                    raw = answer_xml(form_fields(QUESTIONS, labels) | {"reason": [reason]})
                    add_answer(
                        store, hit, Answer(f"{task}-{turn}", f"W{worker}", labels, None, 30, raw, 5, 0), task
                    )


@click.command()
@click.option("--items", multiple=True, default=(1000, 100_000), show_default=True)
def main(items):
    columns = []
    for n_items in items:
        with tempfile.TemporaryDirectory() as name:
            write_job(Path(name) / "home", n_items)
            first = measure("explain j c0", Path(name))  # fits, and stores the beliefs
            columns.append([first, *(measure(command, Path(name)) for command in COMMANDS)])
    header("command", *(f"{n_items:,} items" for n_items in items))
    for at, command in enumerate(["the first view, which fits", *(f"`{each}`" for each in COMMANDS)]):
        row(
            command,
            *(
                f"{each[at][0]:.1f} s ({each[at][0] / each[1][0]:.1f}x), {each[at][1]:,.0f} MB"
                for each in columns
            ),
        )


if __name__ == "__main__":
    main()
