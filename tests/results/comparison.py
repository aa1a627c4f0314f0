"""A job that compares systems' answers, with every kind of question, and a crowd for it."""

from decimal import Decimal

import numpy as np

from turkseq.inference import Votes
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions import NO_LABEL, Choice, Preference, Rating, Tags, Text
from turkseq.questions.form import form_fields

SYSTEMS = ("large", "medium", "small")
QUESTIONS = (
    Preference(name="better", ask="Which is better?", between=("one", "two"), systems=("by_one", "by_two")),
    Rating(name="hard", ask="How hard is the prompt?", scale=(Decimal(1), Decimal(5))),
    Choice(name="safe", ask="Are both safe?", classes=("yes", "no")),
    Tags(name="harms", ask="Which harms?", tags=("abuse", "fraud", "leak"), when={"safe": ("no",)}),
    Text(name="reason", ask="Why?"),
)
REASON = '=1+1 <b>"A"</b>; it is\nshorter'
SPEC = JobSpec(
    name="j",
    questions=QUESTIONS,
    shown={"prompt": "text", "one": "markdown", "two": "markdown"},
    reward=5,
    budget=10**8,
    policy="fixed",
    overlap=3,
)


def comparisons(n_items, rng):
    """Items, and the true labels of each. The larger system wins nine times in ten."""
    items, truth = [], []
    for n in range(n_items):
        first, second = rng.permutation(3)[:2].tolist()
        cells = {"prompt": f"Question {n}?", "one": f"**One** to {n}", "two": f"- Two\n- to {n}"}
        items.append(Item(f"c{n}", cells | {"by_one": SYSTEMS[first], "by_two": SYSTEMS[second]}))
        unsafe = int(rng.random() < 0.4)
        better = int((first > second) == (rng.random() < 0.9))
        truth.append(
            (better, int(rng.integers(5)), unsafe, int(rng.integers(8)) if unsafe else NO_LABEL, NO_LABEL)
        )
    return items, truth


def answer(truth, rng, care):
    """Someone who takes no care picks the side on the left, and guesses the rest."""
    better, hard, unsafe, harms, _ = truth
    left = int(rng.integers(2))
    if rng.random() > care:
        better, hard, unsafe, harms = left, *rng.integers([5, 2, 8]).tolist()
    harms = max(harms, 0) if unsafe else NO_LABEL
    return better + 3 * (left + 1), hard, unsafe, harms, NO_LABEL


def run_comparison(world, n_items=40, cares=(0.95, 0.9, 0.9, 0.3), spec=SPEC):
    """Gives each item's true labels. The first worker gives a reason every time."""
    rng = np.random.default_rng(0)
    items, truth = comparisons(n_items, rng)
    task, worker = np.divmod(np.arange(n_items * len(cares)), len(cares))
    answers = [answer(truth[t], rng, cares[w]) for t, w in zip(task, worker, strict=True)]
    world.add(spec, Votes(task, worker, np.arange(len(task)), n_items, len(cares), len(task)), items=items)
    world.crowds[-1]._form_for = lambda vote: (
        form_fields(QUESTIONS, answers[vote]) | ({} if worker[vote] else {"reason": [REASON]})
    )
    world.run()
    return {item.id: labels for item, labels in zip(items, truth, strict=True)}
