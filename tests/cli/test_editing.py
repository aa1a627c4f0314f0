"""Editing a running job and removing things, as a lead does it."""

import csv
import io
import sqlite3
from pathlib import Path

import pytest
from PIL import Image

from tests.daemon.processes import local_market, report
from turkseq.mturk.page import read_description
from turkseq.mturk.question import COMMENT_FIELD

JOB, ITEMS = Path("job.toml"), Path("items.csv")


@pytest.fixture(autouse=True)
def job(turkseq, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    JOB.write_text(
        'name = "pets"\nitems = "items.csv"\nquestion = "Cat or dgo?"\nclasses = ["cat", "dog"]\n'
        'reward = "0.10"\nbudget = "9.00"\npolicy = "fixed"\noverlap = 2\nshow = ["text"]\n'
    )
    ITEMS.write_text("id,text,source\na,Meow,web\nb,Woof,web\n")
    turkseq("add", JOB)


@pytest.fixture
def team(turkseq):
    """Alice has answered both items, and Bob holds item a."""
    ids = {
        name: report(turkseq, "market", "invite", name)["worker"] for name in ("Alice Zyxwell", "Bob", "Cleo")
    }
    turkseq("run", "--once")
    with local_market() as market:
        made = Team(market, ids)
        made.answer("Alice Zyxwell", {"Meow": "cat", "Woof": "dog"}, comment="Says Alice Zyxwell")
        made.held = market.accept(ids["Bob"], made.offers("Bob")["Meow"][0])
        turkseq("run", "--once")
        yield made


class Team:
    def __init__(self, market, ids):
        self.market, self.ids = market, ids

    def offers(self, name):
        """By the item's text: its HIT, and its page."""
        pages = {
            hit: read_description(self.market.question(hit)) for hit in self.market.available(self.ids[name])
        }
        return {page.fields[0].value: (hit, page) for hit, page in pages.items()}

    def answer(self, name, labels, comment=""):
        for text, label in labels.items():
            assignment = self.market.accept(self.ids[name], self.offers(name)[text][0])
            self.market.submit(self.ids[name], assignment, {"label": [label], COMMENT_FIELD: [comment]})

    def bob_hands_in(self, label):
        self.market.submit(self.ids["Bob"], self.held, {"label": [label]})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def run(turkseq):
    for _ in range(3):
        status = report(turkseq, "run", "--once")["jobs"]
    return status[0] if status else None


def exported(turkseq, *flags, job="pets"):
    return list(csv.DictReader(io.StringIO(turkseq("export", job, *flags).stdout)))


def votes(turkseq):
    return sorted(
        (row["task"], row.get("name", "")[:3], row["label"]) for row in exported(turkseq, "--votes")
    )


def test_an_edit_is_shown_and_waits_for_a_yes(turkseq, team):
    edit(JOB, "dgo", "dog")
    edit(JOB, '"0.10"', '"0.25"')
    edit(ITEMS, "Woof", "Woof!")
    shown = turkseq("add", JOB, code=2).output
    assert "question: Cat or dgo? -> Cat or dog?" in shown
    assert "reward: 0.10 -> 0.25" in shown
    assert "What workers see changes in 1 item: 'b'" in shown
    assert "This keeps 2 earlier votes" in shown
    assert "--yes" in shown
    turkseq("add", JOB, input="n\n", code=1)
    turkseq("add", JOB, "--dry-run")
    assert report(turkseq, "explain", "pets", "b")["item"] == {"text": "Woof"}
    assert "Edited pets" in turkseq("add", JOB, input="y\n").output
    assert report(turkseq, "explain", "pets", "b")["item"] == {"text": "Woof!"}
    assert report(turkseq, "add", JOB)["changes"] == []


def test_work_in_hand_is_read_and_paid_as_offered_and_nobody_is_asked_twice(turkseq, team):
    edit(JOB, '["cat", "dog"]', '["fox", "dog", "feline"]\nrenamed = { cat = "feline" }')
    edit(JOB, '"0.10"', '"0.25"')
    turkseq("add", JOB, "--yes")
    team.bob_hands_in("cat")
    run(turkseq)
    assert team.offers("Alice Zyxwell") == {}
    assert team.offers("Bob")["Woof"][1].questions[0].options == ("fox", "dog", "feline")
    team.answer("Bob", {"Woof": "fox"})
    status = run(turkseq)
    assert votes(turkseq) == [
        ("a", "Ali", "feline"),
        ("a", "Bob", "feline"),
        ("b", "Ali", "dog"),
        ("b", "Bob", "fox"),
    ]
    assert (status["state"], status["paid"], team.market.charged()) == ("done", "0.55", 55)
    turkseq("doctor")
    assert report(turkseq, "add", JOB)["changes"] == []


def test_asking_again_sets_the_votes_on_a_corrected_item_aside_even_those_in_hand(turkseq, team):
    edit(ITEMS, "Meow", "Bark")
    assert "sets aside 1 earlier vote on those items" in turkseq("add", JOB, "--yes", "--ask-again").output
    team.bob_hands_in("cat")
    run(turkseq)
    assert votes(turkseq) == [("b", "Ali", "dog")]
    team.answer("Alice Zyxwell", {"Bark": "dog"})
    team.answer("Bob", {"Bark": "dog", "Woof": "dog"})
    assert (run(turkseq)["paid"], team.market.charged()) == ("0.60", 60)
    assert [(row["label"], row["n_labels"]) for row in exported(turkseq)] == [("dog", "2")] * 2
    assert "nothing to ask again" in turkseq("add", JOB, "--ask-again", code=2).output


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ('["feline", "dog"]', ["feline", "dog"]),
        ('["DOG", "Cat"]', ["Cat", "DOG"]),
        ('["pet", "wild"]\nrenamed = { cat = "pet", dog = "pet" }', ["pet", "pet"]),
        ('["fox", "dog"]\nrenamed = { cat = "" }', ["dog"]),
    ],
)
def test_votes_follow_their_class(turkseq, team, classes, expected):
    edit(JOB, '["cat", "dog"]', classes)
    turkseq("add", JOB, "--yes")
    assert [label for *_, label in votes(turkseq)] == expected
    team.bob_hands_in("cat")
    assert len(votes(turkseq)) == (3 if len(expected) == 2 else 1)
    assert run(turkseq)["paid"] == "0.30"


