"""A worker's side of qualification tests: which one stands between them and work, and taking it."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from turkseq.market import sittings, work
from turkseq.market.errors import Refusal
from turkseq.market.requirements import SYSTEM_TYPES, profile_of, qualifies
from turkseq.market.state import Json, State
from turkseq.mturk.quiz import Form, read_test, write_choices
from turkseq.questions import Labels

_UNTRIED = """
    SELECT type FROM quizzes q
    WHERE NOT EXISTS (SELECT 1 FROM requests WHERE worker = ?1 AND type = q.type)
    AND NOT EXISTS (SELECT 1 FROM grants WHERE worker = ?1 AND type = q.type)
"""


class Quiz(NamedTuple):
    description: str
    test: str
    form: Form


def publish(state: State, type_id: str, properties: Json) -> None:
    """Offer a type's test if the site can show it and the requester grades it, and else withdraw it."""
    state.run("DELETE FROM quizzes WHERE type = ?", type_id)
    wanted = properties.get("QualificationTypeStatus") == "Active" and "AnswerKey" not in properties
    if wanted and read_test(properties.get("Test", "")):
        state.run(
            "INSERT INTO quizzes VALUES (?, ?, ?)", type_id, properties["Description"], properties["Test"]
        )


def next_quiz(state: State, worker: str) -> str | None:
    """A test that the worker has not tried, and that some open HIT asks for."""
    untried = {type_id for (type_id,) in state.run(_UNTRIED, worker)}
    if not untried or (profile := profile_of(state, worker)) is None:
        return None
    for _, hit_type in work.open_types(state):
        asked = [
            r.type for r in hit_type.requirements if r.type in untried and r.comparator != "DoesNotExist"
        ]
        # What the requester has not granted yet may follow once the worker is in, so it bars nobody.
        settled = (r for r in hit_type.requirements if r.type in SYSTEM_TYPES or r.type in profile)
        if asked and qualifies(state, profile, settled):
            return asked[0]
    return None


def quiz_for(state: State, worker: str, type_id: str) -> Quiz | None:
    """None unless the worker may take this test."""
    if sittings.latest(state, worker) or not state.row(f"{_UNTRIED} AND type = ?2", worker, type_id):
        return None
    description, test = state.run("SELECT description, test FROM quizzes WHERE type = ?", type_id).fetchone()
    return Quiz(description, test, form) if (form := read_test(test)) else None


def request_of(state: State, worker: str, type_id: str) -> sqlite3.Row | None:
    return state.row("SELECT * FROM requests WHERE worker = ? AND type = ?", worker, type_id)


def taken_by(state: State, worker: str) -> list[sqlite3.Row]:
    return state.run("SELECT type, status FROM requests WHERE worker = ? ORDER BY n", worker).fetchall()


def open_quiz(state: State, worker: str, type_id: str) -> Quiz:
    if (quiz := quiz_for(state, worker, type_id)) is None:
        raise Refusal("QuizClosed", "You have taken this quiz already, or it is not open to you.")
    return quiz


def hand_in(state: State, worker: str, type_id: str, choices: Sequence[Labels | None]) -> None:
    """Ask for the qualification, with the labels for each item, or None for no answer."""
    quiz = open_quiz(state, worker, type_id)
    state.run(
        "INSERT INTO requests (id, worker, type, test, answer, submitted) VALUES (?, ?, ?, ?, ?, ?)",
        *(state.new_id(), worker, type_id, quiz.test, write_choices(quiz.form, choices), state.now),
    )


def awaiting(state: State, worker: str) -> Json | None:
    """A result that the worker has not seen, or else a test for them to take."""
    sql = "SELECT type FROM requests WHERE worker = ? AND status != 'Pending' AND NOT seen"
    if marked := state.row(sql, worker):
        return {"type": marked["type"], "marked": True}
    return {"type": type_id, "marked": False} if (type_id := next_quiz(state, worker)) else None
