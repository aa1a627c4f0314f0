"""The question that a HIT asks: a page that we generate, or the requester's own template filled in.

A generated page is well-formed XML as well as HTML, so that its form doubles as the description that our
worker site reads back. Nothing in it tells one item from another except what the worker is shown.
"""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from turkseq.base.errors import InputError
from turkseq.base.text import writable
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.mturk.filling import filled_page
from turkseq.mturk.parts import COMMENT_FIELD as COMMENT_FIELD
from turkseq.mturk.parts import PROBLEM_FIELD as PROBLEM_FIELD
from turkseq.mturk.parts import PROBLEMS as PROBLEMS
from turkseq.mturk.parts import part, problem_buttons, reference, render

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
QUESTION_BYTES = 65_535

ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # Amazon refuses these unless written as references
_GENERATED = '<form data-turkseq="1" method="post">'  # as templates/page.html starts its form


class Field(NamedTuple):
    name: str
    kind: str  # a FieldKind
    value: str


class Description(NamedTuple):
    question: str
    instructions: str
    classes: tuple[str, ...]
    fields: tuple[Field, ...]
    answer_field: str


def render_question(spec: JobSpec, item: Item) -> str:
    """The HTMLQuestion document for one item."""
    page = _generated(spec, item) if spec.template is None else filled_page(spec.template, spec, item)
    page = xml_safe(page).replace("]]>", "]]]]><![CDATA[>")
    question = (
        f'<HTMLQuestion xmlns="{SCHEMAS}2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{page}]]></HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )
    if (size := len(question.encode())) > QUESTION_BYTES:
        raise InputError(
            f"item {item.id!r} makes a page of {size:,} bytes, and a HIT holds at most "
            f"{QUESTION_BYTES:,}. Shorten the item or the instructions."
        )
    return question


def read_description(question_xml: str) -> Description | None:
    """What a generated question shows and offers, or None for any other question."""
    _, start, rest = question_xml.partition(_GENERATED)
    if not start:
        return None
    try:
        # The text starts at our own tag, so it can declare no entities, and the quick parser is safe.
        form = fromstring(start + "".join(rest.partition("</form>")[:2]))
    except ParseError:
        return None
    choices = form.findall("fieldset/label/input")
    if not choices:
        return None
    return Description(
        question=form.findtext("fieldset/legend", ""),
        instructions=form.findtext("p", ""),
        classes=tuple(choice.get("value", "") for choice in choices),
        fields=tuple(map(_read_field, form.findall("section"))),
        answer_field=choices[0].get("name", ""),
    )


def is_generated(question_xml: str) -> bool:
    return _GENERATED in question_xml


def xml_safe(markup: str) -> str:
    """Markup in the characters that MTurk accepts."""
    return ASTRAL.sub(reference, writable(markup))


def _read_field(section: Element) -> Field:
    content = section[-1] if len(section) else section
    kind = {"img": "image", "audio": "audio"}.get(content.tag, "text")
    return Field(section.findtext("h2", ""), kind, content.get("src") or content.text or "")


def _generated(spec: JobSpec, item: Item) -> str:
    fields = [Field(name, kind, item.fields.get(name, "")) for name, kind in spec.shown.items()]
    return render(
        "page.html", spec=spec, fields=fields, problem_buttons=problem_buttons(), script=part("aim.js")
    )
