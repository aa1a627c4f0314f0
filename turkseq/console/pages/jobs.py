"""All jobs at a glance, and each one's report."""

from functools import partial
from urllib.parse import urlencode

from flask import Blueprint, Response, g, render_template, url_for
from markupsafe import Markup

from turkseq.console.job_page import job_page
from turkseq.console.kept import kept
from turkseq.console.replies import after_notes
from turkseq.operations.glance import glance
from turkseq.operations.report import Links, report_css, report_fragment

routes = Blueprint("jobs", __name__)


@routes.get("/")
def all_jobs() -> str:
    return render_template("jobs.html", whole=after_notes(glance(g.settings)))


@routes.get("/jobs/<job>")
def report(job: str) -> str:
    item, person = (url_for(page, job=job) for page in ("items.item", "people.person"))
    links = Links(
        item=lambda task: f"{item}?{urlencode({'id': task})}",
        worker=lambda worker: f"{person}?{urlencode({'id': worker})}",
        review=url_for("settle.hub", job=job),
        audit=url_for("settle.hub", job=job),
    )
    fragment = kept(job, f"report for {item}", partial(report_fragment, g.settings, job, links))
    return job_page("report.html", job, report=Markup(after_notes(fragment)))


@routes.get("/report.css")
def report_style() -> Response:
    return Response(report_css(), mimetype="text/css")
