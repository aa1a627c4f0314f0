import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks._forms import FORMS, simulated_form
from turkseq.inference import Votes
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions import Text
from turkseq.questions.choice import one_choice
from turkseq.replay.crowd import Habit
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World
from turkseq.results.evidence import load_evidence
from turkseq.results.forecast import forecast


def test_before_the_first_label(turkseq):
    turkseq("init", "ex")
    turkseq("add", "ex/job.toml")
    ample = json.loads(turkseq("forecast", "reviews", "--json").stdout)
    assert (ample["confidence"], ample["items_labelled"], ample["hours_left"]) == (None, 30, None)
    assert (ample["labels"]["high"], ample["spend"]["high"], ample["extra_labels"]) == (100, "6.00", 20)
    assert ample["labels"]["low"] == 30
    assert "Only about 10 of 30 items" in turkseq("forecast", "reviews", "--budget", "0.60").stdout
    assert json.loads(turkseq("forecast", "reviews", "--budget", "0", "--json").stdout)["items_labelled"] == 0


def half_way_and_at_the_end(policy, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=200)
    spec = JobSpec(
        name="j",
        questions=one_choice("?", ("a", "b", "c")),
        shown={"text": "text"},
        reward=5,
        budget=3000,
        policy=policy,
    )
    with World() as world:
        job = world.add(spec, answers_of(np.full(10, 0.7), truth, 3, rng), [Habit(pace=1)] * 10)
        while world.job(job).labels < 300 and world.job(job).state == "active":
            world.step()
        now, left = world.clock(), 500 - world.job(job).labels
        found = forecast(world.store, load_evidence(world.store, world.job(job)), left, now)
        world.run()
        end = load_evidence(world.store, world.job(job))
        hours = (world.store.value("SELECT max(collected_at) FROM answers") - now) / 3600
    return found, end, hours


@pytest.mark.parametrize("policy", ["default", "fixed", "lindley"])
def test_half_way_the_ranges_hold_the_end(policy):
    """The range of confidence is known to miss about one time in four."""
    runs = [half_way_and_at_the_end(policy, seed) for seed in range(3)]
    ranges = [(found.confidence, end.confidence.mean()) for found, end, _ in runs if found.confidence]
    assert len(ranges) == (0 if policy == "lindley" else 3)
    assert sum(not stated.low <= end <= stated.high for stated, end in ranges) <= 1
    assert all(stated.high < stated.low + 0.2 for stated, _ in ranges)
    for found, end, hours in runs:
        assert found.changed.high <= found.extra_labels == 100
        assert found.labels.low <= end.job.labels <= found.labels.high == 500
        assert found.hours_left.low <= hours <= found.hours_left.high


def test_a_form_of_every_kind_is_forecast_half_way():
    better, stars, *rest = FORMS["four questions"]
    questions = (replace(better, systems=None), replace(stars, when={"better": ("a", "b")}), *rest)
    votes, _ = simulated_form(questions, [0.85] * 6, tasks=100, overlap=6)
    shown = dict.fromkeys("ab", "text")
    spec = JobSpec(
        name="j", questions=(*questions, Text(name="why", ask="?")), shown=shown, reward=0, max_labels=300
    )
    items = [Item(f"t{n}", {"a": f"a{n}", "b": f"b{n}"}) for n in range(100)]
    record = Votes(votes.task, votes.worker, np.arange(len(votes)), 100, 6, len(votes))
    with World() as world:
        job = world.add(
            spec, record, [Habit(pace=2)] * 6, items, [(*row, -1) for row in votes.labels.tolist()]
        )
        while world.job(job).labels < 200:
            world.step()
        evidence = load_evidence(world.store, world.job(job))
        found = forecast(world.store, evidence, 300 - evidence.job.labels, world.clock())
        world.run()
        end = load_evidence(world.store, world.job(job))
    assert found.labels.low <= end.job.labels <= found.labels.high == 300
    assert (
        found.confidence.low <= end.confidence.mean() <= found.confidence.high < found.confidence.low + 0.15
    )


@pytest.mark.parametrize("choices", ['policy = "crowdinc"', 'policy = "fixed"\nmodel = "majority"'])
def test_models_that_must_refit_are_rehearsed_from_imported_votes(turkseq, choices):
    rng = np.random.default_rng(0)
    votes = answers_of(np.full(5, 0.8), rng.integers(2, size=100), 2, rng)
    votes = votes.take((votes.task + votes.worker) % 5 < 2)
    rows = zip(votes.task, votes.worker, votes.label, strict=True)
    Path("votes.csv").write_text("task,worker,label\n" + "".join(f"t{t},w{w},c{c}\n" for t, w, c in rows))
    Path("items.csv").write_text("id,text\n" + "".join(f"t{n},Item {n}\n" for n in range(100)))
    Path("job.toml").write_text(
        'name = "j"\nitems = "items.csv"\nhistory = "votes.csv"\nquestion = "?"\nclasses = ["c0", "c1"]\n'
        f"reward = 0.05\nbudget = 3\n{choices}\n"
    )
    turkseq("add", "job.toml")
    found = json.loads(turkseq("forecast", "j", "--json").stdout)
    assert 0 < found["labels"]["likely"] <= 50
    assert found["confidence"] is None
    assert "only with the default model" in turkseq("forecast", "j").stdout
