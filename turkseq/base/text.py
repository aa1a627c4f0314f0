"""Reading the text files that people save, and helping with the names they misspell."""

import codecs
import re
import unicodedata
from collections.abc import Iterable
from math import inf
from pathlib import Path

from turkseq.base.errors import InputError

MEGABYTE = 1_000_000
_GARBLED = 0.2  # charset_normalizer's own bound
_ENCODING_ADVICE = (
    'save it as UTF-8, or name its encoding: --encoding cp1250, or encoding = "cp1250" in a job file'
)


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole file, which may be a pipe, or a message that says why not."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= limit and len(data := file.read(limit + 1)) <= limit:
                return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE:,} MB")


def read_text(path: Path, limit: int, encoding: str | None = None, notes: list[str] | None = None) -> str:
    return decode(read_bytes(path, limit), str(path), encoding, [] if notes is None else notes)


def decode(data: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    """Unicode says what it is. Any other file is in `encoding`, or else in Windows-1252 with a note."""
    from charset_normalizer import from_bytes

    other = codec_name(encoding or "cp1252")
    allowed = [other] if other.startswith("utf") else ["utf_8", "utf_16", "utf_32", other]
    readings = from_bytes(data, cp_isolation=allowed, threshold=inf, preemptive_behaviour=False)
    # The library's own ranking can prefer cp1252, which reads almost any bytes, to valid UTF-8.
    best = min(readings, key=lambda reading: not reading.encoding.startswith("utf"), default=None)
    if best is None:
        tried = encoding or "Unicode or Windows-1252"
        raise InputError(f"{name} is not text in {tried}; {_ENCODING_ADVICE}")
    if (position := (text := str(best)).find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(f"{name}, line {line}: there is a NUL character; save the file as plain UTF-8 text")
    if best.encoding == "cp1252" and not encoding:
        assumed = f"{name} is not Unicode. Read as Windows-1252 (cp1252), {_first_accented_line(text)}"
        if best.chaos > _GARBLED:
            raise InputError(f"{assumed}; {_ENCODING_ADVICE}")
        notes.append(f"{assumed}. If that is wrong, {_ENCODING_ADVICE}")
    return text


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, too
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding!r} is unknown; try one like cp1250 or mac-roman") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _first_accented_line(text: str) -> str:
    position = next(re.finditer(r"[^\x00-\x7f]", text)).start()
    before = re.split(r"\r\n?|\n", text[:position])
    after = re.split(r"[\r\n]", text[position : position + 40])[0]
    return f"line {len(before)} has {before[-1][-60:] + after!r}"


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


def writable(text: str) -> str:
    """Text with the characters that XML cannot hold replaced."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
