"""From the entries in the form for a new job to a job file's keys. It checks nothing: `add` does."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from werkzeug.datastructures import MultiDict

from turkseq.operations.drafts import Draft
from turkseq.questions import KINDS

Entries = MultiDict[str, str]

_PLAIN_KEYS = ("name", "id_column", "instructions", "reward", "budget", "currency", "max_labels", "deadline")


def entries_of(draft: Draft) -> Entries:
    """As they were last sent, or else as the form starts."""
    if draft.entries:
        return MultiDict(draft.entries)
    name = re.sub(r"[^\w .-]+", "", Path(draft.file_name).name.partition(".")[0]).strip(" -")[:64]
    shown = {f"show.{place}": column.kind or "" for place, column in enumerate(draft.columns)}
    return MultiDict({"name": name, "question": "1", "reward": "0.00", "currency": "USD", **shown})


def keys_of(draft: Draft) -> dict[str, Any]:
    entries = entries_of(draft)
    keys: dict[str, Any] = {key: text for key in _PLAIN_KEYS if (text := _text(entries, key))}
    if "learn" in entries:
        keys["learn"] = True
    kinds = {column.name: entries.get(f"show.{place}") for place, column in enumerate(draft.columns)}
    keys["show"] = {name: kind for name, kind in kinds.items() if kind}
    languages = {name: _text(entries, f"language.{place}") for place, name in enumerate(kinds)}
    if stated := {
        name: language for name, language in languages.items() if language and kinds[name] == "code"
    }:
        keys["languages"] = stated
    keys["questions"] = [_question(entries, slot) for slot in entries.getlist("question")]
    return keys


def with_question(entries: Entries) -> str:
    """Adds an empty question, and returns its slot. A slot is part of its fields' names."""
    slots = entries.getlist("question")
    slot = next(str(number) for number in range(1, len(slots) + 2) if str(number) not in slots)
    entries.add("question", slot)
    return slot


def without_question(entries: Entries, slot: str) -> None:
    entries.setlist("question", [other for other in entries.getlist("question") if other != slot])
    for name in [name for name in entries if name.endswith(".when") and entries[name] == slot]:
        del entries[name]


def name_of(entries: Entries, slot: str) -> str:
    slots = entries.getlist("question")
    place = slots.index(slot) + 1 if slot in slots else 0
    return _text(entries, f"{slot}.name") or ("label" if len(slots) == 1 else f"question_{place}")


def in_its_words(message: str) -> str:
    """A message about a job file, for someone who has filled in a form."""
    message = message.removeprefix("the job: ")
    return re.sub(r"add the key '(\w+)'([^:]*)(: \1 = .*)?", r"fill in “\1”\2", message)


def _question(entries: Entries, slot: str) -> dict[str, Any]:
    """The form holds the fields of every kind, and only those of the chosen one count."""
    kind = entries.get(f"{slot}.kind", "choice")
    question = {"name": name_of(entries, slot), "kind": kind, "ask": _text(entries, f"{slot}.ask")}
    keys: dict[str, Any] = {}
    for key, read in _READERS.items():
        own = kind in KINDS and key in KINDS[kind].__struct_fields__
        if own and any(texts := [text.strip() for text in entries.getlist(f"{slot}.{key}")]):
            keys[key] = read(texts)
    if earlier := _text(entries, f"{slot}.when"):
        answers = filter(None, map(str.strip, _text(entries, f"{slot}.when_answers").split("|")))
        keys["when"] = {name_of(entries, earlier): list(answers)}
    return question | keys


def _options(texts: Sequence[str]) -> list[str] | dict[str, str]:
    """One on each line, with its description after a bar."""
    lines = [line.partition("|") for line in texts[0].splitlines() if line.strip()]
    described = {name.strip(): description.strip() for name, _, description in lines}
    # A list keeps a name that is there twice, for the checks to refuse.
    is_table = any(described.values()) and len(described) == len(lines)
    return described if is_table else [name.strip() for name, _, _ in lines]


def _text(entries: Entries, name: str) -> str:
    return entries.get(name, "").replace("\r\n", "\n").strip()


_READERS: dict[str, Callable[[Sequence[str]], object]] = {
    **dict.fromkeys(("classes", "tags"), _options),
    **dict.fromkeys(("scale", "between", "systems"), list),
    **dict.fromkeys(("step", "about"), lambda texts: texts[0]),
    **dict.fromkeys(("at_least_one", "ties", "required"), lambda texts: texts[0] == "true"),
}
