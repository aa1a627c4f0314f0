"""The annotators, across all jobs: their links, notes to them, and their pay."""

from flask import Blueprint, g, render_template, request, url_for
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents, parse_cents
from turkseq.console.replies import after_notes, agreed, ask, done
from turkseq.operations import annotators, remove

routes = Blueprint("team", __name__, url_prefix="/team")


@routes.get("")
def page() -> str:
    accounts = after_notes(annotators.accounts(g.settings)) if g.settings.marketplace == "local" else None
    return render_template("team.html", accounts=accounts)


@routes.get("/member")
def member() -> str:
    worker = request.args["id"]
    accounts = [each for each in after_notes(annotators.accounts(g.settings)) if each.worker == worker]
    if not accounts:
        raise InputError(f"there is no annotator {worker!r}")
    return render_template("member.html", accounts=accounts, note_characters=annotators.NOTE_CHARACTERS)


@routes.post("/invite")
def invite() -> str | Response:
    name = request.form["name"]
    if not agreed() and annotators.has_link(g.settings, name):
        effects = ["Their present link stops working.", "Their labels and earnings stay."]
        return ask(f"Give {name} a new link?", effects, "Make a new link")
    invitation = annotators.invite(g.settings, name, request.form.get("locale", "").strip() or None)
    return done(f"Send {invitation.name} this private link. It is shown only now.", link=invitation.link)


@routes.post("/revoke")
def revoke() -> str | Response:
    name = request.form["name"]
    if not agreed():
        effects = ["They are signed out, and the items that they hold go to the others."]
        effects.append("Their labels and earnings stay, and a new link lets them back in.")
        return ask(f"Revoke the link of {name}?", effects, "Revoke it", danger=True)
    annotators.revoke(g.settings, name)
    return done(f"The link of {name} no longer works.")


@routes.post("/note")
def note() -> Response:
    annotators.send_note(g.settings, request.form["id"], request.form["text"])
    return done("The note is sent.")


@routes.post("/payout")
def payout() -> str | Response:
    name, currency = request.form["name"], request.form["currency"]
    cents = parse_cents(request.form["amount"], "The amount")
    amount = f"{format_cents(cents)} {currency}".strip()
    if not agreed():
        effects = [f"What {name} is owed falls by {amount}, which cannot be undone."]
        effects.append("This moves no money: pay them yourself.")
        return ask(f"Record {amount} as paid to {name}?", effects, "Record it")
    notes = annotators.record_payout(g.settings, name, cents, currency or None).notes
    return done(f"Recorded {amount} as paid to {name}.", notes)


@routes.post("/erase")
def erase() -> str | Response:
    removal = remove.of_person(g.settings, request.form["id"])
    if not agreed():
        return ask("Erase their name and words?", removal.goes, "Erase them for good", stays=removal.stays)
    return done("Their name and words are erased.", removal.carry_out(), to=url_for(".page"))
