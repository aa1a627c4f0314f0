"""From TOML's values, or Python's, as people type them to the structs that hold them."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeVar

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, suggestion

Kind = TypeVar("Kind", bound=msgspec.Struct)


def respelt(typed: Mapping[str, Any], known: Iterable[str], outer: Iterable[str] = ()) -> dict[str, Any]:
    """A table with its keys in their own spelling. `outer` are the keys that belong above all tables."""
    names = {name_key(name): name for name in known}
    table = {}
    for key, value in typed.items():
        if (name := names.get(name_key(key))) is None:
            if name_key(key) in map(name_key, outer):
                raise InputError(f"{key!r} is inside a [table]; move it above the first one")
            raise InputError(f"{key!r} is not a key; {suggestion(key, names.values())}")
        if name in table:
            raise InputError(f"{name!r} is given twice")
        if value is not None:
            table[name] = value
    return table


def converted(table: Mapping[str, Any], kind: type[Kind]) -> Kind:
    try:
        return msgspec.convert(_as_text(table), kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(_in_plain_words(str(error))) from error


def match(key: str, value: str | None, pattern: str, wanted: str) -> None:
    if value is not None and not re.fullmatch(pattern, value):
        raise InputError(f"{key}: {value!r} will not do; use {wanted}")


def _as_text(value: object) -> object:
    """Every value as trimmed text, for msgspec to convert."""
    if isinstance(value, msgspec.Struct):
        return value
    if isinstance(value, Mapping):
        return {str(key).strip(): _as_text(inner) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | Set):  # a set has no order
        return list(map(_as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _in_plain_words(error: str) -> str:
    problem, _, key = error.partition(" - at `$.")
    problem = problem.replace("Object missing required field", "add the key").replace(" | null", "")
    problem = re.sub(r"(?<=^Expected `int`), got `str`|(?<=^Expected `float`), got `str`", "", problem)
    problem = problem.replace("Invalid decimal string", "expected a number")
    words = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}
    words |= {"array": "a [list]", "object": "a table", "array | object": "a [list] or a table"}
    words |= {"str | array": "text or a [list]", "decimal": "a number"}
    problem = re.sub("`(.*?)`", lambda found: words.get(found[1], repr(found[1])), problem)
    problem = problem[0].lower() + problem[1:]
    problem = problem.replace("invalid enum value", "unknown value")
    return f"{key.rstrip('`')}: {problem}" if key else problem
