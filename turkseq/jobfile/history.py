"""Votes collected before a job was added, matched to its items."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some
from turkseq.jobfile.answers import columns_by_name, no_answers, only_result, votes_in_columns
from turkseq.jobfile.columns import ID
from turkseq.jobfile.keys import JobKeys
from turkseq.jobfile.spec import Item
from turkseq.questions import Question
from turkseq.tables.layout import LABEL, TASK, Layout, Named, offer, question, task_columns, worker_column
from turkseq.tables.output import picked
from turkseq.tables.table import Table
from turkseq.tables.votes import VoteTable, read_layouts, votes_in

IntArray = NDArray[np.int64]


def read_history(
    sources: Iterable[Path] | Table, keys: JobKeys, items: Sequence[Item], shown: Sequence[str]
) -> VoteTable:
    named = Named(
        keys.listed("history_task"),
        keys.listed("history_worker"),
        keys.history_label,
        keys.encoding,
        in_job_file=True,
        answer_field=next(each.name for each in keys.questions if each.has_result),
    )
    if keys.history_label and not only_result(keys.questions):
        raise InputError("history_label: with several questions, give each one's column that question's name")
    form = _Form(keys.questions, named)
    matcher = _Matcher(items, shown, keys.id_column, named, form)
    layouts = map(matcher.on_items, read_layouts(sources, named))
    return votes_in(layouts, named._replace(task=()), form)


@dataclass(frozen=True)
class _Form:
    questions: Sequence[Question]
    named: Named

    def columns(self, layout: Layout) -> dict[str, str]:
        return dict(filter(None, self._found(layout)))

    def labels(self, layout: Layout) -> IntArray:
        columns = [found[1] if found else None for found in self._found(layout)]
        return votes_in_columns(layout.table, columns, self.questions, layout.joiner)

    def _found(self, layout: Layout) -> list[tuple[str, str] | None]:
        """For each question, the table's name for it and its column."""
        offered = layout.questions or {name: name for name in layout.table.columns}
        names = columns_by_name(self.questions, offered)
        only = only_result(self.questions)
        if only and (self.named.label or not any(names) or layout.table.find(*LABEL)):
            return [question(layout, self.named) if each is only else None for each in self.questions]
        if not any(names):
            raise no_answers(layout.table, self.questions, offered)
        return [(name, offered[name]) if name else None for name in names]


class _Matcher:
    """Finds each vote's item by its id, or by what the worker saw. A tool's own numbers are never ids."""

    def __init__(
        self, items: Sequence[Item], shown: Sequence[str], id_column: str | None, named: Named, form: _Form
    ) -> None:
        self.items, self.shown, self.id_column, self.named, self.form = items, shown, id_column, named, form
        self.ids = [item.id for item in items]
        self.by_id = {id_: position for position, id_ in enumerate(self.ids)}

    def on_items(self, layout: Layout) -> Layout:
        """The layout with the items' ids as its tasks."""
        table = layout.table
        inputs = layout.inputs if layout.format else {name: name for name in table.columns}
        fields = {name_key(name): column for name, column in inputs.items()}
        seen = [
            fields.get(name_key(name)) or fields.get(name_key(name.rpartition(".")[2])) for name in self.shown
        ]
        content = [] if None in seen else list(filter(None, seen))
        columns = self._id_columns(layout, fields, content)
        found = self._by_id(layout, columns) if columns else np.full(len(table), -1)
        if (found < 0).all():
            columns = columns if self.named.task or not content else content
            found = self._by_content(layout, columns)
        elif content and content != columns and not self.named.task:
            self._check_agreement(layout, columns, found, content)
        if (found < 0).all() and len(table):
            raise InputError(
                f"{table.name} has no vote on any item: {some(columns)} holds {table.sample(columns[0])}, "
                f"and the items' ids are like {self.ids[0]!r}. To match by another column, add "
                + self.named.spell("task", "NAME")
            )
        name = " | ".join(columns)
        table = table.adding({name: picked(self.ids, found)}).leave_out(
            found < 0, "vote", "on no item of this job"
        )
        return replace(layout, table=table, task=[name])

    def _id_columns(self, layout: Layout, fields: Mapping[str, str], content: list[str]) -> list[str]:
        """Where the items' ids would be. None if only the `content` can tell."""
        own = name_key(self.id_column or "id")
        if not self.named.task and own != "id" and own in fields:
            return [fields[own]]
        if self.named.task or (layout.own_ids and (layout.task or layout.table.find(*TASK) or not content)):
            worker, (label, *_) = worker_column(layout, self.named), self.form.columns(layout).values()
            return task_columns(layout, self.named, worker, label)
        ids = [fields[key] for key in map(name_key, ID) if key in fields][:1]
        if not (ids or content):
            problem = (
                f"it has neither the items' ids nor {some(self.shown)}, and its own numbers for tasks "
                "need not be those ids. Name the column that holds each item's id, or what workers saw"
            )
            offer(layout.table, self.named, "task", problem, [*layout.inputs.values(), *(layout.task or ())])
        return ids

    def _by_id(self, layout: Layout, columns: list[str]) -> IntArray:
        codes, ids = layout.table.ids(*columns)
        return np.array([self.by_id.get(id_, -1) for id_ in ids], np.int64)[codes]

    def _by_content(self, layout: Layout, columns: list[str]) -> IntArray:
        """Items that look the same are one to a worker, and the first stands for them."""
        positions = {self._content(position): position for position in reversed(range(len(self.items)))}
        rows = list(zip(*map(layout.table.texts, columns), strict=True))
        found = {row: positions.get(_plain(row), -1) for row in set(rows)}
        return np.array(list(map(found.get, rows)), np.int64)

    def _check_agreement(
        self, layout: Layout, columns: list[str], found: IntArray, content: list[str]
    ) -> None:
        """Ids that merely happen to be the items' too, as row numbers may, show another item's content."""
        by_content = self._by_content(layout, content)
        for row in np.flatnonzero((found != by_content) & (found >= 0) & (by_content >= 0)).tolist():
            if self._content(found[row]) != self._content(by_content[row]):
                problem = (
                    f"row {layout.table.rows[row]} has the id of item {self.ids[found[row]]!r} and the "
                    f"content of item {self.ids[by_content[row]]!r}. Name the column to go by"
                )
                offer(layout.table, self.named, "task", problem, [*columns, *content])

    def _content(self, position: int) -> tuple[str, ...]:
        fields = self.items[position].fields
        return _plain(fields.get(f"{name}_file", fields[name]) for name in self.shown)


def _plain(cells: Iterable[str]) -> tuple[str, ...]:
    """Tools change line ends and spaces on the way."""
    return tuple(" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells)
