"""The people who have worked on one job."""

from functools import partial

from flask import Blueprint, g, request
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.console.job_page import job_page
from turkseq.console.kept import kept
from turkseq.console.replies import after_notes, agreed, ask, done
from turkseq.operations import items, remove, workers
from turkseq.operations.annotators import NOTE_CHARACTERS

routes = Blueprint("people", __name__, url_prefix="/jobs/<job>")

_DIFFERENCES = 15


@routes.get("/people")
def everyone(job: str) -> str:
    people, sought = _people(job), request.args.get("name", "").strip()
    records = [
        each for each in people.workers if sought.casefold() in f"{each.name or ''} {each.worker}".casefold()
    ]
    return job_page("people.html", job, people=people, records=records, sought=sought)


@routes.get("/person")
def person(job: str) -> str:
    people, worker = _people(job), request.args["id"]
    if (record := next((each for each in people.workers if each.worker == worker), None)) is None:
        raise InputError(f"nobody with the id {worker!r} has worked on this job")
    detail = None
    if record.labels:
        detail = kept(
            job, f"worker {worker}", partial(workers.worker_detail, g.settings, job, worker, _DIFFERENCES)
        )
    previews = items.previews(g.settings, job, (each.task for each in detail.differences)) if detail else {}
    page = {"people": people, "record": record, "detail": detail, "previews": previews}
    return job_page("person.html", job, note_characters=NOTE_CHARACTERS, **page)


@routes.post("/person/admit")
def admit(job: str) -> Response:
    workers.admit(g.settings, job, request.form["id"])
    return done("They are admitted, from the daemon's next cycle.")


@routes.post("/person/exclude")
def exclude(job: str) -> str | Response:
    removal = remove.of_votes(g.settings, job, request.form["id"])
    if not agreed():
        return ask("Exclude them from this job?", removal.goes, "Exclude them", stays=removal.stays)
    return done("They are excluded, and their votes are set aside.", removal.carry_out())


@routes.post("/person/restore")
def restore(job: str) -> Response:
    votes = remove.put_votes_back(g.settings, job, request.form["id"])
    return done(f"Put back {count(votes, 'vote')}. They may work on the job again.")


def _people(job: str) -> workers.JobWorkers:
    return after_notes(kept(job, "workers", partial(workers.workers, g.settings, job)))[0]
