"""One item that is too long for its marketplace is named at once, and holds nothing up."""

import csv
import json
from contextlib import closing
from pathlib import Path

import pytest

from turkseq.base.settings import Settings
from turkseq.market.market import MARKET_FILE, Market
from turkseq.market.server import serving

JOB = """name = "long"
items = "items.jsonl"
question = "Polite?"
classes = ["yes", "no"]
reward = "0.05"
budget = "5.00"
"""
TOO_LONG = "too long for the marketplace"


def write(*lengths):
    Path("job.toml").write_text(JOB)
    rows = ({"id": f"i{n}", "text": "x" * length} for n, length in enumerate(lengths))
    Path("items.jsonl").write_text("\n".join(map(json.dumps, rows)))


def reasons(turkseq):
    csv.field_size_limit(10**7)
    return [row["stop_reason"] for row in csv.DictReader(turkseq("export", "long").stdout.splitlines())]


def test_it_is_stopped_until_it_is_shortened(turkseq, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    write(9, 70_000, 2_000_000)
    assert "2,000,000 bytes: 'i2'" in " ".join(turkseq("add", "job.toml").output.split())
    turkseq("run", "--once")
    with closing(Market(Path("home") / MARKET_FILE)) as market:
        assert len(market.open_hits()) == 2
        assert reasons(turkseq) == ["open", "open", TOO_LONG]
        write(9, 70_000, 20)
        turkseq("add", "job.toml", "--yes")
        turkseq("run", "--once")
        assert len(market.open_hits()) == 3


def test_amazon_holds_less_and_a_job_of_which_nothing_fits_is_refused(turkseq):
    write(70_000)
    assert "no item fits: item 'i0' makes a page of" in turkseq("add", "job.toml", code=2).output
    write(70_000, 9)
    turkseq("add", "job.toml")
    assert reasons(turkseq) == [TOO_LONG, "open"]


@pytest.mark.parametrize("reachable", [True, False])
def test_a_market_at_a_url_is_asked_for_its_limit(turkseq, monkeypatch, tmp_path, reachable):
    write(9, 70_000)
    settings = Settings(home=tmp_path, port=0, market_key_id="testing", market_secret="testing")
    with closing(Market(None)) as market:
        with serving(market, settings) as site:
            monkeypatch.setenv("TURKSEQ_MARKETPLACE", site.url)
            monkeypatch.setenv("TURKSEQ_FEES", "none")
            if reachable:
                turkseq("add", "job.toml")
                turkseq("run", "--once")
                assert len(market.open_hits()) == 2
        if not reachable:
            assert "could not be asked" in " ".join(turkseq("add", "job.toml").output.split())
            assert reasons(turkseq) == ["open", TOO_LONG]
