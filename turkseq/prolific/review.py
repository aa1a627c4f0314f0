"""Approving from our own records, and keeping out those whom the job cannot use."""

from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from turkseq.jobs.clock import DAY
from turkseq.jobs.prolific import MINIMUM_HOURLY
from turkseq.jobs.venue import Ending
from turkseq.prolific.books import bonuses_by_submission, terms_of
from turkseq.prolific.client import Client, RemoteSubmission
from turkseq.store import prolific as rows
from turkseq.store.jobs import Job
from turkseq.store.prolific import APPROVED, REVIEW, Study, Submission
from turkseq.store.store import Store

GRACE = 7 * DAY  # to return an unfinished submission; Prolific would pay for it after 21

_SITTINGS_TO_JUDGE = 3


class PayRate(NamedTuple):
    seconds: float  # the median sitting
    hourly: int  # what the median participant got for it, bonuses included
    fair_pay: int  # for one sitting at Prolific's minimum


def record(store: Store, job: Job, remote: RemoteSubmission) -> None:
    rows.record_status(store, job.id, remote.id, remote.person, remote.status, remote.seconds)


def review(store: Store, client: Client, job: Job, submission: Submission, now: float) -> None:
    """Deal with one submission that awaits review. Each of these calls is safe to repeat."""
    done = f"our records show {submission.labels} of the {terms_of(job).items} items answered"
    if submission.earned:
        client.approve(submission.id)
    elif submission.asked_at is None:
        if not client.submission(submission.id).return_requested:
            client.request_return(submission.id, f"The study was not finished: {done}.")
        rows.update_submission(store, submission, asked_at=now)
        return
    elif now - submission.asked_at >= GRACE:
        message = (
            f"This submission was completed on Prolific, but {done}, and our request to return it has gone "
            "unanswered for a week. If you think that this is a mistake, please send us a message."
        )
        client.reject(submission.id, "FAILED_INSTRUCTIONS" if submission.labels else "NO_DATA", message)
    else:
        return
    record(store, job, client.submission(submission.id))


def keep_out(store: Store, client: Client, job: Job, study: Study, excluded: Collection[str]) -> None:
    """Put in the study's block group whoever would be paid for nothing if they came back."""
    unwanted = [
        each
        for each in rows.submissions_of(store, job.id)
        if not each.blocked
        and (
            each.worker in excluded or each.ending in (Ending.DISMISSED, Ending.TURNED_AWAY) or each.asked_at
        )
    ]
    if unwanted and study.block_group:
        client.add_to_group(study.block_group, sorted({each.participant for each in unwanted}))
        with store.transaction():
            for each in unwanted:
                rows.update_submission(store, each, blocked=True)


def completed(store: Store, job: Job) -> list[Submission]:
    submissions = rows.submissions_of(store, job.id)
    return [each for each in submissions if each.earned and each.status in (REVIEW, *APPROVED)]


def pay_rate(store: Store, job: Job) -> PayRate | None:
    """Judged as Prolific does, by the median time from start to completion."""
    timed = {each.id: each.seconds for each in completed(store, job) if each.seconds}
    if len(timed) < _SITTINGS_TO_JUDGE:
        return None
    bonuses, seconds = bonuses_by_submission(store, job), median(timed.values())
    pay = terms_of(job).pay + median(sum(bonus.amount for bonus in bonuses[id_]) for id_ in timed)
    return PayRate(
        seconds, int(pay * 3600 // seconds), int(-(-MINIMUM_HOURLY[job.spec.currency] * seconds // 3600))
    )
