"""The keys of a job file, as they are typed, and the checks that need no other file."""

import datetime
import re
import tomllib
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from turkseq.base.errors import InputError
from turkseq.base.strategy import Strategy
from turkseq.base.text import MEGABYTE, codec_name, name_key, read_text, suggestion
from turkseq.jobfile.prolific import ProlificKeys
from turkseq.jobfile.spec import LABEL_CAP, FieldKind, Requirements

MOST_CLASSES = 100

_NEEDS = {"gold_share": "gold", "quiz_pass_mark": "quiz", "answer_field": "template"}
_NEEDS |= dict.fromkeys(("history_task", "history_worker", "history_label"), "history")

_Share = Annotated[float, Meta(ge=0, le=1)]


class JobKeys(Strategy, frozen=True, kw_only=True):
    """A key that is None takes its default from `JobSpec`."""

    name: Annotated[str, Meta(min_length=1, max_length=64)]
    items: Annotated[str, Meta(min_length=1)]
    question: Annotated[str, Meta(min_length=1, max_length=2000)]
    classes: Annotated[tuple[str, ...], Meta(min_length=2, max_length=MOST_CLASSES)]
    renamed: dict[str, str] = msgspec.field(default_factory=dict)
    reward: str | None = None
    budget: str | None = None
    max_labels: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    currency: str | None = None
    instructions: Annotated[str, Meta(max_length=20_000)] | None = None
    template: str | None = None
    answer_field: str | None = None
    assignment_seconds: Annotated[int, Meta(ge=30, le=86_400)] | None = None
    label_cap: Annotated[int, Meta(ge=1, le=LABEL_CAP)] | None = None
    overlap: Annotated[int, Meta(ge=1, le=LABEL_CAP)] = Strategy().overlap  # a replay may take more
    deadline: str | None = None
    wait_days: Annotated[float, Meta(gt=0, le=365)] | None = None
    requirements: Requirements = Requirements()
    encoding: str | None = None
    id_column: str | None = None
    show: list[str] | dict[str, FieldKind] | None = None
    media_folder: str | None = None
    prediction_column: str | None = None
    confidence_column: str | None = None
    probability_columns: list[str] | None = None
    known: str | None = None
    history: str | list[str] | None = None
    history_task: str | list[str] | None = None
    history_worker: str | list[str] | None = None
    history_label: str | None = None
    gold: str | None = None
    gold_share: Annotated[float, Meta(ge=0, le=0.5)] | None = None
    quiz: str | None = None
    quiz_pass_mark: _Share | None = None
    prolific: ProlificKeys | None = None

    def listed(self, key: str) -> list[str]:
        """The values of a key that takes one or several."""
        value: str | list[str] | None = getattr(self, key)
        return [value] if isinstance(value, str) else value or []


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
        keys = msgspec.convert(_tidy(typed, JobKeys), JobKeys, strict=False)
        _check(keys)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_in_plain_words(str(error))}") from error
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


def _tidy(typed: Mapping[str, Any], kind: type[msgspec.Struct]) -> dict[str, Any]:
    """Keys in their own spelling, and every value as trimmed text for msgspec to convert."""
    fields = {name_key(field.name): field for field in msgspec.structs.fields(kind)}
    tidied = {}
    for key, value in typed.items():
        if (field := fields.get(name_key(key))) is None:
            if name_key(key) in map(name_key, JobKeys.__struct_fields__):
                raise InputError(f"{key!r} is inside a [table]; move it above the first one")
            raise InputError(f"{key!r} is not a key; {suggestion(key, kind.__struct_fields__)}")
        if field.name in tidied:
            raise InputError(f"{field.name!r} is given twice")
        table = _TABLES.get(field.name)
        if value is not None:
            tidied[field.name] = _tidy(value, table) if table and isinstance(value, dict) else _as_text(value)
    return tidied


_TABLES: dict[str, type[msgspec.Struct]] = {"requirements": Requirements, "prolific": ProlificKeys}


def _as_text(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _as_text(inner) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | Set):  # a set has no order
        return list(map(_as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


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


def _in_plain_words(error: str) -> str:
    problem, _, key = error.partition(" - at `$.")
    problem = problem.replace("Object missing required field", "add the key").replace(" | null", "")
    problem = re.sub(r"(?<=^Expected `int`), got `str`|(?<=^Expected `float`), got `str`", "", problem)
    words = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}
    words |= {"array": "a [list]", "object": "a table", "array | object": "a [list] or a table"}
    words |= {"str | array": "text or a [list]"}
    problem = re.sub("`(.*?)`", lambda match: words.get(match[1], repr(match[1])), problem)
    problem = problem[0].lower() + problem[1:].replace("invalid enum value", "unknown value")
    return f"{key.rstrip('`')}: {problem}" if key else problem


def _check(keys: JobKeys) -> None:
    if keys.reward is None and keys.prolific is None:
        raise InputError("add the key 'reward'")
    if keys.prolific and (keys.quiz or keys.requirements != Requirements()):
        raise InputError("[prolific] cannot go with a quiz or [requirements]; use gold and prolific.filters")
    check_name(keys.name)
    _match("currency", keys.currency, "[A-Za-z]{3}", 'a code such as "USD"')
    _match("answer_field", keys.answer_field, r"[\w.-]{1,64}", "the name of a form field")
    seen = set()
    for name in keys.classes:
        # MTurk joins several answers with a bar.
        _match("classes", name, r"[^|\x00-\x1f\x7f-\x9f]{1,100}", 'up to 100 characters on one line, no "|"')
        if name.casefold() in seen:
            raise InputError(f"classes: {name!r} is listed twice")
        seen.add(name.casefold())
    needs = keys.requirements
    for locale in needs.locales:
        _match("requirements.locales", locale, "[A-Z]{2}|US-[A-Z]{2}", 'codes such as "GB" or "US-CA"')
    if "UK" in needs.locales:
        raise InputError('requirements.locales: the code of the United Kingdom is "GB"')
    if keys.probability_columns is not None and len(keys.probability_columns) != len(keys.classes):
        raise InputError("probability_columns: name one column for each class, in the order of the classes")
    if keys.encoding is not None:
        codec_name(keys.encoding)
    if isinstance(keys.show, dict) and "html" in keys.show.values() and not keys.template:
        raise InputError('show: "html" needs a template, such as <div>${body}</div> with the choices')
    for key, needed in _NEEDS.items():
        if getattr(keys, key) is not None and not getattr(keys, needed):
            raise InputError(f"{key} has no effect without {needed}")


def check_name(name: str) -> None:
    _match("name", name, r"\w[\w .-]{0,63}", "up to 64 letters, digits, spaces, dots and hyphens")


def _match(key: str, value: str | None, pattern: str, wanted: str) -> None:
    if value is not None and not re.fullmatch(pattern, value):
        raise InputError(f"{key}: {value!r} will not do; use {wanted}")
