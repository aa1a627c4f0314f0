"""Items that were left to the models, and drawn at random for a person to check.

What the models said is stored when the check is ordered, so the person's answer cannot have shaped it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.moves import Moves
from turkseq.store.labels import loaded, stored
from turkseq.store.store import Store, as_json

_BY_MODEL = msgspec.json.Decoder(dict[str, Labels])


class SpotCheck(NamedTuple):
    task: int
    labels: Labels  # the job's own, from all models together
    by_model: dict[str, Labels]
    share: float  # of the items left to the models, how many had been drawn by then
    n_tasks: int  # that the job had by then
    answer: Labels | None = None  # the first person's, once there is one


def note_spot_checks(store: Store, job: int, checks: Iterable[SpotCheck]) -> None:
    rows = ((job, c.task, stored(c.labels), as_json(c.by_model), c.share, c.n_tasks) for c in checks)
    store.execute_many("REPLACE INTO spot_checks VALUES (?, ?, ?, ?, ?, ?)", rows)


def spot_checks(store: Store, job: int) -> list[SpotCheck]:
    sql = """SELECT task, labels, by_model, share, n_tasks, (
                 SELECT labels FROM votes CROSS JOIN members USING (job, worker)
                 WHERE job = ?1 AND task = spot_checks.task AND labels IS NOT NULL AND NOT set_aside
                 ORDER BY +position LIMIT 1
             ) FROM spot_checks WHERE job = ?1 ORDER BY task"""
    return [
        SpotCheck(task, loaded(labels), _BY_MODEL.decode(by_model), share, n_tasks, loaded(answer))
        for task, labels, by_model, share, n_tasks, answer in store.tuples(sql, [job])
    ]


def move_spot_checks(store: Store, job: int, moves: Moves) -> None:
    """Follow an edit of the questions."""

    def moved(labels: Labels) -> Labels:
        return moves.apply(labels) or (NO_LABEL,) * len(moves.to)

    checks = [
        check._replace(
            labels=moved(check.labels), by_model={name: moved(said) for name, said in check.by_model.items()}
        )
        for check in spot_checks(store, job)
    ]
    note_spot_checks(store, job, checks)
