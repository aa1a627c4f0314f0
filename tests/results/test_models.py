"""What comes out of a job in which models label most items."""

import json
from pathlib import Path

import numpy as np
import pytest

from turkseq.jobfile.spec import JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World
from turkseq.store.jobs import job_named
from turkseq.store.model_accounts import ModelAccount, save_account
from turkseq.store.predictions import Batch, write_predictions
from turkseq.store.store import Store

N = 300
TRUTH = np.arange(N) % 2


def predict(store, job, model="good"):
    rows = np.where(TRUTH[:, None] == [0, 1], 0.995, 0.005)
    write_predictions(store, job.id, [Batch(0, model, np.arange(N), rows)])


@pytest.fixture
def predicted():
    """A model that is always right and sure, and people who are not. The model has cost 30 cents."""
    spec = JobSpec(name="j", questions=one_choice("?", "ab"), shown={}, reward=5, budget=9000)
    with World(home=Path("home")) as world:
        job = world.add(spec, answers_of(np.full(5, 0.93), TRUTH, 2, np.random.default_rng(0)))
        predict(world.store, job)
        save_account(
            world.store, job.id, ModelAccount("good", calls=N, answers=N, paid=300_000), world.clock()
        )
        world.run()


def test_a_label_that_no_person_gave_is_never_the_crowds(turkseq, predicted, results, rows):
    labels = results()
    turkseq("export", "j", "--votes", "-o", "votes.csv")
    given = {(vote["task"], vote["label"]) for vote in rows("votes.csv")}
    seen = {task for task, _ in given}
    assert 0 < len(seen) < N / 2
    for task, row in labels.items():
        assert row["source"] == ("crowd" if (task, row["label"]) in given else "prediction")
        assert row["seen_by_person"] == ("yes" if task in seen else "no")

    turkseq("export", "j", "--people-only", "-o", "people.csv")
    assert {row["task"] for row in rows("people.csv") if row["label"]} == seen
    assert {row["source"] for row in rows("people.csv")} == {"crowd", ""}
    assert results() == labels

    unseen = min(labels.keys() - seen)
    (model,) = json.loads(turkseq("explain", "j", unseen, "--json").stdout)["questions"][0]["models"]
    assert (model["model"], model["answer"], model["confidence"]) == ("good", labels[unseen]["label"], 0.995)
    assert model["part"] > 1
    assert "No person has answered" in turkseq("explain", "j", unseen).stdout


def test_the_saving_counts_every_cost_and_new_predictions_outdate_an_audit(turkseq, predicted, fill):
    figures = json.loads(turkseq("report", "j", "--json").stdout)
    ours = figures["savings"][0]
    assert (ours["labels"], ours["cost"], ours["model_cost"]) == (
        figures["labels_bought"],
        figures["spent"],
        "0.30",
    )
    assert ours["saving"] == pytest.approx(1 - float(figures["spent"]) / (ours["items"] * 3 * 0.06))
    page = turkseq("report", "j", "-o", "-").stdout
    assert f"{figures['predicted_only']} by models alone" in page
    assert "that people and models finished" in page
    assert "Agrees with checks" in page

    turkseq("audit", "j", "-o", "sample.csv", "--size", 20)
    turkseq("audit", "j", "--answers", fill("sample.csv", {str(n): "ab"[n % 2] for n in range(N)}))
    assert "unaudited" not in turkseq("audit", "j").stdout
    with Store.open(Path("home")) as store:
        predict(store, job_named(store, "j"), "another")
    assert "unaudited" in turkseq("audit", "j").stdout
