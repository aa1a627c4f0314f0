"""Every number is the command's, and every change is the command's too."""

import re
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.console.visitor import HOSTILE, Visitor, add_pets, answer_everything, words_of
from turkseq.base.settings import load_settings
from turkseq.console import kept
from turkseq.market import people
from turkseq.market.market import open_market
from turkseq.operations import workers
from turkseq.operations.market import serving_market
from turkseq.operations.status import status
from turkseq.store.entrants import record_try
from turkseq.store.store import Store

ODD_ID = "p/11 ?#"


def ids(printed):
    return {each["name"]: each["worker"] for each in printed("workers")}


def test_it_says_what_to_do_from_the_first_visit_on(owner, turkseq, printed):
    assert "No jobs yet" in owner.words("/")
    assert "Nobody is invited yet" in owner.words("/team")
    add_pets(turkseq)
    turkseq("run", "--once")
    page = owner.words("/")
    assert "pets: Nobody can work on it yet" in page
    assert "The daemon is not running. Nothing is bought" in page
    for tab in ("", "/items", "/item?id=p0", "/settle", "/people", "/manage", "/download"):
        assert "Cat or dog?" in owner.words(f"/jobs/pets{tab}")
    turkseq("market", "invite", "Ann")
    turkseq("run", "--once")
    answer_everything(lambda *_: {"label": ["cat"]})
    page, (job,) = owner.words("/"), printed("status")["jobs"]
    assert f"Labels {job['labels']} {job['labels_last_hour']} in the last hour now" in page
    assert f"{job['reserved']} reserved, {job['left']} left" in page
    assert "At work 1 Ann Time left 1 minute or more" in page


def test_numbers_equal_the_commands(owner, pets, turkseq, printed):
    (job,) = printed("status")["jobs"]
    for path in ("/", "/jobs/pets"):
        page = owner.words(path)
        assert f"Items done {job['tasks_stopped']} of {job['tasks']}" in page
        assert f"{job['paid']} of {job['budget']} USD {job['left']} left Labels {job['labels']}" in page
        assert "is not audited" in page
    turkseq("report", "pets", "-o", "report.html")
    written = re.findall(r"<b>(.*?)</b>", Path("report.html").read_text())
    assert written
    assert written == re.findall(r"<b>(.*?)</b>", owner.get("/jobs/pets").text.split('id="report"')[1])
    page = owner.words("/jobs/pets/people")
    for each in printed("workers"):
        figures = f"{each['accuracy']:.0%} {each['labels']} {each['unusable']} {each['median_seconds']} s"
        assert f"{each['name']} {figures} {each['earned']}" in page
    page = owner.words("/team")
    for each in printed("market", "annotators"):
        assert (
            f"{each['name']} {each['labels']} {each['earned']} {each['paid_out']} {each['owed']} USD" in page
        )
    story, page = printed("explain", "pets", "p1"), owner.words("/jobs/pets/item?id=p1")
    assert f"{story['label']} {story['confidence']:.0%} sure".replace("100%", ">99%") in page
    assert story["why"].capitalize() in page
    for vote in story["votes"]:
        said = " ".join(filter(None, (vote["name"], vote["label"], vote["comment"])))
        assert f"{said} {vote['worker_accuracy']:.0%} {vote['seconds']} s {vote['cost']} paid" in page
    assert f"In doubt {printed('review', 'pets')['unsettled']} " in owner.words("/jobs/pets/settle")
    for contents, flags in {"labels": [], "votes": ["--votes"], "payments": ["--payments"]}.items():
        turkseq("export", "pets", "-o", "out.csv", *flags)
        assert owner.get(f"/jobs/pets/download/{contents}.csv").data == Path("out.csv").read_bytes()
    for address in re.findall(r'href="([^"]*/download/[^"]*)"', owner.get("/jobs/pets/download").text):
        reply = owner.get(address)
        assert (reply.status_code, "attachment" in reply.headers["Content-Disposition"]) == (200, True)
        assert "no-store" in reply.headers["Cache-Control"]


def test_an_items_page_has_the_models_answers(owner, turkseq):
    Path("said.csv").write_text("task,model,label,confidence\np0,small,cat,0.9\n")
    add_pets(turkseq, 'predictions = "said.csv"')
    assert "small cat 90% sure" in owner.words("/jobs/pets/item?id=p0")
    assert status(load_settings()).value.jobs[0].models.summary[1:] in owner.words("/")
    assert "1 item Item" in owner.words("/jobs/pets/items?source=prediction")


def test_users_text_stays_text(owner, pets, printed):
    owner.post("/team/invite", data={"name": HOSTILE})
    person = f"/jobs/pets/person?id={ids(printed)['Bob']}"
    for path in (
        "/team",
        "/jobs/pets/items",
        f"/jobs/pets/item?id={quote(ODD_ID)}",
        "/jobs/pets/item?id=p1",
        person,
    ):
        reply = owner.get(path)
        assert (reply.status_code, "<script>alert" in reply.text, '<img src="http' in reply.text) == (
            200,
            False,
            False,
        )


