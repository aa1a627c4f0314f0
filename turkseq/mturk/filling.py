"""A requester's template, filled with one item and given what every job's page has."""

import json
import re
from collections.abc import Callable
from functools import lru_cache

import msgspec
from markupsafe import escape

from turkseq.base.errors import InputError
from turkseq.jobfile.form import can_submit, is_needed
from turkseq.jobfile.markup import plain_text, sanitised
from turkseq.jobfile.outline import Place, is_json, outline_of
from turkseq.jobfile.rich_text import RICH_KINDS, as_markup, as_text
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.mturk.description import conditions
from turkseq.mturk.parts import (
    COMMENT_FIELD,
    PROBLEM_FIELD,
    PROBLEMS,
    part,
    problem_buttons,
    reference,
    render,
)
from turkseq.questions import AnyQuestion

_DOCTYPE = '<!DOCTYPE html><meta charset="utf-8">'
# What Amazon's requester site puts around a template that has no form. Scripts count on these names.
_FORM = (
    '<form id="mturk_form" name="mturk_form" method="post">'
    '<input type="hidden" id="assignmentId" name="assignmentId">'
)
_HELPERS = '<script src="https://s3.amazonaws.com/mturk-public/externalHIT_v1.js"></script>'
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def filled_page(template: str, spec: JobSpec, item: Item, *, rich: bool = True) -> str:
    """Unless `rich`, columns of Markdown and the like are given as text."""
    outline = outline_of(template)
    has_markup = any(kind in RICH_KINDS and kind != "html" for kind in spec.shown.values())
    before, after = _surroundings(
        template, spec.instructions, msgspec.json.encode(spec.questions), has_markup
    )
    pieces = [before, outline.texts[0]]
    for (column, place, _), text in zip(outline.placeholders, outline.texts[1:], strict=True):
        if column not in item.fields:
            raise InputError(f"the template asks for ${{{column}}}, but item {item.id!r} has no such column")
        pieces += _filling(spec, column, item.fields[column], place, rich), text
    return "".join([*pieces, after])


def _filling(spec: JobSpec, column: str, cell: str, place: Place, rich: bool) -> str:
    """Markup takes effect only between tags. Elsewhere a script may want the cell as it is."""
    kind = spec.shown.get(column, "text")
    if kind == "html":
        cell = sanitised(cell) if rich else plain_text(cell)
        return cell if rich and place == "content" else _QUOTING[place](cell)
    if kind in RICH_KINDS and place == "content":
        if rich:
            return f'<div class="markup">{as_markup(kind, cell, spec.languages.get(column, ""))}</div>'
        return f'<div style="white-space:pre-wrap">{_for_text(as_text(kind, cell))}</div>'
    return _QUOTING[place](cell)


@lru_cache(maxsize=64)
def _surroundings(
    template: str, instructions: str, questions_json: bytes, has_markup: bool
) -> tuple[str, str]:
    questions = msgspec.json.decode(questions_json, type=tuple[AnyQuestion, ...])
    outline = outline_of(template)
    before, after = "" if outline.has_doctype else _DOCTYPE, ""
    if not outline.has_form:
        helpers = _HELPERS if re.search("turkGetParam|turkSetAssignmentID", outline.script) else ""
        before, after = before + helpers + _FORM, "</form>"
    job = {
        "questions": [
            {
                "name": question.name,
                "ask": question.ask,
                "values": question.values,
                "several": question.takes_several,
                "none": question.none_value,
                "needed": is_needed(question),
                "when": conditions(question, questions),
            }
            for question in questions
        ],
        "problems": PROBLEMS,
        "problemField": PROBLEM_FIELD,
        "commentField": COMMENT_FIELD,
        "lacksSubmit": not can_submit(outline),
    }
    extras = render(
        "extras.html",
        job=json.dumps(job),
        instructions=instructions,
        problem_buttons=problem_buttons(),
        style=part("extras.css") + (part("markup.css") if has_markup else ""),
        script=part("aim.js") + part("extras.js"),
    )
    return before, after + extras


def _for_text(value: str) -> str:
    return str(escape(value))


def _for_tag(value: str) -> str:
    """Safe in an attribute even if the template gave it no quotes."""
    return re.sub(r"[ \t\n\r\f=`]", reference, _for_text(value))


def _for_string(value: str) -> str:
    """Safe in any kind of JavaScript string."""

    def escaped(match: re.Match[str]) -> str:
        return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")

    return re.sub(r"[^A-Za-z0-9 .,:/_-]", escaped, value)


def _for_code(value: str) -> str:
    """JSON is data to a script, so only its strings need care."""
    if not is_json(value):
        return _for_string(value)
    return _JSON_STRING.sub(lambda string: f'"{_for_string(json.loads(string[0]))}"', value)


_QUOTING: dict[Place, Callable[[str], str]] = {
    "content": _for_text,
    "text": _for_text,
    "tag": _for_tag,
    "string": _for_string,
    "code": _for_code,
    "handler": lambda value: _for_tag(_for_code(value)),
}
