"""The labelling page against the market alone: answering, and what the page says."""

import wave

import pytest
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect

from tests.browser.helpers import AWKWARD, LAPTOP, PHONE, eventually, nudge, press, serious_faults, settled
from tests.market.helpers import SPEC, new_qualification, notice, post, requiring
from turkseq.jobfile.spec import Item
from turkseq.market import people
from turkseq.market.side_channel import MarketSideChannel
from turkseq.mturk.question import render_question
from turkseq.questions.choice import one_choice


def test_keys_answer_undo_skip_and_flag(stage, visit):
    page = visit(stage.link)
    expect(page.get_by_role("heading")).to_have_text("Waiting for the next item")
    stage.post(AWKWARD, "two", "three", "four", "five", "six", "seven")
    press(page, "1", AWKWARD)
    page.keyboard.press("z")
    press(page, "2", AWKWARD)
    press(page, "s", "two")
    press(page, "c", "three")
    press(page, "b", "four")
    press(page, "1", "five")
    expect(page.locator("#labels")).to_have_text("4")
    page.goto("about:blank")  # the last answer is still waiting for an undo
    eventually(stage.pending, 0)
    assert stage.labels() == ["dog", "cannot tell", "broken item", "cat"]


def test_the_page_pauses_when_time_runs_out(stage, visit):
    stage.post("one", AssignmentDurationInSeconds=45)
    page = visit(stage.link)
    expect(page.get_by_role("timer")).to_contain_text("0:")
    stage.clock.advance(46)
    nudge(page)
    expect(page.get_by_role("heading")).to_have_text("Paused")
    eventually(stage.pending, 0)
    page.keyboard.press("Enter")
    expect(page.locator("#item")).to_have_text("one")


def test_a_new_question_is_announced_and_stops_a_hand_in_its_rhythm(stage, visit):
    stage.post("one")
    other = replace(SPEC, questions=one_choice("Loud or quiet?", ("loud", "quiet")))
    post(stage.client, Question=render_question(other, Item("2", {"text": "two"})))
    page = settled(visit(stage.link))
    page.evaluate("""async () => {
        for (const key of "11") {
            dispatchEvent(new KeyboardEvent("keydown", { key }));
            await new Promise((resolve) => setTimeout(resolve, 500));
        }
    }""")
    expect(page.get_by_role("heading")).to_have_text("New question Loud or quiet?")
    expect(page.locator("#labels")).to_have_text("1")
    press(page, "1", "two")
    expect(page.locator("#labels")).to_have_text("2")


def test_the_page_says_why_there_is_no_work_and_how_far_the_job_is(stage, visit):
    job = new_qualification(stage.client)
    stage.venue.show_jobs([notice(job, items=2)])
    stage.post("one", "two", **requiring(job, "DoesNotExist"))
    page = visit(stage.link)
    press(page, "1", "one")
    press(page, "1", "two")
    nudge(page)
    expect(page.get_by_role("progressbar")).to_have_js_property("position", 1)
    expect(page.get_by_role("heading")).to_have_text("You have done your part")
    for state, heading in (("paused", "The job is paused"), ("finished", "The job is finished")):
        stage.venue.show_jobs([notice(job, state)])
        expect(page.get_by_role("heading")).to_have_text(heading)
    stage.stop()
    expect(page.get_by_role("heading")).to_have_text("The site cannot be reached")


def test_answers_are_commented_on_and_corrected_and_their_fate_is_shown(stage, visit):
    job = new_qualification(stage.client)
    stage.venue.on_activity(lambda: None)
    stage.venue.show_jobs([notice(job)])
    MarketSideChannel(stage.market).name_currencies({job: "EUR"})
    stage.post(AWKWARD, "two", "three", "four", **requiring(job, "DoesNotExist"))
    page = visit(stage.link)
    press(page, "m", AWKWARD)
    page.keyboard.type("1 <b>odd</b> cat\n")
    for shown in (AWKWARD, "two", "three"):
        press(page, "1", shown)
    nudge(page)
    eventually(stage.labels, ["cat"] * 3)
    first, _, third, _ = stage.market.books().assignments
    stage.client.approve_assignment(AssignmentId=first.id)
    stage.client.reject_assignment(AssignmentId=third.id, RequesterFeedback="Not a <pet>.")

    page.get_by_role("button", name="Your work").click()
    expect(page.get_by_role("cell")).to_have_text(["0.05 EUR", "0.00 EUR", "0.05 EUR", "0.05 EUR"])
    entries = page.get_by_role("listitem")
    expect(entries.first).to_contain_text("Rejected: Not a <pet>.")
    expect(entries.first.get_by_role("button")).to_have_count(0)
    entries.nth(1).get_by_role("button", name="Comment").click()
    page.keyboard.type("late\n")
    page.get_by_role("button", name="Your work").click()
    expect(entries.nth(1)).to_contain_text("Your comment: late")
    entries.last.get_by_role("button", name="Change").click()
    expect(page.locator(".options [aria-pressed=true]")).to_contain_text("cat")
    press(page, "2", AWKWARD)
    expect(page.locator("#item")).to_have_text("four")
    nudge(page)
    eventually(stage.choices, [((1,), None, "1 <b>odd</b> cat"), ((0,), None, "late"), ((0,), None, "")])
    expect(page.locator("header")).to_contain_text("3 labelled 0.05 EUR earned")


