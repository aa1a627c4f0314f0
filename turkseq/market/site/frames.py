"""A requester's own HTML: shown in a sandbox that has no sign-in, and answered through externalSubmit."""

import re
from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request

from turkseq.jobfile.spec import LOCAL_MEDIA
from turkseq.market import people, work
from turkseq.market.errors import Refusal
from turkseq.market.lifecycle import question_of
from turkseq.market.questions import read_page
from turkseq.market.site.answering import Answer
from turkseq.market.site.labelling_flow import LabellingFlow
from turkseq.market.site.media import MEDIA_NAME, send_media
from turkseq.mturk.page import read_layout

_SANDBOX = (
    "sandbox allow-scripts allow-forms allow-popups allow-modals; form-action 'self'; frame-ancestors 'self'"
)

_RELAY = '<script src="/static/relay.js"></script>'
_DOCTYPE = re.compile(r"(\s*<!--.*?-->)*+\s*<!doctype[^>]*>|", re.IGNORECASE | re.DOTALL)
_STAND_IN = "/static/amazon.js"
_AMAZON_SCRIPT = re.compile(
    r"(https?:)?//(assets\.crowd\.aws/crowd-html-elements\.js|s3\.amazonaws\.com/mturk-public/externalHIT_v1\.js)"
)
_AMAZON_HOST = re.compile(
    r"""(https?:)?//(www\.|workersandbox\.)?mturk\.com(?=/mturk/externalSubmit|/?["'`])"""
)
_MEDIA = re.compile(f"{LOCAL_MEDIA}(?={MEDIA_NAME.pattern})")


def frame_routes(flow: LabellingFlow, media: Path) -> Blueprint:
    routes = Blueprint("frames", __name__)

    def own_question(frame_pass: str) -> str:
        worker, assignment = flow.passes.read(frame_pass)
        with flow.market.transaction(sync=False) as state:
            if not people.has_link(state, worker):
                abort(403)
            return question_of(state, work.own_assignment(state, worker, assignment)["hit"])

    def submit(worker: str, assignment: str) -> str:
        if set(request.values.getlist("assignmentId")) != {assignment}:
            raise Refusal("InvalidAnswer", "The form must send the assignmentId that it was given.")
        flow.deliver(worker, Answer(assignment, dict(request.values.lists())))
        return render_template("notice.html", title="Saved", text="Your answer is saved.")

    @routes.get("/frame/<frame_pass>")
    def page(frame_pass: str) -> str:
        html = read_page(own_question(frame_pass)).html or abort(404)
        return _brought_home(html, f"/frame/{frame_pass}")

    @routes.get(f"/frame/<frame_pass>{LOCAL_MEDIA}<name>")
    def media_file(frame_pass: str, name: str) -> Response:
        if LOCAL_MEDIA + name not in own_question(frame_pass):
            abort(404)
        return send_media(media, name)

    # Pages join turkSubmitTo and "mturk/externalSubmit" in every way, so whatever lies between is ignored.
    @routes.route(
        "/frame/<frame_pass>/<path:_>mturk/externalSubmit", methods=["GET", "POST"], merge_slashes=False
    )
    def submit_by_pass(frame_pass: str, _: str) -> str:
        return submit(*flow.passes.read(frame_pass))

    @routes.route("/mturk/externalSubmit", methods=["GET", "POST"])
    def submit_by_id() -> str:
        """For a page that keeps only the host of turkSubmitTo. Only it was told the assignment's id."""
        assignment_id = request.values.get("assignmentId", "")
        with flow.market.transaction(sync=False) as state:
            assignment = state.row("SELECT * FROM assignments WHERE id = ?", assignment_id)
            if assignment is None or read_layout(question_of(state, assignment["hit"])):
                raise Refusal("NotYours", "The form must send the assignmentId that it was given.")
        return submit(assignment["worker"], assignment_id)

    @routes.after_request
    def sandboxed(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _SANDBOX)
        response.headers["Access-Control-Allow-Origin"] = "*"  # the pass is the only credential here
        return response

    return routes


def _brought_home(html: str, base: str) -> str:
    """The page with everything that it expects of Amazon, and our media, pointed at this site."""
    html = _DOCTYPE.sub(lambda doctype: doctype[0] + _RELAY, _AMAZON_SCRIPT.sub(_STAND_IN, html), count=1)
    if "<crowd-" in html and _STAND_IN not in html:
        html += f'<script src="{_STAND_IN}"></script>'
    return _MEDIA.sub(base + LOCAL_MEDIA, _AMAZON_HOST.sub(f"{base}/submit/to", html))
