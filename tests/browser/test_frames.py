"""A requester's own page, in the labelling page's frame."""

import pytest
from flask import Blueprint
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browser.helpers import AWKWARD, eventually, nudge
from tests.market.helpers import SPEC, external_question, generated, html_question, post
from turkseq.base.settings import Settings
from turkseq.jobfile.spec import Item
from turkseq.market.market import Market
from turkseq.market.server import serving
from turkseq.mturk.page import read_description
from turkseq.mturk.question import render_question

RADIOS = "".join(
    f'<label><input type="radio" name="label" value="{c}">{c}</label>' for c in SPEC.questions[0].classes
)
FORM = f"""<!DOCTYPE html><form method="post" action="https://www.mturk.com/mturk/externalSubmit">
    {RADIOS}<input name="why" aria-label="Why"><button>Send</button></form>
    <script>onkeydown = (event) => {{
        if (event.key === "2") {{ document.forms[0].label.value = "dog"; document.forms[0].submit(); }}
    }}</script>"""


def loaded(page):
    """The frame on show, once its scripts have run and it has the keys."""
    frame = page.frame_locator("iframe")
    expect(page.locator("iframe")).to_be_focused()
    return frame


def test_every_kind_of_requesters_page_submits_from_its_sandbox(stage, visit):
    as_on_amazon = generated(AWKWARD).replace(' data-turkseq="2"', "")
    assert read_description(as_on_amazon) is None
    classic = (
        '<script src="https://s3.amazonaws.com/mturk-public/externalHIT_v1.js"></script>'
        '<form id="mturk_form" method="post" action="https://www.mturk.com/mturk/externalSubmit">'
        f'<input type="hidden" id="assignmentId" name="assignmentId"><p>${{text}}</p>{RADIOS}'
        "<button>Submit</button></form><script>turkSetAssignmentID()</script>"
    )
    crowd = (
        '<script src="https://assets.crowd.aws/crowd-html-elements.js"></script><crowd-form>{}</crowd-form>'
    )
    classifier = (
        """<crowd-classifier name="label" categories="['cat', 'dog']" header="Which?">"""
        "<classification-target>${text}</classification-target></crowd-classifier>"
    )
    templates = [f"<p>${{text}}</p>{RADIOS}", classic, crowd.format(f"<p>${{text}}</p>{RADIOS}")]
    questions = [
        render_question(replace(SPEC, template=template), Item("1", {"text": AWKWARD}))
        for template in (*templates, crowd.format(classifier))
    ]
    for question in (as_on_amazon, *questions):
        post(stage.client, Question=question)
    page = visit(stage.link)
    for done in range(5):
        eventually(lambda: len(stage.labels()), done)
        expect(page.locator("#note")).to_have_text("Your answers are saved." if done else "")
        frame = loaded(page)
        expect(frame.get_by_text(AWKWARD)).to_be_visible()
        for private in ("document.cookie", "parent.document.title"):
            peek = f"() => {{ try {{ {private} }} catch (error) {{ return error.name }} }}"
            assert frame.locator("body").evaluate(peek) == "SecurityError"
        if done < 4:
            frame.get_by_label("dog").check()
        frame.get_by_role("button", name="Submit" if done < 4 else "dog").click()
    expect(page.locator("#rest h1")).to_have_text("Waiting for the next item")
    assert stage.labels() == ["dog"] * 5


def test_a_form_outlasts_a_blank_submit_an_outage_and_its_time_limit_and_can_be_corrected(stage, visit):
    post(stage.client, Question=html_question(FORM))
    page = visit(stage.link)
    frame = loaded(page)
    expect(page.get_by_role("timer")).to_contain_text(" left")
    frame.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("The form was blank")
    frame.get_by_label("Why").fill("It barks.")
    stage.clock.advance(601)
    nudge(page)
    expect(page.get_by_role("timer")).to_contain_text("Time is up")
    eventually(stage.pending, 0)
    stage.stop()
    frame.get_by_label("dog").check()
    frame.get_by_role("button").click()
    expect(page.locator("#note")).to_contain_text("1 answer is not saved yet")
    expect(frame.get_by_label("Why")).to_have_value("It barks.")
    stage.start()
    expect(page.locator("#note")).to_have_text("Your answers are saved.")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert stage.labels() == ["dog"]

    stage.venue.on_activity(lambda: None)
    page.get_by_role("button", name="Your work").click()
    page.get_by_role("button", name="Change").click()
    loaded(page).get_by_label("cat").check()
    frame.get_by_role("button").click()
    eventually(stage.labels, ["cat"])


def test_a_form_has_the_keys_at_once_and_two_caught_together_answer_once(stage, visit):
    for _ in range(2):
        post(stage.client, Question=html_question(FORM))
    page = visit(stage.link)
    loaded(page)
    page.keyboard.type("22")
    expect(page.locator("#note")).to_have_text("Your answers are saved.")
    loaded(page)
    assert stage.labels() == ["dog"]


@pytest.mark.parametrize("path", ["mturk/externalSubmit", "/mturk/externalSubmit"])
def test_an_external_question_keeps_its_query_and_submits(stage, visit, tmp_path, path):
    routes = Blueprint("requester", __name__)

    @routes.get("/task")
    def task():
        script = f"""const q = new URLSearchParams(location.search), f = document.forms[0];
            f.action = new URL("{path}", q.get("turkSubmitTo"));
            f.assignmentId.value = q.get("assignmentId"); f.label.value = q.get("pet");"""
        form = (
            '<form method="post"><input name="assignmentId"><input name="label"><button>Send</button></form>'
        )
        return f"{form}<script>{script}</script>", {"Content-Security-Policy": ""}

    with serving(Market(None), Settings(home=tmp_path, port=0), [routes]) as elsewhere:
        post(stage.client, Question=external_question(f"{elsewhere.url}/task?pet=dog"))
        page = visit(stage.link)
        frame = loaded(page)
        stage.stop()
        nudge(page)
        expect(page.locator("#note")).to_contain_text("Wait before you submit")
        stage.start()
        stage.clock.advance(601)
        expect(page.get_by_role("timer")).to_contain_text("Time is up")
        frame.get_by_role("button").click()
        expect(page.locator("#labels")).to_have_text("1")
    assert stage.labels() == ["dog"]
