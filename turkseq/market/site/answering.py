"""Taking an answer from a page. It may be late, a repeat of one whose reply was lost, or a correction."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from turkseq.jobfile.form import AMAZONS_FIELDS
from turkseq.market import corrections, work
from turkseq.market.corrections import Given
from turkseq.market.errors import Refusal
from turkseq.market.hit_types import type_of
from turkseq.market.lifecycle import hit_of, question_of
from turkseq.market.site import standing
from turkseq.market.site.attendance import Attendance
from turkseq.market.state import State
from turkseq.mturk.answers import answer_xml, read_fields
from turkseq.mturk.page import read_layout
from turkseq.mturk.question import COMMENT_FIELD, PROBLEM_FIELD, PROBLEMS
from turkseq.questions import Question, Unreadable
from turkseq.questions.form import applies, read_form

COMMENT_LENGTH = 1000

_Comment = Annotated[str, msgspec.Meta(max_length=COMMENT_LENGTH)]


class Answer(msgspec.Struct):
    assignment: str
    fields: dict[str, list[str]] | None = None  # None skips the item, or in a correction keeps the answer
    seconds: Annotated[float, msgspec.Meta(ge=0)] | None = None
    comment: _Comment | None = None  # None keeps an earlier one
    correction: bool = False


def take(state: State, attendance: Attendance, worker: str, answer: Answer) -> None:
    assignment = work.own_assignment(state, worker, answer.assignment)
    if assignment["answer"] is not None:
        _take_again(state, attendance, assignment, answer)
    elif answer.fields is not None:
        given = _given(state, assignment, answer, Given({}, ""))
        if assignment["status"] != "Accepted":
            assignment = work.take_back(state, assignment)
        work.submit(state, assignment, given.form(), answer.seconds)
    elif assignment["status"] == "Accepted":
        work.give_back(state, assignment)
    for waiting in work.held_by(state, worker):
        if waiting["deadline"] - state.now < 0.9 * (waiting["deadline"] - waiting["accepted"]):
            work.renew(state, waiting)


def can_correct(state: State, attendance: Attendance, assignment: sqlite3.Row) -> bool:
    """Only a daemon in this process learns of a correction, and only for a job that it still runs."""
    if not attendance.has_daemon or assignment["status"] == "Rejected":
        return False
    job = standing.job_of(attendance.jobs, type_of(state, hit_of(state, assignment).type))
    return standing.is_running(job) if job else not attendance.jobs


def _take_again(state: State, attendance: Attendance, assignment: sqlite3.Row, answer: Answer) -> None:
    given = _given(state, assignment, answer, corrections.given_in(assignment["answer"]))
    if corrections.says(assignment, given):
        return
    if not answer.correction:
        raise Refusal("AlreadySubmitted", "You had already answered this item, and that answer stands.")
    if not can_correct(state, attendance, assignment):
        raise Refusal("TooLate", "The job takes no more changes, so your earlier answer stands.")
    corrections.rewrite(state, assignment, given)


def _given(state: State, assignment: sqlite3.Row, answer: Answer, before: Given) -> Given:
    """What to store. Whatever the answer leaves out stays as it was `before`."""
    comment = before.comment if answer.comment is None else answer.comment.strip()
    if answer.fields is None:
        return Given(before.fields, comment)
    fields = {name: values for name, values in answer.fields.items() if name not in AMAZONS_FIELDS}
    in_form = "\n".join(fields.pop(COMMENT_FIELD, ())).strip()
    _check(state, assignment, fields)
    return Given(fields, in_form or comment)


def _check(state: State, assignment: sqlite3.Row, fields: Mapping[str, list[str]]) -> None:
    if (layout := read_layout(question_of(state, assignment["hit"]))) is None:
        if not entered(answer_xml(fields)):
            raise Refusal("InvalidAnswer", "The form was blank. Please fill it in, and submit it again.")
    elif all(fields != {PROBLEM_FIELD: [problem]} for problem in PROBLEMS):
        check_form(layout.questions, fields)


def check_form(questions: Sequence[Question], fields: Mapping[str, Sequence[str]]) -> None:
    """Refuses a form unless it answers all the questions that apply, and nothing else."""
    labels = read_form(questions, fields).labels
    asked = [question for question in questions if applies(question, questions, labels)]
    for question in asked:
        try:
            question.check_answer(fields)
        except Unreadable as fault:
            raise Refusal("InvalidAnswer", f"“{question.ask}”: {fault}.") from fault
    if fields.keys() - {name for question in asked for name in question.field_names}:
        raise Refusal("InvalidAnswer", "The form answers something that was not asked.")


def entered(answer: str) -> list[str]:
    """The values that a worker chose or typed, less their comment."""
    fields: Mapping[str, Sequence[str]]
    try:
        fields = read_fields(answer)
    except (ValueError, RecursionError):  # a field that is named like a crowd-form's, and is not one
        fields = corrections.given_in(answer).fields
    values = (value for name in fields if name != COMMENT_FIELD for value in fields[name])
    return [value for value in values if value.strip("| \t\r\n")]
