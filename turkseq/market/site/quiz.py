"""A qualification test, taken on the labelling page, and the page that gives its result."""

import sqlite3

import msgspec
from flask import Blueprint, Response, abort, make_response, redirect, render_template

from turkseq.base.venue import Mark
from turkseq.market import quizzes
from turkseq.market.errors import Refusal
from turkseq.market.requirements import profile_of
from turkseq.market.site.answering import check_form
from turkseq.market.site.labelling_flow import LabellingFlow, signed_in
from turkseq.market.site.pages import json_reply, received, sign_in_token, work_page
from turkseq.market.state import Json, State
from turkseq.mturk.quiz import Entry, Form, read_test
from turkseq.questions import Labels
from turkseq.questions.form import read_form


class _Paper(msgspec.Struct):
    answers: list[dict[str, list[str]] | None]  # each item's form
    worker: str | None = None


def quiz_routes(flow: LabellingFlow) -> Blueprint:
    routes = Blueprint("quiz", __name__, url_prefix="/quiz/<type_id>")

    @routes.get("")
    def page(type_id: str) -> str | Response:
        with flow.market.transaction() as state:
            worker = signed_in(state, sign_in_token())
            if taken := quizzes.request_of(state, worker["id"], type_id):
                return render_template("quiz_result.html", title="Your quiz", **_result(state, taken))
            quiz = quizzes.quiz_for(state, worker["id"], type_id)
        if quiz is None:
            return make_response(redirect("/", 303))
        items = [_item(entry, worker["id"]) for entry in quiz.form.entries]
        return work_page(worker, quiz={"description": quiz.description, "items": items})

    @routes.post("")
    def hand_in(type_id: str) -> Response:
        paper = received(_Paper)
        with flow.market.transaction() as state:
            worker = signed_in(state, sign_in_token(), paper.worker)
            form = quizzes.open_quiz(state, worker["id"], type_id).form
            quizzes.hand_in(state, worker["id"], type_id, _choices(form, paper))
        flow.attendance.wake()
        return json_reply({})

    return routes


def _item(entry: Entry, worker: str) -> Json:
    return entry.seen_by(worker).with_results_only().as_json()


def _choices(form: Form, paper: _Paper) -> list[Labels | None]:
    if len(paper.answers) != len(form.entries):
        raise Refusal("InvalidAnswer", f"The quiz takes {len(form.entries)} answers.")
    choices: list[Labels | None] = []
    for entry, fields in zip(form.entries, paper.answers, strict=True):
        if fields is not None:
            check_form(entry.description.with_results_only().questions, fields)
        choices.append(None if fields is None else read_form(entry.description.questions, fields).labels)
    return choices


def _result(state: State, taken: sqlite3.Row) -> Json:
    if taken["status"] == "Pending":
        return {"pending": True}
    state.run("UPDATE requests SET seen = 1 WHERE n = ? AND NOT seen", taken["n"])
    form = read_test(taken["test"]) or abort(404)
    marks = msgspec.json.decode(taken["marks"], type=list[Mark])
    return {
        "passed": taken["status"] == "Accepted",
        "admitted": taken["type"] in (profile_of(state, taken["worker"]) or {}),
        "reason": taken["reason"],
        "question": form.title,
        "marked": [
            (_item(entry, taken["worker"]), mark) for entry, mark in zip(form.entries, marks, strict=False)
        ],
        "correct": sum(mark.right for mark in marks),
    }
