"""The templates' filters: numbers, times and messages as people read them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from flask import url_for
from markupsafe import Markup, escape

from turkseq.base.clock import DAY, HOUR
from turkseq.base.text import count


def percent(share: float) -> str:
    """Nothing short of all is rounded up to it."""
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    if seconds < 90 * 60:
        return count(max(1, round(seconds / 60)), "minute")
    return count(round(seconds / HOUR), "hour") if seconds < 2 * DAY else count(round(seconds / DAY), "day")


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return "just now" if seconds < 60 else f"{duration(seconds)} ago"


def sentence(message: str) -> Markup:
    """A message that was written for a terminal, with its `commands` set as code."""
    text = re.sub(r"^[a-z]+(?= )", lambda word: word[0].capitalize(), message.strip())
    text += "" if text.endswith((".", "?", "!")) else "."
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def assured(assurance: str, job: str) -> Markup:
    """With a link in place of the command that it suggests."""
    link = Markup('<a href="{}">An audit</a>').format(url_for("settle.hub", job=job))
    return Markup(re.sub(r"<code>turkseq audit .*?</code>", lambda _: link, sentence(assurance)))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}…"


FILTERS: dict[str, Callable[..., object]] = {
    "number": "{:,}".format,
    "money": "{:,.2f}".format,
    "count": count,
    "percent": percent,
    "duration": duration,
    "ago": ago,
    "sentence": sentence,
    "assured": assured,
    "clipped": clipped,
}
