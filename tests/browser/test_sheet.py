import json
from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.browser.helpers import LAPTOP, PHONE, settled
from tests.results.comparison import run_comparison
from turkseq.api import Home
from turkseq.replay.world import World

JOB = """name = "j"
items = "items.csv"
show = {show}
history = "votes.csv"
question = "Which?"
classes = {classes}
reward = 0
"""
TEXTS = {"007": "</script><i>", 'a""b': "x", "c": "y", "d": "z"}


@pytest.fixture
def hand_out(turkseq, monkeypatch):
    """Writes sample.html for a job in which one person gave every item the first class."""
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")

    def write(classes=("-1", "<b>+1"), cells=TEXTS, column="text", command="audit"):
        Path("items.csv").write_text(f"id,{column}\n" + "".join(f'"{n}","{cells[n]}"\n' for n in cells))
        Path("votes.csv").write_text(
            "task,worker,label\n" + "".join(f'"{n}",w,{classes[0]}\n' for n in cells)
        )
        Path("job.toml").write_text(JOB.format(show=json.dumps([column]), classes=json.dumps(classes)))
        turkseq("add", "job.toml")
        turkseq("pause", "j")
        assert "--answers sample-answers.jsonl" in turkseq(command, "j", "-o", "sample.html").stdout

    return write


@pytest.fixture
def browser(chromium):
    """Opens the sheet in a new tab of one profile. A script error or any request for the network fails."""
    troubles = []

    def open_tab(device=LAPTOP, script=""):
        page = context.new_page()
        page.set_viewport_size(device["viewport"])
        page.add_init_script(script)
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: request.url.startswith("http") and troubles.append(request.url))
        page.goto(Path("sample.html").resolve().as_uri())
        return page

    with chromium.new_context() as context:
        yield open_tab
    assert troubles == []


