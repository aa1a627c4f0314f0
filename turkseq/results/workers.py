"""Each worker's record in a job."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from turkseq.base.clock import as_datetime
from turkseq.base.money import as_amount
from turkseq.policy.acceptance import acceptance_bound
from turkseq.policy.orders import ANYONE, EXCLUDED
from turkseq.questions import Question
from turkseq.results.beliefs import accuracy_of, reading_beliefs
from turkseq.results.costs import pay_by_worker
from turkseq.results.wording import with_results
from turkseq.store.beliefs import StoredBeliefs
from turkseq.store.entrants import entrants_of
from turkseq.store.jobs import Job
from turkseq.store.members import members_of
from turkseq.store.store import Store
from turkseq.store.votes import StoredVotes, load_votes


class WorkerRecord(Struct, frozen=True, kw_only=True):
    """The defaults are those of someone who has met only the quiz."""

    job: str
    worker: str
    name: str | None
    quiz: str | None = None  # their score, as "4/5"
    labels: int = 0  # unusable ones included
    unusable: int = 0
    accuracy: float | None = None  # None until something has checked their votes
    accuracy_on: dict[str, float | None] = {}  # each question
    median_seconds: float | None = None  # for an item
    offers: int = 0
    taken: int = 0
    acceptance: float | None = None  # an upper bound on taken / offers
    level: int | None = None
    list: str = "open"  # or "level N", "excluded", "set aside" or "failed quiz"
    earned: Decimal = as_amount(0)
    last_seen: datetime | None = None

    @property
    def shut_out(self) -> bool:
        return self.list in ("excluded", "set aside", "failed quiz")


def workers_of(store: Store, name: str, *, latest: bool = False) -> list[WorkerRecord]:
    with reading_beliefs(store, name, latest=latest) as (job, beliefs):
        return _with_entrants(store, job, _voters(store, job, beliefs))


def accuracy_by_question(
    questions: Sequence[Question], beliefs: StoredBeliefs, worker: int, least_checked: int = 0
) -> dict[str, float | None]:
    """None where nothing has checked their votes, or too few of them."""
    accuracy, checked = beliefs.accuracy_on[:, worker].tolist(), beliefs.checked_on[:, worker].tolist()
    return {
        question.name: round(accuracy[at], 3) if checked[at] and checked[at] >= least_checked else None
        for at, question in with_results(questions)
    }


def median_seconds(votes: StoredVotes) -> dict[int, float]:
    """For each worker whose votes were timed."""
    timed = np.flatnonzero(~np.isnan(votes.seconds))
    timed = timed[np.argsort(votes.worker[timed], kind="stable")]
    workers, starts = np.unique(votes.worker[timed], return_index=True)
    times = np.split(votes.seconds[timed], starts)[1:]
    return {worker: float(np.median(own)) for worker, own in zip(workers.tolist(), times, strict=True)}


def _voters(store: Store, job: Job, beliefs: StoredBeliefs) -> list[WorkerRecord]:
    members = [member for member in members_of(store, job.id) if member["votes"] or member["last_seen"]]
    members.sort(key=lambda member: (-member["level"], -member["votes"]))
    taken, offers = (np.array([member[key] for member in members], np.int64) for key in ("taken", "offers"))
    earned = {worker: pay.earned for worker, pay in pay_by_worker(store, job).items()}
    seconds = {worker: round(n, 1) for worker, n in median_seconds(load_votes(store, job)).items()}
    return [
        WorkerRecord(
            job=job.name,
            worker=member["id"],
            name=member["name"],
            labels=member["votes"],
            unusable=member["unusable"],
            accuracy=accuracy_of(beliefs, member["worker"]),
            accuracy_on=accuracy_by_question(job.spec.questions, beliefs, member["worker"]),
            median_seconds=seconds.get(member["worker"]),
            offers=member["offers"],
            taken=member["taken"],
            acceptance=round(bound, 3),
            level=member["level"],
            list="set aside" if member["set_aside"] else _list_name(member["level"]),
            earned=as_amount(earned.get(member["worker"], 0)),
            last_seen=None if member["last_seen"] is None else as_datetime(member["last_seen"]),
        )
        for member, bound in zip(members, acceptance_bound(taken, offers).tolist(), strict=True)
    ]


def _list_name(level: int) -> str:
    return {EXCLUDED: "excluded", ANYONE: "open"}.get(level, f"level {level}")


def _with_entrants(store: Store, job: Job, voters: list[WorkerRecord]) -> list[WorkerRecord]:
    """Adds quiz scores, and the people who have met only the quiz."""
    records = {record.worker: record for record in voters}
    for worker, entrant in entrants_of(store, job.id).items():
        record = records.get(worker) or WorkerRecord(job=job.name, worker=worker, name=entrant["name"])
        if entrant["correct"] is not None:
            record = replace(record, quiz=f"{entrant['correct']}/{len(job.spec.quiz)}")
        if not entrant["admitted"] and not record.labels:
            record = replace(record, list="failed quiz")
        records[worker] = record
    return list(records.values())
