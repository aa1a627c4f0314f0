"""How far a job's models can be trusted, and what each has done and cost. It is quick enough for `status`."""

import math
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from turkseq.base.intervals import Z_95
from turkseq.base.money import as_amount, cents_for
from turkseq.base.predictors import LEARNER
from turkseq.base.text import count
from turkseq.questions import NO_LABEL, Labels, Question
from turkseq.store.jobs import Job
from turkseq.store.model_accounts import ModelAccount, model_accounts
from turkseq.store.spot_checks import SpotCheck, spot_checks
from turkseq.store.store import Store
from turkseq.store.training import last_training


class Rate(Struct, frozen=True):
    value: float
    low: float
    high: float


class ModelRecord(Struct, frozen=True, kw_only=True):
    name: str
    items: int  # that it has a prediction for
    checked: int  # of those, the spot checks that a person has answered
    agreed: int
    calls: int | None  # None unless it is a language model
    cost: Decimal | None
    trouble: str | None


class ModelsOverview(Struct, frozen=True, kw_only=True):
    checks: int  # answered by a person
    disagreed: int
    disagreement: Rate | None  # among all items that were left to the models, with a 95% interval
    models: list[ModelRecord]

    @property
    def summary(self) -> str:
        if (rate := self.disagreement) is None:
            return "No person has yet checked an item that was left to the models."
        return (
            f"In {count(self.checks, 'random check')} of items left to the models, people disagreed "
            f"{rate.value:.0%} of the time (95% interval {rate.low:.0%} to {rate.high:.0%})."
        )


def models_overview(store: Store, job: Job) -> ModelsOverview | None:
    """None for a job with no model."""
    items, accounts = _items_predicted(store, job), model_accounts(store, job.id)
    accounts = {model.name: ModelAccount(model.name) for model in job.spec.llm} | accounts
    if not (names := sorted({*items, *accounts, *[LEARNER] * job.spec.learn})):
        return None
    troubles = {model.name: accounts[model.name].trouble for model in job.spec.llm}
    if job.spec.learn and (training := last_training(store, job.id)):
        troubles[LEARNER] = training.trouble
    questions, checks = job.spec.questions, spot_checks(store, job.id)
    records = []
    for name in names:
        verdicts = [agree(questions, check.by_model.get(name), check.answer) for check in checks]
        account = accounts.get(name)
        records.append(
            ModelRecord(
                name=name,
                items=items.get(name, 0),
                checked=len(verdicts) - verdicts.count(None),
                agreed=verdicts.count(True),
                calls=account.calls if account else None,
                cost=as_amount(cents_for(account.spent)) if account else None,
                trouble=troubles.get(name),
            )
        )
    verdicts = [agree(questions, check.labels, check.answer) for check in checks]
    return ModelsOverview(
        checks=len(verdicts) - verdicts.count(None),
        disagreed=verdicts.count(False),
        disagreement=disagreement(checks, verdicts),
        models=records,
    )


def agree(questions: Sequence[Question], said: Labels | None, answer: Labels | None) -> bool | None:
    """On every question that both answer. None if there is no such question."""
    triples = zip(questions, said or (), answer or (), strict=False)
    each = [question.is_right(one, other) for question, one, other in triples if NO_LABEL not in (one, other)]
    return all(each) if each else None


def disagreement(checks: Sequence[SpotCheck], verdicts: Sequence[bool | None]) -> Rate | None:
    """A check stands for as many items as its chance of being drawn implies: the highest share that was
    reached while the job had its task. The interval takes Kish's effective size for the number of checks."""
    reached: dict[int, float] = {}
    for check in checks:
        reached[check.n_tasks] = max(check.share, reached.get(check.n_tasks, 0))
    weighed = [
        (1 / max(share for n_tasks, share in reached.items() if n_tasks > check.task), agreed)
        for check, agreed in zip(checks, verdicts, strict=True)
        if agreed is not None
    ]
    if not weighed:
        return None
    total = sum(weight for weight, _ in weighed)
    rate = sum(weight for weight, agreed in weighed if not agreed) / total
    size = total**2 / sum(weight**2 for weight, _ in weighed)
    return Rate(
        round(rate, 4), round(_lower_bound(rate, size), 4), round(1 - _lower_bound(1 - rate, size), 4)
    )


def _lower_bound(rate: float, size: float) -> float:
    """Wilson's, with the continuity correction, without which it covers too seldom near 0."""
    rate = max(0, rate - 0.5 / size)
    margin = Z_95 * math.sqrt(rate * (1 - rate) / size + (Z_95 / size / 2) ** 2)
    return max(0, (rate + Z_95**2 / size / 2 - margin) / (1 + Z_95**2 / size))


def _items_predicted(store: Store, job: Job) -> dict[str, int]:
    sql = """SELECT model, max(n) FROM (
                 SELECT model, sum(n_tasks) AS n FROM predictions INDEXED BY predictions_by_model
                 WHERE job = ? AND task < ? GROUP BY model, question
             ) WHERE n GROUP BY model"""
    return dict(store.tuples(sql, [job.id, job.n_tasks]))
