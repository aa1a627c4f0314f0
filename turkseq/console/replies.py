"""How a page asks before it changes something, and says what it has done."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeVar

from flask import g, redirect, render_template, request
from werkzeug import Response

from turkseq.base.errors import InputError
from turkseq.operations.notes import Noted

T = TypeVar("T")

_CONSENT = "consent"


class Message(NamedTuple):
    tone: Literal["done", "note", "error"]
    text: str
    link: str | None = None  # to be copied


_waiting: defaultdict[str, list[Message]] = defaultdict(list)  # by private path; a cookie could be forged
_asked: set[str] = set()


def done(text: str, notes: Iterable[str] = (), *, to: str | None = None, link: str | None = None) -> Response:
    """After a change: on to `to`, or back to the form's page, which shows these words."""
    _waiting[request.script_root] += [Message("done", text, link), *(Message("note", each) for each in notes)]
    return redirect(to or _origin_page(), 303)


def refused(text: str) -> Response:
    _waiting[request.script_root].append(Message("error", text))
    return redirect(_origin_page(), 303)


def after_notes(result: Noted[T]) -> T:
    """The result's value. Its notes show on the page that is being made."""
    note(*result.notes)
    return result.value


def note(*notes: str) -> None:
    g.notes = [*g.get("notes", ()), *notes]


def messages() -> list[Message]:
    """Each is shown once. A page that only refreshes itself leaves them for the next one."""
    return [] if "X-Live" in request.headers else _waiting.pop(request.script_root, [])


def ask(
    question: str, effects: Sequence[str], button: str, *, stays: Sequence[str] = (), **more: object
) -> str:
    """A page that shows what the posted form would do, and posts it again if the owner agrees."""
    _asked.add(consent := secrets.token_urlsafe(12))
    fields = [*request.form.items(multi=True), ("back", _origin_page()), (_CONSENT, consent)]
    page = {"question": question, "effects": effects, "stays": stays, "button": button, "fields": fields}
    return render_template("ask.html", back=_origin_page(), **page, **more)


def agreed() -> bool:
    """Whether the form came from `ask`. An agreement counts once, so a double click pays nobody twice."""
    if _CONSENT not in request.form:
        return False
    try:
        _asked.remove(request.form[_CONSENT])
    except KeyError:
        raise InputError("That confirmation was used already, so nothing more was changed.") from None
    return True


def _origin_page() -> str:
    """Whatever the request says, it lies under the private path."""
    root = f"{request.script_root}/"
    page = (request.form.get("back") or request.referrer or "").partition(root)[2]
    return root + (page if page.isprintable() else "")
