"""Jobs from Python, with no pandas."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from tests.api.annotators import answering
from turkseq.api import Home, InputError, Results, TurkseqError
from turkseq.jobfile.reading import job_from
from turkseq.market.market import open_market

ITEMS = [{"id": 1, "text": "Meow"}, {"id": 2, "text": "Purr"}]
PETS = {"name": "pets", "question": "Which?", "classes": ("cat", "dog"), "reward": 0, "items": ITEMS}


@pytest.fixture
def home():
    return Home("state", marketplace="local", port=0, poll_seconds=0.1)


def listening(link):
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(link).port)) == 0


def test_a_paid_job_runs_in_the_background_and_agrees_with_the_commands(home, turkseq):
    job = home.add(PETS | {"reward": 0.1, "budget": 5, "policy": "fixed", "overlap": 2})
    handler = signal.getsignal(signal.SIGINT)
    with home.run() as daemon:
        link, _ = home.invite("alice"), home.invite("bob")
        assert listening(link)
        assert signal.getsignal(signal.SIGINT) is handler
        with answering(home, "cat"):
            *_, last = job.watch(0.05)
    assert (daemon.running, listening(link), home.status().daemon.running) == (False, False, False)
    assert (last.state, last.labels, job.ledger().paid) == ("done", 4, Decimal("0.40"))

    results = job.results()
    assert results.labels == {"1": "cat", "2": "cat"}
    assert set(results.worker_accuracy) == {"alice", "bob"}
    assert job.explain(1).confidence == round(results.confidence["1"], 4)
    assert {(each.name, each.labels) for each in job.workers()} == {("alice", 2), ("bob", 2)}
    results.write("results.csv")
    job.votes().write("votes.csv")
    assert Path("results.csv").read_text() == turkseq("export", "pets", "--home", "state").stdout
    assert Path("votes.csv").read_text() == turkseq("export", "pets", "--votes", "--home", "state").stdout


def test_a_job_file_gives_results_before_any_vote(turkseq):
    turkseq("init", "reviews")
    results = Home("state").add("reviews/job.toml").results()
    assert isinstance(results, Results)
    assert (len(results.tasks), results.labels, results.n_labels.sum()) == (30, {}, 0)


def test_every_table_can_be_given_in_place_of_its_file(home):
    history = [{"task": 2, "worker": who, "label": "dog"} for who in ("ann", "bob")]
    tests = [{"text": "Woof", "label": "dog"}]
    with pytest.warns(UserWarning, match="Read the table of history"):
        job = home.add(
            PETS | {"known": [{"id": 1, "label": "cat"}], "history": history, "gold": tests, "quiz": tests}
        )
    assert job.results().labels == {"1": "cat", "2": "dog"}


def test_add_appends_but_only_edit_changes_a_job(home):
    job, reworded = home.add(PETS), PETS | {"question": "Cat or dog?"}
    assert home.add(PETS, [*ITEMS, {"id": 3, "text": "Woof"}]).status().tasks == 3
    with pytest.raises(InputError, match="change the question"):
        home.add(reworded)
    assert [change.key for change in job.edit(reworded, dry_run=True).changes] == ["question"]
    assert job.report().question == "Which?"
    job.edit(reworded)
    assert job.report().question == "Cat or dog?"
    with pytest.raises(InputError, match="named 'other'"):
        job.edit(reworded | {"name": "other"})


def test_a_removal_waits_to_be_carried_out(home):
    job = home.add(PETS)
    removal = job.propose_removing_items(2)
    assert job.results().tasks == ["1", "2"]
    removal.carry_out()
    assert job.results().tasks == ["1"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"clases": ["a", "b"]}, "did you mean 'classes'"),
        ({"classes": {"cat", "dog"}}, "classes: expected a .list."),
        ({"reward": 0.015}, "whole cents"),
        ({"items": None}, "add the key 'items'"),
        ({"items": [{"id": 1, "text": "a"}, {"id": 1, "text": "b"}]}, "the table of items, row 2"),
    ],
)
def test_a_bad_description_is_refused_as_a_file_would_be(home, keys, message):
    with pytest.raises(InputError, match=message):
        home.add(PETS | keys)
    assert not home.folder.exists()


def test_bad_settings_and_limits_are_refused(home):
    with pytest.raises(InputError, match="did you mean 'marketplace'"):
        Home("state", marketplce="local")
    with pytest.raises(InputError, match="cap on labels"):
        home.add(PETS).budget(max_labels=-1)
    with pytest.raises(InputError, match="Jobs: pets"):
        home.job("pest")


def test_what_keeps_the_daemon_from_starting_is_raised(home):
    job = home.add(PETS)
    with home.run(), pytest.raises(TurkseqError, match="already running"):
        home.run()
    assert len(list(job.watch())) == 1  # with no daemon, there is nothing to wait for


def test_the_daemon_can_end_with_its_jobs(home):
    home.add(PETS).stop()
    assert home.run(until_done=True).wait(60)


def test_python_keeps_its_logging_and_environment_and_exits_with_a_daemon_running(home):
    script = f"""
