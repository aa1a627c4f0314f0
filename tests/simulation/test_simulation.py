from dataclasses import replace

import pytest

from tests.daemon.crowds import fixed
from tests.simulation.plot import WORKERS, Plot
from tests.simulation.seeds import run_seed, simulation_of
from tests.simulation.simulation import Simulation
from turkseq.market.faults import Faults
from turkseq.replay.crowd import Habit
from turkseq.replay.world import SIMULATION


@pytest.mark.parametrize("first", range(0, 100, 10))
def test_seeds_pass_the_audit(first):
    """`python -m tests.simulation --story SEED` shows what happened in one that fails."""
    outcomes = map(run_seed, range(first, first + 10))
    assert {seed: failure for seed, failure, _ in outcomes if failure} == {}


def test_a_seed_repeats_its_run():
    def calls():
        return [entry for entry in simulation_of(0).play().story if isinstance(entry[1], tuple)]

    assert calls() == calls() != []


def lagging(**more):
    return {"settings": replace(SIMULATION, lag_seconds=90), "faults": Faults(list_lag_seconds=60, **more)}


TINY_JOBS = {
    "a tight budget": lambda: Plot(jobs=[(fixed(2, model="majority", budget=36), 2)], troubled_cycles=2),
    "paused and resumed while lists lag": lambda: Plot(
        jobs=[(fixed(1, model="majority", budget=24), 2)],
        habits=[Habit(eagerness=0.03, seconds=45)] * WORKERS,
        troubled_cycles=9,
        script={1: "pause", 8: "resume"},
        **lagging(reviewing_refuses_extension=True),
    ),
    "restored from an early backup": lambda: Plot(
        jobs=[(fixed(1, model="majority", budget=24), 3)],
        troubled_cycles=3,
        script={0: "back_up", 2: "restore"},
        **lagging(),
    ),
}


@pytest.mark.parametrize("name", TINY_JOBS)
def test_a_tiny_job_survives_a_crash_at_every_point(name):
    points = Simulation(TINY_JOBS[name]()).play().points
    assert points > 20
    for point in range(1, points + 1):
        story = Simulation(replace(TINY_JOBS[name](), crash_at=point)).play().story
        assert "crash" in [what for _, what in story]
