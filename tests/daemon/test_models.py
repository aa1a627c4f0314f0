"""Jobs in which models go first."""

import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from tests.daemon.crowds import assert_settled, record, spec, states, steps
from tests.learning.texts import items_of, sentences
from turkseq.base.predictors import LEARNER
from turkseq.base.venue import NOBODY
from turkseq.daemon import prediction_feed
from turkseq.daemon.background import Background
from turkseq.daemon.learning import learn, learner_is_behind
from turkseq.daemon.surveyor import Surveyor
from turkseq.questions import Choice, Rating, Tags, Text
from turkseq.questions.form import are_right
from turkseq.replay.crowd import worker_id
from turkseq.replay.world import World
from turkseq.results.evidence import load_evidence
from turkseq.results.trust import trust_of
from turkseq.store.loading import add_job
from turkseq.store.model_overview import models_overview
from turkseq.store.predictions import Batch, load_predictions, write_predictions
from turkseq.store.removal import remove_tasks, set_votes_aside
from turkseq.store.spot_checks import SpotCheck, note_spot_checks, spot_checks

TEAM = [0.97] * 4


def says(world, job, tasks, right, seed=0):
    """A model that is right on this share of the tasks, and always sure of itself."""
    wrong = np.random.default_rng(seed).random(len(tasks)) >= right
    rows = np.eye(2)[(tasks + wrong) % 2] * 0.99 + 0.005
    write_predictions(world.store, job.id, [Batch(0, "mine", tasks, rows)])


def accuracy(world, job, tasks=slice(None)):
    labels = load_evidence(world.store, world.job(job)).labels[:, 0]
    return (labels == np.arange(len(labels)) % 2)[tasks].mean()


def test_a_good_model_settles_most_items_and_people_check_a_sample(turkseq):
    with World(home=Path("home")) as world:
        job = world.add(spec(budget=None, reward=0), record(400, TEAM))
        says(world, job, np.arange(400), 0.995)
        steps(world, 2)
        assert all(check.share > 0 for check in spot_checks(world.store, job.id))
        world.run()
        assert_settled(world, job)
        assert world.job(job).reason == "complete"
        assert states(world, job)["settled by models"] > 250
        assert accuracy(world, job) > 0.98
        trust = models_overview(world.store, world.job(job))
        assert trust.checks == len(spot_checks(world.store, job.id)) >= 15
        assert trust.disagreement.low <= 0.035 <= trust.disagreement.high
    shown = turkseq("status", "--home", "home").stdout
    assert f"In {trust.checks} random checks" in shown
    assert f"Model mine: 400 items, agrees with {trust.models[0].agreed} of {trust.checks} checks" in shown


def test_a_model_that_turns_bad_loses_its_items():
    with World() as world:
        job = world.add(spec(budget=None, reward=0, label_cap=2), record(240, TEAM))
        world.store.execute("UPDATE jobs SET n_tasks = 120")  # the crowd knows the others, which come later
        says(world, job, np.arange(120), 0.995)
        world.run()
        assert states(world, job)["settled by models"] > 30
        world.store.execute("UPDATE jobs SET n_tasks = 240, state = 'active', reason = NULL")
        says(world, job, np.arange(120, 240), 0.5)
        world.run()
        assert (load_evidence(world.store, world.job(job)).votes.per_task()[120:] > 0).mean() > 0.9
        assert accuracy(world, job, slice(120, None)) > 0.9


def test_a_large_job_takes_a_stream_of_predictions_up_in_batches(monkeypatch):
    monkeypatch.setattr(prediction_feed, "_TASKS_A_SECOND", 1)
    with World() as world:
        job = world.add(spec(), record(40, TEAM))
        surveyor = Surveyor(world.daemon.ctx, job)
        surveyor.survey(NOBODY)
        says(world, job, np.arange(5), 1)
        waiting = surveyor.survey(NOBODY)
        assert waiting.models_due
        assert np.flatnonzero(waiting.headroom == 0).tolist() == [0, 1, 2, 3, 4]
        assert not surveyor.view.buyer.beliefs.predicted.any()
        world.clock.advance(40)
        weighed = surveyor.survey(NOBODY)
        assert (weighed.models_due, weighed.headroom.all()) == (False, True)
        assert surveyor.view.buyer.beliefs.predicted.sum() == 5


def test_with_less_than_a_label_an_item_the_text_labels_the_rest():
    with World() as world:
        items = items_of(sentences(np.arange(300) % 2))
        job = world.add(spec(learn=True, max_labels=90), record(300, TEAM), items=items)
        world.run()
        assert_settled(world, job)
        assert world.job(job).labels <= 90
        assert accuracy(world, job) > 0.95


