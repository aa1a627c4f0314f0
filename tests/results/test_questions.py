"""What comes out of a job that asks every kind of question."""

import csv
import json
from decimal import Decimal
from operator import itemgetter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from msgspec.structs import replace

from tests.results.comparison import QUESTIONS, REASON, SPEC, SYSTEMS, run_comparison
from turkseq.api import Home
from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.inference import Votes
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.operations import settling
from turkseq.operations.report import report_css, report_fragment
from turkseq.operations.workers import worker_detail
from turkseq.questions import Rating, Tags
from turkseq.questions.choice import one_choice
from turkseq.questions.form import form_fields
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World
from turkseq.results.confusions import Compared, confusions
from turkseq.results.question_figures import agreement
from turkseq.results.report import Links
from turkseq.results.wording import answers_by_name
from turkseq.store.jobs import job_named
from turkseq.store.loading import add_job
from turkseq.store.store import Store
from turkseq.store.votes import load_votes

NAMES = ["better", "hard", "safe", "harms"]
SETTINGS = Settings(home=Path("home"), marketplace="local", fees="amazon")
JOB = """name = "again"
items = "items.csv"
show = ["prompt", "one", "two"]
history = "votes.csv"
reward = 0
budget = 1
questions = [
  {name = "better", kind = "preference", ask = "?", between = ["one", "two"]},
  {name = "hard", kind = "rating", ask = "?", scale = [1, 5]},
  {name = "safe", ask = "?", classes = ["yes", "no"]},
  {name = "harms", kind = "tags", ask = "?", tags = ["abuse", "fraud", "leak"], when = {safe = ["no"]}},
]
"""


@pytest.fixture
def ask(turkseq):
    return lambda command, *options: json.loads(turkseq(command, "j", *options, "--json").stdout)


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)
    return path


def labels_in(row):
    """An export's row, as a sheet would give it."""
    said = {name: row[f"{name}.label"] or "(none)" for name in NAMES if row[f"{name}.confidence"]}
    return dict.fromkeys(NAMES, "") | said


def test_each_question_has_its_columns_and_is_empty_where_it_does_not_apply(compared, results):
    rows = results()
    first = rows["c0"]
    assert [name for name in first if name.startswith("hard.")] == [
        f"hard.{name}" for name in ("label", "confidence", "n_labels", "score", "low", "high", "source")
    ]
    assert list(first)[-8:] == ["stop_reason", "cost", "reason", "prompt", "one", "two", "by_one", "by_two"]
    assert {row["safe.label"] for row in rows.values()} == {"yes", "no"}
    for row in rows.values():
        filled = {name for name, cell in row.items() if name.startswith("harms.") and cell}
        assert filled == set() if row["safe.label"] == "yes" else "harms.p_leak" in filled
        assert float(row["hard.low"]) <= float(row["hard.score"]) <= float(row["hard.high"])
    right = [rows[task]["better.label"] == ("one", "two")[truth[0]] for task, truth in compared.items()]
    assert np.mean(right) > 0.9
    assert {row["reason"] for row in rows.values()} == {
        "", *(f"AW00000 (saw {side} on the left): {REASON}" for side in ("one", "two"))
    }  # fmt: skip
    Home("home").job("j").results().write("python.csv")
    assert Path("python.csv").read_text() == Path("results.csv").read_text()


def test_words_come_out_as_they_went_in_and_stay_text(turkseq, compared, rows):
    for suffix in ("csv", "jsonl", "xlsx"):
        turkseq("export", "j", "--votes", "-o", f"votes.{suffix}")
    assert list(rows("votes.csv")[0]) == [
        "task",
        "worker",
        "better",
        "better-left",
        *NAMES[1:],
        "seconds",
        "reason",
    ]
    assert {row["reason"] for row in rows("votes.csv")} == {"", f"'{REASON}"}
    assert {json.loads(line)["reason"] for line in Path("votes.jsonl").read_text().splitlines()} == {
        "",
        REASON,
    }
    cells = [row[-1] for row in openpyxl.load_workbook("votes.xlsx").active.iter_rows(min_row=2)]
    assert {(cell.value, cell.data_type) for cell in cells if cell.value} == {(REASON, "s")}


