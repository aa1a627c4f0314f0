"""A worker's submitted answers: reading them back, and changing one. Pay never changes."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turkseq.market.state import State
from turkseq.mturk.answers import answer_xml
from turkseq.mturk.parts import parse_xml
from turkseq.mturk.question import COMMENT_FIELD

RECENT = 20  # of a worker's latest answers are shown to them


class Given(NamedTuple):
    fields: Mapping[str, Sequence[str]]
    comment: str

    def form(self) -> Mapping[str, Sequence[str]]:
        return {**self.fields, COMMENT_FIELD: [self.comment]} if self.comment else self.fields


def given_in(answer: str) -> Given:
    """The form as it was posted, except that several values of one field stay joined."""
    fields = {
        part.findtext("{*}QuestionIdentifier", ""): [part.findtext("{*}FreeText", "")]
        for part in parse_xml(answer)
    }
    (comment,) = fields.pop(COMMENT_FIELD, [""])
    return Given(fields, comment)


def latest(state: State, worker: str, status: str | None = None) -> list[sqlite3.Row]:
    return state.run(
        "SELECT * FROM assignments WHERE worker = ? AND submitted IS NOT NULL "
        "AND status = coalesce(?, status) ORDER BY submitted DESC, n DESC LIMIT ?",
        *(worker, status, RECENT),
    ).fetchall()


def says(assignment: sqlite3.Row, given: Given) -> bool:
    return bool(assignment["answer"] == answer_xml(given.form()))


def rewrite(state: State, assignment: sqlite3.Row, given: Given) -> None:
    state.run("UPDATE assignments SET answer = ? WHERE n = ?", answer_xml(given.form()), assignment["n"])
