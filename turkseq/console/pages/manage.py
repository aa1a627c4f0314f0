"""Changing a job: its state, limits, instructions and name, and removing it."""

import difflib

from flask import Blueprint, g, request, url_for
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.base.money import parse_cents
from turkseq.console.job_page import job_page
from turkseq.console.replies import agreed, ask, done
from turkseq.jobfile.keys import MOST_INSTRUCTIONS
from turkseq.operations import money, remove, steering
from turkseq.operations.instructions import propose_instructions, reword

routes = Blueprint("manage", __name__, url_prefix="/jobs/<job>")


@routes.get("/manage")
def page(job: str) -> str:
    return job_page("manage.html", job, most_instructions=MOST_INSTRUCTIONS)


@routes.post("/pause")
def pause(job: str) -> Response:
    notes = steering.pause(g.settings, job).notes
    return done(f"Paused {job}. Work in hand is still collected.", notes)


@routes.post("/resume")
def resume(job: str) -> str | Response:
    if not agreed() and (effects := steering.effects_of_resuming(g.settings, job)):
        return ask(f"Resume {job}?", effects, "Resume")
    steering.resume(g.settings, job)
    return done(f"Resumed {job}.")


@routes.post("/stop")
def stop(job: str) -> str | Response:
    if not agreed():
        return ask(f"Stop {job}?", steering.effects_of_stopping(g.settings, job), "Stop the job", danger=True)
    ended_by, notes = steering.stop(g.settings, job)
    return done(f"The job had ended already ({ended_by})." if ended_by else f"Stopping {job}.", notes)


@routes.post("/limits")
def limits(job: str) -> str | Response:
    amount, cap = (request.form.get(name, "").strip() for name in ("budget", "max_labels"))
    if cap and not (cap.isdecimal() and len(cap) < 10):
        raise InputError(f"the cap on labels is a whole number under a billion, not {cap!r}")
    given = parse_cents(amount, "The budget") if amount else None, int(cap) if cap else None
    if agreed():
        return done("The new limits are in force.", money.budget(g.settings, job, *given).notes)
    if not (effects := steering.effects_of_limits(g.settings, job, *given)):
        raise InputError("nothing was changed: a limit that is left empty stays as it is")
    return ask(f"Change the limits of {job}?", effects, "Change the limits")


@routes.post("/instructions")
def instructions(job: str) -> str | Response:
    ask_again = "ask_again" in request.form
    rewording = propose_instructions(g.settings, job, request.form["instructions"], ask_again=ask_again)
    if agreed():
        return done("Workers now get the new instructions.", reword(g.settings, rewording))
    lines = list(difflib.unified_diff(rewording.old.splitlines(), rewording.new.splitlines(), n=0))[2:]
    effects = [
        effect.replace("use --ask-again", "go back and tick “Ask again”") for effect in rewording.effects
    ]
    effects.append("Change your job file too, or adding it again will offer to put the old words back.")
    diff = [line for line in lines if not line.startswith("@")]
    return ask("Change the instructions?", effects, "Change them", diff=diff, danger=ask_again)


@routes.post("/rename")
def rename(job: str) -> Response:
    remove.rename(g.settings, job, name := request.form["name"].strip())
    return done(f"Renamed it to {name}. Put that name in your job file too.", to=url_for(".page", job=name))


@routes.post("/remove")
def remove_job(job: str) -> str | Response:
    removal = remove.of_job(g.settings, job)
    if not agreed():
        return ask(f"Remove {job}?", removal.goes, "Remove it for good", stays=removal.stays)
    return done(f"Removed {job}.", removal.carry_out(), to=url_for("jobs.all_jobs"))
