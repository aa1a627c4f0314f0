"""How an edited job file differs from the stored job, and what becomes of each question and class."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.base.text import some
from turkseq.jobfile.llm import LanguageModel
from turkseq.jobfile.spec import JobSpec
from turkseq.questions import Choice, Question
from turkseq.questions.moves import Move, Moves

# What a worker reads before answering: a change to one of these may change what an answer means.
WORDING_KEYS = ("questions", "instructions", "template", "shown", "languages", "side_by_side")
# All that is fixed in a HIT, so that a change takes new ones.
OFFERED_KEYS = (*WORDING_KEYS, "reward", "assignment_seconds", "requirements", "quiz")

_MONEY_KEYS = ("reward", "budget")
_FILE_KEYS = {"shown": "show"}  # where the job file's word is another


class Change(NamedTuple):
    key: str
    old: str
    new: str


def changes_between(old: JobSpec, new: JobSpec) -> list[Change]:
    before, after = _keys_of(old), _keys_of(new)
    both = (Change(key, before.get(key, "none"), after.get(key, "none")) for key in after | before)
    return [change for change in both if change.old != change.new]


def _keys_of(spec: JobSpec) -> dict[str, str]:
    """As a job file names them."""
    tables = {"questions": _question_keys(spec.questions), "llm": _model_keys(spec.llm)}
    keys: dict[str, object] = {}
    for key, value in msgspec.structs.asdict(spec).items():
        keys |= tables.get(key, {_FILE_KEYS.get(key, key): value})
    return {key: _written(key, value) for key, value in keys.items()}


def _question_keys(questions: Sequence[Question]) -> dict[str, object]:
    match questions:
        case [Choice(name=name, ask=ask, classes=classes) as only] if only == Choice(
            name=name, ask=ask, classes=classes
        ):
            return {"question": ask, "classes": classes, "answer_field": name}
    keys: dict[str, object] = {"questions": [question.name for question in questions]}
    for question in questions:
        stated = msgspec.to_builtins(question).items()
        keys |= {
            f"{question.name}.{key}": value
            for key, value in stated
            if key != "name" and value not in ({}, None)
        }
    return keys


def _model_keys(models: Sequence[LanguageModel]) -> dict[str, object]:
    stated = ((model.name, *pair) for model in models for pair in msgspec.to_builtins(model).items())
    return {f"llm.{name}.{key}": value for name, key, value in stated if key != "name"}


def _written(key: str, value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, int) and key in _MONEY_KEYS:
        return format_cents(value)
    if isinstance(value, float) and key == "deadline":
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds")
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def moves_between(old: Sequence[Question], new: Sequence[Question], renamed: Mapping[str, str]) -> Moves:
    """`renamed` is the job file's word on the questions and options that are gone, in which an empty name
    removes one. An option may be written as `question.option`. It may stay in the file after it has served.
    """
    names, asks = [question.name for question in old], [question.ask for question in new]
    same_ask = len(old) == len(new) == 1 or [question.ask for question in old] == asks
    places = _places("questions", names, [question.name for question in new], renamed, same_ask)
    kept = [place for place in places if place is not None]
    if len(set(kept)) < len(kept):
        raise InputError("renamed: two questions cannot become one")
    return Moves(
        tuple(_move(each, place, new, renamed) for each, place in zip(old, places, strict=True)), new
    )


def _move(
    old: Question, place: int | None, questions: Sequence[Question], renamed: Mapping[str, str]
) -> Move:
    if place is None or (new := questions[place]).kind != old.kind or not new.continues(old):
        return Move(None)
    own = {option: renamed[key] for option in old.options if (key := f"{new.name}.{option}") in renamed}
    key = "classes" if len(questions) == 1 and isinstance(new, Choice) else f"answers to {new.name}"
    return Move(place, tuple(_places(key, old.options, new.options, {**renamed, **own}, True)))


def _places(
    key: str, old: Sequence[str], new: Sequence[str], renamed: Mapping[str, str], may_swap: bool
) -> list[int | None]:
    """Where each old name stands among the new ones, or None if it is removed.

    With `may_swap`, one thing that `renamed` does not state is taken for a renaming: one name in place of one
    other.
    """
    places = {name.casefold(): index for index, name in enumerate(new)}
    gone = [name for name in old if name.casefold() not in places]
    fates = {name: renamed[name] for name in gone if name in renamed}
    if strays := [name for name in fates.values() if name and name.casefold() not in places]:
        raise InputError(f"renamed: {some(strays)} is not among the {key}")
    unexplained = [name for name in gone if name not in fates]
    accounted_for = {name.casefold() for name in (*old, *fates.values())}
    added = [name for name in new if name.casefold() not in accounted_for]
    if may_swap and len(unexplained) == len(added) == 1 and old.index(unexplained[0]) == new.index(added[0]):
        fates[unexplained.pop()] = added[0]
    if unexplained:
        example = ", ".join(f'{msgspec.json.encode(name).decode()} = "..."' for name in unexplained)
        raise InputError(
            f"{key}: the file no longer has {some(unexplained)}. Say what becomes of their votes, giving "
            f'each its new name, or "" to set them aside:\n  renamed = {{ {example} }}'
        )
    return [places.get(fates.get(name, name).casefold()) for name in old]
