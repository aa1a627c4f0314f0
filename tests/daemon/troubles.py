"""Ways to trouble a World on cue."""

from dataclasses import replace

from tests.daemon.crowds import fixed
from turkseq.market.faults import Faults
from turkseq.replay.crowd import Habit
from turkseq.replay.world import SIMULATION, World
from turkseq.store.health import latest_problems

ABSENT = [Habit(attendance=0)]
EAGER = [Habit(eagerness=1)]


def simple(overlap=1, **changes):
    return fixed(overlap, model="majority", **changes)


def lagging_world(**faults):
    """Listings are a minute behind, and the daemon allows for 90 s as it does on Amazon."""
    return World(replace(SIMULATION, lag_seconds=90), faults=Faults(list_lag_seconds=60, **faults))


def once(mishap, *operations):
    """A script under which the first call of each operation meets the mishap."""
    waiting = set(operations)

    def script(operation, _):
        if operation in waiting:
            waiting.remove(operation)
            return mishap
        return None

    return script


def hits(world):
    return world.market.books().hits


def answer(world, worker, hit, fields=None):
    market = world.market
    market.submit(
        market.register(worker),
        market.accept(worker, hit.id),
        {"label": ["cat"]} if fields is None else fields,
    )


def delete(world, hit):
    world.client.update_expiration_for_hit(HITId=hit.id, ExpireAt=0)
    world.client.delete_hit(HITId=hit.id)


def problems(world):
    return "\n".join(row["message"] for row in latest_problems(world.store, 50))


def count(world, table):
    return world.store.value(f"SELECT count(*) FROM {table}")
