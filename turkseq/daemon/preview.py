"""What the next cycle would post, worked out with no marketplace and no write."""

from decimal import Decimal

from msgspec import Struct

from turkseq.base.money import as_amount, cents_for
from turkseq.base.settings import Settings
from turkseq.base.text import count
from turkseq.base.venue import NOBODY
from turkseq.daemon import intents, spending
from turkseq.daemon.context import offline
from turkseq.daemon.model_calls import ModelCalls
from turkseq.daemon.planning.plan import plan
from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.daemon.surveyor import Surveyor
from turkseq.jobfile.spec import LABEL_CAP
from turkseq.store.jobs import Job, unsettled_jobs
from turkseq.store.store import Store
from turkseq.store.tasks import task_at


class PlannedOrder(Struct, frozen=True, kw_only=True):
    job: str
    task: str  # or how many, for a model
    action: str  # create a HIT, extend one, or ask a model
    open_slots: int
    audience: str
    reserved: Decimal  # for a model, what the calls are likely to cost


def preview(store: Store, settings: Settings) -> list[PlannedOrder]:
    ctx, rows = offline(store, settings), []
    cents_left = spending.left_this_hour(ctx)
    for job in unsettled_jobs(store):
        snapshot, model_calls = Surveyor(ctx, job).survey(NOBODY), ModelCalls(ctx)
        orders, cost = plan(model_calls.step(snapshot, buy=False)).orders, ctx.slot_cost(job)
        if job.spec.llm and job.state == "active":
            rows += _calls(job, model_calls, snapshot)
        for hit in intents.draft(ctx, job, orders, cents_left // cost if cost else LABEL_CAP * len(orders)):
            assert hit.wanted_slots
            assert hit.wanted_audience
            slots = hit.wanted_slots - hit.answered
            cents_left -= (slots - hit.held) * cost
            rows.append(
                PlannedOrder(
                    job=job.name,
                    task=task_at(store, job.id, hit.task).item.id,
                    action="extend" if hit.hit_id else "create",
                    open_slots=slots,
                    audience=hit.wanted_audience.in_words(),
                    reserved=as_amount(slots * cost),
                )
            )
    return rows


def _calls(job: Job, model_calls: ModelCalls, snapshot: Snapshot) -> list[PlannedOrder]:
    return [
        PlannedOrder(
            job=job.name,
            task=count(len(tasks), "item"),
            action="ask",
            open_slots=0,
            audience=f"the model {name}",
            reserved=as_amount(cents_for(round(len(tasks) * model_calls.price(snapshot, name)))),
        )
        for name, tasks in model_calls.wanted(snapshot).tasks.items()
        if len(tasks)
    ]
