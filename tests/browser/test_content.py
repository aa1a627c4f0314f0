"""Items that are more than text, on the site and in the plain page that any other market shows."""

import base64
import json
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import LAPTOP, PHONE, serious_faults, settled
from tests.mturk.forms import COMPARISON, SURE, TOPIC, asking, pair
from turkseq.jobfile.media import Media
from turkseq.market.questions import read_page
from turkseq.market.site.bundle import form_script, form_style
from turkseq.mturk.description import describe
from turkseq.mturk.question import render_question

ACTIVE = '<img src="https://a.example/b.png" onerror="ran = 1"><script>ran = 1</script>'
ACTIVE += " ![c](https://a.example/c.png)"
RICH = {"talk": "chat", "notes": "markdown", "patch": "code", "page": "html"}
CELLS = {
    "talk": json.dumps([{"role": "user", "content": ACTIVE}, {"role": "assistant", "content": "**No**"}]),
    "notes": f"|{' heading |' * 12}\n|{'-|' * 12}\n\n"
    f"```js\nlet a = 'b' // c\n```\n[more](https://a.example) {ACTIVE}",
    "patch": f"def f(): return {'1 + ' * 80}2 # {ACTIVE}",
    "page": f'<span style="background-color: yellow; position: fixed">Marked</span>{ACTIVE}',
}
RECORD_A_VIDEO = """async () => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 48 });
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm;codecs=vp8" });
    const paint = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 64 * Math.random(), 48), 20);
    const parts = [];
    recorder.ondataavailable = ({ data }) => {
        parts.push(data);
        if (recorder.state == "recording" && new Blob(parts).size > 300) recorder.stop();
    };
    recorder.start(100);
    await new Promise((resolve) => (recorder.onstop = resolve));
    clearInterval(paint);
    return btoa(String.fromCharCode(...new Uint8Array(await new Blob(parts).arrayBuffer())));
}"""


@pytest.mark.parametrize("device", [LAPTOP, PHONE | {"color_scheme": "dark"}], ids=["laptop", "dark phone"])
def test_rich_columns_are_legible_and_run_and_load_nothing(stage, visit, device):
    spec = asking(TOPIC, shown=RICH, languages={"patch": "python"}, side_by_side=(("notes", "patch"),))
    stage.post_items(spec, pair(**CELLS))
    page = settled(visit(stage.link, **device))
    expect(page.locator(".turkseq-role")).to_have_text(["user", "assistant"])
    expect(page.locator(".turkseq-keyword")).to_have_text(["let", "def", "return"])
    expect(page.get_by_text("Marked")).to_have_css("background-color", "rgb(255, 255, 0)")
    expect(page.get_by_text("Marked")).to_have_css("position", "static")
    assert page.evaluate("[window.ran, item.scrollWidth - item.clientWidth]") == [None, 0]
    assert serious_faults(page) == []


def test_a_local_video_plays_and_is_served_in_ranges(stage, visit, tmp_path):
    page = visit(stage.link, **LAPTOP)
    (tmp_path / "clip.webm").write_bytes(base64.b64decode(page.evaluate(RECORD_A_VIDEO)))
    media = Media([tmp_path])
    link = media.link("clip.webm", tmp_path, "video")
    media.copy_to(stage.home)
    stage.post_items(asking(TOPIC, shown={"clip": "video"}), pair(clip=link))
    expect(page.locator("video")).to_have_js_property("videoWidth", 64)
    expect(page.locator("video")).to_be_in_viewport(ratio=0.99)
    part = page.request.get(stage.url + link, headers={"Range": "bytes=1-3"})
    assert (part.status, part.headers["content-type"], part.body()) == (206, "video/webm", b"\x45\xdf\xa3")


def test_a_form_that_is_only_to_be_read_marks_an_answer_and_takes_none(visit):
    page = visit("about:blank")
    page.set_content(f"<style>{form_style()}</style><main></main><script>{form_script()}</script>")
    item = describe(COMPARISON, pair().fields, blind=False).as_json()
    show = "(item) => new ItemForm(document.querySelector('main')).show(item, { better: ['second'] })"
    page.evaluate(show, item)
    page.keyboard.press("1")
    expect(page.get_by_role("button", pressed=True)).to_have_text("by_small", use_inner_text=True)
    expect(page.locator(".question")).to_have_count(5)
    expect(page.locator(":is(button, textarea):enabled:visible")).to_have_count(0)


def test_the_plain_page_shuffles_for_each_worker_and_posts_what_applies(visit):
    html = read_page(render_question(asking(*COMPARISON.questions, SURE), pair())).html
    page, market = visit("about:blank"), "http://127.0.0.1:8"
    page.route(f"{market}/**", lambda route: route.fulfill(body=html, content_type="text/html"))

    def letter_for(worker):
        page.goto(f"{market}/page?assignmentId=a1&hitId=h&workerId={worker}&turkSubmitTo={market}")
        return page.locator("section", has_text="Right").locator("h2").inner_text()

    workers = {letter_for(f"W{n}"): f"W{n}" for n in range(6)}
    for letter, other in ("AB", "BA"):
        assert letter_for(workers[letter]) == letter
        expect(page.locator("legend:visible b")).to_have_text(["A", "B"])
        expect(page.get_by_role("checkbox")).to_have_count(0)
        page.get_by_label(letter, exact=True).check()
        page.get_by_role("group", name=f"{letter}: How").get_by_label("5").check()
        page.get_by_role("group", name=f"{other}: How").get_by_label("2").check()
        page.get_by_role("combobox").select_option("70")
        assert not page.evaluate("document.forms[0].checkValidity()")
        for name in ("rude", "None of these", "long"):
            page.get_by_label(name).check()
        assert serious_faults(page) == []
        with page.expect_request("**/mturk/externalSubmit") as posted, page.expect_navigation():
            page.get_by_role("button", name="Submit").click()
        assert {name: value for name, (value,) in parse_qs(posted.value.post_data).items()} == {
            "assignmentId": "a1",
            "better": "first",
            "better-left": "first" if letter == "A" else "second",
            "help_1": "5",
            "help_2": "2",
            "faults": "long",
            "sure": "70",
        }
