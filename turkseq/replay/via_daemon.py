"""Replays a recorded crowd through the real daemon, boto3 and the local market."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from turkseq.base.strategy import Strategy
from turkseq.inference import Votes
from turkseq.inference.votes import FloatArray, IntArray
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions import AnyQuestion
from turkseq.questions.choice import one_choice
from turkseq.replay.world import World, numbered_items
from turkseq.store.states import Stop
from turkseq.store.tasks import close_task

REWARD = 5  # cents; with Amazon's fee a label costs 6


@dataclass(frozen=True)
class DaemonReplay:
    bought: IntArray  # indices into the record, in order of purchase
    paid_cents: int  # by the daemon's ledger
    market_charged_cents: int
    api_calls: int


def replay_via_daemon(
    votes: Votes,
    strategy: Strategy,
    budget_labels: int | None,
    on_progress: Callable[[int, int], None] | None = None,
    *,
    question: AnyQuestion | None = None,
    predictions: Mapping[str, FloatArray] | None = None,
    texts: Sequence[Sequence[str]] | None = None,
) -> DaemonReplay:
    """The votes answer `question`, or else a choice. `texts` holds columns of the items, to learn from."""
    most = len(votes) if budget_labels is None else budget_labels
    if question is None or question.is_one_class:  # a recorded class may have a name that no form can send
        (question,) = one_choice("Which class?", [f"class {index}" for index in range(votes.n_classes)])
    items = _items(texts) if texts else numbered_items(votes.n_tasks)
    with World(seed=strategy.seed) as world:
        spec = JobSpec(
            name="replay",
            questions=(question,),
            shown=dict.fromkeys(items[0].fields, "text"),
            reward=REWARD,
            budget=None if budget_labels is None else most * world.daemon.ctx.fees.slot_cost(REWARD),
            learn=bool(texts),
            **msgspec.structs.asdict(strategy),
        )
        job = world.add(spec, votes, items=items, predictions=[dict(predictions or {})])
        crowd, seen = world.crowds[0], 0

        def after_step() -> None:
            nonlocal seen
            for task in set(votes.task[crowd.submitted[seen:]].tolist()):
                if not crowd.unused(task):
                    close_task(world.store, job.id, task, Stop.RECORD_USED_UP)
            seen = len(crowd.submitted)
            if on_progress:
                on_progress(seen, most)

        world.run(after_step)
        bought = np.array(crowd.submitted, np.int64)
        return DaemonReplay(bought, world.job(job).paid, world.market.charged(), world.calls.total())


def _items(texts: Sequence[Sequence[str]]) -> list[Item]:
    return [
        Item(str(number), {f"text {place + 1}": text for place, text in enumerate(row)})
        for number, row in enumerate(zip(*texts, strict=True))
    ]
