"""Counts what language models have sent back, and withdraws the calls that may no longer be made."""

from collections.abc import Collection, Sequence

from turkseq.daemon import spending
from turkseq.daemon.context import Context
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm import books
from turkseq.llm.journal import Receipt
from turkseq.llm.lane import Lane
from turkseq.llm.subjects import spell_of
from turkseq.store.jobs import Job, all_jobs
from turkseq.store.model_accounts import ModelAccount, model_accounts, reserved_for_models, save_account


def count_receipts(ctx: Context) -> Collection[str]:
    """Returns the tags of the jobs that may buy: after a restore, only this tells what one has spent."""
    jobs = {job.tag: job for job in all_jobs(ctx.store)}
    for (tag, name), lane in ctx.caller.lanes.items():
        _withdraw_unwanted(ctx, jobs.get(tag), name, lane)
    if ctx.caller.has_journal or any(job.spec.llm for job in jobs.values()) or reserved_for_models(ctx.store):
        for job in jobs.values():
            _count(ctx, job)
    return jobs.keys()


def _model_named(job: Job, name: str) -> LanguageModel | None:
    return next((model for model in job.spec.llm if model.name == name), None)


def _withdraw_unwanted(ctx: Context, job: Job | None, name: str, lane: Lane) -> None:
    model = _model_named(job, name) if job else None
    if not job or not model or job.state != "active" or job.overrun:
        lane.withdraw()
        return
    lane.follow(spell_of(job, model), (job.version, job.rewrites))
    if lane.health.is_down(ctx.caller.clock(), ctx.timing.patience):
        lane.withdraw(keep=1)  # by which its return is noticed


def _count(ctx: Context, job: Job) -> None:
    accounts = model_accounts(ctx.store, job.id)
    lanes = {name: lane for (tag, name), lane in ctx.caller.lanes.items() if tag == job.tag}
    for lane in lanes.values():
        lane.check()
    counted = max((account.last_receipt for account in accounts.values()), default=0)
    receipts = ctx.caller.journal.receipts_after(job.tag, counted)
    by_model: dict[str, list[Receipt]] = {name: [] for name in (*accounts, *lanes)}
    for receipt in receipts:
        by_model.setdefault(receipt.subject.model, []).append(receipt)
    updated = [
        _updated(job, accounts.get(name, ModelAccount(name)), own, lanes.get(name))
        for name, own in by_model.items()
    ]
    if not (changed := [account for account in updated if account != accounts.get(account.name)]):
        return
    with ctx.store.transaction():
        for current in (each for each in all_jobs(ctx.store) if each.tag == job.tag):  # unless it was removed
            for account in changed:
                _save(ctx, current, accounts.get(account.name), account, by_model[account.name])
    for name, lane in lanes.items():
        lane.release({receipt.call for receipt in by_model[name]})


def _updated(job: Job, account: ModelAccount, receipts: Sequence[Receipt], lane: Lane | None) -> ModelAccount:
    """With no lane, what an earlier process reserved was either never sent or is among the receipts."""
    reserved = lane.reserved(without={receipt.call for receipt in receipts}) if lane else 0
    account = books.with_receipts(account, receipts)._replace(reserved=reserved)
    if (model := _model_named(job, account.name)) is None:
        return account._replace(trouble=None)
    health = lane.health if lane else books.health_in(account, spell_of(job, model))
    return books.with_health(account, health, job.name)


def _save(
    ctx: Context, job: Job, old: ModelAccount | None, new: ModelAccount, receipts: Sequence[Receipt]
) -> None:
    books.store_answers(ctx.store, job, new.name, books.answers_in(ctx.store, job, new.name, receipts))
    change = save_account(ctx.store, job.id, new, ctx.now())
    spending.count(ctx, change.paid + change.written_off)
    if new.trouble and new.trouble != (old and old.trouble):
        ctx.notice(f"job {job.name}: {new.trouble}")
