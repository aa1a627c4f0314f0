"""The question that a HIT asks: a page that we generate, or the requester's own template filled in."""

import re
from collections.abc import Iterable, Iterator

from turkseq.base.errors import InputError
from turkseq.base.text import writable
from turkseq.jobfile.outline import outline_of
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.mturk.description import describe
from turkseq.mturk.filling import filled_page
from turkseq.mturk.page import generated_page
from turkseq.mturk.parts import COMMENT_FIELD as COMMENT_FIELD
from turkseq.mturk.parts import PROBLEM_FIELD as PROBLEM_FIELD
from turkseq.mturk.parts import PROBLEMS as PROBLEMS
from turkseq.mturk.parts import reference

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
QUESTION_BYTES = 65_535  # on Amazon's market, and on any that does not state its own
OWN_QUESTION_BYTES = 2_000_000
QUESTION_BYTES_HEADER = "x-turkseq-question-bytes"  # with which our own market states that

ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # Amazon refuses these unless written as references

_MOST_A_CHARACTER, _MOST_A_COLUMN = 16, 100  # bytes that one becomes in a page, and that a filled one adds


def render_question(spec: JobSpec, item: Item, most_bytes: int = QUESTION_BYTES) -> str:
    """The HTMLQuestion document for one item. Columns are shown as text if their markup would not fit."""
    for rich in (True, False):
        question = _question(spec, item, rich=rich)
        if (size := len(question.encode())) <= most_bytes:
            return question
    raise InputError(
        f"item {item.id!r} makes a page of {size:,} bytes, and a HIT holds at most {most_bytes:,}. "
        "Shorten the item or the instructions."
    )


def too_long(spec: JobSpec, items: Iterable[Item], most_bytes: int) -> Iterator[Item]:
    """The items that `render_question` refuses. Only those that come near the limit are rendered."""
    blank = _question(spec, Item("", dict.fromkeys(spec.shown, "")), rich=False)
    uses = len(outline_of(spec.template).placeholders) if spec.template else 1
    room = most_bytes - len(blank.encode()) - _MOST_A_COLUMN * len(spec.shown)
    surely_fits = room // (_MOST_A_CHARACTER * uses)
    for item in items:
        if sum(len(item.fields.get(column, "")) for column in spec.shown) <= surely_fits:
            continue
        if all(len(_question(spec, item, rich=rich).encode()) > most_bytes for rich in (False, True)):
            yield item


def xml_safe(markup: str) -> str:
    """Markup in the characters that MTurk accepts."""
    return ASTRAL.sub(reference, writable(markup))


def _question(spec: JobSpec, item: Item, *, rich: bool) -> str:
    if spec.template is None:
        page = generated_page(describe(spec, item.fields, rich=rich))
    else:
        page = filled_page(spec.template, spec, item, rich=rich)
    page = xml_safe(page).replace("]]>", "]]]]><![CDATA[>")
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{page}]]></HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )
