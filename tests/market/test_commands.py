import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from decimal import Decimal

import pytest
import urllib3

from tests.market.helpers import SPEC, answer, client_for, generated, html_question, post
from turkseq.base.settings import load_settings
from turkseq.market.hook import attach
from turkseq.market.market import open_market
from turkseq.market.simulated import SimulatedWorkers
from turkseq.mturk.answers import read_reply


@contextmanager
def server(turkseq, *flags):
    """`market serve` as a process of its own, and a client that holds its keys."""
    command = [sys.executable, "-m", "turkseq", "market", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            yield process, client_for(url, **json.loads(turkseq("market", "keys", "--json").output))
        finally:
            process.kill()


def test_serve_answers_boto3_with_simulated_workers_and_stops_cleanly(turkseq):
    with server(turkseq, "--fees", "amazon", "--simulate", "5") as (process, client):
        assert client.get_account_balance()["AvailableBalance"] == "10000.00"
        hit, deadline = post(client, MaxAssignments=3), time.monotonic() + 30
        while not client.list_reviewable_hits()["HITs"] and time.monotonic() < deadline:
            time.sleep(0.05)
        assert client.list_assignments_for_hit(HITId=hit)["NumResults"] == 3
        process.terminate()
        assert process.wait(30) == 0


def test_the_daemon_finishes_a_job_against_a_served_market(turkseq, monkeypatch, tmp_path):
    (tmp_path / "items.csv").write_text("text\n" + "".join(f"item {n}\n" for n in range(20)))
    (tmp_path / "job.toml").write_text(
        'name = "j"\nitems = "items.csv"\nquestion = "?"\nclasses = ["a", "b"]\n'
        'reward = "0.05"\nbudget = "3.00"'
    )
    with server(turkseq, "--fees", "amazon", "--simulate", "20") as (_, client):
        keys = dict(line.split("=") for line in turkseq("market", "keys").output.split())
        daemon = {
            "MARKETPLACE": client.meta.endpoint_url,
            "HOME": "daemon",
            "POLL_SECONDS": "0.2",
            "LAG_SECONDS": "0",
        }
        for name, value in (keys | {f"TURKSEQ_{name}": value for name, value in daemon.items()}).items():
            monkeypatch.setenv(name, value)
        turkseq("add", "job.toml")
        run = [sys.executable, "-m", "turkseq", "run", "--until-done", "--json"]
        (job,) = json.loads(subprocess.check_output(run, timeout=100))["jobs"]
        left = Decimal(client.get_account_balance()["AvailableBalance"])
    assert (job["state"], job["open_hits"]) == ("done", 0)
    assert Decimal("1.20") <= Decimal(job["paid"]) == 10000 - left <= 3


def test_simulated_workers_are_kept_from_real_jobs(turkseq):
    turkseq("init", "job")
    turkseq("add", "job/job.toml")
    turkseq("run", "--once", "--marketplace", "local")
    assert "made-up labels" in turkseq("market", "serve", "--simulate", "5", "--port", "0", code=2).output


def test_an_acknowledged_answer_survives_a_kill(turkseq):
    with server(turkseq) as (_, client):
        post(client)
        link = turkseq("market", "invite", "alice").output.strip()
        cookie = {"Cookie": urllib3.request("GET", link, redirect=False).headers["Set-Cookie"].split(";")[0]}
        work = f"{client.meta.endpoint_url}/work"
        (held,) = urllib3.request("POST", work, json={}, headers=cookie).json()["holding"]
        visit = {"answer": {"assignment": held, "fields": {"label": ["dog"]}}}
        assert urllib3.request("POST", work, json=visit, headers=cookie).status == 200
    with closing(open_market(load_settings())) as market:
        assert [read_reply(a.answer, SPEC).labels for a in market.books().assignments] == [(1,)]


def test_annotators_are_invited_paid_and_revoked(turkseq, monkeypatch):
    assert "nobody has been invited" in turkseq("market", "revoke", "alice", code=2).output
    assert "locale" in turkseq("market", "invite", "alice", "--locale", "England", code=2).output
    assert "printable" in turkseq("market", "invite", "\x1b[2J", code=2).output
    monkeypatch.setenv("TURKSEQ_PUBLIC_URL", "https://labels.example.org")
    invited = json.loads(turkseq("market", "invite", "alice", "--locale", "gb", "--json").output)
    assert invited["link"].startswith("https://labels.example.org/join/")
    with closing(open_market(load_settings())) as market:
        attach(client := client_for(), market)
        client.approve_assignment(AssignmentId=answer(market, post(client, Reward="1.50"), invited["worker"]))
    assert "only 1.50" in turkseq("market", "payout", "alice", "2", code=2).output
    turkseq("market", "payout", "Alice", "0.50")
    assert "did you mean 'alice'" in turkseq("market", "revoke", "alise", code=2).output
    turkseq("market", "revoke", "alice")
    row = ["alice", invited["worker"], "GB", "no", "1", "1.50", "0.50", "1.00", "-"]
    assert turkseq("market", "annotators").output.splitlines()[1].split() == row
    turkseq("market", "payout", "alice")
    assert json.loads(turkseq("market", "annotators", "--json").output)[0]["owed"] == "0.00"


@pytest.mark.parametrize(
    "question",
    [
        generated(),
        html_question('<input type=radio name=label value=cat><INPUT TYPE="radio" name="label" value="dog">'),
        html_question(
            '<select name="label"><option value="">Pick</option><option>cat<option value=dog>A dog</select>'
        ),
        html_question(
            """<crowd-form><crowd-classifier name="label" categories="['cat', 'dog']"></crowd-form>"""
        ),
    ],
    ids=["generated", "radio", "select", "classifier"],
)
def test_simulated_workers_mostly_agree_on_any_choice_form(hooked, market, clock, question):
    post(hooked, Question=question, MaxAssignments=70)
    crowd = SimulatedWorkers(market, 70, seed=1)
    crowd.act(), clock.advance(1), crowd.act()
    votes = Counter(read_reply(a.answer, SPEC).labels[0] for a in market.books().assignments)
    assert votes.keys() == {0, 1}
    assert max(votes.values()) > 55