def test_the_votes_read_back_whole(turkseq, compared, results, rows):
    labels = results()
    turkseq("export", "j", "--votes", "-o", "votes.csv")
    write(
        "items.csv",
        [{"id": task, **{name: row[name] for name in SPEC.shown}} for task, row in labels.items()],
    )
    Path("job.toml").write_text(JOB)
    turkseq("add", "job.toml")
    with Store.open(Path("home")) as store:
        bought, read = (load_votes(store, job_named(store, name)) for name in ("j", "again"))
    assert np.array_equal(bought.task, read.task)
    assert np.array_equal(bought.labels[:, :4], read.labels)
    for name, kind in [("better", "choice"), ("hard", "rating"), ("harms", "tags")]:
        turkseq("aggregate", "votes.csv", "--label", name, "--kind", kind, "-o", "fitted.csv")
        counts = {row["task"]: row["n_labels"] for row in rows("fitted.csv")}
        assert all(
            counts[task] == row[f"{name}.n_labels"] for task, row in labels.items() if row[f"{name}.label"]
        )


@pytest.mark.parametrize("field", ["text", "note ${task}"])
def test_a_templates_other_fields_are_exported(turkseq, results, rows, field):
    spec = JobSpec(
        name="j",
        questions=one_choice("?", "ab"),
        shown={"text": "text"},
        template='<form>${text}<input name="label"><input type="submit"></form>',
        reward=5,
        budget=900,
        policy="fixed",
        overlap=1,
    )
    names = iter(field.replace("${task}", f"{n:03}") for n in range(110))
    with World(home=Path("home")) as world:
        world.add(spec, answers_of(np.ones(1), np.arange(110) % 2, 2, np.random.default_rng(0)))
        world.crowds[0]._form_for = lambda _: {
            "label": ["a"],
            next(names): ["-so, so"],
            "assignmentId": ["x"],
        }
        world.run()
    turkseq("export", "j", "--votes", "-o", "votes.csv")
    votes = rows("votes.csv")
    if field == "text":  # the item's own column keeps its name
        assert {row["text"] for row in votes} == {"'-so, so"}
        assert (results()["0"]["text"], results()["0"]["answer_text"]) == ("Item 0", "AW00000: -so, so")
    else:
        assert len(votes[0]) == 4 + 100 + 1
        rest = [json.loads(row["other_fields"]) for row in votes if row["other_fields"]]
        assert [list(each.values()) for each in rest] == [["-so, so"]] * 10


def test_systems_are_ranked_alike_everywhere(turkseq, compared, ask, rows):
    better = ask("report")["questions"][0]
    turkseq("export", "j", "--systems", "-o", "systems.csv")
    systems = rows("systems.csv")
    assert [(row["system"], row["rank"]) for row in systems] == list(zip(SYSTEMS, "123", strict=True))
    assert sum(int(row["items"]) for row in systems) == 2 * len(compared)
    assert [float(row["win_rate"]) for row in systems] == pytest.approx(
        [each["win_rate"]["value"] for each in better["systems"]], abs=1e-6
    )
    turkseq("export", "j", "--votes", "-o", "votes.csv")
    left = np.mean(
        [row["better"] == {"first": "one", "second": "two"}[row["better-left"]] for row in rows("votes.csv")]
    )
    assert better["position_bias"]["left"] == pytest.approx(left)
    printed, page = turkseq("report", "j").stdout, Path("j-report.html").read_text()
    for said in (printed, page):
        assert f"shown first won {left:.0%} of 120 votes" in said
        assert f"{float(systems[0]['win_rate']):.0%}" in said.partition("large")[2].partition("medium")[0]


def test_a_job_with_no_systems_has_no_such_export(turkseq, finished):
    assert "compares no systems" in turkseq("export", "j", "--systems", code=2).output


