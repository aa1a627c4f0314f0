"""A job file's questions: its [[questions]] tables, or the `question` and `classes` that ask just one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some, suggestion
from turkseq.jobfile.typed import converted, match, respelt
from turkseq.questions import KINDS, AnyQuestion
from turkseq.tables.classes import class_index

MOST_QUESTIONS = 20
MOST_ASK = 2000  # characters

ONE_QUESTION = {"question": "ask", "classes": "classes", "answer_field": "name"}  # and their keys in a table

# What a marketplace adds to every form, and the columns that stand beside answers in a table.
_TAKEN = (
    *("assignmentId", "hitId", "workerId", "turkSubmitTo"),
    *("task", "worker", "seconds", "confidence", "n_labels", "source", "feedback"),
)
_DESCRIBED = ("classes", "tags")  # these may be tables, which give each name its description


def read_questions(typed: Mapping[str, Any], job_keys: Collection[str]) -> tuple[AnyQuestion, ...]:
    """`typed` holds the job file's keys."""
    if "questions" not in typed:
        return (_only_question(typed),)
    if both := [key for key in ONE_QUESTION if key in typed]:
        raise InputError(f"{both[0]} cannot go with [[questions]], where each question has its own keys")
    tables = typed["questions"]
    if not isinstance(tables, list | tuple) or not all(isinstance(table, Mapping) for table in tables):
        raise InputError("questions: start each one with the line [[questions]], in double brackets")
    if len(tables) > MOST_QUESTIONS:
        raise InputError(f"questions: there are {len(tables):,}, and the limit is {MOST_QUESTIONS}")
    questions: list[AnyQuestion] = []
    for number, table in enumerate(tables, 1):
        try:
            question = _question(table, job_keys)
            _check_name(question, questions)
            questions.append(_with_conditions(question, questions))
        except InputError as error:
            name = table.get("name")
            raise InputError(
                f"question {some([name]) if isinstance(name, str) else number}: {error}"
            ) from error
    if not any(question.has_result for question in questions):
        raise InputError("questions: add one that is not text, since text alone never makes turkseq buy")
    return tuple(questions)


def _only_question(typed: Mapping[str, Any]) -> AnyQuestion:
    if missing := [key for key in ("question", "classes") if key not in typed]:
        raise InputError(f"add the key {missing[0]!r}, or a [[questions]] table for each question")
    table = {"name": "label"} | {own: typed[key] for key, own in ONE_QUESTION.items() if key in typed}
    try:
        question = _question(table, ())
    except InputError as error:
        own, _, problem = str(error).partition(":")
        key = next((key for key in ONE_QUESTION if ONE_QUESTION[key] == own), own)
        raise InputError(f"{key}:{problem}") from error
    return question


def _question(table: Mapping[str, Any], job_keys: Collection[str]) -> AnyQuestion:
    every_key = dict.fromkeys(key for kind in KINDS.values() for key in ("kind", *kind.__struct_fields__))
    if "question" in table:
        raise InputError("write 'ask' in place of 'question'")
    stated = respelt(table, every_key, job_keys)
    word = str(stated.pop("kind", "choice")).strip().lower()
    if (kind := KINDS.get(word)) is None:
        raise InputError(f"kind: {word!r} is unknown; {suggestion(word, KINDS)}")
    if stray := next((key for key in stated if key not in kind.__struct_fields__), None):
        owners = " or ".join(f'"{name}"' for name in KINDS if stray in KINDS[name].__struct_fields__)
        raise InputError(f"{stray!r} is not a key of a {word} question; it goes with kind = {owners}")
    for key in _DESCRIBED:
        if isinstance(described := stated.get(key), Mapping):
            if "descriptions" in stated:
                raise InputError(f"descriptions: {key} has them already")
            stated |= {key: list(described), "descriptions": {k: v for k, v in described.items() if v}}
    if isinstance(when := stated.get("when", {}), Mapping):
        stated["when"] = {name: one if isinstance(one, list | tuple) else [one] for name, one in when.items()}
    else:
        raise InputError('when: name an earlier question and its answers, as in when = { safe = "no" }')
    question = converted(stated, kind)
    match("name", question.name, r"[\w.-]{1,64}", "up to 64 letters, digits, hyphens and underscores")
    if not 0 < len(question.ask) <= MOST_ASK:
        raise InputError(f"ask: write from 1 to {MOST_ASK:,} characters")
    question.check()
    return question


def _check_name(question: AnyQuestion, earlier: Sequence[AnyQuestion]) -> None:
    """Tables' columns are found whatever their case, hyphens and underscores."""
    own = set(map(name_key, question.field_names))
    if "." in question.name:  # an export's columns are NAME.label and so on
        raise InputError("name: leave out the dot")
    if own.intersection(map(name_key, _TAKEN)) or name_key(question.name).startswith("turkseq"):
        raise InputError("name: turkseq's own forms or tables use it; choose another")
    for other in earlier:
        if own.intersection(map(name_key, other.field_names)):
            raise InputError(f"name: the earlier question {other.name!r} uses it; choose another")


def _with_conditions(question: AnyQuestion, earlier: Sequence[AnyQuestion]) -> AnyQuestion:
    """With the answers in `when` spelt as their questions spell them."""
    above = {other.name: other.options for other in earlier if other.has_result}
    when = {}
    for name, answers in question.when.items():
        if name not in above:
            advice = suggestion(name, above) if above else "move that one up"
            raise InputError(f"when: no question above this one, other than text, is {name!r}; {advice}")
        if not answers:
            raise InputError(f"when: list at least one answer to {name!r}")
        when[name] = tuple(dict.fromkeys(_option(answer, name, above[name]) for answer in answers))
    return msgspec.structs.replace(question, when=when)


def _option(answer: str, name: str, options: Sequence[str]) -> str:
    if (place := class_index(answer, options)) is None:
        raise InputError(f"when: {answer!r} is not an answer to {name!r}; {suggestion(answer, options)}")
    return options[place]
