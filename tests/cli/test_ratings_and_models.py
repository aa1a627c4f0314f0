"""`aggregate` and `replay` on ratings, and with models' predictions or the items' text."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from tests.cli.test_aggregate_tags import table
from turkseq.api import InputError, aggregate, replay


def rated(n_tasks=60, seed=0):
    rng = np.random.default_rng(seed)
    truth = {f"t{n}": rng.uniform(1, 5) for n in range(n_tasks)}
    votes = [
        (task, f"w{w}", float(np.clip(round(2 * rng.normal(score, 0.5)) / 2, 1, 5)))
        for task, score in truth.items()
        for w in range(5)
    ]
    return votes, truth


def lines(rows):
    return [",".join(map(str, row)) for row in rows]


def test_ratings_get_a_score_an_interval_and_pearsons_r(turkseq):
    votes, truth = rated()
    table("votes.csv", "task,worker,label", *lines(votes))
    table("truth.csv", "task,label", *lines(truth.items()))
    printed = turkseq(
        "aggregate", "votes.csv", "--kind", "rating", "--truth", "truth.csv", "-o", "r.csv", "--json"
    )
    rows = list(csv.DictReader(io.StringIO(Path("r.csv").read_text())))
    assert list(rows[0]) == ["task", "label", "confidence", "n_labels", "score", "low", "high"]
    assert all(
        float(row["low"]) < float(row["score"]) <= float(row["high"]) <= 5
        for row in rows
        if row["label"] != "1"
    )
    pearson = np.corrcoef([float(row["score"]) for row in rows], list(truth.values()))[0, 1]
    assert json.loads(printed.stdout)["pearson"] == pytest.approx(pearson, abs=1e-4)
    assert pearson > 0.95


@pytest.mark.parametrize(
    ("given", "ends", "points"),
    [
        (["1", "3", "5.0"], ("1", "5"), 5),
        (["-0,5", "\u22121", "1"], ("-1", "1"), 5),
        (["0.123456789", "99.7"], ("0.1", "99.7"), 997),
        (["0", "1000000"], ("0", "1000000"), 1001),
        (["4", "4"], ("4", "5"), 2),
    ],
)
def test_the_scale_is_taken_from_the_votes(given, ends, points):
    scale = aggregate([("a", worker, vote) for worker, vote in enumerate(given)], kind="rating").classes
    assert ((scale[0], scale[-1]), len(scale)) == (ends, points)


@pytest.mark.parametrize("cell", ["good", '"1,000"', "inf"])
def test_a_rating_that_is_no_number_is_named(cell):
    with pytest.raises(InputError, match="row 4: 'label' is"):
        aggregate(table("v.csv", "task,worker,label", "a,ann,1", "a,bob,NA", f"b,ann,{cell}"), kind="rating")


def test_a_replay_of_ratings_gives_back_the_votes_as_they_were():
    votes, truth = rated(30)
    outcome = replay(votes, kind="rating", budget_per_task=2, truth=truth, gold={"t0": 9})
    assert len(outcome.bought) <= 60
    assert set(outcome.bought) < set(votes)
    assert outcome.results.labels["t0"] == 9
    assert outcome.results.score.tasks == 29
    assert outcome.results.score.pearson > 0.9


def test_a_replay_of_tags_is_scored_by_micro_f1():
    truth = {n: ["x", "y", "x|y", ""][n % 4] for n in range(40)}
    votes = [(task, worker, tags) for task, tags in truth.items() for worker in range(4)]
    assert replay(votes, kind="tags", budget_per_task=2, truth=truth).results.score.micro_f1 == 1


ANSWERS = {"choice": ["cat", "dog"], "tags": ["x", "x|y"], "rating": [1, 5]}


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_model_labels_the_tasks_that_nobody_voted_on(kind):
    truth = {f"t{n}": ANSWERS[kind][n % 2] for n in range(80)}
    votes = [(task, worker, truth[task]) for task in list(truth)[:40] for worker in "abc"]
    predictions = [(task, "big", answer) for task, answer in truth.items()] + [("t1", "rambler", {"well": 0})]
    results = aggregate(votes, kind=kind, predictions=predictions)
    assert (results.labels["t78"], results.labels["t79"]) == (results.labels["t0"], results.labels["t1"])
    assert results.labels["t0"] != results.labels["t1"]
    assert (results.n_labels[-1], list(results.worker_accuracy)) == (0, ["a", "b", "c"])
    assert "left out 1 prediction not among the answers" in results.notes[0]


def test_a_budget_under_one_label_a_task_is_made_up_by_a_model_or_by_the_text(turkseq):
    truth = {f"t{n}": ["cat", "dog"][n % 2] for n in range(200)}
    table("votes.csv", "task,worker,label", *(f"{t},{w},{truth[t]}" for t in truth for w in "abc"))
    table("truth.csv", "task,label", *lines(truth.items()))
    table(
        "m.csv", "task,p_cat,p_dog", *(f"{t},{'0.9,0.1' if truth[t] == 'cat' else '20%,80%'}" for t in truth)
    )
    table(
        "items.csv", "task,text", *(f"{t},It {'purrs' if truth[t] == 'cat' else 'barks'} {t}" for t in truth)
    )
    for more in (["--predictions", "m.csv"], ["--items", "items.csv"]):
        options = "--truth", "truth.csv", "--budget-per-task", "0.3", "--json", *more
        facts = json.loads(turkseq("replay", "votes.csv", *options).stdout)
        assert facts["labels"] <= 60
        assert facts["accuracy"] == 1


@pytest.mark.parametrize(
    ("option", "rows", "message"),
    [
        ("predictions", ["task,model,label", "z,m,x"], "none of its tasks, such as 'z'"),
        (
            "predictions",
            ["task,model,label", "a,m,0", "b,m,1"],
            "row 2: 'label' holds '0', '1', which is not",
        ),
        ("predictions", ["task,model,label,confidence", "a,m,x,90"], "'90', and not from 0 to 1"),
        ("predictions", ["task,model,p_x,p_y", "a,m,0.9,0.9"], "must add up to 1"),
        ("predictions", ["task,model,guess", "a,m,x"], "no column named after a question, 'label'"),
        ("predictions", ["task,model,label", "a,m,"], "its answers are all empty"),
        ("items", ["task,label,topic", "a,x,cats"], "no column 'text'"),
        ("items", ["task,text", "a,one", "a,two"], "differ in 'text'"),
    ],
)
def test_bad_predictions_or_items_are_named(option, rows, message):
    with pytest.raises(InputError, match=message):
        aggregate([("a", "ann", "x"), ("b", "ann", "y")], **{option: table("given.csv", *rows)})
