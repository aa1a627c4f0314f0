"""Reading the text files that people save, and helping with the names they misspell."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from turkseq.jobs.errors import InputError

MEGABYTE = 1_000_000


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole file, which may be a pipe, or a message that says why not."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= limit and len(data := file.read(limit + 1)) <= limit:
                return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE:,} MB")


def read_text(path: Path, limit: int) -> str:
    from charset_normalizer import from_bytes

    # With no bound on "mess", a file of symbols or mixed scripts still counts as text.
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(read_bytes(path, limit), cp_isolation=encodings, threshold=1e9).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not text that turkseq can read; save it as UTF-8")
    return text


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the first few."""
    from difflib import get_close_matches

    known = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), known, n=1):
        return f"did you mean {known[close[0]]!r}?"
    return f"choose from {some(known.values(), 30)}"


def some(names: Iterable[str], most: int = 5) -> str:
    """A short list for a message."""
    listed = list(names)
    shown = ", ".join(repr(name[:60]) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def name_key(name: str) -> str:
    """What is left of a column's or key's name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFC", name).casefold()) or name


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
