import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.prolific.world import Participant, ProlificWorld, once_each
from turkseq.inference import Votes
from turkseq.questions.choice import one_choice
from turkseq.results.question_figures import agreement


def test_results_votes_and_payments_agree_with_each_other_and_the_ledger(turkseq, finished, rows):
    for name, options in {"results": [], "votes": ["--votes"], "payments": ["--payments"]}.items():
        turkseq("export", "j", "-o", f"{name}.csv", *options)
    results, votes, payments = map(rows, ["results.csv", "votes.csv", "payments.csv"])
    assert list(results[0]) == [
        *("task", "label", "confidence", "n_labels", "p_-1", "p_+1"),
        *("source", "stop_reason", "cost", "text", "item_label"),
    ]
    assert [row["task"] for row in results] == list(finished)
    assert {row["label"] for row in results} == {"-1", "+1"}
    assert results[0]["text"].startswith("'=1+1")
    assert {(row["n_labels"], row["cost"], row["stop_reason"]) for row in results} == {
        ("2", "0.12", "overlap reached")
    }
    assert Counter(row["task"] for row in votes) == dict.fromkeys(finished, 2)
    (job,) = json.loads(turkseq("status", "--json").stdout)["jobs"]
    assert sum(float(row["earned"]) + float(row["fees"]) for row in payments) == pytest.approx(
        float(job["paid"])
    )


def test_a_prolific_jobs_costs_come_from_its_sittings(turkseq, rows):
    with ProlificWorld(home=Path("home")) as world:
        job = world.load(once_each(at_once=1), 20, Participant())
        world.until(lambda: world.job(job).paid == 560)
    turkseq("export", job.name, "-o", "results.csv")
    assert {row["cost"] for row in rows("results.csv")} == {"0.28"}
    turkseq("export", job.name, "--payments", "-o", "payments.csv")
    assert [(row["earned"], row["approved"], row["fees"]) for row in rows("payments.csv")] == [
        ("4", "4", "1.6")
    ]


def test_the_report_is_one_inert_page(turkseq, finished):
    turkseq("report", "j")
    page = Path("j-report.html").read_text()
    assert "&lt;script&gt;alert" in page
    for unwanted in ("<script", "http://", "https://", "secret"):
        assert unwanted not in page
    for wanted in ("not audited", "Hardest items", "Confusion matrix", "Krippendorff"):
        assert wanted in page


def test_the_reports_figures(turkseq, finished):
    figures = json.loads(turkseq("report", "j", "--json").stdout)
    assert (figures["items"], figures["stopped"], figures["items_by_labels"]) == (60, 60, [0, 0, 60])
    assert sum(figures["classes"].values()) == sum(figures["items_by_confidence"]) == 60
    bought = figures["labels_bought"]
    assert figures["savings"][0]["fixed_cost"] == "10.80"
    assert figures["savings"][0]["saving"] == pytest.approx(1 - bought / 180)
    assert (figures["timeline"][-1]["labels"], figures["timeline"][-1]["cents"]) == (bought, bought * 6)
    assert sum(worker["labels"] for worker in figures["workers"]) == bought


def test_a_report_before_any_label(turkseq):
    turkseq("init", "ex")
    turkseq("add", "ex/job.toml")
    assert "No label has been bought yet" in turkseq("report", "reviews", "-o", "-").stdout


def test_agreement_is_krippendorffs_alpha_on_the_first_two_votes():
    # Pairs (0,0) (0,0) (1,1) (0,1): observed disagreement 1/4, expected 2 * 5 * 3 / (8 * 7).
    task, label = np.array([[0, 1, 2, 3, 0, 1, 2, 3, 3, 4], [0, 0, 1, 0, 0, 0, 1, 1, 1, 1]])
    found = agreement(*one_choice("?", "ab"), Votes(task, np.arange(10), label, 5, 10, 2))
    assert (found.items, found.share, found.alpha) == (4, 0.75, pytest.approx(1 - 0.25 / (30 / 56)))
