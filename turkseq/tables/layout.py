"""Which columns of a table of votes hold the task, the worker and the label. A doubt is put to the user."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow.compute as pc

from turkseq.base.errors import InputError
from turkseq.base.text import name_key, some, suggestion
from turkseq.tables.formats import columns_of, trimmed
from turkseq.tables.table import Table

# The names that each column may go by, the usual one first.
OWN_TASK = ("task", "task_id", "item", "item_id", "Input.id", "HITId")
TASK = (*OWN_TASK, "id", "question")  # the last two are often something else
WORKER = (
    *("worker", "worker_id", "annotator", "annotator_id", "rater", "rater_id", "coder", "coder_id"),
    *("performer", "user", "user_id", "username"),
)
LABEL = ("label", "answer", "class", "response", "vote")
TRUTH = ("true_label", "truth", "gold", "gold_label", "known", "correct_answer")
SECONDS = ("seconds", "WorkTimeInSeconds")

ANSWER = "Answer."  # starts the name of a column that a reader has made for a question
_MOST_OFFERED = 20


class Named(NamedTuple):
    """What the user has said about a file of votes."""

    task: Sequence[str] = ()  # several columns make one id together
    worker: Sequence[str] = ()  # several columns are one for each rater
    label: str | None = None
    encoding: str | None = None
    in_job_file: bool = False  # said with keys, not flags
    answer_field: str = "label"  # the question that is meant when an export has several
    kind: str = "choice"  # of the answers: also "rating", or "tags" for any number of values

    @property
    def columns(self) -> list[str]:
        return [*self.task, *self.worker, *filter(None, [self.label])]

    def spell(self, role: str, *names: str) -> str:
        """How the user would name these columns."""
        if self.in_job_file:
            return f"history_{role} = {json.dumps(names if names[1:] else names[0], ensure_ascii=False)}"
        return " ".join(f"--{role} {shlex.quote(name)}" for name in names)


UNNAMED = Named()


@dataclass(frozen=True)
class Layout:
    """A table with a row for each person's response to a task, and what its format says of the columns.

    An answer with several values is a JSON list, or else joined by `joiner`.
    """

    table: Table
    format: str = ""  # none for a plain table
    task: Sequence[str] | None = None  # None leaves it to the usual names, and () to the user
    worker: str | None = None
    questions: Mapping[str, str] | None = None  # the column of each question, by its name
    seconds: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)  # the column of each field of the item
    known: Mapping[str, str] = field(default_factory=dict)  # the column of right answers, by question
    joiner: str = "|"
    own_ids: bool = True  # whether `task` holds the user's ids, and not numbers that the tool gave out


class Response(NamedTuple):
    position: int  # of the row that it came from
    cells: Mapping[str, Any]


def by_response(table: Table, responses: Iterable[Response]) -> Table:
    """A row for each response, with its own cells beside those of the row that held it.

    Pass the table without the columns that list the responses, which would be copied for each of them.
    """
    positions: list[int] = []

    def cells(response: Response) -> Mapping[str, Any]:
        positions.append(response.position)
        return response.cells

    columns = {name: trimmed(column) for name, column in columns_of(map(cells, responses)).items()}
    if not positions:
        raise InputError(f"{table.name} has no votes: nobody has answered any of its tasks")
    return table.take(np.array(positions, np.int64)).adding(columns)


def prefixed(table: Table, prefix: str) -> dict[str, str]:
    """The columns whose names start so, by the rest of their names."""
    return {name[len(prefix) :]: name for name in table.columns if name.lower().startswith(prefix.lower())}


def likely_answers(table: Table, task: str, columns: Sequence[str]) -> dict[str, str]:
    """For an export that mixes answers with the item's own fields: all but those that must be fields."""
    n_tasks = table.distinct(task)
    varying = [column for column in columns if table.distinct(task, column) > n_tasks]
    if any(table.filled(column).mean() > 0.5 for column in varying):
        return {column: column for column in varying}
    repeating = [column for column in columns if column in varying or table.distinct(column) < n_tasks]
    return {column: column for column in (repeating if repeating != varying else columns)}


