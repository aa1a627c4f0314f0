"""Sheets as they come back: sorted, half filled, saved again, mixed up, and from format 1."""

import json
import shutil
import sqlite3
from contextlib import closing
from operator import itemgetter
from pathlib import Path

import openpyxl
import pytest

from tests.store.formats import FIXTURES, unpack
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.results.expert_answers import _could_become
from turkseq.store.loading import add_job
from turkseq.store.states import Stop
from turkseq.store.store import Store
from turkseq.store.tasks import set_task_states
from turkseq.tables.votes import read_votes

MARK = "turkseq_sheet"
OTHER = {"-1": "+1", "+1": "-1"}


@pytest.fixture
def ask(turkseq):
    return lambda command, *options: json.loads(turkseq(command, "j", *options, "--json").stdout)


@pytest.fixture
def refusal(turkseq, results):
    def read(command, path, job="j"):
        before = results()
        message = turkseq(command, job, "--answers", path, code=2).output
        assert results() == before
        return message

    return read


@pytest.fixture
def both(ask, finished, rows):
    """A review sheet and then an audit sheet. Gives the tasks that are on both."""
    ask("review", "-o", "hard.csv", "--size", 20)
    ask("audit", "-o", "sample.csv", "--size", 30)
    shared = {row["task"] for row in rows("hard.csv")} & {row["task"] for row in rows("sample.csv")}
    assert shared
    return shared


def without_marks(rows):
    return [{name: cell for name, cell in row.items() if name != MARK} for row in rows]


def test_an_audit_counts_only_its_own_sheet(ask, finished, both, fill, results, rows):
    before = results()
    ask("review", "--answers", fill("hard.csv", finished))
    assert ask("audit")["audit"] is ask("report")["audit"] is None
    assert {results()[task]["source"] for task in both} == {"review"}

    audit = ask("audit", "--answers", fill("sample.csv", finished))["audit"]
    wrong = sum(before[row["task"]]["label"] != row["label"] for row in rows("sample.csv"))
    assert (audit["checked"], audit["wrong"], audit["blind"], audit["current"]) == (30, wrong, True, False)


def test_a_later_review_changes_the_label_and_not_the_audit_however_often_it_is_read(
    ask, finished, both, fill, results
):
    first = ask("audit", "--answers", fill("sample.csv", finished))
    task = min(both)
    ask("review", "--answers", fill("hard.csv", {task: OTHER[finished[task]]}))
    again = ask("audit", "--answers", "sample.csv")
    assert (again["new"], again["audit"]) == (0, {**first["audit"], "current": False})
    assert itemgetter("label", "source")(results()[task]) == (OTHER[finished[task]], "review")


def test_a_corrected_sheet_corrects_the_audit(ask, finished, both, fill, results):
    labels, task = {task: row["label"] for task, row in results().items()}, min(both)
    slip = ask("audit", "--answers", fill("sample.csv", {**labels, task: OTHER[labels[task]]}))
    corrected = ask("audit", "--answers", fill("sample.csv", labels))
    assert (slip["audit"]["wrong"], corrected["audit"]["wrong"], corrected["new"]) == (1, 0, 1)
    assert (corrected["audit"]["current"], results()[task]["label"]) == (True, labels[task])


def test_a_sheet_still_counts_after_the_audit_was_drawn_again(ask, finished, both, fill):
    ask("review", "--answers", fill("hard.csv", finished))
    ask("audit", "-o", "second.csv", "--size", 10)
    late = ask("audit", "--answers", fill("sample.csv", finished))["audit"]
    assert (late["number"], late["checked"], ask("audit")["audit"]) == (1, 30, late)
    second = ask("audit", "--answers", fill("second.csv", finished))["audit"]
    assert (second["number"], second["checked"], second["population"]) == (2, 10, 40)


def test_an_open_audit_leaves_its_items_in_the_review_and_hides_the_crowd_there(ask, finished, rows):
    unsettled = ask("review")["unsettled"]
    ask("audit", "-o", "sample.csv", "--size", 30)
    assert ask("review", "-o", "hard.csv")["handed_out"] == unsettled > 0
    sampled = {row["task"] for row in rows("sample.csv")}
    shown = {
        (row["task"] in sampled, bool(row["crowd_label"] + row["confidence"])) for row in rows("hard.csv")
    }
    assert shown == {(True, False), (False, True)}
    assert not any("\u00d7" in row["votes"] for row in rows("hard.csv") if row["task"] in sampled)


