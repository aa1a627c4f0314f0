from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.mturk.forms import BETTER, FAULTS, SURE, TOPIC, WHY
from turkseq.base.errors import InputError
from turkseq.jobfile.form import can_submit
from turkseq.jobfile.markup import plain_text, sanitised
from turkseq.jobfile.outline import outline_of
from turkseq.jobfile.reading import read_job
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.jobfile.template import Template, check_for_own_site
from turkseq.questions.choice import one_choice

SPEC = JobSpec(name="pears", questions=one_choice("Ripe?", ("yes", "no")), reward=5, shown={"text": "text"})
JQUERY = '<script src="https://example.org/jquery.js"></script>'


def radios(*values, name="label"):
    return "".join(f'<input type="radio" name="{name}" value="{value}">' for value in values)


def notes(markup, text="pear 1", **job):
    template = Template(Path("task.html"), "<p>${text}</p>\n" + markup)
    return template.check(replace(SPEC, **job), [Item("p1", {"text": text})])


YES_NO = radios("yes", "no")


@pytest.mark.parametrize(
    "markup",
    [
        YES_NO,
        "<INPUT TYPE=Radio NAME=label VALUE=yes><input value='&#110;o ' name = 'label' type=radio />",
        radios("yes", "no", "cannot tell") + '<textarea name="why"></textarea>',
        '<select name="label"><option>- pick -<option>yes<option> no </select><select><option>z</select>',
        '<button name="label" value="yes">Ja</button><input type="submit" name="label" value="no">',
        """<crowd-form><crowd-classifier name="label" categories="['yes', &quot;no&quot;]"></crowd-form>""",
        '<form id="f"></form>' + YES_NO.replace("<input", '<input form="f"'),
        f"<![if !supportLists]><![odd]>{YES_NO}",
        f"<HTMLQuestion><HTMLContent><![CDATA[${{text}}{YES_NO}]]></HTMLContent></HTMLQuestion>",
        YES_NO
        + """<script>a = "${text}"; b = `${$}{a} ${text}`; c = /'/; d = '${text}' // ${text}</script>""",
        YES_NO
        + """<a onclick="f(&quot;${text}&quot;)"></a><script type="text/template"><b>${text}</b></script>""",
    ],
)
def test_a_template_that_works_is_accepted_in_silence(markup):
    assert notes(markup) == []


@pytest.mark.parametrize(
    "markup",
    [
        """<input type="hidden" name="label" id="h"><button onclick="h.value = 'yes'">Yes</button>""",
        '<input type="hidden" name="label" value="unset">' + JQUERY,
        """<script>for (c of all) box.innerHTML += `<input type=radio name=label value=${$}{c}>`</script>""",
        radios("a", "b", name="step")
        + """<script>d3.select("form").append("input").attr("name", "label")</script>""",
        '<select name="label"><option>Pick</select><script>menu.add(new Option("yes"))</script>',
        '<div id="root"></div><script src="https://example.org/bundle.js"></script>',
    ],
)
def test_a_field_that_a_script_fills_is_accepted_with_a_note(markup):
    (note,) = notes(markup)
    assert "only its script" in note


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        (
            radios("yes", "no", name="state"),
            "no field named 'label'.*fields are 'state'.*answer_field = \"state\"",
        ),
        (radios("yes", "no", name="Label"), "fields are 'Label'"),
        (
            radios("yes", "no", name="state") + JQUERY + "<script>$('label').click(f)</script>",
            "no field named",
        ),
        (radios("yes", "no", name="state") + "<script>$('[name=label]')</script>", "no field named"),
        (f"<!-- {YES_NO} --><textarea>{YES_NO}</textarea>", "no field named"),
        (f"<form></form>{YES_NO}", "inside the form"),
        (
            '<crowd-radio-button name="yes"></crowd-radio-button><crowd-radio-button name="no">',
            "Give every choice",
        ),
        (radios("1", "0") + JQUERY, "offers '1', '0', but the classes are 'yes', 'no'"),
        (radios("Yes", "No"), "offers 'Yes', 'No'"),
        (radios("yes", "no", "unsure"), "'unsure' would cast no vote"),
        (radios("yes", "no", "${text}"), "'pear 1' would cast no vote"),
        ('<input type="radio" name="label">yes<input type="radio" name="label">no', "offers 'on'"),
        ('<select name="label"><option>good<option>bad</select>', "offers 'good', 'bad'"),
        ("""<crowd-classifier name="label" categories="['yes', 'no', 'N/A']">""", "'N/A' would cast no vote"),
        (radios("yes"), "no choice with the value 'no'"),
        ('<input type="hidden" name="label" value="yes">', "no choice with the value 'yes', 'no'"),
        ('<crowd-slider name="label">', "takes a number"),
        (YES_NO + "<script>\nconst item = ${text};</script>", r"line 3: \$\{text\} .* 'p1' has 'pear 1'"),
        (YES_NO + '<a onclick="show(${text})">', "no quotes"),
        (YES_NO + '<a href="javascript:show(${text})">', "no quotes"),
        (YES_NO + '<video src="${text}">', "cannot load 'pear 1' in its <video>"),
        (YES_NO + '<script src="task.js"></script>', "cannot load 'task.js'"),
    ],
)
def test_a_template_that_cannot_work_is_refused(markup, message):
    with pytest.raises(InputError, match=f"^task.html.*{message}"):
        notes(markup)


