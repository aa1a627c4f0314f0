import json
import re
from html.parser import HTMLParser
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from turkseq.base.errors import InputError
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.mturk.description import Description, Field
from turkseq.mturk.page import read_description
from turkseq.mturk.question import render_question, writable
from turkseq.questions.choice import one_choice

SPEC = JobSpec(
    name="pets", questions=one_choice("Cat or dog?", ("cat", "dog")), reward=5, shown={"text": "text"}
)
AWKWARD = ["AT&T", "a]]>b", '"><b>x', "${other}", "</form></script>", "\N{CAT} \\ ` '", "x onload=y"]


class Page(HTMLParser):
    """What a browser would make of a question."""

    def __init__(self, question):
        super().__init__()
        self.tags, self.texts = [], []
        self.html = fromstring(question).findtext("{*}HTMLContent")
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def filled(template, value):
    return Page(render_question(replace(SPEC, template=template), Item("1", {"text": value, "other": "no"})))


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_is_shown_literally_wherever_it_stands(value):
    assert value in Page(render_question(SPEC, Item("1", {"text": value}))).texts
    page = filled('<p>${text}</p><a title="${text}" lang=${text}></a><script>t = "${text}";</script>', value)
    assert value in page.texts
    assert ("a", {"title": value, "lang": value}) in page.tags
    assert json.loads(re.search(r't = ("[^"<]*");', page.html)[1]) == value


def test_a_value_in_an_event_handler_stays_a_string():
    (handler,) = (
        given["onclick"] for tag, given in filled("""<a onclick="f('${text}')">""", "')").tags if tag == "a"
    )
    assert handler == r"f('\u0027\u0029')"


@given(st.text(st.characters(exclude_characters="\r")))
@example("\x00\x1b\ufffe\ud800]]>\N{CAT}")
def test_any_text_survives_as_far_as_xml_allows(text):
    question = render_question(replace(SPEC, instructions=text), Item("1", {"text": text}))
    assert max(question) <= "\uffff"
    assert Page(question).tags == Page(render_question(SPEC, Item("1", {"text": "x"}))).tags
    description = read_description(question)
    assert description.fields[0].value == description.instructions == writable(text)


def test_the_description_holds_what_workers_see_and_no_more():
    spec = replace(
        SPEC,
        shown={"photo": "image", "bark": "audio", "text": "text"},
        questions=one_choice("Cat or dog?", ("cat", "dog"), "pet"),
    )
    fields = {
        "photo": "/media/a.png",
        "bark": "https://example.org/a.mp3?a=1&b=2",
        "text": "Rex",
        "truth": "secret",
    }
    question = render_question(spec, Item("gold-1", fields))
    shown = tuple(Field(name, kind, fields[name]) for name, kind in spec.shown.items())
    assert read_description(question) == Description("", shown, spec.questions)
    assert question == render_question(spec, Item("2", fields | {"truth": "other"}))
    assert read_description(render_question(replace(SPEC, template="${text}"), Item("1", fields))) is None


def test_a_template_gets_a_form_only_if_it_has_none():
    for template in ("${text}", "<form>${text}</form>"):
        assert [tag for tag, _ in filled(template, "x").tags].count("form") == 1
    assert "]]>" in filled("<script>a[b[0]]>1</script>", "x").html


def test_only_its_own_escape_writes_a_literal_placeholder():
    assert (
        "${text} $x \\x ${(n)} ${{n}}"
        in filled("<p>${$}{text} $${text} \\${text} ${(n)} ${{n}}</p>", "x").texts
    )


def test_a_bracket_in_a_template_does_not_hide_where_a_value_stands():
    page = filled("""<a title="a > b" lang=${text} onclick="x > 1 && f('${text}')"></a>""", "' b")
    assert ("a", {"title": "a > b", "lang": "' b", "onclick": r"x > 1 && f('\u0027 b')"}) in page.tags


def test_html_takes_effect_only_between_tags():
    spec = replace(
        SPEC, shown={"text": "html"}, template='<p title="${text}">${text}</p><textarea>${text}</textarea>'
    )
    page = Page(render_question(spec, Item("1", {"text": "<b onclick=a>x</b>"})))
    assert [given for tag, given in page.tags if tag in ("p", "b")] == [{"title": "<b>x</b>"}, {}]


def test_the_size_limit_is_in_bytes_and_names_the_item():
    render_question(SPEC, Item("7", {"text": "e" * 60_000}))
    with pytest.raises(InputError, match=r"item '7'.*65,535"):
        render_question(SPEC, Item("7", {"text": "é" * 33_000}))


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match=r"\$\{photo\}"):
        filled("${photo}", "x")