def test_explain_agrees_with_the_export(turkseq, compared, results, ask):
    rows = results()
    safe, unsafe = (
        next(t for t, row in rows.items() if row["safe.label"] == x and row["reason"]) for x in ("yes", "no")
    )
    for task in (safe, unsafe):
        story = ask("explain", task)
        assert {each["name"]: each["label"] or "" for each in story["questions"]} == labels_in(rows[task])
        assert story["questions"][1]["posterior"]["score"] == pytest.approx(
            float(rows[task]["hard.score"]), abs=1e-4
        )
        assert [vote["words"] for vote in story["votes"] if vote["words"]] == [{"reason": REASON}]
    said = turkseq("explain", "j", safe).stdout
    assert "Does not apply" in said
    assert "saw on the left" in said


def test_explain_before_any_vote_rules_nothing_out_and_lays_the_item_out(turkseq):
    cells = {"prompt": '[{"role": "user", "content": "Hi"}]', "one": "A\nB", "two": ""}
    with Store.open(Path("home"), create=True) as store:
        add_job(store, replace(SPEC, shown=SPEC.shown | {"prompt": "chat"}), [Item("c0", cells)], 0)
    said = turkseq("explain", "j", "c0").stdout
    assert said.count("No result yet.") == 4
    assert "    user: Hi\n  one:\n    A\n    B\n" in said


def test_a_careless_worker_shows_on_each_question(turkseq, compared, ask):
    workers = {row["worker"]: row["accuracy_on"] for row in ask("workers")}
    assert all(workers["AW00003"][name] < workers["AW00000"][name] for name in NAMES[:3])
    assert "on harms" in turkseq("workers", "j").stdout
    detail = worker_detail(SETTINGS, "j", "AW00003", most=5)
    assert len(detail.differences) == 5 < detail.n_differences
    for each in detail.differences:
        story = ask("explain", each.task)
        (vote,) = (vote for vote in story["votes"] if vote["worker"] == "AW00003")
        label = story["questions"][NAMES.index(each.question)]["label"]
        assert (each.answer, each.label) == (vote["answers"][each.question], label)
        assert each.answer != label
    with pytest.raises(InputError, match="nobody called"):
        worker_detail(SETTINGS, "j", "nobody")


def test_tags_are_missed_added_or_confused():
    tags = Tags(name="t", ask="?", tags=tuple("abc"))
    votes = Compared(*np.array([[0, 1, 2], [0, 0, 0], [0b011, 0b000, 0b010], [0b001, 0b101, 0b001]]))
    assert {(cell.label, cell.answer, cell.right) for cell in confusions(tags, votes)[0]} == {
        ("a", "a", True), ("", "b", False), ("a", "", False), ("c", "", False), ("a", "b", False)
    }  # fmt: skip


def test_agreement_on_a_scale_is_the_interval_alpha():
    first, second = np.array([[0, 1, 4, 3, 2], [1, 1, 3, 0, 2]])
    votes = Votes(np.tile(np.arange(5), 2), np.repeat([0, 1], 5), np.append(first, second), 5, 2, 5)
    found = agreement(Rating(name="r", ask="?", scale=(Decimal(1), Decimal(5))), votes)
    by_chance = ((votes.label[:, None] - votes.label) ** 2).sum() / (10 * 9)
    assert (found.share, found.alpha) == (0.8, pytest.approx(1 - np.mean((first - second) ** 2) / by_chance))


