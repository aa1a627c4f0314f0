"""What each of a job's language models has cost, in millionths, and how it is doing.

The ledger holds the sum of a job's accounts, rounded up to a cent once. `save_account` keeps it so.
"""

from collections.abc import Collection
from typing import NamedTuple

from turkseq.base.money import MILLIONTHS_IN_A_CENT, cents_for
from turkseq.store.jobs import Job
from turkseq.store.ledger import book
from turkseq.store.store import Store

LEDGER_KIND = "models"


class ModelAccount(NamedTuple):
    name: str
    calls: int = 0  # that were or may have been carried out
    answers: int = 0  # that were usable
    paid: int = 0
    written_off: int = 0  # the most that calls of unknown outcome may have cost
    reserved: int = 0  # the most that the calls under way can cost
    last_receipt: int = 0  # of the journal's, the latest that is counted here
    trouble: str | None = None  # why it is not answering, as a sentence for the operator
    health: str | None = None  # an llm.health.Health, as JSON

    @property
    def spent(self) -> int:
        return self.paid + self.written_off


class ModelCents(NamedTuple):
    paid: int
    written_off: int
    reserved: int


def model_accounts(store: Store, job: int) -> dict[str, ModelAccount]:
    """By name. A model that an edit took out keeps its account."""
    sql = f"SELECT {', '.join(ModelAccount._fields)} FROM model_accounts WHERE job = ? ORDER BY name"
    return {row[0]: ModelAccount._make(row) for row in store.tuples(sql, [job])}


def in_cents(accounts: Collection[ModelAccount]) -> ModelCents:
    """The three add up to the whole, rounded up."""
    paid = cents_for(sum(account.paid for account in accounts))
    spent = cents_for(sum(account.spent for account in accounts))
    committed = cents_for(sum(account.spent + account.reserved for account in accounts))
    return ModelCents(paid, spent - paid, committed - spent)


def save_account(store: Store, job: int, account: ModelAccount, now: float) -> ModelCents:
    """Returns what the ledger's totals changed by."""
    with store.transaction():
        before = model_accounts(store, job)
        old, new = in_cents(before.values()), in_cents((before | {account.name: account}).values())
        change = ModelCents(*(after - earlier for earlier, after in zip(old, new, strict=True)))
        store.execute(f"REPLACE INTO model_accounts VALUES (?{', ?' * len(account)})", [job, *account])
        if any(change):
            book(store, job, now, LEDGER_KIND, reference=account.name, **change._asdict())
    return change


def booked_for_models(store: Store, job: int) -> ModelCents:
    """By the ledger's entries."""
    sums = ", ".join(f"coalesce(sum({column}), 0)" for column in ModelCents._fields)
    sql = f"SELECT {sums} FROM ledger WHERE job = ? AND kind = ?"
    return ModelCents._make(store.tuples(sql, [job, LEDGER_KIND]).fetchone())


def millionths_left(store: Store, job: Job) -> int:
    """For calls, which may also use up the cent that the ledger has rounded up to."""
    accounts = model_accounts(store, job.id).values()
    cents = (job.budget or 0) - job.committed + sum(in_cents(accounts))
    return max(0, cents * MILLIONTHS_IN_A_CENT - sum(each.spent + each.reserved for each in accounts))


def reserved_for_models(store: Store) -> int:
    """In cents, across all jobs."""
    return cents_for(store.value("SELECT coalesce(sum(reserved), 0) FROM model_accounts"))
