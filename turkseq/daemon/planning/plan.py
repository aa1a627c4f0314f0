"""One round for one job: how its workers rank, what to order, widen and withdraw, and whether it halts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from turkseq.daemon.crew import Crew
from turkseq.daemon.planning import ending, extra_orders, spot_checks, widening
from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.daemon.planning.window import room_in
from turkseq.daemon.view import CODE
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.policy.orders import EXCLUDED, Order, Plan, Steering, Verdict
from turkseq.store.hit import Hit
from turkseq.store.spot_checks import SpotCheck
from turkseq.store.states import OPEN, REMOVED, WAITING, Stop

_VERDICT_STATES = {
    Verdict.WANTED: OPEN,
    Verdict.CONFIDENT: Stop.CONFIDENT,
    Verdict.NOT_WORTH_IT: Stop.NOT_WORTH_IT,
    Verdict.OVERLAP_REACHED: Stop.OVERLAP,
    Verdict.KNOWN: Stop.KNOWN,
    Verdict.MODELS: Stop.MODELS,
}
_VERDICT_CODES = np.array([CODE[_VERDICT_STATES[verdict]] for verdict in Verdict])


@dataclass(frozen=True)
class Decision:
    crew: Crew  # with each worker's new level
    states: IntArray  # a code per task
    passed_over: BoolArray
    withdraw: list[Hit]
    orders: list[Order] = field(default_factory=list)
    widen: list[widening.Widening] = field(default_factory=list)
    checks: list[SpotCheck] = field(default_factory=list)  # among the orders
    halt: ending.Halt | None = None
    exhausted: bool = False  # the policy wants nothing that anyone around could give


def plan(unranked: Snapshot) -> Decision:
    ranks = unranked.view.buyer.rank_workers(unranked.situation)
    snapshot = replace(unranked, crew=unranked.crew.ranked(np.where(unranked.crew.barred, EXCLUDED, ranks)))
    if snapshot.job.state != "active":
        return _wind_down(snapshot, None)
    if halt := ending.forced_halt(snapshot):
        return _wind_down(snapshot, halt)
    return _buy(snapshot)


def _wind_down(snapshot: Snapshot, halt: ending.Halt | None) -> Decision:
    view = snapshot.view
    waiting = snapshot.answered_by_all_around | view.passed_over
    states = _states(snapshot, view.buyer.plan(snapshot.situation), waiting)
    return Decision(snapshot.crew, states, view.passed_over, [h for h in snapshot.live if h.open], halt=halt)


def _buy(snapshot: Snapshot) -> Decision:
    ignored, passed_over = widening.neglect(snapshot)
    takeable = ~(snapshot.answered_by_all_around | passed_over)  # someone around might still answer them
    waiting = ~takeable | ignored
    untaken = [hit for hit in snapshot.open_hits if not takeable[hit.task]]
    pending = snapshot.pending * takeable
    room = room_in(snapshot.window, int(pending.sum()), int(pending[ignored].sum()))

    widen, urgent = _serve_people_out_of_work(snapshot, takeable, room)
    # Planned as if the untaken slots' money were free: they yield it when something else wants it.
    left = snapshot.situation.labels_left
    left = None if left is None else left + sum(hit.held for hit in untaken)
    situation = replace(snapshot.situation, headroom=snapshot.headroom * takeable, labels_left=left)
    advice = snapshot.view.buyer.plan(replace(situation, room=0 if urgent else room))
    orders, states = (urgent or advice).orders, _states(snapshot, advice, waiting)
    checks = spot_checks.of(snapshot, urgent or advice)
    wanted = (advice.verdicts == Verdict.WANTED) & (snapshot.stops == 0)

    stalled = not orders and not snapshot.models_due and not _expects_answers(snapshot, waiting)
    exhausted = stalled and (room > 0 or left == 0)
    if stalled and (halt := ending.halt_when_stalled(snapshot, states, exhausted=exhausted)):
        return replace(_wind_down(snapshot, halt), exhausted=exhausted)

    withdraw = _to_withdraw(snapshot, orders, untaken, wanted, spared={hit.task for hit, _ in widen})
    busy = {order.task for order in orders} | {hit.task for hit in withdraw}
    widen = [each for each in widen if each.hit.task not in busy]
    busy |= {hit.task for hit, _ in widen}
    widen += widening.after_their_turn(snapshot, [hit for hit in snapshot.open_hits if hit.task not in busy])
    if orders:
        orders = extra_orders.for_gold(snapshot, orders, takeable) + orders
    elif exhausted:
        orders = extra_orders.for_newcomers(snapshot, wanted & ~takeable, len(untaken))
    return Decision(snapshot.crew, states, passed_over, withdraw, orders, widen, checks, exhausted=exhausted)


def _serve_people_out_of_work(
    snapshot: Snapshot, takeable: BoolArray, room: int
) -> tuple[list[widening.Widening], Plan | None]:
    """They do not wait for a language model. There is a plan only if it has orders."""
    if not snapshot.out_of_work:
        return [], None
    useful = ~snapshot.view.answered_by_all(snapshot.out_of_work) & ~snapshot.answered_by_all_around
    widen, needed = widening.for_people_out_of_work(snapshot, useful)
    if not needed:
        return widen, None
    headroom = snapshot.headroom * (useful & takeable)
    situation = replace(
        snapshot.situation, steering=Steering.NONE, room=max(needed, room), headroom=headroom, awaited=None
    )
    advice = snapshot.view.buyer.plan(situation)
    return widen, advice if advice.orders else None


def _expects_answers(snapshot: Snapshot, waiting: BoolArray) -> bool:
    on_items = (hit for hit in snapshot.live if not snapshot.view.gold[hit.task])
    return any(hit.outdated or not hit.open or not waiting[hit.task] for hit in on_items)


def _states(snapshot: Snapshot, advice: Plan, waiting: BoolArray) -> IntArray:
    verdicts, stops = advice.verdicts, snapshot.stops
    states = np.where(verdicts == Verdict.WANTED, stops, _VERDICT_CODES[verdicts])
    states[snapshot.view.unchecked(snapshot.crew) & (verdicts != Verdict.KNOWN)] = CODE[Stop.UNCHECKED]
    states[(snapshot.pending > 0) & (stops == 0)] = CODE[OPEN]
    states[(states == CODE[OPEN]) & waiting] = CODE[WAITING]
    states[stops == CODE[REMOVED]] = CODE[REMOVED]
    return states


def _to_withdraw(
    snapshot: Snapshot, orders: Sequence[Order], untaken: Sequence[Hit], wanted: BoolArray, spared: set[int]
) -> list[Hit]:
    """Slots whose money is needed, slots that are no longer wanted, and those that an edit has outdated."""
    for_money = []
    if snapshot.labels_left is not None:
        coming_back = sum(hit.held for hit in snapshot.live if hit.state == "closing" or hit.outdated)
        short = sum(order.labels for order in orders) - snapshot.labels_left - coming_back
        over_budget = snapshot.labels_left < 0
        for_money = _cheapest_to_lose(snapshot, snapshot.open_hits if over_budget else untaken, short)
    spared = spared | {order.task for order in orders} | {hit.task for hit in for_money}

    def is_unwanted(hit: Hit) -> bool:
        settled = not wanted[hit.task] and not snapshot.view.gold[hit.task]
        return bool(snapshot.stops[hit.task] or (settled and widening.is_overdue(snapshot, hit)))

    unwanted = [hit for hit in snapshot.open_hits if hit.task not in spared and is_unwanted(hit)]
    return for_money + unwanted + [hit for hit in snapshot.live if hit.open and hit.outdated]


def _cheapest_to_lose(snapshot: Snapshot, hits: Sequence[Hit], slots: int) -> list[Hit]:
    """HITs that hold this many slots, first labels last."""
    chosen = []
    for hit in sorted(hits, key=lambda hit: (-snapshot.view.answered[hit.task], -hit.held)):
        if slots <= 0:
            break
        chosen.append(hit)
        slots -= hit.held
    return chosen
