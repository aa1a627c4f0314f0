"""Who may open what.

A browser sends a cookie to every port of its host, and the worker site is one of them. So a link gives two
secrets: a cookie, and the path under which its pages lie. The cookie is sent only under that path, which no
other site learns, and the path alone, which shows in the address bar, opens nothing.
"""

import hmac
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit
from wsgiref.util import shift_path_info

from flask import Flask, abort, current_app, g, redirect, request, url_for
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from turkseq.base.clock import DAY
from turkseq.base.settings import Settings
from turkseq.operations.links import Grant, grants, job_opened_by
from turkseq.operations.settings import bound_now

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

COOKIE = "turkseq-console"
POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "media-src": "'self' data:",
    "connect-src": "'self'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
    "base-uri": "'none'",
}

_PREFIX = "/~"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, our own forms would not name their origin
    "X-Content-Type-Options": "nosniff",
}

_View = TypeVar("_View", bound=Callable[..., object])


class SignedOut(Forbidden):
    name = "You are not signed in"
    description = (
        "Open your private link. `turkseq console` prints the owner's. "
        "If you were sent a link and it no longer works, ask for a new one."
    )


def for_experts(view: _View) -> _View:
    """An expert's link opens this too: if the route takes a `job`, only for their own."""
    view.__dict__["for_experts"] = True
    return view


def guard(app: Flask, settings: Settings) -> None:
    """Before any page runs, `g.settings` is set, and `g.expert` says whether the visitor is one."""
    app.wsgi_app = _under_private_path(app.wsgi_app)  # type: ignore[method-assign, assignment]

    @app.get("/join/<token>")
    def join(token: str) -> Response:
        grant = _admitted(settings, lambda grant: _same(token, grant.token))
        path, job = _path(grant), job_opened_by(settings, grant)
        response = redirect(path + (url_for("settle.hub", job=job) if job else "/"), 303)
        secure = request.host == _host_of(settings.expert_url) and "https:" in (settings.expert_url or "")
        cookie = _derived(grant, "cookie")
        response.set_cookie(COOKIE, cookie, 30 * DAY, path=path, secure=secure, httponly=True, samesite="Lax")
        return response

    @app.before_request
    def admit() -> None:
        _refuse_other_sites(settings)
        if request.endpoint in ("join", "static"):
            return
        grant = _admitted(settings, _is_signed_in)
        if not grant.is_owners:
            view = current_app.view_functions.get(request.endpoint or "")
            job = (request.view_args or {}).get("job")
            if not hasattr(view, "for_experts") or job not in (None, job_opened_by(settings, grant)):
                abort(403, "Your link opens only the review and the audit of its job.")
        g.expert, g.settings = not grant.is_owners, bound_now(settings)

    @app.after_request
    def protect(response: Response) -> Response:
        policy = "; ".join(f"{name} {sources}" for name, sources in g.get("policy", POLICY).items())
        for name, value in (_HEADERS | {"Content-Security-Policy": policy}).items():
            response.headers.setdefault(name, value)
        return response


def _under_private_path(app: "WSGIApplication") -> "WSGIApplication":
    """Routes never see the private path, and `url_for` puts it back."""

    def shifted(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(_PREFIX):
            shift_path_info(environ)
        return app(environ, start_response)

    return shifted


def _refuse_other_sites(settings: Settings) -> None:
    if not _is_own_host() and request.host != _host_of(settings.expert_url):  # a name that was rebound to us
        abort(403, "The console does not answer to this host name.")
    if request.method not in ("GET", "HEAD"):
        own = (None, f"http://{request.host}", settings.expert_url)
        if request.origin not in own or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            abort(403, "This came from another site, so nothing was changed.")


def _admitted(settings: Settings, matches: Callable[[Grant], bool]) -> Grant:
    for grant in filter(matches, grants(settings)):
        if _is_own_host() if grant.is_owners else job_opened_by(settings, grant):
            return grant
    raise SignedOut


def _is_signed_in(grant: Grant) -> bool:
    """Another port can add cookies of the same name, which must not sign anyone out."""
    return _same(request.script_root, _path(grant)) and any(
        _same(cookie, _derived(grant, "cookie")) for cookie in request.cookies.getlist(COOKIE)
    )


def _is_own_host() -> bool:
    """On any port, since a tunnel may have another."""
    return _OWN_HOST.fullmatch(request.host) is not None


def _host_of(url: str | None) -> str | None:
    return url and urlsplit(url).netloc


def _path(grant: Grant) -> str:
    return _PREFIX + _derived(grant, "path")[:20]


def _derived(grant: Grant, purpose: str) -> str:
    return hmac.digest(grant.token.encode(), purpose.encode(), "sha256").hex()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
