"""All jobs at a glance, and each one's report."""

from flask import Blueprint, render_template

routes = Blueprint("jobs", __name__)


@routes.get("/")
def all_jobs() -> str:
    return render_template("base.html")
