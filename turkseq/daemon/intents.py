"""Paying calls. Each is stored and reserved before it is made, and followed until its outcome is known."""

from collections.abc import Sequence

from turkseq.base.audience import Audience
from turkseq.base.clock import DAY
from turkseq.base.errors import InputError
from turkseq.daemon import spending
from turkseq.daemon.adopt import adopt
from turkseq.daemon.collect import schedule_check
from turkseq.daemon.context import Context, log
from turkseq.daemon.observe import observe
from turkseq.daemon.offers import new_hit, still_offered, take_offer
from turkseq.daemon.timing import HIT_LIFETIME, TOKEN_TRUSTED_FOR, is_due
from turkseq.jobfile.spec import LABEL_CAP
from turkseq.mturk.errors import AlreadyDone, MarketError, Missing, NoFunds, Refused, Unavailable
from turkseq.mturk.lists import Lists, associate, ensure_qualification
from turkseq.mturk.question import render_question
from turkseq.policy.orders import Order
from turkseq.store.answers import workers_who_answered
from turkseq.store.backups import is_behind, is_copy
from turkseq.store.hit import Hit
from turkseq.store.hits import hits_of_task, hits_with_intents
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.members import voters_on
from turkseq.store.states import Stop
from turkseq.store.tasks import close_task, task_at

_MOST_REFUSALS = 8
_SETTLING = 120  # seconds for which refusals prove nothing, since a new HIT cannot be changed at once


def place(ctx: Context, job: Job, lists: Lists, orders: Sequence[Order]) -> None:
    for audience in sorted({order.audience for order in orders}):
        lists.type_for(Audience(audience))  # a type that the marketplace refuses should hold no money
    if intents := reserve(ctx, job, orders):
        log.info("ordered", job=job.name, hits=len(intents))
        _deliver(ctx, job, lists, intents, retry=False)


def reserve(ctx: Context, job: Job, orders: Sequence[Order]) -> list[Hit]:
    """Write an intent for each order in turn, as far as the money allows."""
    most = spending.affordable(ctx, job.name, ctx.slot_cost(job), LABEL_CAP * len(orders))
    with ctx.store.transaction():
        current = job_by_id(ctx.store, job.id)  # under the lock, so that what an operator did counts at once
        if (current.version, current.rewrites) != (job.version, job.rewrites):
            return []
        intents = draft(ctx, current, orders, most)
        reserved_before = sum(hit.reserved for hit in intents)
        for hit in intents:
            ctx.save(job, hit)
        spending.count(ctx, sum(hit.reserved for hit in intents) - reserved_before)
    return intents


def draft(ctx: Context, job: Job, orders: Sequence[Order], most: int) -> list[Hit]:
    """The HITs with their intents, for at most this many new slots. Nothing is stored."""
    if job.state != "active" or is_behind(ctx.store):
        return []
    limit = job.labels_left(ctx.slot_cost(job))
    left, intents = most if limit is None else min(limit, most), []
    for order in orders:
        history = hits_of_task(ctx.store, job.id, order.task)
        # After a restore they may have been adopted in another order than they were made in.
        hit = next((each for each in history if each.live), history[-1] if history else None)
        if hit is None or hit.used_up:
            hit = new_hit(ctx.store, job, order.task)
        if hit.token is not None or hit.state == "closing" or hit.outdated:
            continue
        # Reviving a HIT reopens all of its unfilled slots, so those count first.
        wanted = max(hit.slots, hit.answered + hit.held + min(order.labels, left))
        if 0 < (more := wanted - hit.answered - hit.held) <= left:
            left -= more
            hit.intend(_token(ctx, job, hit, history), wanted, Audience(order.audience), ctx.now())
            intents.append(hit)
    return intents


def _token(ctx: Context, job: Job, hit: Hit, history: Sequence[Hit]) -> str:
    """Names a purchase by what it adds to: the HIT as it stands, or else the task's earlier HITs."""
    earlier = sorted(each.hit_id for each in history if each.hit_id)
    basis: Sequence[str | None] = earlier if earlier and not hit.hit_id else [hit.hit_id]
    return ctx.token(job.tag, task_at(ctx.store, job.id, hit.task).digest, *basis, hit.slots)


