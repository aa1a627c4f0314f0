"""Starting a job: upload a table, describe the job, see it as a worker will, and start it."""

import hashlib
from functools import partial

from flask import Blueprint, g, redirect, render_template, request, url_for
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.console import job_form, replies
from turkseq.console.app import UPLOAD_BYTES
from turkseq.console.pages.media import allow_items, as_shown
from turkseq.jobfile.asking import MOST_QUESTIONS
from turkseq.operations import drafts, starting

routes = Blueprint("new", __name__, url_prefix="/new")


@routes.get("")
def upload_page() -> str:
    return render_template("new_upload.html", most_bytes=UPLOAD_BYTES, drafts=drafts.drafts(g.settings))


@routes.post("")
def upload() -> Response:
    request.max_content_length = UPLOAD_BYTES
    if not ((file := request.files.get("table")) and file.filename):
        raise InputError("choose a file first")
    draft = drafts.upload(g.settings, file.filename, file.stream)
    return redirect(url_for(".form", draft_id=draft.id), 303)


@routes.get("/<draft_id>")
def form(draft_id: str) -> str:
    draft = drafts.draft_with(g.settings, draft_id)
    entries = job_form.entries_of(draft)
    page = {"name_of": partial(job_form.name_of, entries), "most_questions": MOST_QUESTIONS}
    return render_template("new_form.html", draft=draft, entries=entries, **page)


@routes.post("/<draft_id>")
def save(draft_id: str) -> Response:
    """Whatever the button, all that was entered is kept."""
    draft, entries = drafts.draft_with(g.settings, draft_id), request.form.copy()
    after = url_for(".download" if entries.pop("download", None) else ".check", draft_id=draft_id)
    if entries.pop("add", None):
        after = url_for(".form", draft_id=draft_id, _anchor=f"question-{job_form.with_question(entries)}")
    if slot := entries.pop("remove", None):
        job_form.without_question(entries, slot)
        after = url_for(".form", draft_id=draft_id, _anchor="questions")
    drafts.save(g.settings, draft, entries.to_dict(flat=False))
    return redirect(after, 303)


@routes.get("/<draft_id>/check")
def check(draft_id: str) -> str | Response:
    draft = drafts.draft_with(g.settings, draft_id)
    try:
        preview = starting.preview(g.settings, draft, job_form.keys_of(draft))
    except InputError as error:
        refusal = replies.refused(job_form.in_its_words(str(error)))
        refusal.location = url_for(".form", draft_id=draft_id)
        return refusal
    g.notes = preview.addition.notes
    allow_items(draft_id)
    items = [as_shown(draft_id, item) for item in preview.items]
    page = {"items": items, "outside": sorted({host for item in items for host in item["outside"]})}
    return render_template("new_check.html", draft=draft, preview=preview, seen=_digest(draft), **page)


@routes.post("/<draft_id>/start")
def start(draft_id: str) -> Response:
    draft = drafts.draft_with(g.settings, draft_id)
    if request.form.get("seen") != _digest(draft):
        raise InputError("the job was changed in another tab, so it has not started. This is how it is now")
    added = starting.start(g.settings, draft, job_form.keys_of(draft))
    text = f"The job {added.job} has started, with {count(added.items_added, 'item')}."
    return replies.done(text, to=url_for("jobs.report", job=added.job))


@routes.post("/<draft_id>/discard")
def discard(draft_id: str) -> Response:
    drafts.discard(g.settings, draft := drafts.draft_with(g.settings, draft_id))
    return replies.done(f"Discarded {draft.file_name}.", to=url_for(".upload_page"))


@routes.get("/<draft_id>/job.toml")
def download(draft_id: str) -> Response:
    text = _job_file(drafts.draft_with(g.settings, draft_id))
    headers = {"Content-Disposition": "attachment; filename=job.toml"}
    return Response(text, mimetype="application/toml", headers=headers)


def _job_file(draft: drafts.Draft) -> str:
    return starting.job_file(draft, job_form.keys_of(draft))


def _digest(draft: drafts.Draft) -> str:
    return hashlib.sha256(_job_file(draft).encode()).hexdigest()
