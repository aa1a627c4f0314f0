"""The keys of a job file, as they are typed, and the checks that need no other file."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from turkseq.base.errors import InputError
from turkseq.base.strategy import Strategy
from turkseq.base.text import MEGABYTE, codec_name, read_text
from turkseq.jobfile.asking import ONE_QUESTION, read_questions
from turkseq.jobfile.llm import LanguageModelKeys
from turkseq.jobfile.prolific import ProlificKeys
from turkseq.jobfile.spec import LABEL_CAP, FieldKind, Requirements
from turkseq.jobfile.typed import converted, match, respelt
from turkseq.questions import AnyQuestion
from turkseq.questions.form import unsuited

MOST_INSTRUCTIONS = 20_000  # characters

_NEEDS = {"gold_share": "gold", "quiz_pass_mark": "quiz", "embedding_column": "learn"}
_NEEDS |= dict.fromkeys(("history_task", "history_worker", "history_label"), "history")

_Share = Annotated[float, Meta(ge=0, le=1)]


class JobKeys(Strategy, frozen=True, kw_only=True):
    """A key that is None takes its default from `JobSpec`."""

    name: Annotated[str, Meta(min_length=1, max_length=64)]
    items: Annotated[str, Meta(min_length=1)]
    questions: tuple[AnyQuestion, ...]
    renamed: dict[str, str] = msgspec.field(default_factory=dict)
    reward: str | None = None
    budget: str | None = None
    max_labels: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    currency: str | None = None
    instructions: Annotated[str, Meta(max_length=MOST_INSTRUCTIONS)] | None = None
    template: str | None = None
    assignment_seconds: Annotated[int, Meta(ge=30, le=86_400)] | None = None
    label_cap: Annotated[int, Meta(ge=1, le=LABEL_CAP)] | None = None
    overlap: Annotated[int, Meta(ge=1, le=LABEL_CAP)] = Strategy().overlap  # a replay may take more
    deadline: str | None = None
    wait_days: Annotated[float, Meta(gt=0, le=365)] | None = None
    requirements: Requirements = Requirements()
    encoding: str | None = None
    id_column: str | None = None
    show: list[str] | dict[str, FieldKind] | None = None
    languages: dict[str, str] | None = None
    side_by_side: tuple[Annotated[tuple[str, ...], Meta(min_length=2, max_length=4)], ...] | None = None
    media_folder: str | None = None
    prediction_column: str | None = None
    confidence_column: str | None = None
    probability_columns: list[str] | None = None
    learn: bool | None = None
    embedding_column: str | None = None
    predictions: str | list[str] | None = None
    known: str | None = None
    history: str | list[str] | None = None
    history_task: str | list[str] | None = None
    history_worker: str | list[str] | None = None
    history_label: str | None = None
    gold: str | None = None
    gold_share: Annotated[float, Meta(ge=0, le=0.5)] | None = None
    quiz: str | None = None
    quiz_pass_mark: _Share | None = None
    llm: tuple[LanguageModelKeys, ...] = ()
    prolific: ProlificKeys | None = None

    def listed(self, key: str) -> list[str]:
        """The values of a key that takes one or several."""
        value: str | list[str] | None = getattr(self, key)
        return [value] if isinstance(value, str) else value or []


_KEYS = (*JobKeys.__struct_fields__, *ONE_QUESTION)
_TABLES: dict[str, type[msgspec.Struct]] = {
    "requirements": Requirements,
    "prolific": ProlificKeys,
    "llm": LanguageModelKeys,
}


def read_keys(path: Path, notes: list[str]) -> JobKeys:
    """A job file that is not Unicode is in the encoding that it names itself."""
    assumed: list[str] = []
    keys = _parsed(path, read_text(path, MEGABYTE, notes=assumed))
    if assumed and keys.encoding:
        return _parsed(path, read_text(path, MEGABYTE, keys.encoding))
    notes += assumed
    return keys


def _parsed(path: Path, written: str) -> JobKeys:
    text = written.replace("\r\n", "\n").replace("\r", "\n")
    try:
        typed = tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}{_toml_hint(text, str(error))}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    return checked_keys(path, typed)


def checked_keys(path: Path, typed: Mapping[str, Any]) -> JobKeys:
    """From a job file's values, or from Python's."""
    try:
        stated = respelt(typed, _KEYS)
        for key in stated.keys() & _TABLES.keys():
            stated[key] = _respelt_tables(stated[key], _TABLES[key])
        if isinstance(stated.get("llm"), Mapping):
            stated["llm"] = [stated["llm"]]
        stated["questions"] = read_questions(stated, _KEYS)
        if "answer_field" in stated and "template" not in stated:
            raise InputError("answer_field has no effect without template")
        if (row := stated.get("side_by_side")) and isinstance(row, list) and isinstance(row[0], str):
            stated["side_by_side"] = [row]
        keys = converted({key: stated[key] for key in stated if key not in ONE_QUESTION}, JobKeys)
        _check(keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    return keys


def parse_deadline(text: str) -> float:
    """A date lasts to its end. With no offset, the time is this computer's."""
    try:
        moment = datetime.datetime.fromisoformat(text)
        return (moment + datetime.timedelta(days=len(text) <= len("2030-01-31"))).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"deadline: {text!r} is not a date; write it like 2030-01-31 or 2030-01-31T17:00:00+01:00"
        ) from None


def _respelt_tables(value: object, kind: type[msgspec.Struct]) -> object:
    """A [table], or each of several [[tables]]."""
    if isinstance(value, list):
        return [_respelt_tables(table, kind) for table in value]
    return respelt(value, kind.__struct_fields__, _KEYS) if isinstance(value, Mapping) else value


def _toml_hint(text: str, error: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        hint = "use straight quotes"
    elif re.search("[\u00a0\u200b\ufeff]", line):
        hint = "retype its spaces, since one is a special character"
    elif "\\" in line:
        hint = "write paths with /"
    else:
        hint = 'write each key once, as key = "text"'
    return f". The line is {line.strip()[:80]!r}; {hint}"


def _check(keys: JobKeys) -> None:
    if keys.reward is None and keys.prolific is None:
        raise InputError("add the key 'reward'")
    if keys.prolific and (keys.quiz or keys.requirements != Requirements()):
        raise InputError("[prolific] cannot go with a quiz or [requirements]; use gold and prolific.filters")
    if problem := unsuited(keys, keys.questions):
        raise InputError(problem)
    check_name(keys.name)
    match("currency", keys.currency, "[A-Za-z]{3}", 'a code such as "USD"')
    needs = keys.requirements
    for locale in needs.locales:
        match("requirements.locales", locale, "[A-Z]{2}|US-[A-Z]{2}", 'codes such as "GB" or "US-CA"')
    if "UK" in needs.locales:
        raise InputError('requirements.locales: the code of the United Kingdom is "GB"')
    if keys.encoding is not None:
        codec_name(keys.encoding)
    for key, needed in _NEEDS.items():
        if getattr(keys, key) is not None and not getattr(keys, needed):
            raise InputError(f"{key} has no effect without {needed}")


def check_name(name: str) -> None:
    match("name", name, r"\w[\w .-]{0,63}", "up to 64 letters, digits, spaces, dots and hyphens")
