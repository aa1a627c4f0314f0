"""An entry quiz as a qualification test: a QuestionForm that holds the items and never their answers."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from turkseq.base.errors import InputError
from turkseq.jobfile.markup import plain_text
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.answers import answer_xml, read_fields
from turkseq.mturk.parts import render
from turkseq.mturk.question import QUESTION_BYTES, SCHEMAS, Field, xml_safe
from turkseq.questions import NO_LABEL, Labels


class Question(NamedTuple):
    identifier: str
    fields: tuple[Field, ...]
    classes: tuple[str, ...]
    selections: tuple[str, ...]  # the identifier of each class


class Form(NamedTuple):
    title: str
    instructions: str
    questions: tuple[Question, ...]


def render_test(spec: JobSpec) -> str:
    items = [
        [_field(name, kind, item.fields.get(name, "")) for name, kind in spec.shown.items()]
        for item in spec.quiz
    ]
    test = xml_safe(render("quiz.xml", schemas=SCHEMAS, spec=spec, items=items))
    if (size := len(test.encode())) > QUESTION_BYTES:
        raise InputError(
            f"quiz: it makes a form of {size:,} bytes, and a form holds at most {QUESTION_BYTES:,}. "
            "Use fewer items, or shorter ones."
        )
    return test


def read_test(test: str) -> Form | None:
    """None unless every question of the form is a choice among texts."""
    try:
        root = fromstring(test.strip(), forbid_dtd=True)
    except (ParseError, ValueError):
        return None
    questions = tuple(map(_read_question, root.iterfind("{*}Question")))
    if not questions or not all(question.classes and all(question.classes) for question in questions):
        return None
    texts = (text.text or "" for text in root.iterfind("{*}Overview/{*}Text"))
    return Form(root.findtext("{*}Overview/{*}Title", ""), "\n".join(texts), questions)


def write_choices(form: Form, choices: Sequence[int | None]) -> str:
    answered = zip(form.questions, choices, strict=True)
    fields = {q.identifier: [q.selections[choice]] for q, choice in answered if choice is not None}
    return answer_xml(fields, "SelectionIdentifier")


def read_choices(answer: str, spec: JobSpec) -> list[Labels]:
    """The class chosen for each item of the job's quiz. Whatever cannot be read counts as no answer."""
    try:
        fields = read_fields(answer)
    except (ParseError, ValueError, RecursionError):
        fields = {}
    labels = {str(label): label for label in range(len(spec.classes))}
    return [
        (labels.get(" ".join(fields.get(f"q{number}", ())), NO_LABEL),) for number in range(len(spec.quiz))
    ]


def _field(name: str, kind: str, value: str) -> Field:
    return Field(name, "text", plain_text(value)) if kind == "html" else Field(name, kind, value)


def _read_question(question: Element) -> Question:
    fields, name = [], ""
    for part in question.iterfind("{*}QuestionContent/*"):
        if part.tag.endswith("Title"):
            name = part.text or ""
            continue
        kind = part.findtext("{*}MimeType/{*}Type", "text")
        fields.append(Field(name, kind, part.findtext("{*}DataURL") or part.text or ""))
        name = ""
    selections = question.findall(".//{*}Selection")
    return Question(
        question.findtext("{*}QuestionIdentifier", ""),
        tuple(fields),
        tuple(selection.findtext("{*}Text", "") for selection in selections),
        tuple(selection.findtext("{*}SelectionIdentifier", "") for selection in selections),
    )
