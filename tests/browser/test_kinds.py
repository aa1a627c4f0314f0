"""Each kind of question on the worker site, alone and with others."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browser.helpers import LAPTOP, PHONE, eventually, nudge, serious_faults, settled
from tests.mturk.forms import BETTER, COMPARISON, FAULTS, SECRETS, SURE, TOPIC, WHY, asking, pair
from turkseq.mturk.answers import read_fields

STARS = replace(COMPARISON.questions[1], about=None)


def showing(page, prompt):
    expect(page.locator("#item")).to_contain_text(prompt)
    return settled(page)


def letter_of(page, text):
    return page.locator(".side-by-side > section", has_text=text).locator("> h2").inner_text()


def sent(stage, page):
    nudge(page)  # which ends the chance to undo
    eventually(lambda: bool(stage.stored()), True)
    return read_fields(stage.stored()[0])


def pressed(page):
    return page.locator(".question:visible [aria-pressed=true] bdi")


@pytest.mark.parametrize(
    ("questions", "keys", "fields"),
    [
        ([TOPIC], "1", {"topic": ["sums"]}),
        ([STARS], "4", {"help_1": ["4"]}),
        ([SURE], "075\n", {"sure": ["75"]}),
        ([FAULTS], "\n2413\n", {"faults": ["false|long"]}),
        ([replace(WHY, required=True), FAULTS], "\nso c|b\n124\n", {"why": ["so c|b"], "faults": ["(none)"]}),
    ],
    ids=["choice", "short scale", "long scale", "tags", "text"],
)
def test_each_kind_is_answered_by_keyboard(stage, visit, questions, keys, fields):
    stage.post_items(asking(*questions), pair())
    page = settled(visit(stage.link, **LAPTOP))
    assert serious_faults(page) == []
    page.keyboard.type(keys)
    assert sent(stage, page) == fields


def test_a_preference_takes_one_press_and_shows_both_sides_at_once(stage, visit):
    stage.post_items(asking(BETTER), pair(by_large="Right\n\n" * 99))
    page = settled(visit(stage.link, **LAPTOP, color_scheme="dark"))
    left, right = (column.bounding_box() for column in page.locator(".side-by-side > section").all())
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    assert serious_faults(page) == []
    letter = letter_of(page, "Wrong")
    page.keyboard.press(letter.lower())
    assert sent(stage, page) == {
        "better": ["second"],
        "better-left": ["second" if letter == "A" else "first"],
    }


def test_a_comparison_outlasts_a_reload_an_undo_and_an_outage_and_is_corrected(stage, visit):
    stage.post_items(COMPARISON, pair(1), pair(2))
    page = showing(visit(stage.link, **LAPTOP), "Sum 1")
    letter, faults = letter_of(page, "Right"), page.get_by_role("group", name="What is wrong?")
    stars = "52" if letter == "A" else "25"
    expect(faults).to_be_hidden()
    page.keyboard.type(f"{letter.lower()}{stars}13\nIt adds")
    assert serious_faults(page) == []
    assert [secret for secret in SECRETS if secret in page.content()] == []

    page.reload()
    expect(pressed(showing(page, "Sum 1"))).to_have_text([letter, *stars, "false", "long"])
    stage.stop()
    page.keyboard.type("\n\n\n\n")
    page.keyboard.press("End")
    page.keyboard.type(" up\n")
    expect(pressed(showing(page, "Sum 2"))).to_have_count(0)
    page.keyboard.press("z")
    expect(showing(page, "Sum 1").get_by_role("textbox")).to_have_value("It adds up")
    assert letter_of(page, "Right") == letter
    page.keyboard.press("Control+Enter")
    showing(page, "Sum 2")
    stage.start()
    stage.venue.on_activity(lambda: None)  # only a daemon learns of a correction
    sides = {"better-left": ["first" if letter == "A" else "second"], "help_1": ["5"], "help_2": ["2"]}
    assert sent(stage, page) == sides | {"better": ["first"], "faults": ["false|long"], "why": ["It adds up"]}

    page.get_by_role("button", name="Your work").click()
    page.get_by_role("button", name="Change").click()
    expect(pressed(showing(page, "Sum 1"))).to_have_text([letter, *stars, "false", "long"])
    page.keyboard.press("2")  # a tie
    expect(faults).to_be_hidden()
    page.keyboard.press("Control+Enter")
    nudge(page)
    eventually(lambda: read_fields(stage.stored()[0]), sides | {"better": ["tie"], "why": ["It adds up"]})


def test_on_a_phone_each_side_is_a_tap_away_and_a_gap_in_the_form_is_pointed_out(stage, visit):
    stage.post_items(asking(BETTER, SURE, WHY), pair(by_large="Right\n\n" * 50, by_small="Wrong\n\n" * 50))
    page = settled(visit(stage.link, **PHONE))
    for letter in "BA":
        page.get_by_role("button", name=f"Read {letter}").tap()
        expect(page.get_by_role("heading", name=letter, exact=True)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Questions").tap()
    page.get_by_role("button", name="Tie").tap()
    page.get_by_role("textbox").fill("x" * 10_003)
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator(".fault")).to_contain_text(["", "from 0 to 100", "take out 3 of"])
    assert serious_faults(page) == []
    assert page.evaluate("task.scrollWidth") == PHONE["viewport"]["width"]
    page.get_by_role("slider").tap()
    page.get_by_role("textbox").fill("")
    page.get_by_role("button", name="Submit").tap()
    assert sent(stage, page).items() >= {"better": ["tie"], "sure": ["50"]}.items()


def test_a_half_filled_form_stays_on_show_when_its_time_is_up(stage, visit):
    stage.post_items(asking(TOPIC, WHY), pair())
    page = settled(visit(stage.link))
    page.keyboard.type("2slow")
    stage.clock.advance(700)
    nudge(page)
    expect(page.get_by_role("timer")).to_contain_text("Time is up")
    page.keyboard.type("ly\n")
    assert sent(stage, page) == {"topic": ["words"], "why": ["slowly"]}
