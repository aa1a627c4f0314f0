from pathlib import Path

import numpy as np
import pytest

from tests.daemon.crowds import fixed, record, steps
from turkseq.daemon import refitting
from turkseq.replay.world import World, numbered_items
from turkseq.results.beliefs import reading_beliefs
from turkseq.results.evidence import load_evidence
from turkseq.store import beliefs
from turkseq.store.loading import add_job


class AtOnce:
    def __init__(self, world):
        self.world, self.jobs = world, []

    def reap(self):
        pass

    def request(self, chore, job):
        self.jobs.append(job)
        chore(self.world.store, self.world.settings, job)


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(beliefs, "_SLOW_SIZE", 40)
    with World(home=Path("home")) as made:
        yield made


def latest(world):
    with reading_beliefs(world.store, "pets", latest=True) as (_, stored):
        return stored


def test_the_daemon_stores_the_fit_that_a_view_would_make_of_a_large_job(world):
    job = world.add(fixed(3), record(40, [0.9] * 5))
    world.add(fixed(1, name="small"), record(5, [0.9]))
    steps(world, 3)
    world.daemon.ctx.background = background = AtOnce(world)
    world.daemon.cycle()
    evidence = load_evidence(world.store, world.job(job))
    np.testing.assert_equal(evidence.stored.posteriors, evidence.fit().results)
    steps(world, 2)
    assert background.jobs == [job.id]  # and then it rests


def test_older_beliefs_stand_in_only_where_asked_for_and_of_the_same_shape(world):
    job = world.add(fixed(3), record(40, [0.9] * 5))
    refitting.refit(world.store, world.settings, job.id)
    first = latest(world)
    steps(world, 3)
    older = latest(world)
    assert (first.current, older.current, older.fitted_at) == (True, False, first.fitted_at)
    assert older.checked.tolist() == [0] * 5
    with reading_beliefs(world.store, "pets") as (_, exact):
        assert exact.current
        assert exact.checked.any()
    add_job(world.store, job.spec, numbered_items(50), 0)
    assert len(latest(world).posteriors[0]) == 50