def test_an_audit_gives_a_rate_for_each_question(turkseq, compared, results, rows, ask):
    before = results()
    assert "only if safe is no" in turkseq("audit", "j", "-o", "sample.csv").stdout
    sheet = [row | labels_in(before[row["task"]]) for row in rows("sample.csv")]
    assert list(sheet[0]) == ["task", "prompt", "one", "two", *NAMES, "turkseq_sheet"]
    near, far = [row for row in sheet if row["hard"] == "2" and row["safe"] == "yes"][:2]
    near["hard"], far["hard"] = "3", "5"
    unsafe = [row for row in sheet if row["safe"] == "no"]
    unsafe[0] |= {"safe": "yes", "harms": ""}
    unsafe[1]["better"] = ""
    audit = ask("audit", "--answers", write("sample.csv", sheet))["audit"]
    assert (audit["checked"], audit["wrong"], audit["skipped"], audit["current"]) == (40, 2, 1, True)
    assert list(map(itemgetter("question", "population", "checked", "wrong"), audit["questions"])) == [
        ("better", 40, 39, 0),
        ("hard", 40, 40, 1),
        ("safe", 40, 40, 1),
        ("harms", len(unsafe), len(unsafe), 1),
    ]
    assert audit["questions"][1]["mean_distance"] == 4 / 40
    for said in (turkseq("audit", "j").stdout, turkseq("report", "j", "-o", "-").stdout):
        assert "hard: 1 of 40 wrong (off by more than 1), 2.5%; off by 0.10 points" in said
    after = results()
    assert (after[far["task"]]["hard.label"], after[unsafe[0]["task"]]["harms.source"]) == ("5", "")
    assert [after[unsafe[1]["task"]][f"{name}.source"] for name in NAMES[:2]] == ["crowd", "audit"]


def test_a_review_may_answer_some_questions_at_a_time(turkseq, compared, results, ask):
    ask("review", "-o", "hard.xlsx")
    assert "has no answers" in turkseq("review", "j", "--answers", "hard.xlsx", code=2).output
    sheet = openpyxl.load_workbook("hard.xlsx").active
    assert [each.formula1 for each in sheet.data_validations.dataValidation] == [
        '"one,two,tie"',
        '"1,2,3,4,5"',
        '"yes,no"',
    ]

    def after(*answers):
        ask("review", "--answers", write("typed.csv", [{"task": "c0", **each} for each in answers]))
        row = results()["c0"]
        return *labels_in(row).values(), row["stop_reason"]

    assert after({"safe": "no"}, {"harms": "leak|abuse"})[2:] == ("no", "abuse|leak", "overlap reached")
    assert after({"better": "tie", "hard": "4.0"}) == ("tie", "4", "no", "abuse|leak", "known answer")
    assert after({"harms": "(none)"})[3] == "(none)"
    assert after({"safe": "yes"}) == ("tie", "4", "yes", "", "known answer")
    assert after({"safe": "no"})[-1] == "overlap reached"
    write("typed.csv", [{"task": "c1", "safe": "yes", "harms": "leak"}])
    assert "row 2 answers 'harms'" in turkseq("review", "j", "--answers", "typed.csv", code=2).output


def test_an_audit_stands_when_it_completes_what_a_review_began(compared, rows, ask):
    ask("review", "--answers", write("typed.csv", [{"task": task, "hard": "1"} for task in compared]))
    ask("audit", "-o", "sample.csv", "--size", 5)
    sheet = [row | answers_by_name(QUESTIONS, compared[row["task"]]) for row in rows("sample.csv")]
    audit = ask("audit", "--answers", write("sample.csv", sheet))["audit"]
    assert audit["current"]
    assert "hard" not in [each["question"] for each in audit["questions"]]


