"""A worker's own record: their jobs, money and quizzes, and the latest answers, which they may correct."""

import sqlite3
from typing import NamedTuple

from flask import Blueprint, Response, abort, render_template, request

from turkseq.market import corrections, earnings, quizzes, sittings, work
from turkseq.market.lifecycle import question_of
from turkseq.market.site import standing
from turkseq.market.site.answering import can_correct, entered
from turkseq.market.site.items import as_seen, describe
from turkseq.market.site.labelling_flow import LabellingFlow, signed_in
from turkseq.market.site.pages import json_reply, sign_in_token
from turkseq.market.state import Json, State
from turkseq.mturk.answers import as_posted
from turkseq.mturk.page import read_layout
from turkseq.questions.form import read_form


class _Entry(NamedTuple):
    item: Json
    picture: str | None
    said: str
    status: str
    feedback: str | None
    correctable: bool


def record_routes(flow: LabellingFlow) -> Blueprint:
    routes = Blueprint("record", __name__)

    def answered_item(state: State, assignment: sqlite3.Row) -> Json:
        given = corrections.given_in(assignment["answer"])
        item = describe(state, assignment, flow.passes, flow.attendance.jobs)
        return item | {"given": given.fields, "comment": given.comment}

    def entry(state: State, assignment: sqlite3.Row) -> _Entry:
        item = answered_item(state, assignment)
        return _Entry(
            item,
            next((field["value"] for field in item.get("fields", ()) if field["kind"] == "image"), None),
            _said(state, assignment),
            assignment["status"],
            assignment["feedback"],
            can_correct(state, flow.attendance, assignment),
        )

    @routes.get("/record")
    def record() -> str:
        with flow.market.transaction(sync=False) as state:
            worker = signed_in(state, sign_in_token(), request.args.get("worker"))
            worker_id = worker["id"]
            recent = corrections.latest(state, worker_id)
            rejected = [
                each for each in corrections.latest(state, worker_id, "Rejected") if each not in recent
            ]
            facts: Json = {"entries": [entry(state, each) for each in (*recent, *rejected)]}
            facts["overview"] = None if sittings.latest(state, worker_id) else _overview(state, flow, worker)
        return render_template("record.html", amount=earnings.amount, **facts)

    @routes.get("/record/<assignment_id>")
    def item_to_change(assignment_id: str) -> Response:
        with flow.market.transaction(sync=False) as state:
            worker = signed_in(state, sign_in_token(), request.args.get("worker"))
            assignment = work.own_assignment(state, worker["id"], assignment_id)
            return json_reply(answered_item(state, assignment)) if assignment["answer"] else abort(404)

    return routes


def _said(state: State, assignment: sqlite3.Row) -> str:
    if layout := read_layout(question_of(state, assignment["hit"])):
        seen, stored = as_seen(layout, assignment), corrections.given_in(assignment["answer"]).fields
        if answers := seen.answers(read_form(seen.questions, as_posted(seen.questions, stored)).labels):
            return "; ".join(answer for _, answer in answers)
    return ", ".join(entered(assignment["answer"]))


def _overview(state: State, flow: LabellingFlow, worker: sqlite3.Row) -> Json:
    jobs = [
        (job, standing.with_job(state, worker["id"], job))
        for job in flow.attendance.jobs
        if standing.is_running(job) or standing.own_labels(state, worker["id"], job)
    ]
    return {
        "jobs": [(job, "Open to you" if where == standing.WAITING else where.heading) for job, where in jobs],
        "balances": [each for each in earnings.balances(state, worker["id"]) if each.earned or each.awaited],
        "approved": worker["approved"],
        "rejected": worker["rejected"],
        "unreviewed": worker["submitted"] - worker["approved"] - worker["rejected"],
        "quizzes": quizzes.taken_by(state, worker["id"]),
    }
