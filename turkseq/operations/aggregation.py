"""Labels from votes collected elsewhere, with no daemon and no database."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.strategy import Strategy
from turkseq.inference import fit
from turkseq.inference.votes import UNKNOWN, FloatArray, IntArray, Votes
from turkseq.replay.recorded import AnswerSource, Predictions, Recorded, VoteSource, load
from turkseq.replay.scoring import score
from turkseq.results.labels import Results
from turkseq.tables.layout import Named

if TYPE_CHECKING:
    from turkseq.replay.via_daemon import DaemonReplay

Mode = Literal["steered", "blind", "daemon"]
Columns = str | Sequence[str]


@dataclass(frozen=True)
class Replay:
    results: Results
    bought: list[tuple[Any, Any, Any]] = field(repr=False)  # (task, worker, label), in order of purchase
    recorded: int  # the votes that there were to buy
    daemon: "DaemonReplay | None"  # money and API calls, in that mode


def aggregate(
    votes: VoteSource,
    *,
    model: str = "default",
    gold: AnswerSource | None = None,
    priors: Predictions | None = None,
    truth: AnswerSource | None = None,
    task: Columns = (),
    worker: Columns = (),
    label: str | None = None,
    encoding: str | None = None,
) -> Results:
    """One label per task from votes collected elsewhere.

    `votes` is a file, a folder, a list of files, a DataFrame, or rows of (task, worker, label). `gold` holds
    known answers, which teach the model about the workers, and `priors` a classifier's probabilities. `truth`
    is used for scoring only. `task`, `worker` and `label` name a table's columns.
    """
    record = load(votes, columns_named(task, worker, label, encoding), [gold, truth])
    record, known = record.with_gold(gold, test_answers=truth is None)
    return _results(record, record.votes, model, known, record.priors(priors), _unseen(record, truth, known))


def replay(
    votes: VoteSource,
    *,
    budget_per_task: float | None = None,
    mode: Mode = "steered",
    strategy: Strategy | None = None,
    gold: AnswerSource | None = None,
    priors: Predictions | None = None,
    truth: AnswerSource | None = None,
    task: Columns = (),
    worker: Columns = (),
    label: str | None = None,
    encoding: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """What buying labels one at a time would have got from a recorded crowd.

    The policy asks for single workers when steered, takes whoever comes when blind, and invites lists of
    workers on a simulated market through the real daemon. `budget_per_task` caps the mean number of labels.
    """
    if mode not in get_args(Mode):
        raise InputError(f"mode must be one of {get_args(Mode)}, not {mode!r}")
    if budget_per_task is not None and not 0 < budget_per_task < math.inf:
        raise InputError(f"the budget per task must be a number above 0, not {budget_per_task}")
    if mode == "daemon" and not (gold is None and priors is None):
        raise InputError("a replay through the daemon takes no gold answers and no priors")
    strategy = strategy or Strategy()
    record = load(votes, columns_named(task, worker, label, encoding), [gold, truth])
    record, known = record.with_gold(gold, test_answers=truth is None and mode != "daemon")
    if len(record.classes) < 2:
        raise InputError(f"every vote is for {record.classes[0]!r}, so there is nothing to decide")
    predicted = record.priors(priors)
    reference = _unseen(record, truth, known)
    budget = None
    if budget_per_task is not None:
        budget = int(round(min(budget_per_task, len(record.votes)) * len(record.tasks), 6))
    if budget == 0:
        raise InputError(f"{budget_per_task} labels a task does not come to one label in all")

    daemon = None
    if mode == "daemon":
        from turkseq.replay.via_daemon import replay_via_daemon

        daemon = replay_via_daemon(record.votes, strategy, budget, on_progress)
        bought = record.votes.take(daemon.bought)
    else:
        from turkseq.replay.direct import replay_directly

        indices = replay_directly(
            record.votes,
            strategy,
            budget,
            blind=mode == "blind",
            known=known,
            predictions=None if predicted is None else {"classifier": predicted},
            seconds=record.seconds,
            on_progress=on_progress,
        )
        bought = record.votes.take(indices)
    rows = [
        (record.tasks[t], record.workers[w], record.classes[k])
        for t, w, k in zip(bought.task.tolist(), bought.worker.tolist(), bought.label.tolist(), strict=True)
    ]
    return Replay(
        _results(record, bought, strategy, known, predicted, reference), rows, len(record.votes), daemon
    )


def columns_named(task: Columns, worker: Columns, label: str | None, encoding: str | None) -> Named:
    tasks, workers = ([names] if isinstance(names, str) else names for names in (task, worker))
    return Named(tasks, workers, label, encoding)


def _unseen(record: Recorded, truth: AnswerSource | None, known: IntArray) -> IntArray | None:
    """Reference answers that the model was not given."""
    if truth is None:
        return None
    unseen = np.where(known == UNKNOWN, record.truth(truth), UNKNOWN)
    if (unseen == UNKNOWN).all():
        raise InputError("every reference answer is also given as gold, which leaves none to score")
    return unseen


def _results(
    record: Recorded,
    votes: Votes,
    model: str | Strategy,
    known: IntArray,
    priors: FloatArray | None,
    truth: IntArray | None,
) -> Results:
    beliefs, n_labels = fit(votes, model, known, priors), votes.per_task()
    beliefs.posterior[~votes.spoken_for(known, priors)] = np.nan
    accuracy = beliefs.accuracy.tolist()
    return Results(
        tasks=record.tasks,
        classes=record.classes,
        probabilities=beliefs.posterior,
        n_labels=n_labels,
        worker_accuracy={
            record.workers[w]: accuracy[w] for w in np.flatnonzero(np.bincount(votes.worker)).tolist()
        },
        score=None if truth is None else score(beliefs.posterior, truth),
        notes=record.notes,
        columns_used=record.columns_used,
    )