def test_what_a_whole_team_left_in_doubt_goes_to_review_however_likely_its_label(ask):
    Path("votes.csv").write_text("task,worker,label\n0,ann,a\n0,bob,a\n1,ann,b\n1,bob,b\n")
    spec = JobSpec(
        name="j", questions=one_choice("?", ("a", "b")), reward=0, shown={}, policy="fixed", model="majority"
    )
    with Store.open(Path("home"), create=True) as store:
        job = add_job(store, spec, [Item("0", {}), Item("1", {})], 0, read_votes(Path("votes.csv")))
        set_task_states(store, job.id, [(0, Stop.TEAM_DONE), (1, Stop.OVERLAP)])
    assert ask("review")["unsettled"] == 1


def test_sorting_and_filtering_lose_no_answer(ask, finished, both, fill):
    shutil.copy("sample.csv", "rest.csv")
    by_id = itemgetter("task")
    fill("sample.csv", finished, lambda rows: sorted(rows, key=by_id)[:15])
    half = ask("audit", "--answers", "sample.csv")["audit"]
    assert (half["checked"], half["unanswered"]) == (15, 15)
    assert half["skipped"] > 0  # the first half by id is no random sample
    fill("rest.csv", finished, lambda rows: sorted(rows, key=by_id)[15:])
    whole = ask("audit", "--answers", "rest.csv")["audit"]
    assert (whole["checked"], whole["skipped"]) == (30, 0)


def test_a_csv_sheet_that_a_spreadsheet_saved_again(ask, finished, both, rows, results):
    """It reads 007 as 7 and +1 as 1, and may save with semicolons in its own encoding."""
    lines = [
        f"{int(row['task'])};é;{int(finished[row['task']])};{row[MARK]}\r\n" for row in rows("sample.csv")
    ]
    Path("saved.csv").write_bytes("".join([f"task;text;label;{MARK}\r\n", *lines]).encode("cp1252"))
    assert ask("audit", "--answers", "saved.csv")["audit"]["checked"] == 30
    audited = {task: row["label"] for task, row in results().items() if row["source"] == "audit"}
    assert audited == {row["task"]: finished[row["task"]] for row in rows("sample.csv")}


@pytest.mark.parametrize(
    ("cell", "task_id", "same"),
    [
        ("1.23457E+17", "123456789012345678", True),
        ("1,23457E+17", "123456789012345678", True),
        ("123456789012345000", "123456789012345678", True),
        ("1.1", "1.10", True),
        ("1000001", "1000002", False),
        ("1234567890123456780", "1234567890123456781", False),
        ("a", "b", False),
    ],
)
def test_ids_as_a_spreadsheet_rounds_them(cell, task_id, same):
    assert _could_become(task_id, cell) is same


def test_a_workbook_that_was_saved_again(ask, finished):
    ask("audit", "-o", "sample.xlsx", "--size", 12)
    book = openpyxl.load_workbook("sample.xlsx")
    for task, _, label, _ in book.active.iter_rows(min_row=2, max_row=6):
        label.value = finished[task.value]
    book.save("sample.xlsx")
    audit = ask("audit", "--answers", "sample.xlsx")["audit"]
    assert itemgetter("checked", "skipped", "unanswered", "blind")(audit) == (5, 0, 7, True)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
def test_every_format_is_refused_by_the_wrong_command_and_job(ask, finished, refusal, suffix):
    ask("review", "-o", f"hard.{suffix}")
    ask("audit", "-o", f"sample.{suffix}")
    with Store.open(Path("home")) as store:
        spec = JobSpec(name="twin", questions=one_choice("?", tuple(OTHER)), reward=0, shown={})
        add_job(store, spec, [Item(task, {}) for task in finished], 0)
    for command, other, path in [
        ("review", "audit", f"hard.{suffix}"),
        ("audit", "review", f"sample.{suffix}"),
    ]:
        assert f"turkseq {command} j --answers {path}" in refusal(other, path)
        assert f"turkseq {command} j --answers {path}" in refusal(command, path, job="twin")


