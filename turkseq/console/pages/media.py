"""What it takes to show an item: the worker site's own form, and the item's pictures and sounds."""

import hmac
import secrets
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, g, request, url_for

from turkseq.console.guards import POLICY, for_experts
from turkseq.jobfile.spec import LOCAL_MEDIA
from turkseq.market.site.bundle import form_script, form_style
from turkseq.market.site.media import send_media

routes = Blueprint("media", __name__)

_SEAL_KEY = secrets.token_bytes()
_loading_from_outside: set[tuple[str, str]] = set()  # private paths and jobs


@routes.get("/form.js")
@for_experts
def script() -> Response:
    return Response(form_script(), mimetype="text/javascript")


@routes.get("/form.css")
@for_experts
def style() -> Response:
    return Response(form_style(), mimetype="text/css")


@routes.get("/jobs/<job>/media/<name>")
@for_experts
def file(job: str, name: str) -> Response:
    """All jobs' files lie in one folder, so an expert gets only those that came with an item."""
    if g.expert and not hmac.compare_digest(request.args.get("seal", "").encode(), _seal(job, name).encode()):
        abort(403, "Your link opens only the review and the audit of its job.")
    return send_media(g.settings.home / LOCAL_MEDIA.strip("/"), name)


def allow_items(job: str) -> None:
    """For a page that shows items. Media on other hosts load only once the visitor has asked for that."""
    if "outside" in request.args:
        _loading_from_outside.add((request.script_root, job))
    g.policy = POLICY | {"style-src-attr": "'unsafe-inline'"}
    if (request.script_root, job) in _loading_from_outside:
        g.policy |= dict.fromkeys(("img-src", "media-src"), "'self' data: http: https:")


def as_shown(job: str, description: dict[str, Any]) -> dict[str, Any]:
    """With its media at our addresses. `outside` lists the other hosts from which any were not loaded."""
    fields, outside = [], set()
    for field in description["fields"]:
        address = field["value"] if field["kind"] in ("image", "audio", "video") else "data:"
        if address.startswith(LOCAL_MEDIA):
            name = address.removeprefix(LOCAL_MEDIA)
            field = field | {"value": url_for("media.file", job=job, name=name, seal=_seal(job, name))}
        elif not address.startswith("data:") and (request.script_root, job) not in _loading_from_outside:
            outside.add(urlsplit(address).netloc)
            field = field | {"kind": "text"}
        fields.append(field)
    return description | {"fields": fields, "outside": sorted(outside)}


def _seal(job: str, name: str) -> str:
    return hmac.digest(_SEAL_KEY, f"{job}/{name}".encode(), "sha256").hex()[:32]
