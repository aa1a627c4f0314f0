import json
from pathlib import Path

import pytest
from PIL import Image

from turkseq.store.jobs import job_named, set_state
from turkseq.store.store import Store

JOB, ITEMS = Path("ex/job.toml"), Path("ex/items.csv")


@pytest.fixture(autouse=True)
def example(turkseq):
    turkseq("init", "ex")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def append(path, text):
    path.write_text(path.read_text() + text)


def exported(turkseq, *options):
    return turkseq("export", "reviews", *options).stdout.splitlines()[1:]


def test_the_example_loads_as_it_is_and_init_overwrites_nothing(turkseq):
    assert "covers 100 labels at 0.06 USD" in turkseq("add", JOB).output
    assert exported(turkseq)[0].startswith("r01,,,0,,,,open,0,The kettle")
    assert "already exists" in turkseq("init", "ex", code=2).output


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (JOB, '"6.00"', '"0.05"', "at least one label, which costs 0.06"),
        (JOB, "# deadline = 2030", "deadline = 2020", "has passed"),
        (JOB, "# deadline = 2030-01-31", 'currency = "eur"', "USD only"),
    ],
    ids=range(3),
)
def test_a_refused_add_loads_nothing(turkseq, path, old, new, message):
    edit(path, old, new)
    assert message in turkseq("add", JOB, code=2).output
    assert not Path("home").exists()


def test_an_export_does_not_replace_the_files_that_the_job_came_from(turkseq):
    turkseq("add", "ex")
    assert "one of this command's inputs" in turkseq("export", "reviews", "-o", ITEMS, code=2).output
    assert ITEMS.read_text().startswith("id,text")


def test_a_dry_run_loads_nothing(turkseq):
    assert json.loads(turkseq("add", JOB, "--dry-run", "--json").stdout)["items_added"] == 30
    assert not Path("home").exists()


def test_adding_again_appends_and_reopens(turkseq):
    turkseq("add", JOB)
    with Store.open(Path("home")) as store:
        set_state(store, job_named(store, "reviews"), "done", "finished")
    assert json.loads(turkseq("add", JOB, "--json").stdout)["state"] == "done"
    edit(ITEMS, "r06,The battery is flat by lunchtime.", "r31,New")
    summary = json.loads(turkseq("add", JOB, "--json").stdout)
    assert (summary["items_added"], summary["items_already_loaded"], summary["state"]) == (1, 29, "active")
    assert "1 item that the file no longer has" in summary["notes"][0]
    assert len(exported(turkseq)) == 31


def test_a_job_file_may_follow_a_budget_that_was_raised(turkseq):
    turkseq("add", JOB)
    turkseq("budget", "reviews", "9.00")
    edit(JOB, '"6.00"', '"9.00"')
    assert "Added 0 items" in turkseq("add", JOB).output


def test_history_known_answers_and_gold_are_stored_once(turkseq):
    Path("ex/votes.csv").write_text("task,worker,label,seconds\nr02,w1,no,3\nr02,w2,no,\n")
    Path("ex/known.csv").write_text("task,label\nr01,yes\n")
    Path("ex/gold.csv").write_text("text,label\nSuperb,yes\n")
    for key in ("history", "known", "gold"):
        edit(JOB, f"# {key} =", f"{key} =")
    turkseq("add", JOB)
    append(ITEMS, "r31,New\n")
    append(Path("ex/votes.csv"), "r31,w1,yes,4\n")
    turkseq("add", JOB)
    results = exported(turkseq)
    assert len(results) == 31
    assert results[0].startswith("r01,yes,1,0,1,0,known,known answer,0,")
    assert results[1].startswith("r02,no,")
    assert exported(turkseq, "--votes") == ["r02,w1,no,3", "r02,w2,no,", "r31,w1,yes,4"]
    assert exported(turkseq, "--payments") == []
    append(Path("ex/votes.csv"), "r03,w1,yes,4\n")
    assert "1 new vote on items that are already loaded" in turkseq("add", JOB, code=2).output


def test_local_media_are_copied_and_need_our_own_market(turkseq, monkeypatch):
    Image.new("L", (1, 1)).save("ex/a.gif")
    ITEMS.write_text("image\na.gif\n")
    assert "TURKSEQ_MARKETPLACE=local" in turkseq("add", JOB, code=2).output
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    turkseq("add", JOB)
    assert [path.read_bytes() for path in Path("home/media").iterdir()] == [Path("ex/a.gif").read_bytes()]
    assert exported(turkseq)[0].endswith(",a.gif")


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("https://localhost:8000", "your own network"),
        ("https://10.0.0.7", "your own network"),
        ("http://example.org", "use https"),
    ],
)
def test_amazons_workers_must_be_able_to_load_an_address(turkseq, monkeypatch, site, message):
    ITEMS.write_text(f"image\n{site}/a.png\n")
    assert message in turkseq("add", JOB, code=2).output
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    turkseq("add", JOB)


def test_the_first_item_is_printed_as_a_worker_will_see_it(turkseq):
    ITEMS.write_text('id,text,secret\na,"  one\x1b[2J\n  two",hush\n')
    edit(JOB, "# show =", "show =")
    printed = turkseq("add", JOB).output
    assert "  text:\n      one\\x1b[2J\n      two\n  Is this review positive?  [yes] [no]\n" in printed
    assert "hush" not in printed


def test_a_job_that_the_engine_could_not_fit_is_refused(turkseq, monkeypatch):
    monkeypatch.setattr("turkseq.inference.MOST_NUMBERS", 60)
    turkseq("add", JOB)
    ITEMS.write_text("id,text\nr31,One too many\n")
    assert "too many for 31 tasks" in turkseq("add", JOB, code=2).output
    assert len(exported(turkseq)) == 30


def test_completion_prints_the_shells_script(turkseq):
    assert "_TURKSEQ_COMPLETE=bash_complete" in turkseq("completion", "bash").stdout