import json, logging, os, sys
before = dict(os.environ)
from turkseq.api import aggregate
heavy = sorted({{"boto3", "flask", "pandas"}} & set(sys.modules))
from turkseq.api import Home
import structlog
home = Home("state", marketplace="local", port=0)
home.add({PETS!r})
home.run()
print(json.dumps([heavy, before == os.environ, logging.root.handlers, structlog.is_configured()]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (json.loads(done.stdout), done.stderr, done.returncode) == ([[], True, [], False], "", 0)
    with closing(open_market(home.settings)) as market, market.transaction() as state:
        assert state.run("SELECT url FROM account").fetchone()[0] is None  # the site was closed in order


def test_results_of_several_questions_are_picked_by_name(tmp_path):
    questions = [
        {"name": "safe", "ask": "?", "classes": ["yes", "no"]},
        {"name": "harms", "kind": "tags", "ask": "?", "tags": ["rude", "false"], "when": {"safe": "no"}},
        {"name": "stars", "kind": "rating", "ask": "?", "scale": [1, 5]},
    ]
    known = [{"task": "a", "safe": "no", "harms": ["rude"], "stars": 2}, {"task": "b", "safe": "yes"}]
    items = [{"id": task, "text": task} for task in "abc"]
    description = {"name": "j", "reward": 0, "questions": questions, "known": known, "items": items}
    home = Home(tmp_path / "several", marketplace="local")
    results = home.add(description).results()
    assert results.labels == {"a": {"safe": "no", "harms": ["rude"], "stars": 2}, "b": {"safe": "yes"}}
    assert (results["stars"].figures["score"][0], results["harms"].probabilities[0].tolist()) == (2, [1, 0])
    with pytest.raises(InputError, match=r"pick one, as in results\['safe'\]"):
        _ = results.classes

    results.write(export := tmp_path / "export.csv")
    given = job_from(description | {"known": export, "predictions": export})
    assert [item.known for item in given.items] == [(1, 1, 1), (0, -1, -1), None]
    harms = given.predictions[1]["export"]
    assert (harms[0].tolist(), np.isnan(harms[1:]).all()) == ([1, 0], True)


@pytest.mark.filterwarnings("ignore:Read the table of history")
def test_a_comparison_gives_its_systems_and_its_labels_without_the_models():
    pairs = [{"id": n, "a": "One", "b": "Two", "by_a": "heron", "by_b": "otter"} for n in range(3)]
    better = {
        "name": "better",
        "kind": "preference",
        "ask": "?",
        "between": ["a", "b"],
        "systems": ["by_a", "by_b"],
    }
    job = Home("home", marketplace="local").add(
        {
            "name": "pairs",
            "reward": 0,
            "items": pairs,
            "questions": [better],
            "history": [{"task": n, "worker": "ann", "label": "a"} for n in range(2)],
            "predictions": [{"task": n, "model": "m", "label": "a"} for n in range(3)],
        }
    )
    assert job.results().labels == {"0": "a", "1": "a", "2": "a"}
    assert job.results(people_only=True).labels == {"0": "a", "1": "a"}
    assert list(job.systems().columns["system"]) == ["heron", "otter"]
