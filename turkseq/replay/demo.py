"""A simulated crowd with the usual mix of people, and the same job bought from it in several ways."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from turkseq.inference import Votes, fit
from turkseq.inference.votes import IntArray
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.crowd import Habit
from turkseq.replay.world import World

CLASSES = ("positive", "neutral", "negative")
REWARD = 5
BUDGET_PER_TASK = 18  # cents: three labels, with Amazon's fee
_CLARITY = 2.5, 0.4  # of a Beta distribution: the share of people who read an item as it was meant

# What the items say, so that someone who reviews them in the console can tell each one's class.
_GOODS = ("kettle", "desk lamp", "backpack", "keyboard", "toaster", "rain jacket", "bike pump")
_REMARKS = (
    ("is better than I had hoped", "has worked without a fault for a year", "is worth every penny"),
    ("came on Tuesday", "is the same as the one in the picture", "is sold in two colours"),
    ("broke in its first week", "feels cheap, and support never wrote back", "went straight back"),
)

# How many, their range of accuracy on a clear item, and their habits.
_PEOPLE = (
    (5, (0.88, 0.95), Habit(pace=4, attendance=0.85, returns=0.03)),
    (2, (0.93, 0.97), Habit(pace=4, leaves_after=40)),  # favourites who do not come back
    (21, (0.72, 0.90), Habit(pace=3, attendance=0.7, returns=0.05, abandons=0.01)),
    (2, (1 / 3, 1 / 3), Habit(eagerness=0.4, pace=5)),  # quick spammers
)


@dataclass(frozen=True)
class SimulatedCrowd:
    truth: IntArray
    record: Votes  # what each worker would answer to each item
    habits: list[Habit]


@dataclass(frozen=True)
class Outcome:
    method: str
    labels: int
    paid_cents: int
    market_charged_cents: int
    accuracy: float


def answers_of(accuracy: np.ndarray, truth: IntArray, n_classes: int, rng: np.random.Generator) -> Votes:
    """Every worker's answer to every task, given each pair's chance of being right (tasks by workers)."""
    shape = len(truth), accuracy.shape[-1]
    wrong = (truth[:, None] + rng.integers(1, n_classes, shape)) % n_classes
    labels = np.where(rng.random(shape) < accuracy, truth[:, None], wrong)
    task, worker = np.indices(shape).reshape(2, -1)
    return Votes(task, worker, labels.ravel(), *shape, n_classes)


def simulate_crowd(n_tasks: int, seed: int) -> SimulatedCrowd:
    """As in real crowds, people who misread an item do so alike, and no number of votes rights them all."""
    rng, k = np.random.default_rng(seed), len(CLASSES)
    accuracy = np.concatenate([rng.uniform(*bounds, count) for count, bounds, _ in _PEOPLE])
    truth = rng.integers(k, size=n_tasks)
    record = answers_of(accuracy, truth, k, rng)
    misread = rng.random(len(record)) > rng.beta(*_CLARITY, n_tasks)[record.task]
    shift = rng.integers(1, k, n_tasks)[record.task] * misread
    record = replace(record, label=(record.label + shift) % k)
    return SimulatedCrowd(truth, record, [habit for count, _, habit in _PEOPLE for _ in range(count)])


def _reviews(truth: IntArray) -> list[Item]:
    return [
        Item(str(n), {"text": f"The {_GOODS[n % len(_GOODS)]} {_REMARKS[tone][n % len(_REMARKS[tone])]}."})
        for n, tone in enumerate(truth.tolist())
    ]


def buy(
    crowd: SimulatedCrowd,
    overlap: int | None,
    seed: int,
    on_progress: Callable[[int, int], None],
    home: Path | None = None,
) -> list[Outcome]:
    """Run the job through the daemon: with turkseq's defaults, or with a fixed number of labels per task."""
    n_tasks = len(crowd.truth)
    spec = JobSpec(
        name="demo",
        questions=one_choice("What is the tone of this review?", CLASSES),
        shown={"text": "text"},
        reward=REWARD,
        budget=n_tasks * BUDGET_PER_TASK * (overlap or 3) // 3,
        policy="default" if overlap is None else "fixed",
        overlap=overlap or 3,
        seed=seed,
    )
    with World(home=home, seed=seed) as world:
        job = world.add(spec, crowd.record, crowd.habits, _reviews(crowd.truth))
        submitted = world.crowds[0].submitted
        world.run(lambda: on_progress(len(submitted), n_tasks * (overlap or 3)))
        paid, charged = world.job(job).paid, world.market.charged()
    votes = crowd.record.take(np.array(submitted))
    methods = {"default": "turkseq"}
    if overlap is not None:
        methods = {
            "majority": f"overlap {overlap}, majority vote",
            "dawid-skene": f"overlap {overlap}, Dawid-Skene",
        }
    return [
        Outcome(
            name,
            len(votes),
            paid,
            charged,
            float(np.mean(fit(votes, model).posterior.argmax(1) == crowd.truth)),
        )
        for model, name in methods.items()
    ]