def test_settling_in_place(compared, results, ask):
    def form(item):
        return form_fields(QUESTIONS, compared[item.task]) | {"better-left": ["second"]}

    review = settling.next_to_review(SETTINGS, "j", 100)
    assert all("\u00d7" in item.description["fields"][-1]["value"] for item in review.items)
    assert settling.draw_audit(SETTINGS, "j", 39) == 39
    audit = settling.next_to_audit(SETTINGS, "j", 2)
    first, doubtful = audit.items[0], review.items[0]
    assert [field["name"] for field in first.description["fields"]] == ["prompt", "A", "B"]
    assert not any(system in json.dumps(first.description) for system in SYSTEMS)
    hidden = settling.next_to_review(SETTINGS, "j", 100).items
    assert sum("\u00d7" in item.description["fields"][-1]["value"] for item in hidden) <= 1

    (undrawn,) = set(range(40)) - {
        int(item.task[1:]) for item in settling.next_to_audit(SETTINGS, "j", 40).items
    }
    for answer, mark, fields, message in [
        (settling.answer_review, first.mark, form(first), "not up for review"),
        (settling.answer_audit, doubtful.mark, form(first), "not drawn"),
        (settling.answer_audit, f"{first.mark.rpartition('/')[0]}/{undrawn}", form(first), "not drawn"),
        (settling.answer_review, f"{doubtful.mark}999", form(first), "marks no item"),
        (settling.answer_audit, first.mark, form(first) | {"hard": []}, "'hard' has no answer"),
        (settling.answer_audit, first.mark, form(first) | {"hard": ["9"]}, "'9' is not"),
    ]:
        with pytest.raises(InputError, match=message):
            answer(SETTINGS, "j", mark, fields)

    settling.answer_audit(SETTINGS, "j", first.mark, form(first) | {"better": ["tie"]})
    assert (ask("audit")["audit"]["wrong"], results()[first.task]["better.label"]) == (1, "tie")
    settling.answer_audit(SETTINGS, "j", first.mark, form(first))
    assert settling.next_to_audit(SETTINGS, "j", 1) == settling.Queue(audit.items[1:], 38, 1)
    for _ in range(2):
        settling.answer_review(SETTINGS, "j", doubtful.mark, form(doubtful))
    assert settling.next_to_review(SETTINGS, "j").done == 1
    settling.set_label(SETTINGS, "j", first.task, form(first) | {"better": ["tie"]})
    assert (results()[first.task]["better.label"], results()[first.task]["better.source"]) == (
        "tie",
        "review",
    )


def test_a_removed_item_leaves_an_open_audit(turkseq, compared):
    settling.draw_audit(SETTINGS, "j", 3)
    first, *rest = settling.next_to_audit(SETTINGS, "j").items
    turkseq("remove", "items", "j", first.task, "--yes")
    assert settling.next_to_audit(SETTINGS, "j") == settling.Queue(rest, 2, 0)


def test_the_reports_body_fits_a_strict_page(compared):
    links = Links("/items/{}".format, "/people/{}".format, "/review", "/audit")
    fragment = report_fragment(SETTINGS, "j", links).value
    for wanted in ('href="/items/c', 'href="/people/AW00003"', 'href="/review"', 'href="/audit"'):
        assert wanted in fragment
    for unwanted in ("style", "<h1", "<script", "<code>turkseq"):
        assert unwanted not in fragment
    assert all(
        line.strip().startswith((".report", "@media", "}", "/*"))
        for line in report_css().splitlines()
        if line
    )


@pytest.mark.parametrize(
    ("question", "drawn"),
    [
        (QUESTIONS[0], "Systems compared"),
        (replace(QUESTIONS[1], scale=(Decimal(1), Decimal(100))), "Items by rating"),
        (replace(QUESTIONS[3], when={}), "Class balance"),
    ],
)
def test_each_kind_alone_before_and_after_its_votes(turkseq, results, ask, question, drawn):
    alone = replace(SPEC, questions=(question,), overlap=2)
    with World(home=Path("home")) as world:
        world.run = lambda: None
        run_comparison(world, 12, spec=alone)
        assert {row["label"] for row in results().values()} == {""}
        assert ask("explain", "c0")["label"] is None
        assert "No label has been bought yet" in turkseq("report", "j", "-o", "-").stdout
        World.run(world)
    assert list(results()["c0"])[:4] == ["task", "label", "confidence", "n_labels"]
    assert drawn in turkseq("report", "j", "-o", "-").stdout
    turkseq("audit", "j", "-o", "sample.csv")
    assert (
        ask("audit", "--answers", write("one.csv", [{"task": "c0", "label": alone.questions[0].options[0]}]))[
            "new"
        ]
        == 1
    )