def recover(ctx: Context, job: Job, lists: Lists) -> None:
    """Send again each intent that is still wanted and safe to repeat; find out what became of the others."""
    now = ctx.now()
    intents = hits_with_intents(ctx.store, job.id)
    if not intents or is_copy(ctx.store):
        return
    within_budget = (job.labels_left(ctx.slot_cost(job)) or 0) >= 0
    buying = job.state == "active" and within_budget and not spending.short_of_funds(ctx)
    again, abandoned = [], []
    with ctx.store.transaction():
        for hit in intents:
            if hit.sent_at is None or hit.sent_at > now:
                hit.sent_at = now  # a crash hid when it was sent, and the lag counts from then
            if buying and not hit.outdated and not _hopeless(hit, now) and _token_is_remembered(hit, now):
                if is_due(hit.check_at, now):
                    hit.sent_at = None
                    again.append(hit)
            elif now - hit.sent_at >= ctx.timing.lag:
                abandoned.append(hit)
            ctx.save(job, hit)
    ctx.rng.shuffle(again)
    _deliver(ctx, job, lists, again, retry=True)
    _abandon(ctx, job, abandoned)


def _token_is_remembered(hit: Hit, now: float) -> bool:
    return 0 <= now - hit.waiting_since < TOKEN_TRUSTED_FOR


def _hopeless(hit: Hit, now: float) -> bool:
    return hit.refusals >= _MOST_REFUSALS and now - hit.waiting_since >= _SETTLING


def _abandon(ctx: Context, job: Job, intents: list[Hit]) -> None:
    if any(hit.hit_id is None for hit in intents):
        try:
            adopt(ctx)  # the lag has passed, so a HIT that this does not find was never made
        except Unavailable as error:
            ctx.fail_unless_outage(f"job {job.name}: {error}")
            return
        ids = {hit.id for hit in intents}
        intents = [hit for hit in hits_with_intents(ctx.store, job.id) if hit.id in ids]

    def call(hit: Hit) -> None:
        if hit.hit_id is not None:
            observe(hit, ctx.gateway.hit(hit.hit_id), ctx.now())
            hit.audience = None
            hit.check_at = 0
        hit.clear_intent()
        if _hopeless(hit, ctx.now()):
            close_task(ctx.store, job.id, hit.task, Stop.REFUSED)

    ctx.each_hit(job, intents, call)


def _deliver(ctx: Context, job: Job, lists: Lists, intents: list[Hit], *, retry: bool) -> None:
    short: list[Hit] = []  # the one that the balance did not cover

    def call(hit: Hit) -> None:
        if short:
            raise NoFunds
        if retry and not _token_is_remembered(hit, ctx.now()):
            raise Refused("the cycle was held up for too long to repeat a paying call safely")
        try:
            if hit.hit_id is None:
                _create(ctx, job, lists, hit)
            else:
                _extend(ctx, lists, hit, retry)
        except NoFunds:
            short.append(hit)
            raise

    def succeeded(hit: Hit, _: None) -> None:
        hit.clear_intent()
        hit.checks, hit.waiting_since = 0, ctx.now()
        schedule_check(ctx, hit)
        ctx.save(job, hit)

    def failed(hit: Hit, error: MarketError) -> None:
        hit.sent_at = ctx.now()
        if isinstance(error, NoFunds):
            if hit is short[0]:
                spending.set_short_of_funds(ctx, True)
                ctx.fail(f"job {job.name} waits for funds: {error}")
            # An earlier try may have gone through, and so may part of an extension.
            if not retry and (hit is not short[0] or hit.hit_id is None):
                hit.clear_intent()
        else:
            # A first refusal is normal: for some seconds a new HIT cannot be changed.
            if hit.refusals or not isinstance(error, Refused):
                ctx.fail(f"{ctx.about(job, hit.task)}: {error}")
            if isinstance(error, Refused):
                hit.check_at = ctx.now() + ctx.timing.back_off(hit.refusals) / 2
                hit.refusals += 1
        ctx.save(job, hit)

    ctx.each(intents, call, succeeded, failed)


