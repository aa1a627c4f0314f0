"""Labels from votes collected elsewhere, with no daemon and no database."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.strategy import Strategy
from turkseq.inference.form_votes import FormVotes
from turkseq.inference.votes import IntArray, Votes
from turkseq.operations.collected import Collected, collect
from turkseq.questions.fitting import fit_form
from turkseq.questions.tags import MOST_TAGS
from turkseq.replay.recorded import AnswerSource, PredictionSource, Priors, TableSource, VoteSource
from turkseq.results.labels import Labelled, Results
from turkseq.tables.layout import Named

if TYPE_CHECKING:
    from turkseq.replay.via_daemon import DaemonReplay

Mode = Literal["steered", "blind", "daemon"]
Columns = str | Sequence[str]
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Replay:
    results: Results
    bought: list[tuple[Any, Any, Any]] = field(repr=False)  # (task, worker, label), in order of purchase
    recorded: int  # the votes that there were to buy
    daemon: "DaemonReplay | None"  # money and API calls, in that mode


def aggregate(
    votes: VoteSource,
    *,
    kind: str = "choice",
    model: str = "default",
    gold: AnswerSource | None = None,
    predictions: PredictionSource | None = None,
    priors: Priors | None = None,
    items: TableSource | None = None,
    truth: AnswerSource | None = None,
    task: Columns = (),
    worker: Columns = (),
    label: str | None = None,
    encoding: str | None = None,
) -> Results:
    """One label per task from votes collected elsewhere, whose `kind` is choice, rating or tags.

    `votes` is a file, a folder, a list of files, a DataFrame, or rows of (task, worker, label). `gold` holds
    known answers, which teach the model about the workers. `predictions` are models' answers, `priors` one
    classifier's probabilities, and `items` the text to learn from: a task that only they name is labelled
    too. `truth` is used for scoring only. `task`, `worker` and `label` name a table's columns.
    """
    named = _named(kind, task, worker, label, encoding)
    given = collect(votes, named, model, gold, truth, predictions, priors, items, unvoted_tasks=True)
    return _results(given, given.votes, model)


def replay(
    votes: VoteSource,
    *,
    kind: str = "choice",
    budget_per_task: float | None = None,
    mode: Mode = "steered",
    strategy: Strategy | None = None,
    gold: AnswerSource | None = None,
    predictions: PredictionSource | None = None,
    priors: Priors | None = None,
    items: TableSource | None = None,
    truth: AnswerSource | None = None,
    task: Columns = (),
    worker: Columns = (),
    label: str | None = None,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> Replay:
    """What buying labels one at a time would have got from a recorded crowd.

    The policy asks for single workers when steered, takes whoever comes when blind, and invites lists of
    workers on a simulated market through the real daemon. `budget_per_task` caps the mean number of people's
    labels. The other arguments are those of `aggregate`.
    """
    if mode not in get_args(Mode):
        raise InputError(f"mode must be one of {get_args(Mode)}, not {mode!r}")
    if budget_per_task is not None and not 0 < budget_per_task < math.inf:
        raise InputError(f"the budget per task must be a number above 0, not {budget_per_task}")
    if mode == "daemon" and gold is not None:
        raise InputError("a replay through the daemon takes no gold answers")
    strategy, named = strategy or Strategy(), _named(kind, task, worker, label, encoding)
    given = collect(votes, named, strategy, gold, truth, predictions, priors, items, no_gold=mode == "daemon")
    record = given.record
    if len(record.classes) < 2 and len(given.asked.classes) < 2:
        raise InputError(f"every vote is for {record.classes[0]!r}, so there is nothing to decide")
    if given.votes.label.dtype == object:
        raise InputError(f"a replay takes as many tags as a job, which is {MOST_TAGS}")
    budget = None
    if budget_per_task is not None:
        budget = int(round(min(budget_per_task, len(record.votes)) * len(record.tasks), 6))
    if budget == 0:
        raise InputError(f"{budget_per_task} labels a task does not come to one label in all")

    daemon = _via_daemon(given, strategy, budget, on_progress) if mode == "daemon" else None
    indices = daemon.bought if daemon else _directly(given, strategy, budget, mode == "blind", on_progress)
    bought = record.votes.take(indices)
    rows = [
        (record.tasks[t], record.workers[w], record.classes[k])
        for t, w, k in zip(bought.task.tolist(), bought.worker.tolist(), bought.label.tolist(), strict=True)
    ]
    return Replay(_results(given, given.votes.take(indices), strategy), rows, len(record.votes), daemon)


def _named(kind: str, task: Columns, worker: Columns, label: str | None, encoding: str | None) -> Named:
    tasks, workers = ([names] if isinstance(names, str) else names for names in (task, worker))
    return Named(tasks, workers, label, encoding, kind=kind)


def _directly(
    given: Collected, strategy: Strategy, budget: int | None, blind: bool, on_progress: Progress | None
) -> IntArray:
    from turkseq.replay.direct import replay_directly

    return replay_directly(
        given.votes,
        strategy,
        budget,
        question=given.asked.question,
        blind=blind,
        known=given.asked.known,
        predictions=given.predictions,
        learner=given.learner,
        seconds=given.record.seconds,
        on_progress=on_progress,
    )


def _via_daemon(
    given: Collected, strategy: Strategy, budget: int | None, on_progress: Progress | None
) -> "DaemonReplay":
    from turkseq.replay.via_daemon import replay_via_daemon

    if given.texts and given.texts.embeddings:
        raise InputError(
            "a replay through the daemon learns from text alone; take out the column 'embedding'"
        )
    return replay_via_daemon(
        given.votes,
        strategy,
        budget,
        on_progress,
        question=given.asked.question,
        predictions=given.predictions,
        texts=list(given.texts.columns.values()) if given.texts else None,
    )


def _results(given: Collected, votes: Votes, model: str | Strategy) -> Results:
    record, asked, answers = given.record, given.asked, FormVotes.of(votes)
    predictions, known = dict(given.predictions), asked.known[:, None]
    if given.learner:
        predictions |= given.learner.predict(answers.task, answers.worker, answers.labels, known)[0]
    beliefs = fit_form([asked.question], model, answers, known, [predictions])
    (posterior,), accuracy = beliefs.results, beliefs.accuracy.tolist()
    return Results(
        tasks=record.tasks,
        parts=[Labelled(asked.question, posterior, beliefs.n_votes[:, 0], classes=asked.classes)],
        worker_accuracy={
            record.workers[w]: accuracy[w] for w in np.flatnonzero(np.bincount(votes.worker)).tolist()
        },
        score=asked.score(posterior) if asked.score else None,
        notes=record.notes,
        columns_used=record.columns_used,
    )
