"""`add` writes in turns, so that it holds nobody up, and still counts whole or not at all."""

from pathlib import Path

import numpy as np
import pytest

from tests.daemon.crowds import spec
from turkseq.replay.world import numbered_items
from turkseq.results.evidence import reading
from turkseq.store import store as store_module
from turkseq.store.jobs import all_jobs, set_state
from turkseq.store.loading import add_job
from turkseq.store.store import Store
from turkseq.store.tasks import state_counts, task_ids
from turkseq.tables.votes import read_votes

HOME = Path("home")


@pytest.fixture
def store():
    with Store.open(HOME, create=True) as opened:
        yield opened


def load(store, n_items, name="pets"):
    """Every item has one imported vote, and every tenth a known answer."""
    Path("votes.csv").write_text(
        "task,worker,label\n" + "".join(f"{n},w{n % 3},{('cat', 'dog')[n % 2]}\n" for n in range(n_items))
    )
    items = [item._replace(known=None if n % 10 else (0,)) for n, item in enumerate(numbered_items(n_items))]
    return add_job(store, spec(name=name), items, 0.0, read_votes(Path("votes.csv")))


def as_others_see_it():
    with Store.open(HOME) as other:
        seen = {}
        for job in all_jobs(other):
            with reading(other, job.name) as evidence:
                counts = sum(state_counts(other, job.id).values()), len(task_ids(other, job.id))
                votes = len(evidence.votes), sum(member["votes"] for member in evidence.members)
                seen[job.name] = {*counts, *votes, 10 * int(np.sum(evidence.known >= 0))}
        return seen


@pytest.fixture
def between_turns(monkeypatch):
    def arrange(action):
        monkeypatch.setattr(store_module, "_TURN_SECONDS", -1)
        monkeypatch.setattr(store_module.time, "sleep", lambda _: action())

    return arrange


@pytest.mark.parametrize("name", ["pets", "birds"], ids=["appending", "a new job"])
def test_others_write_during_a_load_and_see_none_of_it(store, between_turns, name):
    first, looks = load(store, 10), []

    def look_and_pause():
        looks.append(as_others_see_it())
        with Store.open(HOME) as other:
            other.execute("PRAGMA busy_timeout = 0")
            set_state(other, first, "paused", "by operator")

    between_turns(look_and_pause)
    load(store, 700, name)
    assert len(looks) > 4
    assert all(look == {"pets": {10}} for look in looks)
    assert as_others_see_it() == {"pets": {10}} | {name: {700}}
    assert all_jobs(store)[0].state == "paused"


@pytest.mark.parametrize("name", ["pets", "birds"], ids=["appending", "a new job"])
@pytest.mark.parametrize("turn", [1, 3, 6])
def test_a_load_that_is_cut_short_leaves_nothing(store, between_turns, name, turn):
    load(store, 10)
    turns = iter(range(1, 1000))

    def die_in_turn():
        if next(turns) == turn:
            raise KeyboardInterrupt

    between_turns(die_in_turn)
    with pytest.raises(KeyboardInterrupt):
        load(store, 700, name)
    assert as_others_see_it() == {"pets": {10}}
    load(store, 30, name)
    assert as_others_see_it() == {"pets": {10}} | {name: {30}}
    stored = store.value("SELECT count(*) FROM tasks"), store.value("SELECT count(*) FROM votes")
    assert stored == (sum(job.n_tasks for job in all_jobs(store)),) * 2