def test_a_form_of_every_kind_is_learned_and_checked():
    questions = (
        Choice(name="pet", ask="Which?", classes=("cat", "dog")),
        Tags(name="does", ask="Does what?", tags=("barks", "digs"), when={"pet": ("dog",)}),
        Rating(name="size", ask="How big?", scale=(Decimal(1), Decimal(5))),
        Text(name="why", ask="Why?"),
    )
    answers, items = [(0, -1, 0, -1), (1, 3, 4, -1)], items_of(sentences(np.arange(150) % 2))
    with World() as world:
        form = spec(questions=questions, learn=True, max_labels=60)
        job = world.add(form, record(150, [0.999] * 3), items=items, answers=answers)
        world.run()
        evidence = load_evidence(world.store, world.job(job))
        right = [
            are_right(questions, labels, answers[n % 2]) for n, labels in enumerate(evidence.labels.tolist())
        ]
        assert np.mean(right) > 0.9
        assert trust_of(world.store, evidence).overview.checks > 3


def test_a_quick_crowd_cannot_spend_the_budget_before_the_learner_has_spoken():
    with World() as world:
        items = items_of(sentences(np.arange(300) % 2))
        job = world.add(spec(learn=True, max_labels=90), record(300, TEAM), items=items)
        world.daemon.ctx.background = SimpleNamespace(request=lambda *_: None, reap=list)  # it never finishes
        steps(world, 15)
        assert (world.job(job).state, world.job(job).slots) == ("active", 0)
        assert 9 < world.job(job).labels < 45
        world.daemon.ctx.background = None
        world.run()
        assert models_overview(world.store, world.job(job)).checks > 5


def learning_job(world, **changes):
    """Its first 40 items have known answers."""
    items = items_of(sentences(np.arange(80) % 2))
    items[:40] = [item._replace(known=(number % 2,)) for number, item in enumerate(items[:40])]
    return add_job(world.store, spec(learn=True, **changes), items, 0), items


def test_the_learner_follows_removals_and_edits():
    with World() as world:
        job, items = learning_job(world)
        remove_tasks(world.store, job, [50])
        learn(world.daemon.ctx, job := world.job(job))
        assert np.flatnonzero(np.isnan(load_predictions(world.store, job)[0][LEARNER][:, 0])).tolist() == [50]
        assert not learner_is_behind(world.store, job)
        job = add_job(world.store, job.spec, [items[0]._replace(id="new", known=None)], 0)
        assert learner_is_behind(world.store, job)
        job = add_job(world.store, replace(job.spec, learn=False), items, 0)
        assert load_predictions(world.store, job) == [{}]


def test_the_learner_forgets_votes_that_are_set_aside():
    with World() as world:
        job = world.add(spec(learn=True, max_labels=5), record(20, [0.9]))
        world.run()
        assert load_predictions(world.store, world.job(job)) != [{}]
        set_votes_aside(world.store, job, worker_id(0), True, world.clock())
        world.daemon.cycle(buy=True)
        assert load_predictions(world.store, world.job(job)) == [{}]


def test_a_learner_in_trouble_says_so_and_lets_the_job_end():
    with World() as world:
        job = world.add(spec(learn=True, embedding_column="text", max_labels=10), record(20, TEAM))
        world.run()
        (learner,) = models_overview(world.store, world.job(job)).models
        assert "nothing is learned" in learner.trouble


@pytest.mark.parametrize("home", ["home", "nowhere"])
def test_in_the_background_the_learner_stores_its_work_or_its_failure(home):
    with World(home=Path("home")) as world:
        job, ctx = learning_job(world)[0], world.daemon.ctx
        ctx.background = Background(type(ctx.settings)(home=Path(home)))
        try:
            learn(ctx, job)
            assert learner_is_behind(world.store, job)  # the cycle has not waited
            give_up_at = time.monotonic() + 120
            while learner_is_behind(world.store, job) and time.monotonic() < give_up_at:
                time.sleep(0.05)
                learn(ctx, job)
        finally:
            ctx.background.close()
        (learner,) = models_overview(world.store, world.job(job)).models
        if home == "home":
            assert (learner.items, learner.trouble) == (80, None)
        else:
            assert "learning from the text failed: InputError: there are no jobs" in learner.trouble


def test_status_loads_no_numpy_to_judge_the_checks():
    with World(home=Path("home")) as world:
        job = world.add(spec(budget=None, reward=0), record(30, TEAM))
        says(world, job, np.arange(30), 0.9)
        note_spot_checks(world.store, job.id, [SpotCheck(task, (0,), {}, 1, 30) for task in range(30)])
        steps(world, 6)
        world.daemon.cycle()
    code = "import sys, turkseq.store.overview as o, pathlib; s = o.Store.open(pathlib.Path('home'));"
    code += "print(o.overview(s, running=False).jobs[0].models.disagreed > 0, 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]
