"""Late, blank and corrected answers, and what a page is told when there is no work or no disk."""

import logging

import pytest
import urllib3

from tests.market.helpers import (
    SPEC,
    client_for,
    external_question,
    html_question,
    invite,
    new_qualification,
    notice,
    post,
    refused,
    requiring,
    send,
    work,
)
from turkseq.market import people
from turkseq.market.requirements import LOCALE
from turkseq.market.site import standing
from turkseq.mturk.answers import read_reply
from turkseq.mturk.question import COMMENT_FIELD

DOG = {"label": ["dog"]}
IN_BRITAIN = {"QualificationTypeId": LOCALE, "Comparator": "EqualTo", "LocaleValues": [{"Country": "GB"}]}


def choices(market):
    return [read_reply(a.answer, SPEC) for a in market.books().assignments if a.answer]


def id_of(market, name="alice"):
    with market.transaction() as state:
        return people.find_annotator(state, name).id


@pytest.mark.parametrize("meanwhile", ["nothing", "held again", "narrowed", "withdrawn", "blocked"])
def test_a_late_answer_counts_while_its_slot_is_free(browser, hooked, market, clock, meanwhile):
    excluded = new_qualification(hooked)
    hit, alice = post(hooked, **requiring(excluded, "DoesNotExist")), browser()
    (assignment,) = work(alice)["holding"]
    clock.advance(601)
    if meanwhile == "held again":
        work(alice)
    elif meanwhile == "narrowed":
        hooked.associate_qualification_with_worker(QualificationTypeId=excluded, WorkerId=id_of(market))
    elif meanwhile == "withdrawn":
        hooked.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    elif meanwhile == "blocked":
        hooked.create_worker_block(WorkerId=id_of(market), Reason="no")
    counts = meanwhile not in ("withdrawn", "blocked")
    assert (send(alice, assignment).status_code, len(choices(market))) == ((200, 1) if counts else (409, 0))
    assert market.books().held == {"withdrawn": 0}.get(meanwhile, 6)


@pytest.mark.parametrize(
    "fields",
    [{}, {"label": ["", " "]}, {"taskAnswers": ['[{"pet": {"cat": false}}]']}, {COMMENT_FIELD: ["hello"]}],
)
def test_a_blank_form_is_not_taken(browser, hooked, market, fields):
    post(hooked, Question=html_question("<form></form>"))
    alice = browser()
    (assignment,) = work(alice)["holding"]
    assert send(alice, assignment, fields | {"assignmentId": [assignment]}).status_code == 422
    assert work(alice)["holding"] == [assignment]


def test_only_a_requesters_page_submits_by_its_id_and_only_while_the_link_works(app, browser, hooked, market):
    post(hooked), post(hooked, Question=external_question("https://example.org/task"))
    generated, external = work(browser())["holding"]

    def posted(assignment):
        form = {"assignmentId": assignment, "label": "cat"}
        return app.test_client().post("/mturk/externalSubmit", data=form).status_code

    with market.transaction() as state:
        people.revoke(state, id_of(market))
    assert posted(external) == 403
    browser()
    assert [posted(each) for each in ("", generated, external)] == [403, 403, 200]


def test_a_correction_needs_a_daemon_and_a_running_job_and_changes_no_pay(browser, hooked, market, venue):
    job, wakes = new_qualification(hooked), []
    post(hooked, **requiring(job, "DoesNotExist"))
    alice = browser()
    (assignment,) = work(alice)["holding"]
    send(alice, assignment, comment=" hard ")
    hooked.approve_assignment(AssignmentId=assignment)
    assert "Change" not in alice.get("/record").text
    assert send(alice, assignment, DOG, correction=True).json["code"] == "TooLate"

    venue.on_activity(lambda: wakes.append(1))
    venue.show_jobs([notice(job, "paused")])
    assert send(browser("bob"), assignment, DOG, correction=True).status_code == 403
    assert send(alice, assignment, {"label": ["eel"]}, correction=True).status_code == 422
    assert send(alice, assignment, DOG, correction=True).json["earned"] == "0.05"
    assert (choices(market), wakes) == ([((1,), None, "hard")], [1])
    send(alice, assignment, None, comment="", correction=True)
    venue.show_jobs([notice(job, "finished")])
    assert send(alice, assignment, correction=True).json["code"] == "TooLate"
    assert (choices(market), market.charged()) == ([((1,), None, "")], 6)


def test_the_page_is_told_why_there_is_no_work(browser, hooked, market, venue):
    job, alice = new_qualification(hooked), browser()

    def told(*notices):
        venue.show_jobs(notices)
        return standing.Standing(**work(alice)["standing"])

    assert told() == told(notice(job)) == standing.WAITING
    assert told(notice("old", "ended"), notice(job, "paused")) == standing.PAUSED
    assert told(notice("old", "ended"), notice(job, "finished")) == standing.FINISHED
    assert (told(notice(job, "ended")), work(alice)["progress"]) == (standing.ENDED, None)
    post(
        hooked,
        QualificationRequirements=[*requiring(job, "DoesNotExist")["QualificationRequirements"], IN_BRITAIN],
    )
    assert told() == told(notice(job)) == standing.NOT_ELIGIBLE
    hooked.associate_qualification_with_worker(QualificationTypeId=job, WorkerId=id_of(market))
    assert told(notice(job)) == standing.EXCLUDED
    assert told(notice(job), notice("another")) == standing.WAITING


def test_a_full_disk_gets_a_plain_message_and_one_line_in_the_log(site, market, hooked, caplog):
    post(hooked, Question=html_question("<form></form>"))
    link, http = f"{site.url}/join/{invite(market, 'alice')}", urllib3.PoolManager(retries=False)
    cookie = {"Cookie": http.request("GET", link, redirect=False).headers["Set-Cookie"].split(";")[0]}
    (assignment,) = http.request("POST", f"{site.url}/work", json={}, headers=cookie).json()["holding"]
    visit = {"answer": {"assignment": assignment, "fields": {"label": ["x" * 50_000]}}}
    with market.transaction() as state:
        state.run("PRAGMA max_page_count = 1")  # no more pages than it has
    with caplog.at_level(logging.WARNING):
        for _ in range(3):
            reply = http.request("POST", f"{site.url}/work", json=visit, headers=cookie)
            assert (reply.status, "disk may be full" in reply.json()["message"]) == (503, True)
            assert "ServiceFault" in refused(post, client_for(site.url), Question=html_question("x" * 50_000))
    assert [(record.exc_info, "Free some disk space" in record.message) for record in caplog.records] == [
        (None, True)
    ]
    with market.transaction() as state:
        state.run("PRAGMA max_page_count = 100000")
    assert http.request("POST", f"{site.url}/work", json=visit, headers=cookie).json()["labels"] == 1
