"""A job with a language model, through the commands, real threads and a real socket."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.llm.endpoint import Endpoint, serving
from turkseq.api import Home

JOB = """name = "pets"
items = "items.csv"
id_column = "id"
show = ["text"]
question = "Cat or dog?"
classes = ["cat", "dog"]
reward = "0"
budget = "5.00"

[[llm]]
name = "small"
url = "{url}"
model = "some-model"
input_price = "1"
output_price = "2"
key_variable = "MY_KEY"
"""
KEY = "sk-very-secret"


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    monkeypatch.setenv("TURKSEQ_PORT", "0")
    monkeypatch.setenv("MY_KEY", KEY)
    write_items(30)
    with serving(made := Endpoint()) as url:
        Path("job.toml").write_text(JOB.format(url=url))
        yield made


def write_items(count):
    Path("items.csv").write_text("id,text,note\n" + "".join(f"i{n},Item {n},hidden\n" for n in range(count)))


def edit(old, new):
    text = Path("job.toml").read_text()
    assert old in text
    Path("job.toml").write_text(text.replace(old, new))


def test_a_dry_run_shows_the_prompt_and_the_cost_and_calls_nothing(turkseq, endpoint):
    shown = turkseq("add", "job.toml", "--dry-run").output
    assert '{"text": "Item 0"}' in shown
    assert "the 30 items that it has not answered would cost about 0.01 USD, and 0.06 at the most" in shown
    turkseq("add", "job.toml")
    assert "the model small" in turkseq("run", "--dry-run").output
    assert (endpoint.requests, Path("home/calls.db").exists()) == ([], False)


def test_one_run_gets_the_answers_and_keeps_the_key_and_hidden_columns_to_itself(turkseq, endpoint):
    turkseq("add", "job.toml")
    output = turkseq("run", "--once").output
    assert (len(endpoint.bills), endpoint.headers[0]["Authorization"]) == (30, f"Bearer {KEY}")
    assert "hidden" not in json.dumps(endpoint.requests)
    [ledger] = json.loads(turkseq("ledger", "--json").stdout)
    assert (ledger["paid"], ledger["models"], ledger["reserved"]) == ("0.01", "0.01", "0.00")
    assert "30 usable answers in 30 calls" in turkseq("doctor").output
    turkseq("export", "pets", "-o", "labels.csv")
    assert "i1,dog," in Path("labels.csv").read_text()
    assert KEY not in output
    assert not [
        path for path in Path("home").iterdir() if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_missing_key_is_named_by_each_command(turkseq, endpoint, monkeypatch):
    monkeypatch.delenv("MY_KEY")
    assert "MY_KEY is not set" in turkseq("add", "job.toml").output
    assert "MY_KEY is not set" in turkseq("doctor", code=1).output
    assert "MY_KEY is not set" in turkseq("run", "--once").output
    assert endpoint.requests == []


def test_a_shutdown_waits_for_the_calls_under_way(endpoint):
    arrived, may_reply = threading.Event(), threading.Event()
    endpoint.mishap = lambda _: arrived.set() or (may_reply.wait(60) and None)
    home = Home("home")
    job = home.add("job.toml")
    with home.run():
        assert arrived.wait(60)
        threading.Timer(0.3, may_reply.set).start()
    money = job.ledger()
    assert (money.written_off, money.reserved, money.paid > 0) == (0, 0, True)


@pytest.mark.parametrize(
    ("old", "new", "flags", "said", "calls"),
    [
        ('input_price = "1"', 'input_price = "1.5"', (), "llm.small.input_price: 1 -> 1.5", 0),
        ("Cat or dog?", "Dog or cat?", (), "keeps the answers that it gave to the old wording", 0),
        ("Cat or dog?", "Dog or cat?", ("--ask-again",), "sets aside 30 answers", 30),
        ('"dog"]', '"dog", "fish"]', (), "sets aside 30 answers", 30),
        ("some-model", "other-model", (), "the 30 items that it has not answered would cost", 30),
    ],
)
def test_an_edit_says_what_it_does_to_the_answers(turkseq, endpoint, old, new, flags, said, calls):
    turkseq("add", "job.toml")
    turkseq("run", "--once")
    edit(old, new)
    assert said in turkseq("add", "job.toml", "--yes", *flags).output
    turkseq("run", "--once")
    assert len(endpoint.bills) == 30 + calls


def test_a_restore_keeps_what_was_bought_since_the_backup(turkseq, endpoint):
    turkseq("add", "job.toml")
    turkseq("backup", "copy")
    write_items(40)
    turkseq("add", "job.toml")
    turkseq("run", "--once")
    assert "Lower the budget" not in turkseq("restore", "copy").output
    turkseq("run", "--once")
    turkseq("add", "job.toml")
    turkseq("run", "--once")
    turkseq("export", "pets", "-o", "labels.csv")
    assert "i39,dog," in Path("labels.csv").read_text()
    assert "40 usable answers in 40 calls" in turkseq("doctor").output
    assert len(endpoint.bills) == 40
    shutil.rmtree("home")
    assert "Lower the budget of 'pets'" in turkseq("restore", "copy").output


def test_a_removed_job_leaves_its_cost_and_no_answer(turkseq, endpoint):
    turkseq("add", "job.toml")
    turkseq("run", "--once")
    turkseq("stop", "pets")
    turkseq("remove", "job", "pets", "--yes")
    assert json.loads(turkseq("ledger", "--json").stdout)[0]["paid"] == "0.01"
    with closing(sqlite3.connect("home/calls.db")) as journal:
        assert journal.execute("SELECT count(*), count(answer) FROM calls").fetchone() == (30, 0)
    turkseq("doctor")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('budget = "5.00"', "", "add the key 'budget'"),
        ("url =", "# url =", "add the key 'url'"),
        ("http://", f"http://me:{KEY}@", "url is not a plain URL"),
        ('"MY_KEY"', f'"{KEY}"', "names the variable that holds the key"),
        ('"MY_KEY"', '"AWS_SECRET_ACCESS_KEY"', "kept for turkseq's own settings"),
        ('key_variable = "MY_KEY"', f'api_key = "{KEY}"', "'api_key' is not a key"),
        ('input_price = "1"', "", "input_price: give the price of a million tokens"),
        ('input_price = "1"', 'input_price = "-1"', "input_price: give the price"),
        ('input_price = "1"', "input_price = nan", "input_price: give the price"),
        ('name = "small"', 'name = "item text"', "is taken"),
    ],
)
def test_a_bad_table_is_refused_without_echoing_a_key(turkseq, endpoint, old, new, said):
    edit(old, new)
    output = turkseq("add", "job.toml", code=2).output
    assert said in output
    assert KEY not in output
