"""How often the forecast's 90% ranges hold what then happens on recorded crowds.

Each crowd is bought by blind replay at 2 and at 3 labels a task. The forecast is made before the first
label, half way and at the end, from the votes bought until then.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from turkseq.inference import Votes, fit
from turkseq.jobs.spec import Item, JobSpec
from turkseq.jobs.votes import read_known, read_votes
from turkseq.replay.direct import replay_directly
from turkseq.results.evidence import load_evidence
from turkseq.results.forecast import MORE, forecast
from turkseq.store.loading import add_job
from turkseq.store.store import Store

SETS = ("dog", "duck", "entity", "face", "rte", "sentiment", "weather", "web")
STAGES = {"before": 0, "half way": 0.5, "at the end": 1}


def forecast_from(table, spec, bought):
    columns = {name: getattr(table, name)[bought] for name in ("task", "worker", "label")}
    history = replace(table, **columns, seconds=None) if len(bought) else None
    with Store(None) as store:
        job = add_job(store, spec, [Item(task, {}) for task in table.tasks], 0, history)
        evidence = load_evidence(store, replace(job, labels=len(bought)))
        return forecast(store, evidence, spec.max_labels - len(bought), 0, lambda done, total: None)


def trials(folder, per_task):
    """For each stage, each forecast range beside what happened."""
    table, truth = read_votes(folder / "labels.csv"), read_known(folder / "truth.csv")
    sizes = map(len, (table.tasks, table.workers, table.classes))
    votes, budget = Votes(table.task, table.worker, table.label, *sizes), per_task * len(table.tasks)
    spec = JobSpec(
        name="j", question="?", classes=tuple(table.classes), reward=0, shown={}, max_labels=budget
    )

    def accuracy(bought):
        labels = fit(votes.take(bought), spec).posterior.argmax(axis=1)
        pairs = zip(table.tasks, labels, strict=True)
        return np.mean([table.classes[label] == truth[task] for task, label in pairs if task in truth])

    bought, more = (replay_directly(votes, spec, round(budget * share), blind=True) for share in (1, MORE))
    happened = {
        "accuracy": accuracy(bought),
        "labels": len(bought),
        "gain": accuracy(more) - accuracy(bought),
    }
    for stage, share in STAGES.items():
        found = forecast_from(table, spec, bought[: round(share * len(bought))])
        for figure, value in happened.items():
            yield stage, figure, getattr(found, figure), value


def run(corpus):
    results = {}
    for name in SETS:
        for per_task in (2, 3):
            for stage, figure, span, value in trials(corpus / name, per_task):
                print(name, per_task, stage, figure, span, round(value, 3), file=sys.stderr)
                results.setdefault((figure, stage), []).append((*span, value))
    for (figure, stage), rows in sorted(results.items(), key=lambda pair: pair[0][0]):
        low, likely, high, value = np.array(rows).T
        held = f"{((low <= value) & (value <= high)).sum()} of {len(rows)}"
        print(f"| {figure} | {stage} | {held} | {np.mean(high - low):.3f} | {np.mean(likely - value):+.3f} |")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
