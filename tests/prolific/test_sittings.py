"""What a participant's browser gets."""

import pytest
from msgspec.structs import replace

from tests.daemon.crowds import fixed, record
from tests.prolific.world import once_each
from turkseq.daemon.recruiting import own_presence
from turkseq.market.study_registry import StudyRegistry

PERSON = "5f" * 12


@pytest.fixture
def job(world):
    spec = once_each(items=4, instructions="Kittens are <b>cats</b>.")
    loaded = world.load(replace(spec, prolific=replace(spec.prolific, description="Pets & <i>more</i>")), 40)
    world.step()
    return loaded


@pytest.fixture
def place(world, job):
    return world.stub.take(PERSON)


@pytest.fixture
def browser(world):
    return world.site.test_client()


def start(browser, place):
    browser.get(place.link)
    browser.post("/sitting", data={"consent": "yes"})
    return browser.post("/work", json={}).json


def answer(browser, reply, fields):
    return browser.post("/work", json={"answer": {"assignment": reply["holding"][0], "fields": fields}})


def label(browser, reply, count):
    for _ in range(count):
        reply = answer(browser, reply, {"label": ["cat"]}).json
    return reply


def test_consent_comes_before_any_item_and_the_code_after_the_last(world, browser, place):
    code = place.study.fields["completion_codes"][0]["code"]
    page = browser.get(place.link, follow_redirects=True).text
    assert "pays 2.00 USD" in page
    assert page.count("finish early on full pay") == 1
    assert "Kittens are &lt;b&gt;cats" in page
    assert place.study.fields["description"].startswith("<p>Pets &amp; &lt;i&gt;more")
    assert browser.post("/work", json={}).json["items"] == []

    reply = label(browser, start(browser, place), 3)
    assert (reply["over"], len(reply["holding"])) == (False, 1)
    assert code not in page + browser.get("/sitting", follow_redirects=True).text
    reply = label(browser, reply, 1)
    assert (reply["over"], reply["holding"]) == (True, [])
    assert f"submissions/complete?cc={code}" in browser.get("/", follow_redirects=True).text


@pytest.mark.parametrize("fault", ["participant", "study", "submission", "placeholder", "returned", "path"])
def test_a_link_that_prolific_does_not_vouch_for_signs_nobody_in(world, browser, place, fault):
    old, new = {
        "participant": (PERSON, "6e" * 12),
        "study": (place.study.id, "7d" * 12),
        "submission": (place.id, "8c" * 12),
        "placeholder": (place.id, "{{%SESSION_ID%}}"),
        "path": (place.id, "../users/me"),
    }.get(fault, ("", ""))
    if fault == "returned":
        world.stub.give_up(place)
    refusal = browser.get(place.link.replace(old, new))
    assert (refusal.status_code, "nothing is earned or lost" in refusal.text) == (403, True)
    assert browser.post("/work", json={}).status_code == 403
    assert world.link.registry.sittings(place.study.id) == []


def test_an_outage_holds_up_a_newcomer_but_not_a_reload(world, browser, place):
    label(browser, start(browser, place), 2)
    world.stub.mishap = lambda name: "unreachable"
    newcomer = world.site.test_client().get(world.stub.take("6e" * 12).link)
    assert (newcomer.status_code, "Reload" in newcomer.text) == (503, True)
    elsewhere = world.site.test_client()
    assert "of 4 labelled" in elsewhere.get(place.link, follow_redirects=True).text
    assert elsewhere.post("/work", json={}).json["labels"] == 2


def test_declining_is_final_and_shows_no_code(world, browser, place):
    browser.get(place.link)
    assert browser.post("/sitting").status_code == 400
    assert "return the study" in browser.post("/sitting", data={"consent": "no"}, follow_redirects=True).text
    assert start(browser, place)["items"] == []
    assert "completion code" not in browser.get("/sitting").text


def test_late_answers_fill_a_sitting_and_never_overfill_it(world, browser, place):
    late = start(browser, place)["holding"]
    browser.post("/work/leave", json={})
    others = world.market.register()
    taken = [world.market.accept(others, hit) for hit in world.market.available(others, 3)]
    reply = browser.post("/work", json={"tab": "new"}).json
    for assignment in taken:
        world.market.give_back(others, assignment)
    sent = [answer(browser, {"holding": [each]}, {"label": ["cat"]}) for each in (*late, *reply["holding"])]
    assert [each.status_code for each in sent] == [200] * 4 + [409] * 2
    assert sum(hit.pending for hit in world.market.books().hits) == 0


def test_items_cannot_be_skipped(browser, place):
    reply = start(browser, place)
    assert answer(browser, reply, None).status_code == 422
    assert browser.post("/work", json={}).json["holding"] == reply["holding"]


def test_a_participant_sees_only_their_own_job_and_counts_as_present_only_there(world, browser):
    other = world.add(fixed(1, name="birds", question="Which bird?"), record(30, [0.9]))
    world.daemon.cycle()
    job = world.load(once_each(), 2)
    world.daemon.cycle()
    reply = start(browser, world.stub.take(PERSON))
    assert [item["title"] for item in reply["items"]] == ["Cat or dog?"] * 2
    ctx, presence = world.daemon.ctx, world.flow.attendance.presence()
    assert [len(own_presence(ctx, each, presence).idle) for each in (job, other)] == [1, 0]


def test_a_place_given_up_on_prolific_takes_no_more_labels(world, job, browser, place):
    reply = label(browser, start(browser, place), 1)
    world.stub.give_up(place)
    world.step()
    assert answer(browser, reply, {"label": ["cat"]}).status_code == 409
    assert "1 of 4 items, and are owed that share" in browser.get("/", follow_redirects=True).text
    assert world.payer(job).debts() == {place.id: 50}


def test_a_second_sitting_starts_from_nothing_and_retires_the_first_link(world, browser, place):
    label(browser, start(browser, place), 4)
    world.stub.complete(place)
    reply = start(browser, world.stub.take(PERSON))
    assert (reply["labels"], len(reply["items"])) == (0, 3)
    assert browser.get(place.link).status_code == 403
    assert [(s.labels, s.ending) for s in StudyRegistry(world.market).sittings(place.study.id)] == [
        (4, "full"),
        (0, None),
    ]


def test_someone_who_comes_back_to_nothing_is_not_paid_again(world, browser):
    job = world.load(once_each(items=4, overlap=3), 4)
    world.step()
    label(browser, start(browser, first := world.stub.take(PERSON)), 4)
    world.stub.complete(first)
    world.step()
    second = world.stub.take(PERSON)
    assert "this visit is not paid" in browser.get(second.link, follow_redirects=True).text
    reply = start(browser, second)
    assert (reply["items"], "unpaid" in reply["standing"]["text"]) == ([], True)
    world.step()
    assert "return the study" in browser.get("/sitting").text
    world.stub.complete(second)
    world.step()
    assert (second.status, world.job(job).paid) == ("AWAITING REVIEW", 280)
