"""Reviewing and auditing in place, by the owner or by the job's expert."""

from functools import partial
from typing import Any, Literal

import msgspec
from flask import Blueprint, g, render_template, request, url_for
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.console.guards import for_experts
from turkseq.console.job_page import job_page
from turkseq.console.kept import kept
from turkseq.console.pages.media import allow_items, as_shown
from turkseq.console.replies import after_notes, agreed, ask, done
from turkseq.operations import items, links, settling
from turkseq.operations.expert import audit_standing

routes = Blueprint("settle", __name__, url_prefix="/jobs/<job>")

Work = Literal["review", "audit"]

_BATCH = 30
_MOST_SKIPPED = 1000


class _Answer(msgspec.Struct):
    mark: str
    fields: dict[str, list[str]]


@routes.get("/settle")
@for_experts
def hub(job: str) -> str:
    audit = settling.next_to_audit(g.settings, job, 0)
    if g.expert:
        return render_template("expert.html", job=job, audit=audit, review=_to_review(job, current=True))
    link = links.expert_link(g.settings, job) if links.has_expert_link(g.settings, job) else None
    review, finding = _to_review(job, current=False), after_notes(audit_standing(g.settings, job)).finding
    return job_page("settle.html", job, audit=audit, review=review, finding=finding, link=link)


@routes.post("/sample")
def draw(job: str) -> Response:
    waiting = settling.draw_audit(g.settings, job, request.form.get("size", 0, int))
    return done(f"The sample has {count(waiting, 'item')} waiting. Answer it yourself, or ask an expert.")


@routes.post("/expert")
def expert_link(job: str) -> Response:
    links.expert_link(g.settings, job)
    return done("Send the expert the link below.")


@routes.post("/expert/revoke")
def revoke(job: str) -> str | Response:
    if not agreed():
        effects = ["The link stops working, and the expert is signed out.", "Their answers stay."]
        return ask("Revoke the expert's link?", effects, "Revoke it", danger=True)
    links.revoke_expert_link(g.settings, job)
    return done("The expert's link no longer works.")


@routes.get("/<any(review, audit):work>")
@for_experts
def desk(job: str, work: Work) -> str:
    allow_items(job)
    addresses = {name: url_for(f".{name}", job=job, work=work) for name in ("queue", "answer")}
    return render_template("desk.html", job=job, work=work, back=url_for(".hub", job=job), **addresses)


@routes.get("/<any(review, audit):work>/queue")
@for_experts
def queue(job: str, work: Work) -> dict[str, Any]:
    """The page passes over the items that it has skipped, so it gets that many more."""
    size = _BATCH + min(max(0, request.args.get("skipped", 0, int)), _MOST_SKIPPED)
    if work == "audit":
        waiting = settling.next_to_audit(g.settings, job, size)
    else:
        waiting = _to_review(job, size, current=True)
    shown = [_for_desk(job, item.description, item.mark) for item in waiting.items]
    return {"items": shown, "left": waiting.left, "done": waiting.done}


@routes.post("/<any(review, audit):work>/answer")
@for_experts
def answer(job: str, work: Work) -> dict[str, Any]:
    save = settling.answer_audit if work == "audit" else settling.answer_review
    save(g.settings, job, *_posted_answer())
    return {}


@routes.get("/label")
def own_desk(job: str) -> str:
    """The owner's own answer to any one item."""
    allow_items(job)
    task = request.args["id"]
    addresses = {"queue": url_for(".own_queue", job=job, id=task), "answer": url_for(".own_answer", job=job)}
    back = url_for("items.item", job=job, id=task)
    return render_template("desk.html", job=job, work="label", back=back, **addresses)


@routes.get("/label/queue")
def own_queue(job: str) -> dict[str, Any]:
    story = items.story_of(g.settings, job, task := request.args["id"]).value
    return {"items": [_for_desk(job, story.description, task)], "left": 1, "done": 0}


@routes.post("/label/answer")
def own_answer(job: str) -> dict[str, Any]:
    settling.set_label(g.settings, job, *_posted_answer())
    return {}


def _for_desk(job: str, description: dict[str, Any], mark: str) -> dict[str, Any]:
    """A half-filled form is kept under `key`, and its answer comes back with `mark`."""
    return as_shown(job, description) | {"key": f"{job}/{mark}", "mark": mark}


def _to_review(job: str, size: int = _BATCH, *, current: bool) -> settling.Queue:
    return kept(
        job, f"review of {size}", partial(settling.next_to_review, g.settings, job, size), current=current
    )


def _posted_answer() -> tuple[str, dict[str, list[str]]]:
    try:
        posted = msgspec.json.decode(request.get_data(), type=_Answer)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"that is no answer: {error}") from error
    return posted.mark, posted.fields