def test_items_are_found_as_the_command_finds_them(owner, pets, turkseq, printed):
    turkseq("remove", "items", "pets", "p10", "--yes")
    owner.post("/jobs/pets/label/answer", json={"mark": "p5", "fields": {"label": ["cat"]}})
    searches = {
        "text=éCLAIR cat": (["éCLAIR", "cat"], "p0 p2 p4 p6 p8"),
        "text=blurry": (["blurry"], "p1"),
        "text=source": (["source"], ""),  # the name of a column
        "text=%25": (["%"], ODD_ID),
        'text="alert(1)"': (['"alert(1)"'], f"p1 {ODD_ID}"),
        "label=cat&disputed=1": (["--label", "cat", "--disputed"], "p0 p2 p4 p5"),
        "worker=Bob&disputed=1": (["--worker", "Bob", "--disputed"], "p1 p3 p5"),
        "commented=1": (["--commented"], "p1"),
        "source=review": (["--source", "review"], "p5"),
        "at_least=1": (["--at-least", "1"], "p5"),
        "below=0.1": (["--below", "0.1"], ""),
        "state=known answer": (["--state", "known answer"], "p5"),
    }
    for query, (flags, expected) in searches.items():
        tasks = [item["task"] for item in printed("items", "pets", *flags, "--order", "file")["items"]]
        page = owner.get(f"/jobs/pets/items?{query}&order=file").text
        assert " ".join(tasks) == " ".join(re.findall(r'class="id">(.*?)<', page)) == expected, query
    confidences = [item["confidence"] for item in printed("items", "pets")["items"]]
    assert confidences == sorted(confidences) != sorted(confidences, reverse=True)
    assert "did you mean 'cat'" in words_of(owner.get("/jobs/pets/items?label=cart"))
    assert owner.get("/jobs/pets/items?below=x").status_code == 400


def test_money_moves_only_after_its_effect_is_shown(owner, turkseq, printed):
    add_pets(turkseq)
    assert "not an amount" in words_of(owner.post("/jobs/pets/limits", data={"budget": "1,50"}))
    asking = owner.post("/jobs/pets/limits", data={"budget": "20", "max_labels": ""})
    assert (
        "from 9.00 USD to 20.00 USD. It may then spend up to 20.00 USD more, and get up to 200"
        in words_of(asking)
    )
    owner.post("/jobs/pets/limits", data={"budget": "20", "consent": "made up"})
    assert printed("budget", "pets")["budget"] == "9.00"
    owner.agree(asking)
    assert printed("budget", "pets")["budget"] == "20.00"
    owner.post("/jobs/pets/pause")
    for action, before, after in (("resume", "paused", "active"), ("stop", "active", "done")):
        asking = owner.post(f"/jobs/pets/{action}")
        assert printed("status")["jobs"][0]["state"] == before
        owner.agree(asking)
        assert printed("status")["jobs"][0]["state"] == after
    owner.post("/jobs/pets/rename", data={"name": "Tiere ä"})
    assert "No jobs yet" in words_of(owner.agree(owner.post("/jobs/Tiere ä/remove")))


def test_new_instructions_reach_workers_and_may_ask_again(owner, pets, turkseq, printed):
    assert "nothing to change" in words_of(
        owner.post("/jobs/pets/instructions", data={"instructions": "Look closely."})
    )
    asking = owner.post("/jobs/pets/instructions", data={"instructions": "Look closely.\r\nEars tell."})
    assert "<ins>Ears tell." in asking.text
    assert "This keeps 36 earlier votes" in words_of(asking)
    owner.agree(asking)
    assert len(printed("explain", "pets", "p0")["votes"]) == 3
    owner.agree(
        owner.post("/jobs/pets/instructions", data={"instructions": "Tails tell.", "ask_again": "on"})
    )
    assert printed("explain", "pets", "p0")["votes"] == []
    turkseq("run", "--once")
    with closing(open_market(load_settings())) as market:
        assert "Tails tell." in market.question(market.open_hits()[0][0])