def test_mixed_up_sheets_are_refused(finished, both, fill, refusal, rows):
    def changed(column, cell):
        shutil.copy("sample.csv", "changed.csv")
        return fill("changed.csv", finished, lambda rows: [*rows[:-1], {**rows[-1], column: cell}])

    first, review = rows("sample.csv")[0], rows("hard.csv")[0]
    assert "joins the sheets" in refusal("audit", changed(MARK, review[MARK]))
    assert "has been changed" in refusal("audit", changed(MARK, "done"))
    assert "was handed out for task" in refusal("audit", changed("task", first["task"]))
    assert "lacks: 'nothing'" in refusal("audit", changed("task", "nothing"))
    with Store.open(Path("home")) as store:
        store.set("home_id", "elsewhere")
    assert "another state folder" in refusal("review", fill("hard.csv", finished))


def test_a_typed_file_is_read_without_guessing(ask, finished, refusal):
    Path("two.csv").write_text("task,label,truth\n001,+1,-1\n002,-1,+1\n")
    assert "could each hold the right answer" in refusal("review", "two.csv")
    Path("twice.csv").write_text("task,label\n001,+1\n001,-1\n")
    assert "further up" in refusal("review", "twice.csv")
    Path("empty.jsonl").write_text('{"task": "001", "label": []}\n{"task": "002", "label": ["+1"]}\n')
    assert ask("review", "--answers", "empty.jsonl")["answers"] == 1


def test_the_page_itself_is_not_its_answers(ask, finished, refusal):
    ask("audit", "-o", "sample.html")
    assert "sample-answers.jsonl" in refusal("audit", "sample.html")


def test_sheets_with_no_marks(ask, finished, both, fill, refusal, rows):
    """As version 0.1 handed them out, or as someone typed them."""
    assert "column 'crowd_label'" in refusal("audit", fill("hard.csv", finished, without_marks))
    Path("typed.csv").write_text("task,label\n" + "".join(f"{row['task']},+1\n" for row in rows("hard.csv")))
    assert "not drawn for one audit" in refusal("audit", "typed.csv")
    assert ask("review", "--answers", "hard.csv")["new"] == 20
    ask("audit", "-o", "second.csv")
    audit = ask("audit", "--answers", fill("sample.csv", finished, without_marks))["audit"]
    assert (audit["number"], audit["checked"], audit["blind"]) == (1, 30, False)
    Path("one.csv").write_text(f"task,label\n{min({row['task'] for row in rows('sample.csv')} - both)},+1\n")
    assert "fits 2 audits" in refusal("audit", "one.csv")


@pytest.mark.parametrize(
    ("answered", "counted"),
    [(range(20), 20), (range(8), 8), ([*range(5), *range(6, 20)], 19), ([2, 9, 10, 17], 0)],
    ids=["whole", "stopped early", "one skipped", "scattered by a review"],
)
def test_an_audit_in_format_1(turkseq, answered, counted):
    unpack(FIXTURES / "state-1-market-1", Path("home"))
    Path("home/market.db").unlink()  # it holds uncollected answers, which would outdate the audit
    with closing(sqlite3.connect("home/state.db")) as old, old:
        old.execute("UPDATE jobs SET name = 'j', n_tasks = 23")
        old.execute("INSERT INTO audits SELECT 1, 1, '23 ' || max(position) || ' 0', 23, 0.1, 0 FROM votes")
        for n in range(20):
            row = [
                n + 3,
                f"t{n}",
                *([n % 2, "audit", "known answer"] if n in answered else [None, None, "open"]),
            ]
            old.execute("INSERT INTO tasks VALUES (1, ?1, ?2, ?2, '{}', 0, NULL, ?3, ?4, NULL, ?5)", row)
            old.execute("INSERT INTO audited VALUES (1, ?, ?, 0)", [n, n + 3])
    figures = json.loads(turkseq("report", "j", "--json").stdout)
    assert figures["known"] == len(answered)
    if counted:
        wrong = sum(n % 2 for n in answered)
        assert itemgetter("checked", "wrong", "blind", "current")(figures["audit"]) == (
            counted,
            wrong,
            False,
            True,
        )
    else:
        assert figures["audit"] is None
        assert "Read its sheet" in turkseq("audit", "j").stdout
    label = next(iter(figures["classes"]))
    Path("sheet.csv").write_text("task,label\n" + "".join(f"t{n},{label}\n" for n in range(20)))
    assert "0 of 20 audited labels were wrong" in turkseq("audit", "j", "--answers", "sheet.csv").stdout
