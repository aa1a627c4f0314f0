"""Two limits above every job's budget: the spending rate, and the marketplace's balance."""

from turkseq.base.money import format_cents
from turkseq.daemon.context import Context
from turkseq.store.model_accounts import reserved_for_models

_KEY = "reserved_by_minute"
_SHORT = "short_of_funds"


def short_of_funds(ctx: Context) -> bool:
    return bool(ctx.store.get(_SHORT))


def set_short_of_funds(ctx: Context, short: bool) -> None:
    ctx.store.set(_SHORT, short)


def _last_hour(ctx: Context) -> dict[str, int]:
    minute = ctx.now() // 60
    return {at: cents for at, cents in (ctx.store.get(_KEY) or {}).items() if abs(minute - int(at)) <= 60}


def left_this_hour(ctx: Context) -> int:
    """A call to a model counts at its reservation until it is settled, and then at its cost."""
    used = sum(_last_hour(ctx).values()) + reserved_for_models(ctx.store)
    return max(0, ctx.settings.max_spend_per_hour - used)


def count(ctx: Context, cents: int) -> None:
    if cents:
        minutes, minute = _last_hour(ctx), str(int(ctx.now() // 60))
        minutes[minute] = minutes.get(minute, 0) + cents
        ctx.store.set(_KEY, minutes)


def tell_of_the_limit(ctx: Context, job_name: str) -> None:
    ctx.notice(
        f"job {job_name} is held back by the limit of {format_cents(ctx.settings.max_spend_per_hour)} "
        "an hour (TURKSEQ_MAX_SPEND_PER_HOUR)"
    )


def affordable(ctx: Context, job_name: str, slot_cost: int, wanted: int) -> int:
    """How many of the wanted slots both limits allow. When that is none, the operator is told why."""
    allowed = left_this_hour(ctx) // slot_cost if slot_cost else None
    if allowed == 0:
        tell_of_the_limit(ctx, job_name)
    if slot_cost and short_of_funds(ctx):
        balance = ctx.gateway.balance()
        if balance < slot_cost:
            ctx.fail(
                f"job {job_name} waits for funds: the marketplace's balance is {format_cents(balance)} "
                f"and a label costs {format_cents(slot_cost)}"
            )
            return 0
        wanted = min(wanted, balance // slot_cost)
        set_short_of_funds(ctx, False)
    return wanted if allowed is None else min(wanted, allowed)
