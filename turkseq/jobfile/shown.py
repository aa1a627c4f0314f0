"""Which columns of an item table workers see. Only the job's author can choose among several."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

from pygments.lexers import get_all_lexers  # type: ignore[import-untyped]

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some, suggestion
from turkseq.jobfile.chat import is_chat
from turkseq.jobfile.columns import CONTENT, ID
from turkseq.jobfile.keys import JobKeys
from turkseq.jobfile.media import SUFFIXES, is_url, kind_by_name, unshowable
from turkseq.jobfile.spec import FieldKind
from turkseq.jobfile.template import Template
from turkseq.tables.items import sample
from turkseq.tables.table import Table
from turkseq.tables.tools.label_studio import task_data

_MOST_LISTED = 30
_CONTEXT = ("prompt", "question", "instruction", "input", "context", "conversation", "messages", "text")


def shown_columns(
    table: Table, keys: JobKeys, template: Template | None, taken: Collection[str | None]
) -> dict[str, FieldKind]:
    """The columns that workers see, under the names that the job gives them. `taken` have other uses."""
    stated = {**(template.kinds if template else {}), **(keys.show if isinstance(keys.show, dict) else {})}
    kinds = {name_key(name): kind for name, kind in stated.items()}
    needed = list(dict.fromkeys(name for question in keys.questions for name in question.shows))
    secret = [name for question in keys.questions for name in question.hides]
    if template:
        names = template.columns
        if absent := [name for name in needed if name not in names]:
            raise InputError(f"{template.path} has no ${{{absent[0]}}}, which a question is about")
    elif keys.show is not None:
        if not (names := list(dict.fromkeys([*keys.show, *needed]))):
            raise InputError("show: choose at least one column for workers to see")
    elif needed:
        names = _context(table, [*taken, *secret, *table.find_all(*needed)]) + needed
    else:
        names = [_only_candidate(table, taken)]
    table = table.reaching(names)
    columns = list(map(table.require, names))
    if twice := [name for name, column in zip(names, columns, strict=True) if columns.count(column) > 1]:
        raise InputError(f"{table.name}: {some(twice)} are one column; give it once, in one spelling")
    if leaked := [name for name in secret if name in columns]:
        raise InputError(f"workers would see {some(leaked)}, which a question's `systems` keeps from them")
    return {
        name: kinds.get(name_key(name)) or _kind(table, column, bool(template))
        for name, column in zip(names, columns, strict=True)
    }


def showable_columns(table: Table) -> tuple[Table, dict[str, FieldKind | None]]:
    """Every column that could be shown, with its kind if there is no doubt that it is meant to be."""
    table, names = _candidates(table, ())
    others = [name for name in names if name != table.find(*ID)]
    meant = others if len(others) == 1 else [name for name in others if name.lower() in (*CONTENT, *_CONTEXT)]
    kinds: dict[str, FieldKind | None] = dict.fromkeys(names)
    for name in meant:
        with suppress(InputError):
            kinds[name] = _kind(table, name, False)
    return table, kinds


def check_layout(keys: JobKeys, shown: Mapping[str, FieldKind]) -> None:
    in_rows = [name for row in keys.side_by_side or () for name in row]
    for name in in_rows:
        if name not in shown:
            raise InputError(f"side_by_side: {name!r} is not shown; {suggestion(name, shown)}")
        if in_rows.count(name) > 1:
            raise InputError(f"side_by_side: {name!r} is listed twice")
    if in_rows and keys.template:
        raise InputError("side_by_side has no effect with a template, which places the columns itself")
    for name, language in (keys.languages or {}).items():
        if shown.get(name) != "code":
            raise InputError(f'languages: {name!r} is not shown as "code"; say so in `show`')
        known = [alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases]
        if language.lower() not in known:
            raise InputError(f"languages: {language!r} is unknown; {suggestion(language, known)}")


def _context(table: Table, taken: Collection[str | None]) -> list[str]:
    """What to show beside the columns that the questions name. Only its name can vouch for a column."""
    table, candidates = _candidates(table, taken)
    if candidates[1:] or any(name_key(name) not in _CONTEXT for name in candidates):
        raise InputError(_choice(table, candidates))
    return candidates


def _only_candidate(table: Table, taken: Collection[str | None]) -> str:
    table, candidates = _candidates(table, taken)
    if not candidates:
        raise InputError(
            f"{table.name}: none of its columns, {some(table.columns)}, looks like something to label. "
            'Name what workers should see in the job file: show = ["text"]'
        )
    if len(candidates) > 1:
        raise InputError(_choice(table, candidates))
    (name,) = candidates
    if name.count(" ") > 3 or re.search(r" \w+[.!]$", name) or kind_by_name(name) != "text" or is_url(name):
        raise InputError(
            f"{table.name}: its first row, {some([name])}, looks like an item. Add a header above it, or "
            "name the column in the job file's `show`"
        )
    return name


def _candidates(table: Table, taken: Collection[str | None]) -> tuple[Table, list[str]]:
    """Every column that holds something, with objects opened. Label Studio keeps an item's own in `data`."""
    if table.find("annotations", "completions", "predictions") and (tasks := task_data(table)):
        names = [name for name in tasks.columns if name not in table.columns]
        return tasks, [name for name in names if tasks.filled(name).any()]
    names = []
    for name in list(table.columns):
        if name not in taken and name not in table.concealed:
            fields = table.inside(name)
            table = table.adding(fields)
            names += fields or [name]
    return table, [name for name in names if table.filled(name).any()]


def _choice(table: Table, candidates: list[str]) -> str:
    def likeness(name: str) -> tuple[bool, bool, float]:
        cells = sample(table, name)
        words = sum(cell.count(" ") for cell in cells if not cell.startswith("[")) / len(cells)
        return name.rpartition(".")[2].lower() in CONTENT, kind_by_name(cells[0]) != "text", words

    listed = candidates[:_MOST_LISTED]
    width = max(map(len, listed))
    return "\n".join(
        [
            *table.notes,
            f"{table.name} has several columns, and any may hold something that workers must not see:",
            *(f"  {name:{width}}  {table.sample(name)}" for name in listed),
            *([f"  and {some(candidates[_MOST_LISTED:])}"] if len(candidates) > len(listed) else []),
            "List all that they need to see in the job file, in a line like this one:",
            f"  show = [{json.dumps(max(candidates, key=likeness), ensure_ascii=False)}]",
        ]
    )


def _kind(table: Table, column: str, in_template: bool) -> FieldKind:
    cells = sample(table, column)
    # A template can play a video from its address.
    lost = [cell for cell in cells if unshowable(cell) and not (in_template and is_url(cell))]
    if 2 * len(lost) > len(cells):
        raise InputError(
            f"{table.name}: {column!r} holds {unshowable(lost[0])}, such as {some(lost[:1])}, which turkseq "
            "cannot show yet. A template can show it from a URL. If workers are to judge the text itself, "
            f'say so: show = {{ {json.dumps(column, ensure_ascii=False)} = "text" }}'
        )
    kinds = Counter(map(kind_by_name, cells))
    for kind in SUFFIXES:
        if 2 * kinds[kind] > len(cells) or (kind in column.lower() and cells and all(map(is_url, cells))):
            return kind
    return "chat" if cells and not in_template and all(map(is_chat, cells)) else "text"
