"""What the models say of the tasks that a plan asks people to check."""

import numpy as np

from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.policy.checks import lots
from turkseq.policy.orders import Plan
from turkseq.questions import NO_LABEL
from turkseq.questions.outcome import best_labels
from turkseq.store.spot_checks import SpotCheck


def of(snapshot: Snapshot, plan: Plan) -> list[SpotCheck]:
    if not len(tasks := plan.checks):
        return []
    view, questions = snapshot.view, snapshot.job.spec.questions
    together = best_labels(questions, view.buyer.beliefs.of_tasks(tasks).results).tolist()
    said = {
        name: np.full((len(tasks), len(questions)), NO_LABEL) for each in view.predictions for name in each
    }
    for place, models in enumerate(view.predictions):
        for name, rows in models.items():
            said[name][:, place] = questions[place].best(rows[tasks])
    # A model's first trial draws the lowest lots ahead of their turn.
    share = max(plan.check_share, float(lots(snapshot.job.spec.seed, len(view))[tasks].max()))
    return [
        SpotCheck(
            task,
            tuple(together[at]),
            {name: tuple(labels[at].tolist()) for name, labels in said.items()},
            share,
            len(view),
        )
        for at, task in enumerate(tasks.tolist())
    ]
