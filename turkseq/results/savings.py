"""What a job used, against a fixed number of labels for each item."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from turkseq.base.money import as_amount
from turkseq.inference.votes import IntArray
from turkseq.results.evidence import Evidence
from turkseq.store.expert import crowd_states
from turkseq.store.model_accounts import in_cents, model_accounts
from turkseq.store.report import bought_by_task
from turkseq.store.states import Stop
from turkseq.store.store import Store

_OVERLAPS = (3, 5)

# The job wanted no more labels for these. To count an item that was cut short would flatter it.
_FINISHED = {
    Stop.CONFIDENT,
    Stop.MODELS,
    Stop.NOT_WORTH_IT,
    Stop.OVERLAP,
    Stop.LABEL_CAP,
    Stop.TEAM_DONE,
    Stop.UNUSABLE,
    Stop.CANNOT_TELL,
    Stop.BROKEN,
}


class Usage(NamedTuple):
    """Labels for each task, unusable ones included."""

    bought: IntArray
    imported: IntArray


class Saving(Struct, frozen=True, kw_only=True):
    """On the items that the job finished, against `overlap` people's labels for each."""

    overlap: int
    items: int
    unseen: int  # the items among them that models settled alone
    labels: int
    imported: int
    cost: Decimal  # the models' included
    model_cost: Decimal
    fixed_labels: int
    fixed_cost: Decimal
    saving: float  # of money, or of labels where people are unpaid


def usage_of(store: Store, evidence: Evidence) -> Usage:
    task, answers, voters = np.array(bought_by_task(store, evidence.job.id), np.int64).reshape(-1, 3).T
    imported = np.bincount(evidence.answers.task, minlength=evidence.job.n_tasks)
    bought = np.zeros_like(imported)
    bought[task] = answers
    imported[task] -= voters
    return Usage(bought, imported)


def savings_of(store: Store, evidence: Evidence, usage: Usage) -> list[Saving]:
    job, before_expert = evidence.job, crowd_states(store, evidence.job.id)
    states = [before_expert.get(task, state) for task, state in enumerate(evidence.states)]
    used = usage.bought + usage.imported
    finished = (
        np.array([state in _FINISHED for state in states])
        & ((used > 0) | evidence.labelled)
        & ~evidence.left_out
    )
    if not job.labels or not (items := int(finished.sum())):
        return []
    tests = evidence.gold | np.array([state == Stop.KNOWN for state in states])
    # Models are trusted only as far as people's labels on any item have tested them.
    overhead = ~finished if any(evidence.predictions) else tests
    labels = int(used[finished].sum() + usage.bought[overhead].sum())
    people = len(np.unique(evidence.answers.worker))
    models = in_cents(model_accounts(store, job.id).values())
    price, model_cost = (job.paid + job.owed - models.paid) / job.labels, models.paid + models.written_off
    in_labels = labels + (model_cost / price if price else 0)
    return [
        Saving(
            overlap=overlap,
            items=items,
            unseen=int((finished & (used == 0)).sum()),
            labels=labels,
            imported=int(usage.imported[finished].sum()),
            cost=as_amount(round(labels * price) + model_cost),
            model_cost=as_amount(model_cost),
            fixed_labels=items * overlap,
            fixed_cost=as_amount(round(items * overlap * price)),
            saving=1 - in_labels / (items * overlap),
        )
        for overlap in _OVERLAPS
        if overlap <= people  # a team of two saves nothing by not buying a third label
    ]
