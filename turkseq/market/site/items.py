"""An assignment's item, in the form that the page's scripts show."""

import sqlite3
from collections.abc import Sequence

from turkseq.base.venue import JobNotice
from turkseq.jobfile.markup import plain_text
from turkseq.market import earnings
from turkseq.market.hit_types import type_of
from turkseq.market.lifecycle import hit_of, question_of
from turkseq.market.questions import read_page
from turkseq.market.site import standing
from turkseq.market.site.passes import Passes
from turkseq.market.state import Json, State
from turkseq.mturk.description import Description
from turkseq.mturk.page import read_description

_ABOUT_LENGTH = 60


def describe(state: State, assignment: sqlite3.Row, passes: Passes, jobs: Sequence[JobNotice]) -> Json:
    hit = hit_of(state, assignment)
    question = question_of(state, hit.n)
    reward = assignment["reward"]
    item = {
        "assignment": assignment["id"],
        "reward": earnings.amount(reward, earnings.currencies_of(state)(hit.type)) if reward else "",
    }
    if description := read_description(question):
        seen = as_seen(description, assignment)
        return item | seen.as_json() | {"about": _about(seen)}
    page, hit_type = read_page(question), type_of(state, hit.type)
    frame = {
        "pass": passes.issue(assignment["worker"], assignment["id"]),
        "url": page.url,
        "height": page.height,
        "hit": hit.id,
        "worker": assignment["worker"],
    }
    # A job's page holds its own instructions, and its description is only for Amazon's listing.
    is_job = standing.job_of(jobs, hit_type) is not None
    instructions = "" if is_job or hit_type.description == hit_type.title else hit_type.description
    title = hit_type.title
    return item | {
        "title": title,
        "about": title,
        "questions": [],
        "instructions": instructions,
        "frame": frame,
    }


def as_seen(description: Description, assignment: sqlite3.Row) -> Description:
    """The sides are the same whenever this worker gets this HIT."""
    return description.shuffled(f"{assignment['worker']} {assignment['hit']}")


def _about(description: Description) -> str:
    """A few words by which a worker can recognise an item."""
    starts = (
        plain_text(value[: 20 * _ABOUT_LENGTH]) if kind == "html" else value[: 4 * _ABOUT_LENGTH]
        for _, kind, value in description.fields
        if kind in ("text", "html")
    )
    words = " ".join(" ".join(starts).split()) or description.questions[0].ask
    return words if len(words) <= _ABOUT_LENGTH else f"{words[:_ABOUT_LENGTH]}…"
