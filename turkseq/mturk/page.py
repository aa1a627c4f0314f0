"""The page that we generate for an item: plain HTML for any market, which our own site reads back.

Its form's tag holds the description, less the instructions and the columns' contents. Those stand in the page
only once, each between two marks. Nothing tells one item from another except what the worker is shown.
"""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element, ParseError, fromstring

import msgspec
from markupsafe import Markup
from msgspec.structs import replace

from turkseq.mturk.description import Description, Field, conditions
from turkseq.mturk.parts import part, problem_buttons, render
from turkseq.questions import Choice

_MARK = '<!--"-->'  # no content can hold it: text has no "<", and an attribute has no quote
_FORM_TAG = '<form data-turkseq="2" method="post" data-layout=\'{}\'>'
_LAYOUT = re.compile(_FORM_TAG.format("([^']*)"))
_FORMAT_1_TAG = '<form data-turkseq="1" method="post">'

_AROUND = {
    "text": ("", ""),
    "image": ('<img alt="The image to label" src="', '"/>'),
    "audio": ('<audio controls="" src="', '"></audio>'),
    "video": ('<video controls="" playsinline="" preload="metadata" src="', '"></video>'),
}


def generated_page(description: Description) -> str:
    blanks = tuple(field._replace(value="") for field in description.fields)
    first, *rest = _frame(msgspec.json.encode(replace(description, instructions="", fields=blanks)))
    contents = [escape(description.instructions, quote=False), *map(_content, description.fields)]
    return first + "".join(
        f"{_MARK}{content}{_MARK}{after}" for content, after in zip(contents, rest, strict=True)
    )


def read_layout(question_xml: str) -> Description | None:
    """A generated page's questions, with columns that may be blank. None for any other page."""
    found = _LAYOUT.search(question_xml)
    return _layout(found[1]) if found else _read_format_1(question_xml)


def read_description(question_xml: str) -> Description | None:
    """What a generated page shows and asks, safe to draw whoever wrote it. None for any other page."""
    if not (found := _LAYOUT.search(question_xml)):
        return _read_format_1(question_xml)
    if (layout := _layout(found[1])) is None:
        return None
    instructions, *contents = question_xml.replace("]]]]><![CDATA[>", "]]>").split(_MARK)[1::2] or [""]
    contents += [""] * len(layout.fields)
    fields = tuple(map(_read_field, layout.fields, contents))
    return replace(layout, instructions=unescape(instructions), fields=fields).cleaned()


@lru_cache(maxsize=64)
def _frame(layout_json: bytes) -> list[str]:
    """What lies around the contents, which is the same for nearly all of a job's items."""
    layout = msgspec.json.decode(layout_json, type=Description)
    attribute = escape(layout_json.decode(), quote=False).replace("'", "&#x27;")
    return render(
        "page.html",
        layout=layout,
        compared={name for group in layout.compared for name in group},
        form_tag=Markup(_FORM_TAG.format(attribute)),
        gap=Markup(_MARK),
        problem_buttons=problem_buttons(),
        part=part,
        conditions=conditions,
    ).split(_MARK)


@lru_cache(maxsize=64)
def _layout(attribute: str) -> Description | None:
    try:
        return msgspec.json.decode(unescape(attribute), type=Description)
    except (ValueError, RecursionError):
        return None


def _content(field: Field) -> str:
    if field.kind == "html":
        return field.value
    before, after = _AROUND[field.kind]
    return before + escape(field.value, quote=bool(before)) + after


def _read_field(blank: Field, content: str) -> Field:
    if blank.kind == "html":
        return blank._replace(value=content)
    before, after = _AROUND[blank.kind]
    return blank._replace(value=unescape(content.removeprefix(before).removesuffix(after)))


def _read_format_1(question_xml: str) -> Description | None:
    """The pages that version 0.2 posted ask one choice, in a form that is well-formed XML."""
    _, start, rest = question_xml.partition(_FORMAT_1_TAG)
    if not start:
        return None
    try:
        # The text starts at our own tag, so it can declare no entities, and the quick parser is safe.
        form = fromstring(start + "".join(rest.partition("</form>")[:2]))
    except ParseError:
        return None
    if not (radios := form.findall("fieldset/label/input")):
        return None
    classes = tuple(radio.get("value", "") for radio in radios)
    choice = Choice(name=radios[0].get("name", ""), ask=form.findtext("fieldset/legend", ""), classes=classes)
    return Description(
        form.findtext("p", ""), tuple(map(_format_1_field, form.findall("section"))), (choice,)
    )


def _format_1_field(section: Element) -> Field:
    name, content = section.findtext("h2", ""), section[-1] if len(section) else section
    if source := content.get("src"):
        return Field(name, "audio" if content.tag == "audio" else "image", source)
    return Field(name, "text", content.text or "")
