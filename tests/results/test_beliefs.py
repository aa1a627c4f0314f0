"""Every view of a job reads one stored set of beliefs."""

import json

import pytest

from turkseq.store import evidence


def test_the_views_agree_after_a_review_and_share_one_fit(turkseq, finished, results, fill, monkeypatch):
    def shown(*command):
        return json.loads(turkseq(*command, "--json").stdout)

    before = shown("workers")
    turkseq("review", "j", "-o", "hard.csv")
    turkseq("review", "j", "--answers", fill("hard.csv", finished))
    monkeypatch.setattr(evidence, "fit_form", lambda *_: pytest.fail("the review has stored its fit"))

    workers, figures, rows = shown("workers"), shown("report", "j"), results()
    assert workers != before
    assert {row["worker"]: row["accuracy"] for row in workers} == {
        row["worker"]: round(row["accuracy"], 3) for row in figures["workers"]
    }
    confidence = {task: float(row["confidence"]) for task, row in rows.items()}
    assert figures["mean_confidence"] == pytest.approx(sum(confidence.values()) / len(rows), abs=1e-5)
    for task in list(rows)[::10]:
        story = shown("explain", "j", task)
        assert story["label"] == rows[task]["label"]
        assert story["confidence"] == pytest.approx(confidence[task], abs=1e-4)
