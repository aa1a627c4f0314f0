"""The item form by itself, in a page with no server, as the expert's sheet has it."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.helpers import LAPTOP, PHONE, SIDEWAYS, settled
from turkseq.market.site.bundle import form_script, form_style
from turkseq.mturk.description import Description, Field
from turkseq.questions.choice import one_choice

SET_UP = """(items) => {
    window.answers = [];
    const next = (said) => { answers.push(said); form.show(items[answers.length % items.length]); };
    const form = new ItemForm(document.querySelector("main"), (_, name) => next(name));
    form.answerAction("Cannot tell", ["C"], () => next("cannot tell"));
    form.answerAction("Broken item", ["B"], () => next("broken item"));
    form.show(items[0]);
}"""
ANIMALS = [f"animal number {n + 10}" for n in range(29)] + ["zèbre"]


def text(value):
    return Field("text", "text", value)


def picture(width, height):
    file = io.BytesIO()
    Image.new("RGBA", (width, height)).save(file, "PNG")
    value = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return Field("photo", "image", value)


@pytest.fixture
def form(visit):
    def opened(classes=("cat", "dog"), field=None, instructions="", device=LAPTOP):
        page = visit("about:blank", **device)
        page.set_content(
            '<!DOCTYPE html><meta name="viewport" content="width=device-width">'
            f'<style>{form_style()}</style><body class="item-page"><main></main><footer>The end</footer>'
            f"<script>{form_script()}</script>"
        )
        fields = [field or text(f"item {n}") for n in range(2)]
        items = [Description(instructions, (each,), one_choice("Which?", classes)) for each in fields]
        page.evaluate(SET_UP, [item.as_json() for item in items])
        return settled(page)

    return opened


def answers_to(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)
    return page.evaluate("answers")


def test_a_double_click_caught_keys_and_space_answer_once(form):
    page = form()
    page.get_by_role("button", name="dog").dblclick()
    assert answers_to(page, "Space", "Enter", "ArrowDown") == ["dog"]
    page.evaluate("for (const key of '12c') dispatchEvent(new KeyboardEvent('keydown', { key }))")
    assert page.evaluate("answers") == ["dog", "cat"]


@pytest.mark.parametrize(
    ("classes", "keys", "wanted"),
    [
        (["A", "B"], "ba12c", ["B", "A", "A", "B", "cannot tell"]),
        (["Answer A", "Answer B", "tie"], "b3", ["Answer B", "tie"]),
        (["0", "1", "2", "3", "4"], "045", ["0", "4"]),
        (["5 stars", "1 star", "no stars"], "12", ["1 star", "no stars"]),
        (["I agree", "I disagree"], "i2", ["I disagree"]),
        (ANIMALS, "0q", [ANIMALS[9], ANIMALS[10]]),
    ],
)
def test_a_key_never_contradicts_a_class_name(form, classes, keys, wanted):
    assert answers_to(form(classes), *keys) == wanted


def test_an_action_whose_key_a_class_took_shows_its_new_one(form):
    page = form(["A", "B"])
    key = page.get_by_role("button", name="Broken item").locator("kbd").inner_text()
    assert answers_to(page, key) == ["broken item"]


def test_keys_work_on_russian_and_french_layouts(form):
    page = form()
    for key, code in (("\N{CYRILLIC SMALL LETTER ES}", "KeyC"), ("é", "Digit2")):
        settled(page).evaluate(
            "(press) => dispatchEvent(new KeyboardEvent('keydown', press))", {"key": key, "code": code}
        )
    assert page.evaluate("answers") == ["cannot tell", "dog"]


def test_many_classes_are_searched_and_typing_presses_no_key(form):
    page = form(ANIMALS)
    page.keyboard.type("/zeb\n")
    settled(page).keyboard.type("c\n")  # matches nothing
    page.keyboard.press("Backspace")
    page.keyboard.type("number 2")
    assert answers_to(page, "ArrowDown", "Enter", "Escape", "1") == ["zèbre", ANIMALS[11], ANIMALS[0]]


@pytest.mark.parametrize("device", [LAPTOP, PHONE, SIDEWAYS], ids=["laptop", "phone", "sideways"])
def test_everything_is_in_reach_with_many_classes_and_long_instructions(form, device):
    page = form(ANIMALS, picture(900, 1200), "Read this with care. " * 100, device)
    for part in ("img", ".search", "#actions", "footer"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="zèbre").click()
    assert page.evaluate("answers") == ["zèbre"]
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]


def test_a_long_item_scrolls_by_keyboard_and_the_next_starts_at_its_top(form):
    page = form(field=text("line\n" * 200))
    page.keyboard.press("End")
    page.wait_for_function("item.scrollTop + item.clientHeight >= item.scrollHeight - 1")
    page.keyboard.press("1")
    settled(page).keyboard.press("End")
    page.keyboard.press("1")  # while it is still scrolling
    assert settled(page).evaluate("[item.scrollTop, answers.length]") == [0, 2]


def test_zoom_keeps_the_clicked_spot_under_the_pointer(form):
    page = form(field=picture(3000, 2000))
    before = page.locator("img").bounding_box()
    x, y = round(before["x"] + 0.7 * before["width"]), round(before["y"] + 0.6 * before["height"])
    page.mouse.click(x, y)
    after = page.locator("img").bounding_box()
    assert after["width"] > 2 * before["width"]
    spot = (x - after["x"]) / after["width"], (y - after["y"]) / after["height"]
    assert spot == pytest.approx((0.7, 0.6), abs=0.01)
