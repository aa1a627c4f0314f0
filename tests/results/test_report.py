"""What the report says about each kind of job."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World, numbered_items
from turkseq.results.report import _percent
from turkseq.store.jobs import set_state
from turkseq.store.loading import add_job
from turkseq.store.states import Stop
from turkseq.store.store import Store
from turkseq.store.tasks import state_counts
from turkseq.tables.votes import read_votes

JOB = """name = "j"
items = "items.csv"
show = ["text"]
history = "votes.csv"
question = "Which?"
classes = ["a", "b"]
reward = 0
"""


@pytest.fixture
def words(turkseq):
    def read():
        page = turkseq("report", "j", "-o", "-").stdout.partition("</style>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())

    return read


@pytest.fixture
def figures(turkseq):
    return lambda: json.loads(turkseq("report", "j", "--json").stdout)


def write_votes(answers):
    """`answers` holds a letter for each item from each worker, or a space."""
    votes = [
        f"{task},{worker},{label}\n"
        for worker, labels in answers.items()
        for task, label in enumerate(labels)
        if label != " "
    ]
    Path("votes.csv").write_text("".join(["task,worker,label\n", *votes]))


@pytest.fixture
def imported(turkseq, monkeypatch):
    def add(keys="", **answers):
        monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
        write_votes(answers)
        tasks = range(max(map(len, answers.values())))
        Path("items.csv").write_text("id,text\n" + "".join(f"{n},Item {n}\n" for n in tasks))
        Path("job.toml").write_text(JOB + keys)
        turkseq("add", "job.toml")

    return add


def test_imported_votes_alone(imported, words, figures):
    imported('policy = "fixed"', ann="ab" * 15, bob="ab" * 15, cy="ab" * 15)
    with World(home=Path("home")) as world:
        world.run()
    said = words()
    assert "The job is done" in said
    assert "of 30, with 0 labels collected and 90 imported" in said
    assert "Against 3 labels an item \u2013 no label has been collected" in said
    assert "unaudited" in said
    assert "turkseq audit j -o sample.xlsx" in said
    for untrue in ("yet", "bought", "Earned", "Second labels"):
        assert untrue not in said
    assert figures()["savings"] == []


def test_one_person_alone_is_unchecked(imported, words, figures):
    imported(ann="ab" * 15)
    said = words()
    assert "Error rate Unchecked" in said
    assert "ann 30 0 unchecked" in said
    assert "turkseq audit j" in said
    assert "Items by confidence" not in said
    assert (figures()["mean_confidence"], figures()["workers"][0]["accuracy"]) == (None, None)


def test_mistakes_are_counted_and_weak_workers_come_first(imported, words, figures):
    right = "ab" * 15
    imported(ann=right + "a", bob=right, cy=right, dee="ba" * 6 + "bb" * 3, eve=" " * 31 + "a")
    said = words()
    assert "of whom 1 weak" in said
    assert re.search(r"dee weak 18 0 \d+% 9 \u00d7 said b for a ann 31 0 >?\d+% none found", said)
    assert "eve 1 0 unchecked" in said
    assert sum(cell["votes"] for cell in figures()["workers"][0]["confusion"]) == 30  # and not her lone vote


def test_the_saving_counts_imported_votes(words, figures):
    write_votes({"earlier": "ab" * 10})
    rng = np.random.default_rng(0)
    spec = JobSpec(
        name="j",
        questions=one_choice("?", ("a", "b")),
        shown={},
        reward=5,
        budget=900,
        policy="fixed",
        overlap=3,
    )
    with World(home=Path("home")) as world:
        add_job(world.store, spec, numbered_items(20), 0, read_votes(Path("votes.csv")))
        world.add(spec, answers_of(np.full(4, 0.9), np.arange(20) % 2, 2, rng))
        world.run()
    ours = figures()["savings"][0]
    assert (figures()["labels_bought"], ours["labels"], ours["imported"], ours["saving"]) == (40, 60, 20, 0)
    assert "The same 3.00 labels each" in words()
    assert "This job 60 labels" in words()


@pytest.mark.parametrize(("people", "overlaps"), [(2, []), (4, [3]), (5, [3, 5])])
def test_no_saving_is_claimed_against_labels_that_nobody_could_have_given(words, figures, people, overlaps):
    spec = JobSpec(
        name="j",
        questions=one_choice("?", ("a", "b")),
        shown={},
        reward=5,
        budget=900,
        policy="fixed",
        overlap=2,
    )
    with World(home=Path("home")) as world:
        world.add(spec, answers_of(np.full(people, 0.9), np.arange(40) % 2, 2, np.random.default_rng(0)))
        world.run()
    assert [saving["overlap"] for saving in figures()["savings"]] == overlaps
    assert ("fewer than 3 people have answered" in words()) == (people == 2)


def test_the_saving_leaves_out_items_that_were_cut_off_even_once_reviewed(turkseq, figures, words):
    spec = JobSpec(
        name="j",
        questions=one_choice("?", ("a", "b")),
        shown={},
        reward=5,
        budget=9000,
        policy="fixed",
        overlap=3,
    )
    with World(home=Path("home")) as world:
        job = world.add(spec, answers_of(np.full(4, 0.9), np.arange(100) % 2, 2, np.random.default_rng(0)))
        while not state_counts(world.store, job.id).get(Stop.OVERLAP):
            world.step()
        assert "too few items to say" in words()
        while world.job(job).labels < 220:
            world.step()
        set_state(world.store, job, "stopping", Stop.STOPPED)
        world.run()
    before = figures()
    assert sum(before["items_by_labels"][1:3]) > 0
    assert (before["savings"][0]["items"], before["savings"][0]["saving"]) == (
        before["items_by_labels"][3],
        0,
    )
    assert "The job is done (reason: stopped by operator)" in words()
    assert "The items left out may need more labels" in words()
    Path("all.csv").write_text("task,label\n" + "".join(f"{task},a\n" for task in range(100)))
    turkseq("review", "j", "--answers", "all.csv")
    assert figures()["savings"] == before["savings"]


def test_an_audit_then_its_corrections_then_a_review(turkseq, finished, fill, results, words, figures):
    turkseq("audit", "j", "-o", "sample.csv", "--size", 40)
    told = turkseq("audit", "j", "--answers", fill("sample.csv", finished)).stdout
    audit = figures()["audit"]
    assert audit["wrong"] > 0
    left = audit["error_rate"] * 20 / 60
    assert f"Audited error rate {left:.1%} after corrections" in words()
    assert f"which leaves {left:.1%}" in told
    assert "hid the crowd's answers" in words()
    assert "unaudited" not in words()

    turkseq("review", "j", "-o", "hard.csv", "--size", 2)
    turkseq("review", "j", "--answers", fill("hard.csv", finished))
    assert "Audited error rate" not in words()
    assert f"an audit of earlier labels found {audit['error_rate']:.1%}" in words()
    assert "Today's labels are unaudited" in words()

    turkseq("audit", "j", "-o", "rest.csv")
    turkseq("audit", "j", "--answers", fill("rest.csv", finished))
    assert "every label is a known answer or an expert's" in words()
    assert "turkseq audit" not in words()


def test_a_templates_markup_is_shown_as_text(turkseq, words, rows):
    write_votes({"ann": "a", "bob": "b"})
    spec = JobSpec(
        name="j", questions=one_choice("?", ("a", "b")), shown={"body": "html"}, reward=0, template="${body}"
    )
    with Store.open(Path("home"), create=True) as store:
        add_job(store, spec, [Item("0", {"body": "<b>Tom</b> &amp; Jo"})], 0, read_votes(Path("votes.csv")))
    assert "Tom & Jo" in words()
    turkseq("audit", "j", "-o", "sample.csv")
    assert rows("sample.csv")[0]["body"] == "Tom & Jo"


def test_no_share_is_rounded_to_none_or_all():
    assert [_percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
