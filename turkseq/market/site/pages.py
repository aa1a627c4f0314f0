"""The routes that a signed-in worker's browser calls."""

import sqlite3
from pathlib import Path
from typing import TypeVar

import msgspec
from flask import Blueprint, Response, abort, current_app, make_response, redirect, render_template, request

from turkseq.base.clock import DAY
from turkseq.market import people, sittings
from turkseq.market.errors import Refusal
from turkseq.market.site.answering import COMMENT_LENGTH, Answer
from turkseq.market.site.bundle import form_script, form_style
from turkseq.market.site.labelling_flow import LabellingFlow, Visit, signed_in
from turkseq.market.site.media import send_media
from turkseq.mturk.question import PROBLEM_FIELD

COOKIE = "turkseq"

_Message = TypeVar("_Message")


class _Farewell(msgspec.Struct):
    tab: str = ""
    answers: tuple[Answer, ...] = ()
    worker: str | None = None
    begun: bool = False  # the form on show is half filled


def sign_in(token: str) -> Response:
    """Remember a token from `people.new_sign_in` in this browser, and go to the labelling page."""
    response = make_response(redirect("/", 303))
    secure = current_app.config["SESSION_COOKIE_SECURE"]
    response.set_cookie(COOKIE, token, max_age=365 * DAY, secure=secure, httponly=True, samesite="Lax")
    return response


def page_routes(flow: LabellingFlow, media: Path) -> Blueprint:
    routes = Blueprint("pages", __name__)
    market = flow.market

    @routes.get("/join/<token>")
    def join(token: str) -> Response:
        with market.transaction() as state:
            if people.signed_in(state, token) is None:
                raise Refusal("SignedOut", "This link does not work, or no longer does. Ask for a new one.")
        return sign_in(token)

    @routes.get("/")
    def labelling_page() -> str | Response:
        with market.transaction() as state:
            worker = signed_in(state, sign_in_token())
            sitting = sittings.latest(state, worker["id"])
        if sitting and not sittings.is_running(sitting):
            return make_response(redirect("/sitting", 303))
        return work_page(worker, sitting=sitting)

    @routes.post("/work")
    def exchange() -> Response:
        return json_reply(flow.serve(sign_in_token(), received(Visit)))

    @routes.post("/work/leave")
    def leave() -> Response:
        farewell = received(_Farewell)
        flow.leave(sign_in_token(), farewell.tab, farewell.answers, farewell.worker, keep=int(farewell.begun))
        return json_reply({})

    @routes.get("/messages")
    def messages() -> Response:
        with market.transaction() as state:
            rows = people.latest_messages(state, signed_in(state, sign_in_token())["id"])
        return json_reply(list(map(dict, rows)))

    @routes.get("/form.js")
    def script() -> Response:
        return Response(form_script(), mimetype="text/javascript")

    @routes.get("/form.css")
    def style() -> Response:
        return Response(form_style(), mimetype="text/css")

    @routes.get("/media/<name>")
    def media_file(name: str) -> Response:
        with market.transaction(sync=False) as state:
            signed_in(state, sign_in_token())
        return send_media(media, name)

    return routes


def work_page(worker: sqlite3.Row, **more: object) -> str:
    return render_template(
        "work.html", worker=worker, problem_field=PROBLEM_FIELD, comment_length=COMMENT_LENGTH, **more
    )


def sign_in_token() -> str:
    return request.cookies.get(COOKIE, "")


def received(kind: type[_Message]) -> _Message:
    # No other site can make a browser send this type without our consent, which is what stops forged posts.
    if not request.is_json:
        abort(415, "Send application/json.")
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        abort(400, f"The request is not valid: {error}.")


def json_reply(content: object) -> Response:
    return Response(msgspec.json.encode(content), mimetype="application/json")
