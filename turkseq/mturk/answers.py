"""QuestionFormAnswers documents: writing one from a posted form, and reading the labels out of one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from markupsafe import escape

from turkseq.base.text import writable
from turkseq.jobfile.form import AMAZONS_FIELDS
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.parts import parse_xml
from turkseq.mturk.question import COMMENT_FIELD, PROBLEM_FIELD, PROBLEMS, SCHEMAS
from turkseq.questions import NO_LABEL, Labels, Question
from turkseq.questions.form import applies, read_form
from turkseq.questions.question import plain

CROWD_FORM_FIELD = "taskAnswers"
_SEPARATOR = "|"  # between several values of one field
_WIDGET_COMMENT = "workerComment"  # beside a classifier's label
_VALUE_TAGS = ("FreeText", "SelectionIdentifier", "OtherSelectionText")


class Reply(NamedTuple):
    labels: Labels | None  # None if no question has one
    problem: str | None = None  # why one is missing: "empty", "unknown", "cannot tell" or "broken item"
    comment: str = ""


class Written(NamedTuple):
    texts: dict[str, str]  # by the name of a text question; blank ones are left out
    others: dict[str, str]  # a template's fields that answer no question


def answer_xml(fields: Mapping[str, Sequence[str]], tag: str = "FreeText") -> str:
    answers = "".join(
        f"<Answer><QuestionIdentifier>{escape(name)}</QuestionIdentifier>"
        f"<{tag}>{escape(_SEPARATOR.join(values))}</{tag}></Answer>"
        for name, values in fields.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<QuestionFormAnswers xmlns="{SCHEMAS}2005-10-01/QuestionFormAnswers.xsd">'
        f"{writable(answers)}</QuestionFormAnswers>"
    )


def read_reply(answer_xml: str, spec: JobSpec) -> Reply:
    """The labels that an answer gives. Anything else is a problem, never an exception."""
    if not answer_xml.strip():
        return Reply(None, "empty")
    try:
        fields = read_fields(answer_xml)
    except (ParseError, ValueError, RecursionError):
        return Reply(None, "unknown")
    comment = "\n".join(fields.get(COMMENT_FIELD, ())).strip()
    return _chosen(fields, spec)._replace(comment=comment)


def read_written(answer_xml: str, spec: JobSpec) -> Written:
    """What an answer holds besides its labels and its comment. One that cannot be read holds nothing."""
    try:
        fields = read_fields(answer_xml)
    except (ParseError, ValueError, RecursionError):
        return Written({}, {})
    questions = spec.questions
    typed = [each for each in questions if not each.has_result and "".join(fields.get(each.name, ())).strip()]
    if any(question.when for question in typed):
        labels = read_form(questions, as_posted(questions, fields)).labels
        typed = [question for question in typed if applies(question, questions, labels)]
    taken = {
        *AMAZONS_FIELDS,
        COMMENT_FIELD,
        PROBLEM_FIELD,
        *(name for each in questions for name in each.field_names),
    }
    others = (name for name in fields if name not in taken and name.partition(".")[0] not in taken)
    return Written(
        {question.name: _SEPARATOR.join(fields[question.name]) for question in typed},
        {name: _SEPARATOR.join(fields[name]) for name in others},
    )


def as_posted(questions: Sequence[Question], fields: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The fields of the questions that have a result, with a stored answer's joined values apart."""
    names = (name for question in questions if question.has_result for name in question.field_names)
    return {name: _SEPARATOR.join(_values_of(name, fields)).split(_SEPARATOR) for name in names}


def _chosen(fields: Mapping[str, Sequence[str]], spec: JobSpec) -> Reply:
    for reported in fields.get(PROBLEM_FIELD, ()):
        if reported in PROBLEMS:
            return Reply(None, reported)
    given = as_posted(spec.questions, fields)
    labels, blank, unreadable = read_form(spec.questions, given)
    problem = "unknown" if unreadable else "empty" if blank else None
    if any(label != NO_LABEL for label in labels):
        return Reply(labels, problem)
    # A template may offer "cannot tell" among a question's own answers.
    said = {plain(value) for name in unreadable for value in given[name]} - {""}
    return Reply(None, said.pop() if len(said) == 1 and said <= {*PROBLEMS} else problem)


def _values_of(field: str, fields: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """With answer-format="flatten-objects", a crowd-form may send `field.label`, or `field.cat` as true."""
    yield from fields.get(field, ())
    for name, values in fields.items():
        if name == f"{field}.label":
            yield from values
        elif name.startswith(f"{field}.") and "true" in values:
            yield name.removeprefix(f"{field}.")


def read_fields(document: str) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for answer in parse_xml(document):
        parts = [(part.tag.rpartition("}")[2], part.text or "") for part in answer]  # quicker than {*}
        name = next((text for tag, text in parts if tag == "QuestionIdentifier"), "")
        fields.setdefault(name.strip(), []).extend(text for tag, text in parts if tag in _VALUE_TAGS)
    for text in fields.pop(CROWD_FORM_FIELD, ()):
        forms = json.loads(text or "[]")
        for form in forms if isinstance(forms, list) else [forms]:
            if not isinstance(form, dict):
                raise ValueError("taskAnswers holds no object")
            for name, value in form.items():
                if isinstance(value, dict) and _WIDGET_COMMENT in value:
                    fields.setdefault(COMMENT_FIELD, []).extend(_widget_values(value.pop(_WIDGET_COMMENT)))
                fields.setdefault(name, []).extend(_widget_values(value))
    return fields


def _widget_values(value: object) -> list[str]:
    """A classifier gives {"label": "x"} or {"labels": [...]}, and a radio group {"x": true, "y": false}."""
    if isinstance(value, dict):
        return [
            text
            for key, part in value.items()
            if part is not False
            for text in ([key] if part is True else _widget_values(part))
        ]
    if isinstance(value, list):
        return [text for part in value for text in _widget_values(part)]
    if value is None:
        return []
    return [value if isinstance(value, str) else json.dumps(value)]
