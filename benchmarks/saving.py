"""Models beside people: recorded predictions, and simulated ones. It draws docs/images/saving.svg."""

import numpy as np

from benchmarks._crowds import bought, recorded, seeds
from benchmarks._models import classifier, model, priced_job, team
from benchmarks._plots import plot
from benchmarks._saving import WITH_PREDICTIONS, table
from benchmarks._tables import header, row, row_with_mean
from turkseq.base.strategy import Strategy
from turkseq.inference import fit
from turkseq.replay.direct import replay_directly
from turkseq.replay.scoring import score

SMALL_SETS = "dog", "face", "rte", "sentiment", "weather"


def run(corpus):
    saving(corpus)
    beside_a_classifier()
    prices()
    bad_models(corpus)


def saving(corpus):
    helped = table(corpus, WITH_PREDICTIONS, "predictions", (0.05, 0.1, 0.25, 1, None))
    alone = table(corpus, dict.fromkeys(WITH_PREDICTIONS, 2), None, (1, None))
    every = np.mean([len(v) / v.n_tasks for v, _ in (recorded(corpus, name) for name in WITH_PREDICTIONS)])
    with plot("saving", "People's labels per item", "Mean agreement with the reference") as axes:
        for name, means, colour in (
            ("six models, and people", helped, "#0b5cad"),
            ("people alone", alone, "#777777"),
        ):
            per_task = [budget or every for budget in means]
            axes.plot(per_task, means.values(), marker="o", markersize=4, color=colour, label=name)
        axes.axhline(alone[None], color="#777777", linewidth=0.8, linestyle=":")
        ticks = [0.05, 0.1, 0.25, 0.5, 1, round(every, 1)]
        axes.set_xscale("log")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()


def beside_a_classifier():
    def outcome(budget, seed):
        votes, truth, rng = team(600, seed)
        rows = classifier(truth, rng)
        purchase, posterior = _replayed(votes, budget, {"classifier": rows}, seed)
        unseen, right = purchase.per_task() == 0, posterior.argmax(axis=1) == truth
        skipped, confidence = unseen[rows.max(axis=1) > 0.9].mean(), posterior[unseen].max(axis=1).mean()
        return (
            len(purchase),
            right.mean(),
            score(rows, truth).accuracy,
            skipped,
            right[unseen].mean(),
            confidence,
        )

    unseen = "where no person voted: right", "confidence"
    header("limit", "labels", "accuracy", "of the classifier alone", "its sure items skipped", *unseen)
    for budget in (250, 6000, None):
        row(budget, *np.mean([outcome(budget, seed) for seed in seeds(5)], axis=0))


def prices():
    def outcome(names, weighed, seed):
        votes, truth, rng = team(1000, seed)
        models = {
            "cheap": (classifier(truth, rng, sure_of=0.6), 0.001),
            "dear": (classifier(truth, rng, sure_of=0.85), 0.2),
            "useless": (model(truth, 1 / 6, rng, claims=0.99), 0.2),
        }
        job = priced_job(votes, {name: models[name] for name in names}, weighed=weighed, seed=seed)
        dear_calls = sum(tasks.sum() for name, tasks in job.called.items() if name != "cheap")
        return job.cost, job.votes.sum(), dear_calls, np.mean(job.label == truth)

    header("models", "prices", "cost", "people's labels", "dear calls", "accuracy")
    for names in ([], ["cheap"], ["cheap", "dear"], ["cheap", "useless"]):
        for weighed in (True, False)[: max(1, len(names))]:
            means = np.mean([outcome(names, weighed, seed) for seed in seeds(3)], axis=0)
            row(", ".join(names) or "none", "weighed" if weighed else "ignored", *means)


def bad_models(corpus):
    """Each claims to be 0.99 sure. One guesses, and the other is always wrong."""

    def changes(name, seed):
        votes, truth = recorded(corpus, name)
        k, rng = votes.n_classes, np.random.default_rng(seed)
        bad = [{"bad": model(truth, right, rng, 0.99, k)} for right in (1 / k, 0)]
        whole = [score(fit(votes, predictions=each).posterior, truth).accuracy for each in (None, *bad)]
        alone = score(bought(votes, "blind", 2, seed)[1].posterior, truth).accuracy
        blind = [score(_replayed(votes, 2 * votes.n_tasks, each, seed)[1], truth).accuracy for each in bad]
        return *np.subtract(whole[1:], whole[0]), *np.subtract(blind, alone)

    header("change in accuracy", *SMALL_SETS, "mean")
    columns = [np.mean([changes(name, seed) for seed in seeds(3)], axis=0) for name in SMALL_SETS]
    cases = [f"{votes}, {kind}" for votes in ("every vote", "2 a task") for kind in ("useless", "hostile")]
    for case, values in zip(cases, np.transpose(columns), strict=True):
        row_with_mean(case, values)


def _replayed(votes, budget, predictions, seed):
    strategy = Strategy(seed=seed)
    purchase = votes.take(replay_directly(votes, strategy, budget, blind=True, predictions=predictions))
    return purchase, fit(purchase, strategy, None, predictions).posterior
