"""How often the forecast's 90% ranges hold what then happens on recorded crowds.

Each crowd is bought by steered replay at 2 labels a task, and by blind replay at 3. The forecast is made a
quarter, a half and all of the way through, from the votes bought until then. The job then goes on with a
fifth more. The ranges' widths were set on the budget suite; the other sets played no part in that.
"""

from dataclasses import replace

import numpy as np

from benchmarks._crowds import BUDGET_SUITE
from benchmarks._tables import header, row
from turkseq.inference.form_votes import FormVotes
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.operations.collected import collect
from turkseq.questions.fitting import fit_form
from turkseq.replay.direct import replay_directly
from turkseq.results.evidence import load_evidence
from turkseq.results.forecast import MORE, forecast
from turkseq.store.loading import add_job
from turkseq.store.store import Store
from turkseq.tables.layout import Named
from turkseq.tables.votes import VoteTable

GROUPS = {
    "budget suite": BUDGET_SUITE,
    "other sets": ("trials", "forecasts", "product", "aspects", "stars", "anger", "fear", "sadness"),
    "ratings and tags": ("anger-rated", "disgust-rated", "fear-rated", "relations"),
}
KINDS = dict(zip(GROUPS["ratings and tags"], ["rating"] * 3 + ["tags"], strict=True))
STAGES = {"a quarter of the way": 0.25, "half way": 0.5, "at the end": 1}


def forecast_from(record, spec, bought):
    history = VoteTable(
        bought.task, bought.worker, bought.label[:, None], record.tasks, record.workers, [], None, []
    )
    with Store(None) as store:
        job = add_job(store, spec, [Item(task, {}) for task in record.tasks], 0, history)
        evidence = load_evidence(store, replace(job, labels=len(bought)))
        return forecast(store, evidence, spec.max_labels - len(bought), 0)


def trials(corpus, name, per_task, blind):
    """For each stage, each forecast range beside what happened, and what to divide both by."""
    given = collect(
        corpus / name / "labels.csv", Named(kind=KINDS.get(name, "choice")), "default", *[None] * 5
    )
    votes, question = given.votes, given.asked.question
    budget = per_task * votes.n_tasks
    spec = JobSpec(name="j", questions=(question,), reward=0, shown={}, max_labels=budget)
    bought = replay_directly(votes, spec, budget, question=question, blind=blind)
    more = replay_directly(votes, spec, round(budget * MORE), question=question, blind=blind, already=bought)
    end, richer = (
        fit_form([question], spec, FormVotes.of(votes.take(each))).posteriors[0] for each in (bought, more)
    )
    happened = {
        "labels": (len(bought), budget),
        "confidence": (question.confidence(end).mean(), 1),
        "changed": (np.count_nonzero(question.best(end) != question.best(richer)), votes.n_tasks),
    }
    for stage, share in STAGES.items():
        found = forecast_from(given.record, spec, votes.take(bought[: round(share * len(bought))]))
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