def test_a_slow_image_says_so_takes_no_vote_and_outlasts_a_dropped_request(stage, visit):
    picture = f"/media/{'b' * 64}.png"
    (stage.home / "media").mkdir()
    Image.new("RGBA", (30, 20)).save(f"{stage.home}{picture}")
    page, requests = visit(stage.link), []
    page.route(f"**{picture}", lambda route: requests.append(route))
    spec = replace(SPEC, shown={"picture": "image"})
    post(stage.client, Question=render_question(spec, Item("1", {"picture": picture})))
    expect(page.get_by_role("button", name="Broken item")).to_be_enabled()
    page.keyboard.press("1")
    expect(page.locator("#item")).to_have_text("Loading the image…")
    with page.expect_request(f"**{picture}"):
        requests.pop().abort()
    expect(page.locator("#item")).to_have_text("Loading the image…")
    requests.pop().continue_()
    expect(settled(page).locator("#item img")).to_be_visible()
    expect(page.locator("#labels")).to_have_text("0")


def test_a_phone_shows_every_class_without_scrolling_sideways(stage, visit):
    spec = replace(
        SPEC,
        questions=one_choice("Which?", tuple(f"class number {n}" for n in range(8))),
        instructions="Read this. " * 20,
    )
    post(stage.client, Question=render_question(spec, Item("1", {"text": "x" * 3000})))
    page = visit(stage.link, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    for name in (*spec.questions[0].classes, "Cannot tell", "Skip"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="class number 7").tap()
    expect(page.locator("#note")).to_contain_text("class number 7")


def test_a_sound_is_loaded_and_a_missing_image_says_so(stage, visit):
    sound, picture = f"/media/{'a' * 64}.wav", f"/media/{'b' * 64}.png"
    (stage.home / "media").mkdir()
    with wave.open(f"{stage.home}{sound}", "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))
    spec = replace(SPEC, shown={"sound": "audio", "picture": "image"})
    post(stage.client, Question=render_question(spec, Item("1", {"sound": sound, "picture": picture})))
    page = visit(stage.link)
    expect(page.locator("#item")).to_contain_text("The image did not load")
    expect(page.locator("audio")).to_have_js_property("duration", 2)
    page.keyboard.press("p")
    expect(page.locator("audio")).to_have_js_property("paused", False)


def test_a_requesters_message_is_shown_as_text(stage, visit):
    post(stage.client)
    page = visit(stage.link)
    with stage.market.transaction() as state:
        people.send_message(state, people.find_annotator(state, "alice").id, "Hello", AWKWARD)
    page.reload()
    page.get_by_role("button", name="Messages").click()
    expect(page.get_by_role("dialog")).to_contain_text(AWKWARD)


@pytest.mark.parametrize("device", [LAPTOP, PHONE | {"color_scheme": "dark"}], ids=["laptop", "dark phone"])
def test_axe_finds_nothing_serious_and_no_button_is_covered(stage, visit, device):
    spec = replace(
        SPEC,
        questions=one_choice("Which?", tuple(f"class {n + 10}" for n in range(30))),
        instructions="Read this. " * 200,
    )
    for _ in range(2):
        post(stage.client, Question=render_question(spec, Item("1", {"text": "word " * 900})))
    stage.venue.on_activity(lambda: None)
    page = settled(visit(stage.link, reduced_motion="reduce", **device))
    for name in ("Cannot tell", "Skip", "Comment"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="class 39").click()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Your work").click()
    expect(page.get_by_role("listitem")).to_contain_text("class 39")
    assert serious_faults(page) == []
