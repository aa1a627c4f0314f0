"""The web application: its pages, their guards, and what is shown when one fails."""

import importlib
import pkgutil
import sqlite3

import jinja2
from flask import Flask, g, jsonify, make_response, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from turkseq.base.database import explain
from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.settings import Settings
from turkseq.base.text import MEGABYTE
from turkseq.console import pages, replies
from turkseq.console.guards import guard
from turkseq.console.kept import StillWorking, still_working
from turkseq.console.wording import FILTERS

UPLOAD_BYTES = 200 * MEGABYTE  # a page that takes a file raises `request.max_content_length` to this


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MEGABYTE, MAX_FORM_MEMORY_SIZE=MEGABYTE)
    app.jinja_options = {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters |= FILTERS
    app.jinja_env.globals["messages"] = replies.messages
    guard(app, settings)
    for module in pkgutil.iter_modules(pages.__path__):
        app.register_blueprint(importlib.import_module(f"{pages.__name__}.{module.name}").routes)
    app.register_error_handler(StillWorking, still_working)
    app.register_error_handler(Exception, lambda error: _failed(app, error))
    return app


def _failed(app: Flask, error: Exception) -> Response:
    if isinstance(error, RequestEntityTooLarge):
        limit = (request.max_content_length or 0) // MEGABYTE
        return _problem(413, "That is too large", f"The limit is {limit:,} MB.")
    if isinstance(error, HTTPException):
        return _problem(error.code or 500, error.name, error.description or "")
    if not isinstance(error, TurkseqError | OSError | sqlite3.DatabaseError):
        app.logger.error("The console failed in %s", request.endpoint, exc_info=error)  # paths are private
        return _problem(500, "Something went wrong", "The daemon's log says what. Your jobs go on.")
    cause = explain(error) if isinstance(error, sqlite3.DatabaseError) else str(error)
    if request.method == "POST" and not request.is_json and "settings" in g:
        return replies.refused(cause)
    return _problem(400 if isinstance(error, InputError) else 503, "That did not work", cause)


def _problem(status: int, title: str, text: str) -> Response:
    if request.is_json:
        return make_response(jsonify(message=text), status)
    return make_response(render_template("problem.html", title=title, text=text), status)
