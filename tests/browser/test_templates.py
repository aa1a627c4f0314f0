"""Requesters' own templates, answered through the worker site."""

import json
from xml.etree.ElementTree import fromstring

import pytest
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect

from tests.browser.helpers import LAPTOP, PHONE, eventually
from tests.market.helpers import SPEC, html_question, post
from tests.mturk.forms import FAULTS, SURE, TOPIC, WHY
from turkseq.jobfile.spec import Item
from turkseq.jobfile.template import SITE_WIDGETS
from turkseq.mturk.answers import read_reply, read_written
from turkseq.mturk.question import render_question

RADIOS = "".join(
    f'<label><input type="radio" name="label" value="{c}">{c}</label>' for c in SPEC.questions[0].classes
)
BUTTONS = "".join(f'<button name="label" value="{c}">{c}</button>' for c in SPEC.questions[0].classes)
CLASSIFIER = """<crowd-{0} name="label" categories="['cat', 'dog']" header="Which?" {1}>{2}</crowd-{0}>"""
WHOLE_PAGE_RULES = ("document-title", "html-has-lang")  # which the page around the frame answers for
TARGET = "<classification-target>${text}</classification-target>"


def crowd(inner):
    return f'<script src="https://assets.crowd.aws/crowd-html-elements.js"></script><crowd-form>{inner}</crowd-form>'


class Site:
    """Shows one page to the stage's worker, and reads back what they send."""

    def __init__(self, stage, visit):
        self.stage, self.visit, self.page = stage, visit, None

    def show(self, template, text="It purrs.", device=LAPTOP, **job):
        return self.show_question(
            render_question(replace(SPEC, template=template, **job), Item("1", {"text": text})), device
        )

    def show_question(self, question, device=LAPTOP):
        post(self.stage.client, Question=question)
        self.page = self.visit(self.stage.link, **device)
        frame = self.page.wait_for_selector("iframe").content_frame()
        frame.wait_for_url("**/frame/**")
        expect(self.page.locator("iframe")).to_be_focused()
        return frame

    def answers(self):
        return self.stage.stored()

    def answer(self):
        eventually(lambda: len(self.answers()), 1)
        return self.answers()[0]

    def choice(self):
        return read_reply(self.answer(), SPEC)

    def widgets(self):
        return json.loads(fromstring(self.answer()).findtext("{*}Answer/{*}FreeText"))[0]


@pytest.fixture
def site(stage, visit):
    return Site(stage, visit)


def press(frame, name):
    frame.get_by_role("button", name=name, exact=True).click()


def serious_faults(frame):
    violations = Axe().run(frame).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"]) for each in serious if each["id"] not in WHOLE_PAGE_RULES]


@pytest.mark.parametrize("wrap", [crowd, str], ids=["crowd-form", "no form"])
def test_the_pressed_button_is_recorded_and_enter_presses_none(site, wrap):
    frame = site.show(wrap('${text}<input name="why" aria-label="Why">' + BUTTONS))
    expect(frame.get_by_role("button", name="Submit")).to_have_count(0)
    frame.get_by_label("Why").press("Enter")
    press(frame, "dog")
    assert site.choice().labels == (1,)


def test_the_first_of_two_named_buttons_is_recorded_with_instructions_on_show(site):
    frame = site.show(crowd("${text}" + BUTTONS), instructions="Count <lions> as cats.")
    expect(frame.get_by_text("Count <lions> as cats.")).to_be_in_viewport()
    press(frame, "cat")
    assert site.choice().labels == (0,)