@pytest.mark.parametrize("classes", ['["canine", "feline"]', '["dog", "fox"]', '["a", "b", "dog"]'])
def test_a_renaming_that_could_be_read_two_ways_is_refused(turkseq, classes):
    edit(JOB, '["cat", "dog"]', classes)
    assert 'renamed = { "cat" = "..."' in turkseq("add", JOB, "--yes", code=2).output


def test_predictions_known_answers_and_hidden_columns_change_with_no_new_hit(turkseq, team):
    ITEMS.write_text("id,text,source,prediction\na,Meow,shop,cat\nb,Woof,web,dog\nc,Purr,web,cat\n")
    Path("known.csv").write_text("task,label\nb,cat\n")
    JOB.write_text(JOB.read_text() + 'known = "known.csv"\n')
    effects = " ".join(report(turkseq, "add", JOB, "--yes")["effects"])
    assert "new predictions for 2 items" in effects
    assert "new known answers for 1 item: 'b'" in effects
    run(turkseq)
    rows = exported(turkseq)
    assert [(row["label"], row["source"]) for row in rows][1:] == [("cat", "known"), ("cat", "prediction")]
    assert (rows[0]["item_source"], len(team.market.books().hits)) == ("shop", 3)


def test_a_cap_that_was_set_by_command_outlasts_other_edits(turkseq):
    turkseq("budget", "pets", "20.00")
    edit(JOB, "dgo", "dog")
    turkseq("add", JOB, "--yes")
    assert report(turkseq, "budget", "pets")["budget"] == "20.00"
    edit(JOB, '"9.00"', '"5.00"')
    assert "budget: 20.00 -> 5.00" in turkseq("add", JOB, "--yes").output


def test_a_higher_overlap_reopens_a_finished_job_and_a_stopped_one_stays_stopped(turkseq, team):
    team.bob_hands_in("cat")
    team.answer("Bob", {"Woof": "dog"})
    assert run(turkseq)["state"] == "done"
    edit(JOB, "overlap = 2", "overlap = 3")
    turkseq("add", JOB, "--yes")
    assert (run(turkseq)["state"], set(team.offers("Cleo"))) == ("active", {"Meow", "Woof"})
    turkseq("stop", "pets")
    edit(JOB, "dgo", "dog")
    turkseq("add", JOB, "--yes", "--ask-again")
    assert [(row["label"], row["stop_reason"]) for row in exported(turkseq)] == [
        ("", "stopped by operator")
    ] * 2


def test_the_currency_of_a_started_job_is_fixed(turkseq, team):
    JOB.write_text(JOB.read_text() + 'currency = "EUR"\n')
    assert "kept in USD" in turkseq("add", JOB, "--yes", code=2).output


