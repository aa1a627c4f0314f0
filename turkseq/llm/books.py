"""Brings the store in line with the journal and the lanes: answers, money, and each model's state."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from turkseq.llm.health import Health
from turkseq.llm.journal import Receipt
from turkseq.llm.outcomes import OF_UNKNOWN_COST, REPLIES, Answer
from turkseq.llm.prompt import put_to_models
from turkseq.llm.subjects import basis_of
from turkseq.questions import NO_LABEL
from turkseq.store.jobs import Job
from turkseq.store.model_accounts import ModelAccount
from turkseq.store.predictions import Batch, write_predictions
from turkseq.store.states import REMOVED
from turkseq.store.store import Store, as_json
from turkseq.store.tasks import task_at, task_with_digest


def with_receipts(account: ModelAccount, receipts: Sequence[Receipt]) -> ModelAccount:
    replies = [each for each in receipts if each.outcome in REPLIES]
    unknown = [each for each in receipts if each.outcome in OF_UNKNOWN_COST]
    return account._replace(
        calls=account.calls + len(replies) + len(unknown),
        answers=account.answers + sum(each.answer is not None for each in replies),
        paid=account.paid + sum(each.cost for each in replies),
        written_off=account.written_off + sum(each.cost for each in unknown),
        last_receipt=max([account.last_receipt, *(each.number for each in receipts)]),
    )


def with_health(account: ModelAccount, health: Health, job_name: str) -> ModelAccount:
    trouble = None
    if health.stopped:
        trouble = f"is called no more: {health.stopped}. Edit its [[llm]], or run `turkseq resume {job_name}`"
    elif health.is_failing:
        trouble = f"is not answering, and is tried again now and then: {health.why}"
    elif health.declines_all or ((health.misses or health.declines) and not health.answered):
        trouble = f"gives no usable answer: {health.why}"
    return account._replace(health=as_json(health), trouble=trouble and f"the model {account.name} {trouble}")


def health_in(account: ModelAccount | None, spell: str) -> Health:
    health = msgspec.json.decode(account.health, type=Health) if account and account.health else None
    return health if health and health.spell == spell else Health(spell=spell)


def answers_in(store: Store, job: Job, name: str, receipts: Sequence[Receipt]) -> dict[int, Answer]:
    """By task, those that are to the job as it stands. The others stay in the journal."""
    bases = [basis_of(job, model) for model in job.spec.llm if model.name == name]
    answers = {}
    for receipt in receipts:
        subject = receipt.subject
        if receipt.answer and subject.basis in bases:
            number = task_with_digest(store, job.id, subject.item)
            task = None if number is None else task_at(store, job.id, number)
            if task and task.correction == subject.correction and task.state != REMOVED:
                answers[task.task] = receipt.answer
    return answers


def store_answers(store: Store, job: Job, name: str, answers: dict[int, Answer]) -> None:
    if answers:
        write_predictions(store, job.id, _batches(job, name, answers))


def _batches(job: Job, name: str, answers: dict[int, Answer]) -> Iterator[Batch]:
    tasks = np.array(list(answers))
    labels = np.array([answer.labels for answer in answers.values()])
    confidence = np.array([answer.confidence for answer in answers.values()], np.float64)
    for column, question in enumerate(put_to_models(job.spec.questions)):
        if (asked := labels[:, column] != NO_LABEL).any():
            rows = question.as_prediction(labels[asked, column], confidence[asked, column])
            yield Batch(job.spec.questions.index(question), name, tasks[asked], rows)
