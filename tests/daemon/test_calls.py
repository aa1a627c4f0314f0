from tests.daemon.crowds import record, spec, steps
from turkseq.daemon import slots
from turkseq.policy.orders import ANYONE
from turkseq.replay.crowd import Habit


def test_with_a_slow_crowd_a_slot_skips_the_lists_in_between(world, monkeypatch):
    skills, widened = [0.98, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6], []
    world.add(spec(), record(200, skills), [Habit(eagerness=0.3)] * len(skills))
    steps(world, 15)
    world.crowds[0].habits = [Habit(eagerness=0.005)] * len(skills)
    steps(world, 20)
    widen = slots.widen
    monkeypatch.setattr(slots, "widen", lambda *given: (widened.extend(given[-1]), widen(*given)))
    steps(world, 60)
    assert len(widened) > 5
    assert sum(level == ANYONE for _, level in widened) > 0.8 * len(widened)
