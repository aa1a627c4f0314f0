"""Small jobs and crowds for the daemon's tests."""

from collections import Counter

import numpy as np

from turkseq.jobfile.spec import JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.crowd import worker_id
from turkseq.replay.demo import answers_of
from turkseq.store.members import members_of
from turkseq.store.predictions import load_predictions
from turkseq.store.tasks import state_counts


def spec(question="Cat or dog?", classes=("cat", "dog"), **changes):
    defaults = {
        "name": "pets",
        "questions": one_choice(question, classes),
        "shown": {"text": "text"},
        "reward": 10,
        "budget": 100_000,
    }
    return JobSpec(**defaults | changes)


def fixed(overlap, **changes):
    return spec(policy="fixed", overlap=overlap, **changes)


def record(n_tasks, accuracies, seed=0):
    """Every worker's answer to every task. Even tasks are cats."""
    truth = np.arange(n_tasks) % 2
    return answers_of(np.array(accuracies), truth, 2, np.random.default_rng(seed))


def states(world, job):
    return state_counts(world.store, job.id)


def tasks_predicted(store, job):
    said = (rows for models in load_predictions(store, job) for rows in models.values())
    return {task for rows in said for task in np.flatnonzero(~np.isnan(rows[:, 0])).tolist()}


def member(world, job, index):
    return next(row for row in members_of(world.store, job.id) if row["id"] == worker_id(index))


def answers_by_worker(world, first=0, last=None):
    crowd = world.crowds[0]
    return Counter(crowd.record.worker[crowd.submitted[first:last]].tolist())


def steps(world, count):
    return [error for _ in range(count) for error in world.step()]


def open_on_market(world):
    return [hit for hit in world.market.books().hits if hit.status in ("Assignable", "Unassignable")]


def assert_settled(world, *jobs):
    jobs = [world.job(job) for job in jobs]
    assert [(job.state, job.reserved, job.owed, job.slots) for job in jobs] == [("done", 0, 0, 0)] * len(jobs)
    assert sum(job.paid for job in jobs) == world.market.charged()
    assert not open_on_market(world)
    assert not [a for a in world.market.books().assignments if a.status == "Submitted"]
    for job in jobs:
        assert not {"open", "waiting for workers"} & states(world, job).keys()
