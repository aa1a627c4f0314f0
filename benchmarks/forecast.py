"""How often the forecast's 90% ranges hold what then happens on recorded crowds.

Each crowd is bought by steered replay at 2 labels a task, and by blind replay at 3. The forecast is made a
quarter, a half and all of the way through, from the votes bought until then. The job then goes on with a
fifth more. The ranges' widths were set on the budget suite; the other sets played no part in that.
"""

from dataclasses import replace

import numpy as np

from benchmarks._crowds import BUDGET_SUITE, recorded
from benchmarks._tables import header, row
from turkseq.inference import fit
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.direct import replay_directly
from turkseq.results.evidence import load_evidence
from turkseq.results.forecast import MORE, forecast
from turkseq.store.loading import add_job
from turkseq.store.store import Store
from turkseq.tables.votes import read_votes

GROUPS = {
    "budget suite": BUDGET_SUITE,
    "other sets": ("trials", "forecasts", "product", "aspects", "stars", "anger", "fear", "sadness"),
}
STAGES = {"a quarter of the way": 0.25, "half way": 0.5, "at the end": 1}


def forecast_from(table, spec, bought):
    history = replace(table, **{name: getattr(table, name)[bought] for name in ("task", "worker", "label")})
    with Store(None) as store:
        job = add_job(
            store, spec, [Item(task, {}) for task in table.tasks], 0, replace(history, seconds=None)
        )
        evidence = load_evidence(store, replace(job, labels=len(bought)))
        return forecast(store, evidence, spec.max_labels - len(bought), 0)


def trials(corpus, name, per_task, blind):
    """For each stage, each forecast range beside what happened, and what to divide both by."""
    table, (votes, _) = read_votes(corpus / name / "labels.csv"), recorded(corpus, name)
    budget = per_task * votes.n_tasks
    classes = tuple(table.classes)
    spec = JobSpec(name="j", questions=one_choice("?", classes), reward=0, shown={}, max_labels=budget)
    bought = replay_directly(votes, spec, budget, blind=blind)
    more = replay_directly(votes, spec, round(budget * MORE), blind=blind, already=bought)
    end, richer = (fit(votes.take(purchase), spec).posterior for purchase in (bought, more))
    happened = {
        "labels": (len(bought), budget),
        "confidence": (end.max(axis=1).mean(), 1),
        "changed": (np.count_nonzero(end.argmax(axis=1) != richer.argmax(axis=1)), votes.n_tasks),
    }
    for stage, share in STAGES.items():
        found = forecast_from(table, spec, bought[: round(share * len(bought))])
        for figure, (value, whole) in happened.items():
            if span := getattr(found, figure):
                yield figure, stage, np.array([*span, round(value, 3)]) / whole


def run(corpus):
    header(
        "sets", "figure", "forecast made", "ranges that held", "mean width", "mean miss of the likely value"
    )
    for group, names in GROUPS.items():
        results = {}
        for name in names:
            for per_task, blind in ((2, False), (3, True)):
                for figure, stage, numbers in trials(corpus, name, per_task, blind):
                    results.setdefault(figure, {}).setdefault(stage, []).append(numbers)
        for figure, stages in results.items():
            for stage, rows in stages.items():
                low, likely, high, value = np.array(rows).T
                held = f"{((low <= value) & (value <= high)).sum()} of {len(rows)}"
                row(group, figure, stage, held, np.mean(high - low), np.mean(np.abs(likely - value)))
