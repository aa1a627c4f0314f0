"""Ratings and tags on recorded crowds, through `aggregate` and `replay`, and a leaning crowd's win rates."""

import csv

import numpy as np

from benchmarks._crowds import seeds
from benchmarks._forms import PREFERENCE, simulated_form
from benchmarks._tables import header, row
from turkseq.base.strategy import Strategy
from turkseq.inference.form_votes import FormVotes
from turkseq.operations.aggregation import aggregate, replay
from turkseq.questions.fitting import fit_form
from turkseq.replay.direct import replay_directly

RATED = ("anger-rated", "disgust-rated", "fear-rated")


def run(corpus):
    header("set", "plain, overlap 3", "overlap 3", "blind at 3", "steered at 3", "plain, all", "all")
    rated = [_figures(corpus / name, "rating", "pearson", _plain_mean, 12) for name in RATED]
    for name, figures in zip(RATED, rated, strict=True):
        row(f"{name}: Pearson's r", *figures)
    row("their mean", *np.mean(rated, axis=0))
    row("relations: micro F1", *_figures(corpus / "relations", "tags", "micro_f1", _plain_majority, 3))

    header("set", "experts' means within `low` and `high`, at overlap 3", "with all votes")
    for name in RATED:
        votes, truth = _rows(corpus / name / "labels.csv"), corpus / name / "truth.csv"
        samples = [_at_overlap(votes, 3, seed) for seed in seeds(12)]
        held = [aggregate(each, kind="rating", truth=truth).score.coverage for each in [*samples, votes]]
        row(name, np.mean(held[:-1]), held[-1])

    header(
        "workers",
        "lean",
        "win rate's error, counting votes",
        "counting labels",
        "turkseq's",
        "intervals held",
    )
    for team in ([0.9] * 3, [0.95, 0.9, 0.8, 0.7, 0] * 6):
        for lean in (0.0, 0.2, 0.4):
            *errors, held = np.mean([_win_rates(team, lean, seed) for seed in seeds(20)], axis=0)
            row(len(team), f"{lean:.0%}", *errors, held)


def _figures(folder, kind, figure, plain, n_seeds):
    votes, truth = _rows(folder / "labels.csv"), folder / "truth.csv"

    def aggregated(rows):
        return getattr(aggregate(rows, kind=kind, truth=truth).score, figure)

    def replayed(mode, seed):
        choices = {"budget_per_task": 3, "mode": mode, "strategy": Strategy(seed=seed)}
        return getattr(replay(votes, kind=kind, truth=truth, **choices).results.score, figure)

    samples = [_at_overlap(votes, 3, seed) for seed in seeds(n_seeds)]
    return [
        np.mean([plain(sample, truth) for sample in samples]),
        np.mean([aggregated(sample) for sample in samples]),
        *(np.mean([replayed(mode, seed) for seed in seeds(n_seeds)]) for mode in ("blind", "steered")),
        plain(votes, truth),
        aggregated(votes),
    ]


def _rows(path, columns=("task", "worker", "label")):
    with path.open(newline="") as file:
        return [tuple(line[name] for name in columns) for line in csv.DictReader(file)]


def _by_task(votes):
    tasks = {}
    for vote in votes:
        tasks.setdefault(vote[0], []).append(vote)
    return tasks


def _at_overlap(votes, overlap, seed):
    rng = np.random.default_rng(seed)
    return [own[at] for own in _by_task(votes).values() for at in rng.permutation(len(own))[:overlap]]


def _plain_mean(votes, truth):
    means = {task: np.mean([float(vote[2]) for vote in own]) for task, own in _by_task(votes).items()}
    return np.corrcoef(
        [(means[task], float(label)) for task, label in _rows(truth, ("task", "label"))], rowvar=False
    )[0, 1]


def _plain_majority(votes, truth):
    return aggregate(votes, kind="tags", model="majority", truth=truth).score.micro_f1


def _win_rates(team, lean, seed):
    """At 3 labels an item, bought blind. Errors are from the items' own rate; the true one is .675."""
    votes, truth = simulated_form([PREFERENCE], team, overlap=min(len(team), 9), lean=lean, seed=seed)
    offered, strategy = votes.on(0, 3), Strategy(seed=seed)
    bought = offered.take(
        replay_directly(offered, strategy, 3 * votes.n_tasks, question=PREFERENCE, blind=True)
    )
    (posterior,) = fit_form([PREFERENCE], strategy, FormVotes.of(bought)).results
    standings = PREFERENCE.standings(posterior, ["a"] * votes.n_tasks, ["b"] * votes.n_tasks)
    rate, points = next(each.win_rate for each in standings if each.system == "a"), np.array([1, 0, 0.5])
    rates = np.array(
        [points[offered.label % 3].mean(), points[PREFERENCE.best(posterior)].mean(), rate.value]
    )
    return *(rates - points[truth[:, 0].astype(int)].mean()), rate.low <= 0.675 <= rate.high