def press(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").first.click()
    download.value.save_as(download.value.suggested_filename)
    return [json.loads(line)["label"] for line in Path("sample-answers.jsonl").read_text().splitlines()]


def test_an_expert_answers_an_audit_by_keyboard(turkseq, hand_out, browser):
    hand_out(["no", "<b>yes"])
    page = browser()
    expect(page.get_by_text("The crowd")).to_have_count(0)
    seen = [page.locator("#item").inner_text()]
    for key in "121":
        press(page, key)
        page.reload()
        seen.append(page.locator("#item").inner_text())
    assert sorted(seen) == sorted(TEXTS.values())
    expect(page.get_by_role("status")).to_have_text("3 of 4 answered")
    press(page, "1")
    expect(page.get_by_role("heading", name="Every item is answered")).to_be_focused()
    page.keyboard.press("Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    download.value.save_as("answers.jsonl")

    assert "turkseq audit j" in turkseq("review", "j", "--answers", "answers.jsonl", code=2).output
    audit = json.loads(turkseq("audit", "j", "--answers", "answers.jsonl", "--json").stdout)["audit"]
    assert (audit["checked"], audit["wrong"], audit["blind"]) == (4, 1, True)


def test_only_a_class_answers_and_an_answer_can_be_changed_or_cleared(hand_out, browser):
    hand_out(["no", "yes"])
    page = browser()
    press(page, "ArrowDown", "ArrowUp", "Space", "Enter")
    expect(page.get_by_role("status")).to_have_text("0 of 4 answered")
    page.get_by_role("button", name="yes").click()
    press(page, "Space", "1", "1")
    assert saved(page) == ["yes", "no", "no", None]

    press(page, "ArrowLeft")
    expect(page.locator(".options [aria-pressed=true]")).to_contain_text("no")
    press(page, "Delete")
    page.get_by_label("Go to an item").select_option(label="Item 2: no")
    press(page, "2", "ArrowRight", "ArrowRight")
    expect(page.get_by_role("heading", name="You left 2 unanswered")).to_be_visible()
    assert saved(page) == ["yes", "yes", None, None]


@pytest.mark.parametrize(
    ("classes", "keys", "labels"),
    [(list("01234"), "0413", list("0413")), (list("αβγδεζηθικλμ"), "190w", list("αικμ"))],
)
def test_every_class_has_a_key_and_digits_have_their_own(hand_out, browser, classes, keys, labels):
    hand_out(classes)
    page = browser()
    press(page, *keys)
    assert saved(page) == labels


def test_two_tabs_add_to_each_other(hand_out, browser):
    hand_out(["no", "yes"])
    first, second = browser(), browser()
    press(first, "1", "1")
    expect(second.get_by_role("status")).to_have_text("2 of 4 answered")
    press(second, "ArrowRight", "ArrowRight", "2")
    expect(first.get_by_role("status")).to_have_text("3 of 4 answered")
    assert saved(first) == saved(second) == ["no", "no", "yes", None]


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(hand_out, browser):
    hand_out(["no", "yes"])
    page = browser(script="Object.defineProperty(window, 'localStorage', {get() { throw new Error(); }})")
    press(page, "2", "1")
    expect(page.locator("header").get_by_role("alert")).to_contain_text("cannot keep your answers")
    assert saved(page) == ["yes", "no", None, None]


def test_a_tall_item_opens_at_its_start(hand_out, browser):
    hand_out(["no", "yes"], {name: "A line.\n" * 200 + name for name in "ab"})
    page = browser()
    expect(settled(page).locator("#item")).to_have_js_property("scrollTop", 0)
    page.locator("#item").evaluate("item => item.scrollTo(0, 4000)")
    press(page, "1")
    expect(settled(page).locator("#item")).to_have_js_property("scrollTop", 0)


def test_photos_are_shrunk(hand_out, browser):
    grain = np.random.default_rng(0).integers(100, 140, (3000, 4000, 3), np.uint8)
    Image.fromarray(grain).save("photo.jpg", quality=90)
    hand_out(cells={"a": "photo.jpg"}, column="image")
    assert Path("sample.html").stat().st_size < Path("photo.jpg").stat().st_size / 8
    expect(settled(browser()).locator("img")).to_have_js_property("naturalWidth", 1633)


@pytest.mark.parametrize(("device", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_a_review_shows_the_crowd_and_axe_finds_nothing(hand_out, browser, device, scheme):
    hand_out(["no", "yes"], command="review")
    page = browser(device)
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    expect(settled(page).locator("#item")).to_contain_text("\u2068no\u2069 \u00d71")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert Axe().run(page).response["violations"] == []
    page.get_by_label("Go to an item").select_option(label="The end")
    assert Axe().run(page).response["violations"] == []


def test_an_expert_answers_several_questions_on_shuffled_sides(turkseq, browser):
    with World(home=Path("home")) as world:
        run_comparison(world, 8)
    turkseq("audit", "j", "-o", "sample.html")
    assert not any(f'"{word}"' in Path("sample.html").read_text() for word in ("by_one", "reason"))
    page, sides = browser(), set()
    for n in range(8):
        expect(page.get_by_role("status")).to_have_text(f"{n} of 8 answered")
        side = settled(page).locator(".field:has(strong) > h2").inner_text()  # that of the column "one"
        sides.add(side)
        for question, name in enumerate([side, "4", "no", "fraud", "leak"]):
            options = page.locator(".question").nth(min(question, 3)).locator(".options")
            options.get_by_role("button", name=name, exact=True).click()
        page.locator("#submit").click()
    assert sides == {"A", "B"}
    page.reload()
    page.get_by_role("button", name="Back to the items").click()
    expect(page.locator(".options [aria-pressed=true]")).to_have_count(5)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").first.click()
    download.value.save_as("answers.jsonl")
    turkseq("audit", "j", "--answers", "answers.jsonl")
    labels = Home("home").job("j").results().labels.values()
    assert all(
        each == {"better": "one", "hard": 4, "safe": "no", "harms": ["fraud", "leak"]} for each in labels
    )
