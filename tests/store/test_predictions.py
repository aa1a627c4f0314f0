import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from tests.daemon.crowds import spec
from tests.store.formats import FIXTURES, unpack
from turkseq.jobfile.llm import LanguageModel
from turkseq.questions import Choice, Rating
from turkseq.replay.world import numbered_items
from turkseq.store.beliefs import evidence_of
from turkseq.store.jobs import all_jobs, job_by_id
from turkseq.store.loading import add_job, edit_for, load
from turkseq.store.predictions import (
    Batch,
    catch_up_predictions,
    last_predicted,
    load_predictions,
    predictions_on,
    write_predictions,
)
from turkseq.store.removal import remove_job, remove_tasks
from turkseq.store.spot_checks import SpotCheck, note_spot_checks, spot_checks
from turkseq.store.store import Store

PET, SIZE = (
    Choice(name="pet", ask="Which?", classes=("cat", "dog")),
    Rating(name="size", ask="Big?", scale=(Decimal(1), Decimal(5))),
)


@pytest.fixture
def store():
    with Store.open(Path("home"), create=True) as opened:
        yield opened


def rows(count, seed=0):
    """With a third missing."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random((count, 1)) < 1 / 3, np.nan, rng.dirichlet([1, 1], count).round(6))


def test_catching_up_gives_what_was_written_and_what_a_whole_load_gives(store):
    rng, expected = np.random.default_rng(0), rows(300)
    job = add_job(store, spec(), numbered_items(300), 0, predictions=[{"a": expected.copy()}])
    held = load_predictions(store, job)
    for step in range(12):
        if step % 3 == 0:
            expected = np.vstack([expected, rows(200 * (step % 2) + 150, step)])
            add_job(store, spec(), numbered_items(len(expected)), 0, predictions=[{"a": expected.copy()}])
        elif step % 3 == 1:
            tasks = rng.choice(len(expected), 40, replace=False)
            expected[tasks] = rows(40, step)
            write_predictions(store, job.id, [Batch(0, "a", tasks, expected[tasks])])
        job, before = job_by_id(store, job.id), job
        held, earlier = catch_up_predictions(store, job, held, before), held
        assert (held is earlier) == (evidence_of(job) == evidence_of(before)) == (step % 3 == 2)
        np.testing.assert_equal(held, [{"a": expected}])
        np.testing.assert_equal(load_predictions(store, job), held)
    task = int(np.flatnonzero(~np.isnan(expected[:, 0]))[-1])
    np.testing.assert_equal(predictions_on(store, job, task), [{"a": expected[task]}])


def test_an_edit_names_only_the_items_whose_predictions_differ(store):
    given, items = np.full((5, 2), [1 / 3, 2 / 3]), numbered_items(5)
    add_job(store, spec(), items, 0, predictions=[{"a": given}])
    assert not edit_for(store, spec(), items, None, predictions=[{"a": given}]).changes_anything
    given[1] = 1, 0
    assert list(edit_for(store, spec(), items[::-1], None, predictions=[{"a": given}]).items.predicted) == [3]


def test_predictions_and_checks_follow_their_question_unless_its_options_change(store):
    pets, sizes, items = rows(9), np.full((9, 1), 2.5), numbered_items(9)
    job = add_job(store, spec(questions=(PET, SIZE)), items, 0, predictions=[{"a": pets}, {"a": sizes}])
    note_spot_checks(store, job.id, [SpotCheck(4, (0, 3), {"a": (0, 2)}, 0.5, 9)])
    job = add_job(store, spec(questions=(SIZE, PET)), items, 0)
    np.testing.assert_equal(load_predictions(store, job), [{"a": sizes}, {"a": pets}])
    job = add_job(store, spec(questions=(SIZE, replace(PET, classes=("dog", "cat")))), items, 0)
    np.testing.assert_equal(load_predictions(store, job), [{"a": sizes}, {}])
    assert spot_checks(store, job.id) == [SpotCheck(4, (3, 1), {"a": (2, 1)}, 0.5, 9)]


def test_a_language_models_answers_go_when_it_is_replaced_or_asked_again(store):
    model = LanguageModel(
        name="small", url="http://127.0.0.1:1/v1", model="one", input_price=0, output_price=0
    )
    items, sure = numbered_items(3), np.full((3, 2), 0.5)
    job = add_job(store, spec(llm=(model,)), items, 0, predictions=[{"small": sure, "file": sure}])
    items[1] = items[1]._replace(fields={"text": "Corrected"})
    edit = edit_for(store, job.spec, items, None)
    job = load(store, job.spec, items, None, type(edit)(**vars(edit) | {"ask_again": True}), 0)
    assert [list(predictions_on(store, job, task)[0]) for task in (0, 1)] == [["file", "small"], ["file"]]
    job = add_job(store, spec(llm=(replace(model, model="two"),)), items, 0)
    assert list(load_predictions(store, job)[0]) == ["file"]


def test_removing_leaves_nothing_of_what_models_made(store):
    job = add_job(store, spec(), numbered_items(600), 0, predictions=[{"a": np.full((600, 2), 0.5)}])
    note_spot_checks(store, job.id, [SpotCheck(task, (0,), {}, 0.5, 600) for task in (1, 2)])
    (cache := Path("home", "vectors")).mkdir()
    remove_tasks(store, job, [1, 599])
    kept = load_predictions(store, job_by_id(store, job.id))[0]["a"]
    assert np.flatnonzero(np.isnan(kept[:, 0])).tolist() == [1, 599]
    assert [check.task for check in spot_checks(store, job.id)] == [2]
    assert not cache.exists()
    remove_job(store, job, 0)
    assert [store.value(f"SELECT count(*) FROM {table}") for table in ("predictions", "spot_checks")] == [
        0,
        0,
    ]


def test_a_classifiers_word_in_format_2_becomes_a_model():
    unpack(FIXTURES / "state-2-market-2", Path("old"))
    with closing(sqlite3.connect("old/state.db")) as connection, connection:
        connection.execute(
            "UPDATE tasks SET prior = CASE task WHEN 0 THEN '[0.9,0.1]' WHEN 2 THEN '[1e-6,1.0]' END"
        )
    with Store.open(Path("old")) as store:
        (job,) = all_jobs(store)
        expected = [[0.9, 0.1], [np.nan, np.nan], [1e-6, 1]]
        np.testing.assert_equal(load_predictions(store, job), [{"classifier": np.array(expected)}])
        assert last_predicted(store, job) == 0
