import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, hypergeom

from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.results.audit import error_interval, latest_finding
from turkseq.results.evidence import load_evidence
from turkseq.results.review import draw_sample
from turkseq.store.expert import answer_audit
from turkseq.store.loading import add_job
from turkseq.store.store import Store
from turkseq.tables.known import read_known
from turkseq.tables.table import read_table
from turkseq.tables.votes import read_votes


def answer(turkseq, command, answers, code=0):
    Path("answers.csv").write_text("task,label\n" + "".join(f"{t},{label}\n" for t, label in answers.items()))
    result = turkseq(command, "j", "--answers", "answers.csv", "--json", code=code)
    return result.output if code else json.loads(result.stdout)


def test_review_hands_out_the_hardest_and_the_answers_override_and_recalibrate(turkseq, finished, results):
    before = results()
    turkseq("review", "j", "-o", "hard.xlsx", "--size", 10)
    sheet = read_table(Path("hard.xlsx"))
    assert list(sheet.columns) == [
        "task",
        "text",
        "label",
        "crowd_label",
        "confidence",
        "votes",
        "turkseq_sheet",
    ]
    tasks, rest = sheet.texts("task"), before.keys() - set(sheet.texts("task"))
    assert max(before[task]["confidence"] for task in tasks) <= min(
        before[task]["confidence"] for task in rest
    )
    assert "has no answers" in turkseq("review", "j", "--answers", "hard.xlsx", code=2).output
    assert "may hold answers" in turkseq("review", "j", "-o", "hard.xlsx", code=2).output

    effect = answer(turkseq, "review", {task: finished[task] for task in tasks})
    after = results()
    assert effect["overruled"] == sum(before[task]["label"] != finished[task] for task in tasks) > 0
    assert all((after[task]["label"], after[task]["source"]) == (finished[task], "review") for task in tasks)
    assert any(after[task]["confidence"] != before[task]["confidence"] for task in rest)


@pytest.mark.parametrize(
    ("bad", "message"), [({"7": "+1"}, "lacks: '7'"), ({"007": "2"}, "row 3: '2' is not an answer")]
)
def test_a_sheet_with_one_bad_row_changes_nothing(turkseq, finished, results, bad, message):
    assert message in answer(turkseq, "review", {"001": "+1", **bad}, code=2)
    assert results()["001"]["source"] == "crowd"


def test_an_audit_is_blind_cannot_be_redrawn_and_can_be_extended(turkseq, finished, results, rows):
    before = results()
    for name in ("first.csv", "again.csv"):
        turkseq("audit", "j", "-o", name, "--size", 20)
    assert rows("first.csv") == rows("again.csv")
    assert list(rows("first.csv")[0]) == ["task", "text", "label", "turkseq_sheet"]
    first = {row["task"]: finished[row["task"]] for row in rows("first.csv")}
    audit = answer(turkseq, "audit", first)["audit"]
    assert audit["wrong"] == sum(before[task]["label"] != label for task, label in first.items())
    assert (audit["checked"], audit["population"], audit["current"]) == (20, 60, True)

    turkseq("audit", "j", "-o", "rest.csv")
    audit = answer(turkseq, "audit", {row["task"]: finished[row["task"]] for row in rows("rest.csv")})[
        "audit"
    ]
    assert audit["checked"] == 60
    assert audit["low"] == audit["error_rate"] == audit["high"]
    assert "no labels from the crowd left" in turkseq("audit", "j", "-o", "more.csv", code=2).output


def test_skipped_rows_widen_the_interval_and_stopping_early_does_not(turkseq, finished, results, rows):
    labels = results()
    turkseq("audit", "j", "-o", "sample.csv", "--size", 30)
    tasks = [row["task"] for row in rows("sample.csv")]
    audit = answer(turkseq, "audit", {task: labels[task]["label"] for task in tasks[5:20]})["audit"]
    assert (audit["wrong"], audit["skipped"], audit["unanswered"]) == (0, 5, 15)
    assert (audit["low"], audit["high"]) == (0, error_interval(5, 20, 60)[1])


@pytest.mark.parametrize(("checked", "population"), [(1, 1), (10, 30), (50, 400)])
def test_the_interval_covers_every_true_rate(checked, population):
    wrong, errors = np.arange(checked + 1), np.arange(population + 1)[:, None]
    low, high = np.array([error_interval(n, checked, population) for n in range(checked + 1)]).T
    covered = (low <= errors / population) & (errors / population <= high)
    assert (hypergeom.pmf(wrong, population, errors, checked) * covered).sum(axis=1).min() >= 0.95


def test_in_a_large_job_the_interval_is_clopper_pearsons():
    assert error_interval(10, 100, 10**6) == pytest.approx((0.0490, 0.1762), abs=1e-4)
    assert error_interval(15_000, 20_000, 10**9) == pytest.approx(
        binomtest(15_000, 20_000).proportion_ci(), abs=1e-5
    )


@pytest.mark.parametrize("name", ["rte", "dog"])
def test_audits_of_recorded_crowds_cover_the_true_error_rate(corpus, name):
    votes, truth = read_votes(corpus / name / "labels.csv"), read_known(corpus / name / "truth.csv")
    spec = JobSpec(name="j", questions=one_choice("?", tuple(votes.classes)), reward=0, shown={})
    right = np.array([votes.classes.index(truth[task]) for task in votes.tasks])
    with Store(None) as store:
        job = add_job(store, spec, [Item(task, {}) for task in votes.tasks], 0, votes)
        evidence = load_evidence(store, job)
        rate, covered = np.mean(evidence.labels[:, 0] != right), []
        for trial in range(100):
            audit, tasks = draw_sample(store, evidence, f"trial {trial}", 60, 0)
            answer_audit(
                store, job, audit, {task: (int(right[task]),) for task in tasks.tolist()}, blind=True
            )
            finding = latest_finding(store, job)
            covered.append(finding.low <= rate <= finding.high)
    assert np.mean(covered) >= 0.91  # two standard errors below 95%
