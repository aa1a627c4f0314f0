"""The web application: the worker site and the Requester API on one address."""

from collections.abc import Sequence
from pathlib import Path

from flask import Blueprint, Flask, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from turkseq.market import sittings
from turkseq.market.api.http import api_routes
from turkseq.market.errors import Refusal
from turkseq.market.keys import KeyPair, own_key_pair
from turkseq.market.market import Market
from turkseq.market.site.attendance import Attendance
from turkseq.market.site.consent import consent_routes
from turkseq.market.site.frames import frame_routes
from turkseq.market.site.labelling_flow import LabellingFlow
from turkseq.market.site.pages import page_routes
from turkseq.market.site.passes import Passes
from turkseq.market.site.quiz import quiz_routes
from turkseq.market.site.record import record_routes
from turkseq.market.storage_log import STORAGE_ERRORS

BODY_BYTES = 1_000_000

_STATUSES = dict.fromkeys(("SignedOut", "SomeoneElse", "WrongLink", "BadPass", "NotYours"), 403) | {
    "InvalidAnswer": 422
}
_TITLES = {"SignedOut": "You are not signed in", "WrongLink": "This link does not open a sitting"}
_HEADERS = {
    # A job's media may be anywhere, and so may an ExternalQuestion. Cleaned markup keeps its colours.
    "Content-Security-Policy": "default-src 'self'; img-src * data:; media-src * data:; frame-src *; "
    "style-src-attr 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    market: Market,
    attendance: Attendance,
    *,
    keys: KeyPair,
    media: Path,
    https: bool = False,
    blueprints: Sequence[Blueprint] = (),
) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=BODY_BYTES, SESSION_COOKIE_SECURE=https)
    flow = LabellingFlow(market, attendance, Passes(own_key_pair(market).secret))
    for routes in (
        api_routes(market, keys, attendance.storage_log),
        page_routes(flow, media),
        frame_routes(flow, media),
        consent_routes(market),
        quiz_routes(flow),
        record_routes(flow),
        *blueprints,
    ):
        app.register_blueprint(routes)

    @app.errorhandler(Refusal)
    def refused(refusal: Refusal) -> Response:
        code, title = refusal.code, _TITLES.get(refusal.code, "That did not work")
        recruits = code == "WrongLink"
        if code == "SignedOut":
            with market.transaction(sync=False) as state:
                recruits = sittings.any_study(state)
        return _error(_STATUSES.get(code, 409), code, title, str(refusal), recruits=recruits)

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Response:
        return _error(error.code or 500, type(error).__name__, error.name, error.description or "")

    @app.errorhandler(Exception)
    def crashed(error: Exception) -> Response:
        if isinstance(error, STORAGE_ERRORS):
            attendance.storage_log.report(error)
            text = (
                "The site cannot store anything just now: its disk may be full. Tell the person who runs it."
            )
            return _error(503, "StorageFailed", "The site is out of order", text)
        # Flask would log the path, which can hold an invitation.
        app.logger.error("The worker site failed in %s", request.endpoint, exc_info=error)
        return _error(500, "InternalServerError", "Something went wrong", "Please try again in a moment.")

    @app.after_request
    def protected(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app


def _error(status: int, code: str, title: str, text: str, **more: object) -> Response:
    if request.is_json:
        return make_response(jsonify(code=code, message=text), status)
    return make_response(render_template("notice.html", code=code, title=title, text=text, **more), status)