def _create(ctx: Context, job: Job, lists: Lists, hit: Hit) -> None:
    assert hit.token
    assert hit.wanted_slots
    assert hit.wanted_audience is not None
    task = task_at(ctx.store, job.id, hit.task)
    if not still_offered(hit, job, task):
        raise Refused("its item was changed or removed after it was ordered")
    try:
        question = render_question(job.spec, task.item, ctx.gateway.question_bytes)
    except InputError as error:
        raise Refused(str(error)) from error
    _keep_out_earlier_voters(ctx, job, hit)
    type_id = lists.type_for(hit.wanted_audience, hit.barrier)
    hit.hit_id, remote = ctx.gateway.create_hit(
        type_id, question, ctx.annotation(job, hit.offer), hit.wanted_slots, HIT_LIFETIME, hit.token
    )
    hit.audience = hit.wanted_audience if remote and remote.type_id == type_id else None
    if remote:
        take_offer(ctx.store, hit, remote)
    observe(hit, remote, ctx.now())


def _keep_out_earlier_voters(ctx: Context, job: Job, hit: Hit) -> None:
    """A marketplace keeps people from repeating a HIT, but knows nothing of a task's other votes."""
    if ctx.side_channel:
        ctx.side_channel.withhold(ctx.annotation(job, hit.offer), voters_on(ctx.store, job.id, hit.task))
    elif hit.barrier is None and (workers := workers_who_answered(ctx.store, job.id, hit.task)):
        name = f"turkseq {ctx.home_id} {job.tag} answered {hit.token}"
        barrier = ensure_qualification(ctx.gateway, name, "You have answered one task of a job already.")
        for worker in workers:
            associate(ctx.gateway, barrier, worker, 1)
        hit.barrier = barrier


def _extend(ctx: Context, lists: Lists, hit: Hit, retry: bool) -> None:
    """The calls that open slots come last, so the new audience is in place before anyone can accept."""
    assert hit.hit_id
    assert hit.token
    assert hit.wanted_slots
    assert hit.wanted_audience is not None
    hit_id, token, slots, audience = hit.hit_id, hit.token, hit.wanted_slots, hit.wanted_audience
    gateway, type_id = ctx.gateway, lists.type_for(audience, hit.barrier)
    if retry:
        remote = gateway.hit(hit_id)
        observe(hit, remote, ctx.now())
        if remote is None or hit.state == "gone":
            return
        hit.audience = audience if remote.type_id == type_id else None
    expired = hit.state != "open" and hit.answered < hit.slots
    opened = retry or hit.state == "open"  # whether a worker may have had a slot
    try:
        if hit.parked:
            gateway.set_parked(hit_id, False)
            hit.parked = False
        if hit.audience != audience:
            gateway.set_type(hit_id, type_id)
            hit.audience = audience
        if hit.slots < slots:
            gateway.add_slots(hit_id, slots - hit.slots, token)
            hit.slots, opened = slots, True
        if expired or hit.expires_at < ctx.now() + DAY:
            expiry = int(max(ctx.now() + HIT_LIFETIME, hit.expires_at + 1))
            gateway.set_expiry(hit_id, expiry)
            hit.expires_at = expiry
    except (AlreadyDone, Missing):
        known = hit.slots, hit.expires_at
        observe(hit, gateway.hit(hit_id), ctx.now())
        if hit.state == "gone":
            hit.slots = hit.slots if opened else hit.answered
        elif (hit.slots, hit.expires_at) == known:
            raise
        return
    hit.reopen()
    if expired:
        # Whether a revival reopens old slots is not documented. If it does not, the task gets a new HIT.
        revived_until = hit.expires_at
        observe(hit, gateway.hit(hit_id), ctx.now())
        hit.retired = hit.seen_closed_at is not None and not hit.parked and hit.expires_at == revived_until