def test_people_are_excluded_restored_written_to_and_paid_once(owner, pets, turkseq, printed):
    bob = {"id": ids(printed)["Bob"]}
    page = owner.words(f"/jobs/pets/person?id={bob['id']}")
    assert "cat 6 dog 2 4" in page
    assert "differ from the rest: 2 answers" in page
    owner.agree(owner.post("/jobs/pets/person/exclude", data=bob))
    assert "Bob excluded by you" in owner.words("/jobs/pets/people")
    assert "Restore" in owner.words(f"/jobs/pets/person?id={bob['id']}")
    assert "Put back 12 votes" in words_of(owner.post("/jobs/pets/person/restore", data=bob))
    owner.post("/team/note", data={**bob, "text": "Mind the\r\nears."})
    turkseq("note", "Bob", "Thanks.")
    turkseq("note", "Bob", " ", code=2)
    with closing(open_market(load_settings())) as market, market.transaction() as state:
        assert [row["text"] for row in people.latest_messages(state, bob["id"])] == [
            "Thanks.",
            "Mind the\nears.",
        ]
    asking = owner.post("/team/payout", data={"name": "Bob", "amount": "0.50", "currency": "USD"})
    owner.agree(asking)
    assert "used already" in words_of(owner.agree(asking))
    assert "Paid out 0.50 Owed 0.70" in owner.words(f"/team/member?id={bob['id']}")
    assert "/join/" in owner.agree(owner.post("/team/invite", data={"name": " Bob"})).text
    owner.agree(owner.post("/team/revoke", data={"name": "Bob"}))
    assert [each["invited"] for each in printed("market", "annotators")] == [True, False, True]
    owner.agree(owner.post("/team/erase", data=bob))
    assert "Bob" not in owner.words("/team")


def test_someone_who_failed_the_quiz_can_be_admitted(owner, turkseq, printed):
    Path("quiz.csv").write_text("text,label\nIt purrs,cat\n")
    add_pets(turkseq, 'quiz = "quiz.csv"')
    with Store.open(load_settings().home) as store:
        record_try(store, 1, "ADI", [(1,)], correct=0, passed=False)
    assert "ADI failed quiz Admit" in owner.words("/jobs/pets/person?id=ADI")
    owner.post("/jobs/pets/person/admit", data={"id": "ADI"})
    assert [(each["quiz"], each["list"]) for each in printed("workers")] == [("0/1", "open")]


def test_a_note_crosses_another_marketplace_or_says_why_not(pets, turkseq, printed, monkeypatch):
    bob, keys = ids(printed)["Bob"], printed("market", "keys")
    with serving_market(load_settings(port=0)) as url:
        monkeypatch.setenv("TURKSEQ_MARKETPLACE", url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["key_id"])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["secret"])
        turkseq("add", "job.toml", "--home", "elsewhere")
        turkseq("note", bob, "From afar.", "--home", "elsewhere")
        assert "did not deliver" in turkseq("note", "ANOBODY", "Hello", "--home", "elsewhere", code=1).stderr
    with closing(open_market(load_settings())) as market, market.transaction() as state:
        assert [row["text"] for row in people.latest_messages(state, bob)] == ["From afar."]


def test_an_experts_audit_is_blind_and_its_result_is_the_commands(app, owner, pets, turkseq, printed):
    assert "at least one" in words_of(owner.post("/jobs/pets/sample", data={"size": "x"}))
    owner.post("/jobs/pets/sample", data={"size": 12})
    owner.post("/jobs/pets/expert")
    expert = Visitor(app, re.search(r'value="(http[^"]*)"', owner.get("/jobs/pets/settle").text)[1])
    for work in ("review", "audit"):
        assert not re.search(
            "\u00d7|Blurry|kept back|confidence", str(expert.get(f"/jobs/pets/{work}/queue").json)
        )
    for item in expert.get("/jobs/pets/audit/queue").json["items"]:
        assert (
            expert.post(
                "/jobs/pets/audit/answer", json={"mark": item["mark"], "fields": {"label": ["cat"]}}
            ).json
            == {}
        )
    finding = printed("audit", "pets")["audit"]
    assert (finding["checked"], finding["wrong"], finding["blind"]) == (12, 6, True)
    assert turkseq("audit", "pets").stdout.splitlines()[0] in owner.words("/jobs/pets/settle")
    assert "wrong" not in expert.words(expert.landing)
    assert "is not audited" not in owner.words("/")
    owner.agree(owner.post("/jobs/pets/expert/revoke"))
    assert expert.get(expert.landing).status_code == 403


@pytest.fixture
def slow(monkeypatch):
    """Every job is large, and its workers' figures come only when they are let through."""
    gate, calls, real = threading.Semaphore(0), [], workers.workers

    def held(*arguments):
        gate.acquire()
        calls.append(arguments)
        return real(*arguments)

    def let_through():
        gate.release()
        for thread in threading.enumerate():
            if thread.name == "kept":
                thread.join()
        return len(calls)

    monkeypatch.setattr(kept, "LARGE", 0)
    monkeypatch.setattr(workers, "workers", held)
    return let_through


def test_a_large_jobs_page_never_waits_and_says_when_it_is_behind(owner, pets, turkseq, slow):
    assert owner.get("/jobs/pets/people").status_code == 202
    assert slow() == 1
    assert "Bob" in owner.words("/jobs/pets/people")
    assert "background" not in owner.words("/jobs/pets/people")
    turkseq("remove", "votes", "pets", "Bob", "--yes")
    behind = owner.words("/jobs/pets/people")
    assert ("background" in behind, "excluded" in behind) == (True, False)
    assert slow() == 2
    current = owner.words("/jobs/pets/people")
    assert ("background" in current, "excluded" in current) == (False, True)
