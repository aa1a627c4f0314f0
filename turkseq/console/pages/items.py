"""Searching a job's items, and each one's story."""

from functools import partial
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, g, request, url_for
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.console.job_page import job_page
from turkseq.console.kept import kept
from turkseq.console.pages.media import allow_items, as_shown
from turkseq.console.replies import after_notes, agreed, ask, done, note
from turkseq.console.wording import ago
from turkseq.operations import items, remove

routes = Blueprint("items", __name__, url_prefix="/jobs/<job>")

_PAGE = 50
_CONFIDENCES = {
    "under 60%": {"below": 0.6},
    "under 80%": {"below": 0.8},
    "under 95%": {"below": 0.95},
    "95% or more": {"at_least": 0.95},
}


@routes.get("/items")
def found(job: str) -> str:
    given = {name: value for name, value in request.args.items() if value and name != "start"}
    try:
        wanted = {**given, **_CONFIDENCES.get(given.get("confidence", ""), {})}
        search = msgspec.convert(wanted, items.Search, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"that is no search: {error}") from error
    catalogue = after_notes(kept(job, "catalogue", partial(items.catalogue, g.settings, job)))
    start = max(0, request.args.get("start", 0, int))

    def page_from(first: int) -> str:
        return f"{url_for('.found', job=job)}?{urlencode(given | {'start': first})}"

    result = items.find(g.settings, catalogue, search, start, _PAGE)
    return job_page(
        "items.html",
        job,
        found=result,
        catalogue=catalogue,
        given=given,
        confidences=_CONFIDENCES,
        start=start,
        earlier=page_from(max(0, start - _PAGE)) if start else None,
        later=page_from(start + _PAGE) if start + _PAGE < result.total else None,
    )


@routes.get("/item")
def item(job: str) -> str:
    allow_items(job)
    story = after_notes(items.story_of(g.settings, job, request.args["id"]))
    if story.fitted_at:
        note(f"This job is large, so the label and confidence are the daemon's, from {ago(story.fitted_at)}.")
    shown = as_shown(job, story.description)
    return job_page("item.html", job, story=story.explanation, shown=shown, hidden=story.hidden)


@routes.post("/item/remove")
def remove_item(job: str) -> str | Response:
    removal = remove.of_items(g.settings, job, [request.form["id"]])
    if not agreed():
        return ask("Remove this item?", removal.goes, "Remove it for good", stays=removal.stays)
    return done("The item is removed.", removal.carry_out(), to=url_for(".found", job=job))