FILL = "document.getElementById('h').value = document.querySelector(':checked')?.value ?? ''"
UNNAMED = RADIOS.replace('name="label"', 'name="pet"') + '<input type="hidden" id="h" name="label">'
SEND = '<button type="button" id="go">Submit</button><script>go.onclick = () => {}.submit()</script>'
FORMS = {
    "no form": RADIOS,
    "no form, own button": RADIOS + '<input type="submit" value="Submit">',
    "no form, a button that plays": RADIOS
    + '<button id="play">Play</button><script>play.onclick = (e) => e.preventDefault()</script>',
    "no form, Amazon's names": RADIOS
    + '<script>turkGetParam("workerId"); onload = () => submitButton.form === mturk_form || fail()</script>',
    "no form, a button made later": RADIOS
    + '<p id="end"></p><script>onload = () => end.innerHTML = "<button>Submit</button>"</script>',
    "a button that is disabled once pressed": RADIOS
    + "<script>onsubmit = (event) => { event.submitter.disabled = true }</script>",
    "form with no button": f"<form>{RADIOS}</form>",
    "form sent by script": f"<form>{RADIOS}{SEND.format('document.forms[0]')}</form>",
    "hidden field filled on submit": UNNAMED
    + f'<script>onload = () => document.addEventListener("submit", () => {FILL})</script>',
    "blank default": '<input type="hidden" name="label">' + RADIOS,
    "crowd-form": crowd(RADIOS),
    "crowd-form around a form": crowd(f"<form>{RADIOS}</form>"),
    "crowd-form sent by script": crowd(RADIOS + SEND.format("document.querySelector('crowd-form')")),
    "crowd-form with a handler": crowd(UNNAMED)
    + f"<script>document.querySelector('crowd-form').onsubmit = () => {{ {FILL} }}</script>",
    "crowd-form with other buttons": crowd(
        RADIOS
        + '<button onclick="return false">Help</button><button type="button">Before you submit</button>'
    ),
    "crowd-button": crowd(RADIOS + '<crowd-button form-action="submit">Submit</crowd-button>'),
    "crowd radios": crowd(
        "<crowd-radio-group>"
        + "".join(
            f'<crowd-radio-button name="label" value="{c}">{c}</crowd-radio-button>'
            for c in SPEC.questions[0].classes
        )
        + "</crowd-radio-group>"
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_form_has_one_submit_button_which_stops_a_blank_answer(site, form):
    frame = site.show("<p>${text}</p>" + form)
    press(frame, "Submit")
    expect(frame.get_by_role("alert")).to_contain_text("Choose an answer first")
    assert site.answers() == []
    frame.get_by_label("dog").check()
    press(frame, "Submit")
    assert site.choice() == ((1,), None, "")


def test_a_button_in_another_language_gains_no_submit_beside_it(site):
    own = SEND.format("document.querySelector('crowd-form')").replace("Submit", "Enviar")
    frame = site.show(crowd("${text}" + RADIOS + own))
    frame.get_by_label("cat").check()
    expect(frame.locator("crowd-form").get_by_role("button")).to_have_text(["Enviar"])
    press(frame, "Enviar")
    assert site.choice().labels == (0,)


def test_a_menus_prompt_and_two_classes_at_once_are_stopped(site):
    frame = site.show('${text}<select name="label" multiple><option>Pick<option>cat<option>dog</select>')
    for chosen, warning in ((["Pick"], "must be one of: cat, dog"), (["cat", "dog"], "only one")):
        frame.locator("select").select_option(chosen)
        press(frame, "Submit")
        expect(frame.get_by_role("alert")).to_contain_text(warning)
    assert site.answers() == []


@pytest.mark.parametrize(("wrap", "problem"), [(crowd, "Cannot tell"), (str, "Broken item")])
def test_a_problem_and_a_comment_pass_the_templates_own_checks(site, wrap, problem):
    refusal = (
        "<script>onload = () => { for (const form of document.forms) form.onsubmit = () => false }</script>"
    )
    frame = site.show(wrap("${text}<input required name='why'>" + RADIOS) + refusal)
    frame.get_by_label("Comment on this item").fill("Too dark")
    press(frame, problem)
    assert site.choice() == (None, problem.lower(), "Too dark")


def test_a_lone_classifier_takes_number_keys_except_in_the_comment(site):
    frame = site.show(crowd(CLASSIFIER.format("classifier", "", TARGET)))
    frame.get_by_label("Comment on this item").press_sequentially("1 ear")
    frame.get_by_text("It purrs.").click()
    site.page.keyboard.press("2")
    assert site.choice() == ((1,), None, "1 ear")


def test_the_second_half_of_a_double_click_is_no_vote(site):
    frame = site.show("${text}" + BUTTONS)
    frame.get_by_role("button", name="cat").hover()
    site.page.mouse.down(click_count=2)
    site.page.mouse.up(click_count=2)
    press(frame, "dog")
    assert site.choice().labels == (1,)


WIDGETS = """
<crowd-instructions link-text="Read me"><short-summary>Be kind</short-summary></crowd-instructions>
<crowd-tabs><crowd-tab header="One"><crowd-card heading="Card">
  <crowd-alert>Careful</crowd-alert></crowd-card></crowd-tab></crowd-tabs>
<select name="colours" multiple aria-label="Colours"><option>red<option>blue<option>green</select>
<crowd-classifier-multi-select name="moods" header="Moods" categories="['calm', 'won\\'t sit', 'wild']"
  exclusion-category="{ text: 'None' }"><worker-comment link-text="Say why"></worker-comment>
</crowd-classifier-multi-select>
<crowd-checkbox name="seen" value="tail" checked>Tail</crowd-checkbox>
<crowd-checkbox name="seen" value="paws" disabled>Paws</crowd-checkbox>
<crowd-checkbox name="sure" required onclick="window.clicks = (window.clicks ?? 0) + 1">Sure</crowd-checkbox>
<crowd-toggle-button name="again">Again</crowd-toggle-button>
<crowd-radio-group><crowd-radio-button name="young" checked>Young</crowd-radio-button>
  <crowd-radio-button name="old">Old</crowd-radio-button></crowd-radio-group>
<crowd-input name="age" label="Age" allowed-pattern="[0-9]" max-length="2"></crowd-input>
<crowd-input name="unused" placeholder="Optional"></crowd-input>
<crowd-text-area name="story" value="Once" rows="2"></crowd-text-area>
<crowd-slider name="size" min="100" max="500" step="50" value="250"></crowd-slider>
<crowd-button disabled>Later</crowd-button><div id="late"></div>
"""


def test_widgets_honour_their_attributes_and_keep_every_choice(site):
    frame = site.show_question(html_question("<!DOCTYPE html>" + crowd(WIDGETS)))
    assert (
        frame.evaluate("(tags) => tags.filter((tag) => !customElements.get(tag))", list(SITE_WIDGETS)) == []
    )
    expect(frame.get_by_text("Be kind")).to_be_hidden()
    expect(frame.get_by_role("button", name="Later")).to_be_disabled()
    expect(frame.get_by_label("Paws")).to_be_disabled()
    frame.evaluate(
        """late.innerHTML = '<crowd-input name="late"></crowd-input>'; late.firstChild.value = "set" """
    )
    assert serious_faults(frame) == []
    frame.get_by_label("Colours").select_option(["red", "green"])
    for label in ("calm", "won't sit", "Old"):
        frame.get_by_label(label).check()
    frame.get_by_label("Age").press_sequentially("x123")
    frame.get_by_text("Say why").click()
    frame.get_by_label("Add a comment").fill("Asleep")
    press(frame, "Submit")
    expect(frame.get_by_label("Sure")).to_be_focused()
    frame.get_by_text("Sure").click()
    assert frame.evaluate("[clicks, document.querySelector('crowd-checkbox[required]').checked]") == [1, True]
    press(frame, "Submit")
    assert site.widgets() == {
        "colours": ["red", "green"],
        "moods": {"labels": ["calm", "won't sit"], "workerComment": "Asleep"},
        "seen": {"tail": True, "paws": False},
        "sure": {"on": True},
        "again": {"on": False},
        "young": {"on": False},
        "old": {"on": True},
        "age": "12",
        "story": "Once",
        "size": "250",
        "late": "set",
    }


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_image_classifier_keeps_its_buttons_in_view(site, tmp_path, device):
    photo = f"/media/{'a' * 64}.png"
    (tmp_path / "media").mkdir(exist_ok=True)
    Image.linear_gradient("L").resize((2000, 3000)).save(f"{tmp_path}{photo}")
    help_text = (
        "<short-instructions>Look well.</short-instructions><full-instructions>More</full-instructions>"
    )
    template = crowd(CLASSIFIER.format("image-classifier", 'src="${text}"', help_text))
    frame = site.show(template, photo, device, instructions="Count lions as cats.")
    expect(frame.locator("img")).to_have_js_property("naturalHeight", 3000)
    expect(frame.locator("img")).to_be_in_viewport(ratio=0.9)
    for name in SPEC.questions[0].classes:
        expect(frame.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert serious_faults(frame) == []
    press(frame, "cat")
    assert site.choice().labels == (0,)


def test_a_column_of_html_takes_effect_but_runs_and_loads_nothing(site):
    cell = (
        'One<br><b style="color: red; background: url(http://example.invalid/a)">two</b>'
        '<img src="http://example.invalid/b" onerror="ran = 1"><script>ran = 1</script></form>'
    )
    frame = site.show("<div id='cell'>${text}</div>" + RADIOS, cell, shown={"text": "html"})
    assert frame.inner_text("#cell") == "One\ntwo"
    expect(frame.locator("b")).to_have_css("color", "rgb(255, 0, 0)")
    assert frame.evaluate("window.ran") is None


def test_json_reaches_a_script_as_data(site):
    data = {"words": ["</script>", "it's \N{CAT}", 'a "b" \\'], "n": 1.5}
    template = (
        "<script>data = ${text}; said = `${$}{data.n} left`</script><p onclick='again = ${text}'>Tap</p>"
    )
    frame = site.show(template + RADIOS, json.dumps(data))
    frame.get_by_text("Tap").click()
    assert frame.evaluate("[data, again, said]") == [data, data, "1.5 left"]


def test_a_template_answers_several_questions_and_clear_boxes_mean_none(site):
    questions = (TOPIC, FAULTS, replace(SURE, when={"topic": ("words",)}), replace(WHY, required=True))
    controls = [("radio", "topic", value) for value in TOPIC.classes]
    controls += [("checkbox", "faults", value) for value in FAULTS.tags]
    template = "${text}" + "".join(
        '<input type="{}" name="{}" value="{}">'.format(*each) for each in controls
    )
    template += (
        '<input type="number" name="sure"><textarea name="why"></textarea><input name="age" value="7">'
    )
    frame = site.show(template, "It *purrs*.", questions=questions, shown={"text": "markdown"})
    expect(frame.locator(".markup em")).to_have_text("purrs")
    for topic, warning in (("words", "How sure are you? Choose an"), ("sums", "Why? Write an answer")):
        frame.check(f"[value={topic}]")
        press(frame, "Submit")
        expect(frame.get_by_role("alert")).to_contain_text(warning)
    frame.fill("textarea", "Because")
    press(frame, "Submit")
    spec = replace(SPEC, questions=questions)
    assert read_reply(site.answer(), spec) == ((0, 0, -1, -1), None, "")
    assert read_written(site.answer(), spec) == ({"why": "Because"}, {"age": "7"})