@pytest.mark.parametrize("value", ["7", "-0.5", "true", '["a", {"b": null}]'])
def test_json_may_stand_in_a_script_with_no_quotes(value):
    assert notes(YES_NO + "<script>item = ${text}</script>", value) == []


def test_notes_name_what_workers_will_miss():
    assert 'show = { "text" = "html" }' in notes(YES_NO, "a<br>b")[0]
    assert notes(YES_NO, "a < b, List<T>") == notes(YES_NO, "a<br>b", shown={"text": "html"}) == []
    assert (
        "will not see the media"
        in notes(YES_NO, '<img src="https://a.example/b">', shown={"text": "html"})[0]
    )
    assert "cannot load 'logo.png'" in notes(YES_NO + '<img src="logo.png">')[0]


def test_a_column_that_ends_an_address_is_no_local_file():
    template = Template(Path("t"), '<img src="https://example.org/${file}"><img src="${photo}">')
    assert template.kinds == {"file": "text"}


def test_a_job_file_reports_javascripts_own_placeholder_and_takes_its_escape(tmp_path):
    (tmp_path / "items.csv").write_text("id,text\np1,a<br>b\n")
    (tmp_path / "job.toml").write_text(
        'name = "pears"\nitems = "items.csv"\nquestion = "Ripe?"\nclasses = ["yes", "no"]\nreward = "0"\n'
        'template = "task.html"\nshow = { text = "html" }'
    )
    page = YES_NO + "${text}\n<script>tell = (n) => `${n} left`</script>"
    (tmp_path / "task.html").write_text(page)
    with pytest.raises(InputError, match=r"task.html, line 2: \$\{n\} names no column.* as \$\{\$\}\{n\}"):
        read_job(tmp_path)
    (tmp_path / "task.html").write_text(page.replace("${n}", "${$}{n}"))
    assert read_job(tmp_path).spec.shown == {"text": "html"}


def test_our_site_refuses_only_the_widgets_that_it_lacks():
    check_for_own_site("<crowd-form><crowd-slider></crowd-slider><!-- <crowd-polygon> --></crowd-form>")
    with pytest.raises(
        InputError, match="cannot show <crowd-bounding-box>, <crowd-image-classifier overlay>"
    ):
        check_for_own_site('<crowd-bounding-box></crowd-bounding-box><crowd-image-classifier overlay="{}">')


@pytest.mark.parametrize(
    ("markup", "has_button"),
    [
        ("<button>Weiter</button>", True),
        ('<input type="image">', True),
        ('<a onclick="document.forms[0].submit()">Go</a>', True),
        ('<button type="button">Play</button><script>$("form").submit(check)</script>', False),
        ('<form><button onclick="help(); return false">Help</button></form>', False),
        ('<input type="reset"><!-- <button> -->', False),
    ],
)
def test_a_templates_own_submit_button_is_recognised(markup, has_button):
    assert can_submit(outline_of(markup)) == has_button


def test_sanitised_html_keeps_its_formatting_and_nothing_that_acts():
    kept = '<p class="a">x<mark>y</mark><img src="data:image/png;base64,AA"></p>'
    assert sanitised(kept) == kept
    acting = (
        '<script>a</script><style>b</style><iframe src="//a"></iframe><input name="label">'
        '<img src="//a" srcset="//a">'
        '<svg onload="a"></svg><i id="label" onclick="a">c</i><link href="//a"></form>'
    )
    assert sanitised(acting) == "<img><i>c</i>"
    assert "href" not in sanitised('<a href="javascript:a">b</a><a href="data:text/html,a">c</a>')
    assert plain_text("<p>R&amp;D<BR/>a <b>b</b></p><script>c</script>") == "R&D\na b"


PIECES = [
    "<",
    ">",
    "<!",
    "[",
    "--",
    '"',
    "'",
    "`",
    "/",
    "=",
    " ",
    "&#",
    "${text}",
    "${$}",
    "{",
    "script",
    "<script>",
]


@given(st.lists(st.sampled_from([*PIECES, "</script>", "<a onclick=", "<option>", YES_NO])).map("".join))
def test_any_markup_is_accepted_or_refused_with_a_message(markup):
    try:
        assert all(note.startswith("task.html") for note in notes(markup))
    except InputError as error:
        assert str(error).startswith("task.html")  # noqa: PT017


SEVERAL = (TOPIC, FAULTS, SURE, WHY)
ALL_FIELDS = (
    radios("sums", "words", name="topic")
    + radios("false", "rude", "long", "(none)", name="faults").replace("radio", "checkbox")
    + '<input type="range" name="sure"><textarea name="why"></textarea><input name="other">'
)


def test_each_question_has_its_field_and_others_may_stand_beside_them():
    assert notes(ALL_FIELDS, questions=SEVERAL) == []
    (note,) = notes(radios("first", "second", "tie", name="better"), questions=(BETTER,))
    assert "cannot shuffle" in note


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name="why"', 'name="reason"', "no field for the question 'why'"),
        ('value="long"', 'value="Long"', "'Long' would cast no vote"),
        ('type="range"', 'type="range" max="10"', "from 0 to 10, and never '11'"),
    ],
)
def test_a_field_that_cannot_answer_its_question_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        notes(ALL_FIELDS.replace(old, new), questions=SEVERAL)
