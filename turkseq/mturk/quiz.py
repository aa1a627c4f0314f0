"""An entry quiz as a qualification test: a QuestionForm that holds the items and never their answers.

Only our own site sets such a test. Each of its questions is one item, as the JSON of its description, and is
answered with the labels. The site also shows the plain choices of other requesters, and of version 0.2.
"""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import msgspec

from turkseq.base.errors import InputError
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.answers import answer_xml, read_fields
from turkseq.mturk.description import Description, Field, describe, media_field, title_of
from turkseq.mturk.parts import parse_xml, render
from turkseq.mturk.question import OWN_QUESTION_BYTES, SCHEMAS, xml_safe
from turkseq.questions import NO_LABEL, Choice, Labels
from turkseq.questions.form import form_fields, read_form

_ITEM = "turkseq item"  # the display name of a question that holds a description


class Entry(NamedTuple):
    identifier: str
    description: Description
    selections: tuple[str, ...] = ()  # of a plain choice: the identifier of each class

    def seen_by(self, worker: str) -> Description:
        return self.description.shuffled(f"{worker} {self.identifier}")


class Form(NamedTuple):
    title: str
    entries: tuple[Entry, ...]


def entries_of(spec: JobSpec, *, blank: bool = False) -> list[Entry]:
    """`blank` leaves out the items' contents."""
    return [Entry(f"q{n}", describe(spec, {} if blank else item.fields)) for n, item in enumerate(spec.quiz)]


def render_test(spec: JobSpec) -> str:
    entries = [(name, msgspec.json.encode(description).decode()) for name, description, _ in entries_of(spec)]
    title = title_of([question for question in spec.questions if question.has_result])
    test = xml_safe(render("quiz.xml", schemas=SCHEMAS, title=title, entries=entries, display_name=_ITEM))
    if (size := len(test.encode())) > OWN_QUESTION_BYTES:
        raise InputError(
            f"quiz: it makes a form of {size:,} bytes, and a form holds at most {OWN_QUESTION_BYTES:,}. "
            "Use fewer items, or shorter ones."
        )
    return test


def read_test(test: str) -> Form | None:
    """None unless every question of the form is an item of ours, or a choice among texts."""
    try:
        root = parse_xml(test)
        title = root.findtext("{*}Overview/{*}Title", "")
        instructions = "\n".join(text.text or "" for text in root.iterfind("{*}Overview/{*}Text"))
        entries = tuple(_read_entry(each, title, instructions) for each in root.iterfind("{*}Question"))
    except (ParseError, ValueError, RecursionError):
        return None
    return Form(title, entries) if entries else None


def write_choices(form: Form, choices: Sequence[Labels | None]) -> str:
    answered = [(entry, labels) for entry, labels in zip(form.entries, choices, strict=True) if labels]
    if all(entry.selections for entry in form.entries):
        fields = {entry.identifier: [entry.selections[label]] for entry, (label,) in answered}
        return answer_xml(fields, "SelectionIdentifier")
    return answer_xml({entry.identifier: [" ".join(map(str, labels))] for entry, labels in answered})


def read_choices(answer: str, spec: JobSpec) -> list[Labels]:
    """The labels given to each item of the job's quiz. Whatever cannot be read counts as no answer."""
    try:
        fields = read_fields(answer)
    except (ParseError, ValueError, RecursionError):
        fields = {}
    return [_labels(" ".join(fields.get(f"q{number}", ())), spec) for number in range(len(spec.quiz))]


def _labels(text: str, spec: JobSpec) -> Labels:
    try:
        return read_form(spec.questions, form_fields(spec.questions, list(map(int, text.split())))).labels
    except (ValueError, IndexError):
        return (NO_LABEL,) * len(spec.questions)


def _read_entry(question: Element, title: str, instructions: str) -> Entry:
    identifier = question.findtext("{*}QuestionIdentifier", "")
    if question.findtext("{*}DisplayName") == _ITEM:
        text = question.findtext("{*}QuestionContent/{*}Text", "")
        return Entry(identifier, msgspec.json.decode(text, type=Description).cleaned())
    selections = question.findall(".//{*}Selection")
    classes = tuple(selection.findtext("{*}Text", "") for selection in selections)
    if not classes or not all(classes):
        raise ValueError("it is no choice among texts")
    choice = Choice(name="choice", ask=title or "Quiz", classes=classes)
    return Entry(
        identifier,
        Description(instructions, _read_fields(question), (choice,)),
        tuple(selection.findtext("{*}SelectionIdentifier", "") for selection in selections),
    )


def _read_fields(question: Element) -> tuple[Field, ...]:
    fields, name = [], ""
    for part in question.iterfind("{*}QuestionContent/*"):
        if part.tag.endswith("Title"):
            name = part.text or ""
            continue
        kind, value = part.findtext("{*}MimeType/{*}Type"), part.findtext("{*}DataURL") or part.text or ""
        fields.append(media_field(name, kind, value) or Field(name, "text", value))
        name = ""
    return tuple(fields)