def test_a_removed_item_is_gone_and_its_work_is_paid(turkseq, team):
    assert "their 1 vote" in turkseq("remove", "items", "pets", "a", code=2).output
    assert len(exported(turkseq)) == 2
    turkseq("remove", "items", "pets", "a", "--yes")
    team.bob_hands_in("cat")
    assert "left out 1 item that you have removed" in turkseq("add", JOB).output
    status = run(turkseq)
    assert (status["tasks"], status["paid"], set(team.offers("Cleo"))) == (1, "0.30", {"Woof"})
    assert ([row["task"] for row in exported(turkseq)], votes(turkseq)) == (["b"], [("b", "Ali", "dog")])
    assert report(turkseq, "report", "pets")["items"] == 1
    turkseq("explain", "pets", "a", code=2)
    assert "remove job" in turkseq("remove", "items", "pets", "b", "--yes", code=2).output
    turkseq("doctor")


def test_a_persons_votes_are_set_aside_and_put_back(turkseq, team):
    before = exported(turkseq)
    turkseq("remove", "votes", "pets", "alice zyxwell", "--yes")
    assert (votes(turkseq), [row["label"] for row in exported(turkseq)]) == ([], ["", ""])
    assert exported(turkseq, "--payments")[0]["earned"] == "0.2"
    ITEMS.write_text(ITEMS.read_text() + "c,Purr,web\n")
    turkseq("add", JOB)
    run(turkseq)
    assert team.offers("Alice Zyxwell") == {}
    turkseq("remove", "votes", "pets", "Alice Zyxwell", "--undo")
    run(turkseq)
    assert [row["label"] for row in exported(turkseq)][:2] == [row["label"] for row in before]
    assert set(team.offers("Alice Zyxwell")) == {"Purr"}


def test_a_forgotten_person_is_in_no_file_and_the_ledger_adds_up(turkseq, team):
    team.bob_hands_in("cat")
    assert "2 comments" in turkseq("remove", "person", "Alice Zyxwell", "--yes").output
    assert run(turkseq)["paid"] == "0.30"
    assert [path.name for path in Path("home").iterdir() if b"zyxwell" in path.read_bytes().lower()] == []
    assert votes(turkseq) == [("a", "", "cat"), ("a", "Bob", "cat"), ("b", "", "dog")]
    assert team.market.charged() == 30
    turkseq("doctor")


def test_a_name_that_only_the_history_has_is_forgotten_too(turkseq):
    Path("old.csv").write_text("task,worker,label\nc,Dora Zyxwell,cat\n")
    ITEMS.write_text("id,text\nc,Purr\n")
    JOB.write_text(JOB.read_text() + 'history = "old.csv"\n')
    turkseq("add", JOB)
    run(turkseq)
    turkseq("remove", "person", "dora zyxwell", "--yes")
    assert [path.name for path in Path("home").iterdir() if b"zyxwell" in path.read_bytes().lower()] == []
    assert votes(turkseq) == [("c", "", "cat")]


def test_a_removed_job_leaves_only_its_money_and_its_name_can_be_used_again(turkseq, team):
    assert "turkseq stop" in turkseq("remove", "job", "pets", "--yes", code=2).output
    team.bob_hands_in("cat")
    turkseq("stop", "pets")
    turkseq("remove", "job", "pets", "--yes")
    with sqlite3.connect("home/state.db") as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        filled = {name for name in tables if db.execute(f"SELECT 1 FROM {name}").fetchone()}
    assert filled <= {"meta", "removed_jobs", "worker_names", "problems", "sqlite_sequence"}
    assert [(book["job"], book["paid"]) for book in report(turkseq, "ledger")] == [("pets", "0.30")]
    turkseq("add", JOB)
    assert (run(turkseq)["labels"], set(team.offers("Alice Zyxwell"))) == (0, {"Meow", "Woof"})
    assert report(turkseq, "status")["problems"] == []
    turkseq("doctor")


def test_media_go_with_the_last_item_that_shows_them(turkseq):
    for name, shade in (("x", 0), ("y", 255)):
        Image.new("L", (1, 1), shade).save(f"{name}.png")
    ITEMS.write_text("id,text\na,x.png\nb,x.png\nc,y.png\n")
    edit(JOB, '"pets"', '"photos"')
    turkseq("add", JOB)
    turkseq("remove", "items", "photos", "b", "c", "--yes")
    assert [path.read_bytes() for path in Path("home/media").iterdir()] == [Path("x.png").read_bytes()]
    turkseq("remove", "job", "photos", "--yes")
    assert not list(Path("home/media").iterdir())


def test_a_renamed_job_carries_on_and_its_old_name_is_free(turkseq, team):
    turkseq("rename", "pets", "animals")
    team.bob_hands_in("cat")
    assert (run(turkseq)["name"], len(team.market.books().hits)) == ("animals", 2)
    assert len(exported(turkseq, "--votes", job="animals")) == 3
    turkseq("add", JOB)
    run(turkseq)
    assert (exported(turkseq, "--votes"), len(team.market.books().hits)) == ([], 4)
    assert "already" in turkseq("rename", "pets", "animals", code=2).output
    turkseq("rename", "pets", "a/b", code=2)