def task_columns(layout: Layout, named: Named, worker: str | None, label: str) -> list[str]:
    table = layout.table
    if named.task:
        return [_require(layout, name) for name in named.task]
    if layout.task:
        return list(layout.task)
    rest = [name for name in table.columns if name not in (worker, label, table.find(*SECONDS))]
    if layout.task is not None:
        problem = "its tasks have no id. Name the column, or the several, that tell them apart"
        offer(table, named, "task", problem, layout.inputs.values() or rest)
    found = [name for name in table.find_all(*OWN_TASK) or table.find_all(*TASK) if name in rest]
    if not found:
        offer(table, named, "task", f"it has no column {TASK[0]!r}. Name the one that holds the task", rest)
    if name_key(found[0]) == "id" and table.distinct(found[0]) == len(table):  # perhaps the row's number
        found += [name for name in rest if name not in found and _could_be_task(table, name, worker)]
        return [_only(table, named, "task", found)]
    return [_only(table, named, "task", _different(table, found))]


def worker_column(layout: Layout, named: Named) -> str | None:
    """None if the table does not say who voted."""
    table = layout.table
    if len(named.worker) == 1:
        return _require(layout, named.worker[0])
    if layout.worker:
        return layout.worker if table.filled(layout.worker).any() else None
    found = [name for name in table.find_all(*WORKER) if name not in table.find_all(*named.columns)]
    return _only(table, named, "worker", _different(table, found)) if found else None


def question(layout: Layout, named: Named) -> tuple[str, str]:
    """The name and the column of the answer that holds the class."""
    table = layout.table
    questions = layout.questions
    if questions is None:
        questions = {name: name for name in table.find_all(*LABEL) if name not in table.find_all(*named.task)}
    if (name := meant(questions, named)) and (named.label or layout.questions is not None):
        return name, questions[name]
    if named.label:
        column = _require(layout, named.label, questions)
        return next((name for name in questions if questions[name] == column), column), column
    answered = {name: column for name, column in questions.items() if table.filled(column).any()}
    if not (questions := answered or questions):
        problem = "it has no column 'label'" if layout.questions is None else "no question asks for a class"
        offer(table, named, "label", f"{problem}. Name the column that holds it", list(table.columns))
    name, column = next(iter(questions.items()))
    if layout.questions is None and all(table.columns[column].equals(table.columns[c]) for c in questions):
        return name, column
    if len(questions) > 1:
        offer(table, named, "label", "it has several answers. Name the one that holds the class", questions)
    return name, column


def meant(questions: Iterable[str], named: Named) -> str | None:
    """The question that has the name asked for. Amazon's classifier widgets add ".label" to theirs."""
    wanted = name_key(named.label or named.answer_field)
    return next((name for name in questions if name_key(name) in (wanted, f"{wanted}.label")), None)


def share_values(table: Table, first: str, second: str) -> bool:
    cells = table.columns[first].filter(table.filled(first))
    return bool(pc.is_in(cells, table.columns[second]).true_count)


def offer(table: Table, named: Named, role: str, problem: str, columns: Iterable[str]) -> NoReturn:
    """Refuse, with a way to name each column and a sample of it. A mapping gives the columns other names."""
    names = list(columns)
    aliases = columns if isinstance(columns, Mapping) else {}
    shown = {named.spell(role, name): table.sample(aliases.get(name, name)) for name in names[:_MOST_OFFERED]}
    width = max(map(len, shown), default=0)
    lines = [f"  {option:{width}}  # {sample}" for option, sample in shown.items()]
    lines += [f"  or {some(names[_MOST_OFFERED:])}"] if names[_MOST_OFFERED:] else []
    raise InputError("\n".join([f"{table.name}: {problem}:", *lines]))


def _require(layout: Layout, name: str, also: Iterable[str] = ()) -> str:
    table = layout.table
    inputs = {name_key(field): column for field, column in layout.inputs.items()}
    if column := table.find(name) or inputs.get(name_key(name)):
        return column
    raise InputError(f"{table.name} has no column {name!r}; {suggestion(name, [*also, *table.columns])}")


def _only(table: Table, named: Named, role: str, found: list[str]) -> str:
    if len(found) > 1:
        offer(table, named, role, f"more than one column could hold the {role}. Name it", found)
    return found[0]


def _different(table: Table, found: list[str]) -> list[str]:
    """Without the columns that group the rows just as the first does, such as a name beside an id."""
    first, *others = found
    return [
        first,
        *(c for c in others if not table.distinct(first) == table.distinct(c) == table.distinct(first, c)),
    ]


def _could_be_task(table: Table, column: str, worker: str | None) -> bool:
    """It is called an id, or it repeats, though hardly ever for one worker."""
    if column in table.find_all(*WORKER) or not table.filled(column).all():
        return False
    if name_key(column).endswith("id"):
        return True
    return bool(worker and table.distinct(column) < 0.9 * len(table) < table.distinct(column, worker))
