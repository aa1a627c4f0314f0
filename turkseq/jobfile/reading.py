"""From a job file and the files it names to a checked job. Nothing is stored here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.money import parse_cents
from turkseq.base.predictors import Predictions
from turkseq.base.text import MEGABYTE, count, name_key, read_text, some
from turkseq.jobfile import columns
from turkseq.jobfile.answers import answer_columns, answers_in
from turkseq.jobfile.history import read_history
from turkseq.jobfile.imported import add_imported
from turkseq.jobfile.items import content_id, content_ids, folder_table, read_fields, without_repeats
from turkseq.jobfile.keys import JobKeys, checked_keys, parse_deadline, read_keys
from turkseq.jobfile.llm import checked_models
from turkseq.jobfile.media import Media
from turkseq.jobfile.predictions import for_items, in_columns, refuse_showing
from turkseq.jobfile.prolific import checked_terms
from turkseq.jobfile.shown import check_layout, shown_columns
from turkseq.jobfile.spec import FieldKind, Item, JobSpec, QuizItem
from turkseq.jobfile.template import Template
from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.form import in_words
from turkseq.tables.frames import table_in
from turkseq.tables.known import by_task
from turkseq.tables.layout import LABEL, TASK, TRUTH, Named
from turkseq.tables.predictions import PredictionTable, read_predictions
from turkseq.tables.table import Table, read_table
from turkseq.tables.votes import VoteTable, vote_files

MOST_QUIZ_ITEMS = 50
_TABLE_KEYS = ("items", "known", "history", "predictions", "gold", "quiz")
NO_FILE = Path("the job")  # for messages; the files that it names are then in the working directory


@dataclass(frozen=True)
class JobFile:
    spec: JobSpec
    items: list[Item]  # gold items come last
    history: VoteTable | None  # its tasks are ids of items, and its labels a row for each vote
    predictions: Predictions  # with a row for each item but the gold ones
    media: Media
    hidden: list[str]  # the item columns that workers do not see
    notes: list[str]
    sources: set[Path]  # the files that it was read from
    name: str  # for messages
    renamed: dict[str, str]  # what becomes of classes that a stored job has and this one lacks


def read_job(path: Path) -> JobFile:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".jsonl"):
        raise InputError(f"{path} is a table. Give a job file that names it; `turkseq init DIR` writes one")
    path = path / "job.toml" if path.is_dir() else path
    notes: list[str] = []
    return job_with(path, read_keys(path, notes), notes, {})


def job_from(values: Mapping[str, Any]) -> JobFile:
    """From a job file's keys. Where one names a table's file, it may hold a DataFrame or a list of dicts."""
    given = {key: table_in(f"the table of {key}", values.get(key)) for key in _TABLE_KEYS}
    tables = {key: table for key, table in given.items() if table is not None}
    keys = checked_keys(NO_FILE, {**values, **{key: table.name for key, table in tables.items()}})
    return job_with(NO_FILE, keys, [], tables)


def job_with(
    path: Path, keys: JobKeys, notes: list[str], tables: Mapping[str, Table], media: Media | None = None
) -> JobFile:
    """`tables` stand in for the files that those keys name, and `media` for the job's folders."""
    with _blaming(path):
        typed = _converted(keys)
    files = _Files(path, keys, notes, tables, media)
    template = files.template()
    table = files.items(template)
    id_column = columns.id_column(table, keys)
    predictions, opinions = in_columns(table, keys, typed["questions"])
    shown = shown_columns(table, keys, template, [id_column, *opinions])
    with _blaming(path):
        check_layout(keys, shown)
        refuse_showing(table, shown, opinions)
        typed["llm"] = checked_models(keys.llm, shown, typed.get("budget"))
    hidden = [name for name in table.columns if name not in table.find_all(*shown)]
    fields = files.fields(table, shown, [name for name in hidden if name != id_column])
    ids = _ids(table, fields, id_column, shown)
    items = without_repeats(table, list(map(Item, ids, fields)))
    predictions = for_items(predictions, ids, [item.id for item in items])
    notes += table.notes
    add_imported(predictions, files.predictions(), [item.id for item in items], keys.questions, notes)

    if id_column is None and (likely := [name for name in hidden if name_key(name).endswith("id")]):
        notes.append(f'ids are hashes of the items; to use your own, add id_column = "{likely[0]}"')
    if keys.known:
        items = _with_known(items, files)
    history = read_history(files.history(), keys, items, list(shown)) if keys.history else None
    notes += [*history.columns_used, *history.notes] if history else []
    if keys.gold:
        items += _gold(files, shown, items)
    quiz = _quiz(files, shown) if keys.quiz else ()
    spec = JobSpec(**{**typed, "shown": shown, "template": template and template.text, "quiz": quiz})
    notes += template.check(spec, items) if template else []
    hidden = [
        f"the rest of {name}" if any(s.startswith(f"{name}.") for s in shown) else name for name in hidden
    ]
    return JobFile(
        spec, items, history, predictions, files.media, hidden, notes, files.paths, str(path), keys.renamed
    )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _converted(keys: JobKeys) -> dict[str, Any]:
    """The spec's fields that the job file states itself."""
    stated = msgspec.structs.asdict(keys)
    typed = {name: stated[name] for name in JobSpec.__struct_fields__ if stated.get(name) is not None}
    typed["reward"] = parse_cents("0" if keys.reward is None else keys.reward, "reward")
    if keys.budget is not None:
        typed["budget"] = parse_cents(keys.budget, "budget")
    elif typed["reward"] or keys.prolific:
        raise InputError("add the key 'budget', the most that the job may cost: budget = \"120.00\"")
    if keys.deadline is not None:
        typed["deadline"] = parse_deadline(keys.deadline)
    if keys.currency is not None:
        typed["currency"] = keys.currency.upper()
    if keys.prolific:
        if typed["reward"]:
            raise InputError("reward: remove it, since prolific.pay is what this job pays")
        typed["prolific"] = checked_terms(keys.prolific, typed.get("currency", "USD"), typed["budget"])
    return typed


class _Files:
    """The files that a job file names, which are relative to it."""

    def __init__(
        self,
        job_path: Path,
        keys: JobKeys,
        notes: list[str],
        tables: Mapping[str, Table],
        media: Media | None,
    ) -> None:
        self.job_path, self.keys, self.notes, self.tables = job_path, keys, notes, tables
        self.paths: set[Path] = set()
        roots = [job_path.parent]
        if isinstance(source := self.source("items"), Path):
            roots.append(source if source.is_dir() else source.parent)
        self.media = media or Media([*roots, self.path("media_folder")] if keys.media_folder else roots)

    def source(self, key: str) -> Path | Table:
        return self.tables[key] if key in self.tables else self.path(key)

    def path(self, key: str, written: str | None = None) -> Path:
        written = getattr(self.keys, key) if written is None else written
        path = Path(written.replace("\\", "/"))
        path = self.job_path.parent / (path.expanduser() if written.startswith("~/") else path)
        if not written.isprintable() or not path.exists():
            raise InputError(f"{self.job_path}: {key}: there is no {str(path)!r}")
        self.paths.add(path.resolve())
        return path

    def template(self) -> Template | None:
        if not self.keys.template:
            return None
        path = self.path("template")
        return Template(path, read_text(path, MEGABYTE, self.keys.encoding, self.notes))

    def items(self, template: Template | None) -> Table:
        keys, source = self.keys, self.source("items")
        named = [*(template.columns if template else ()), *(keys.show or ())]
        named += [name for question in keys.questions for name in (*question.shows, *question.hides)]
        named += filter(None, [keys.id_column, keys.prediction_column, keys.confidence_column])
        if isinstance(source, Path) and source.is_dir():
            table = folder_table(source, keys.encoding)
        else:
            expected = [*named, *columns.ID, *columns.CONTENT]
            table = read_table(source, expected, keys.encoding, or_lines=True).reaching(named)
        if template:
            template.require_columns(table)
        for name in (name for question in keys.questions for name in question.hides):
            table = table.renaming(table.require(name), name)
            table.refuse_blanks(name)
        if keys.embedding_column:
            table = table.renaming(table.require(keys.embedding_column), keys.embedding_column)
        return table

    def history(self) -> list[Path] | Table:
        if "history" in self.tables:
            return self.tables["history"]
        paths = vote_files(self.path("history", written) for written in self.keys.listed("history"))
        self.paths.update(path.resolve() for path in paths)
        return paths

    def predictions(self) -> list[PredictionTable]:
        keys, paths = self.keys, (self.path("predictions", each) for each in self.keys.listed("predictions"))
        named = Named(task=keys.listed("id_column"), encoding=keys.encoding)
        sources = [self.tables["predictions"]] if "predictions" in self.tables else paths
        tables = [read_predictions(source, named) for source in sources]
        for each in tables:
            if taken := {model.name for model in keys.llm}.intersection(each.model[1]):
                raise InputError(
                    f"{each.table.name}: {some(taken)} is also the name of an [[llm]]; rename one"
                )
        return tables

    def fields(
        self, table: Table, shown: Mapping[str, FieldKind], kept: Sequence[str] = ()
    ) -> list[dict[str, str]]:
        if not (base := Path(table.name)).is_dir():
            base = self.path("media_folder") if self.keys.media_folder else base.parent
        return read_fields(table, shown, self.media, base, kept)

    def answered(
        self, key: str, shown: Mapping[str, FieldKind]
    ) -> tuple[Table, list[dict[str, str]], list[Labels]]:
        """A table of extra items, each with the right answer to at least one question."""
        table = self.with_answers(key, list(shown))
        sources = answer_columns(table, self.keys.questions, list(shown))
        answers = answers_in(table, sources, self.keys.questions)
        if (blank := (answers == NO_LABEL).all(axis=1)).any():
            raise InputError(f"{table.where(int(blank.argmax()))}: {some(filter(None, sources))} is empty")
        return table, self.fields(table, shown), list(map(tuple, answers.tolist()))

    def with_answers(self, key: str, expected: Sequence[str]) -> Table:
        names = [question.name for question in self.keys.questions]
        table = read_table(self.source(key), [*expected, *names, *LABEL, *TRUTH], self.keys.encoding)
        self.notes += table.notes
        return table


def _ids(
    table: Table, fields: list[dict[str, str]], id_column: str | None, shown: Mapping[str, FieldKind]
) -> list[str]:
    if id_column is None:
        return content_ids(fields, shown)
    table.ids(id_column)
    return table.texts(id_column)


def _with_known(items: list[Item], files: _Files) -> list[Item]:
    questions, named = files.keys.questions, Named(task=files.keys.listed("id_column"))
    table = files.with_answers("known", [*named.task, *TASK])
    sources = answer_columns(table, questions)
    answers = answers_in(table, sources, questions)
    stated, name = (answers != NO_LABEL).any(axis=1), table.name
    rows: list[Labels] = list(map(tuple, answers[stated].tolist()))
    known = by_task(
        table.only(stated), named, list(filter(None, sources)), rows, partial(in_words, questions)
    )
    strays = sorted(known.keys() - {item.id for item in items})
    if len(strays) == len(known):
        raise InputError(f"{name} has no answer for any item; the items' ids are like {items[0].id!r}")
    if strays:
        files.notes.append(
            f"{name}: left out {count(len(strays), 'answer')} for no item of this job: {some(strays)}"
        )
    return [item._replace(known=known[item.id]) if item.id in known else item for item in items]


def _gold(files: _Files, shown: Mapping[str, FieldKind], items: Sequence[Item]) -> list[Item]:
    table, fields, answers = files.answered("gold", shown)
    gold = [
        Item(f"gold-{content_id(row, shown)}", row, known=answer, gold=True)
        for row, answer in zip(fields, answers, strict=True)
    ]
    gold = without_repeats(table, gold)
    if taken := {item.id for item in gold}.intersection(item.id for item in items):
        raise InputError(f"{table.name}: an item already has the id {some(taken)}")
    return gold


def _quiz(files: _Files, shown: Mapping[str, FieldKind]) -> tuple[QuizItem, ...]:
    table, fields, answers = files.answered("quiz", shown)
    if len(table) > MOST_QUIZ_ITEMS:
        raise InputError(f"{table.name} has {len(table):,} questions; the limit is {MOST_QUIZ_ITEMS}")
    column = table.find("feedback", "explanation")
    feedback = table.texts(column) if column and column not in map(table.find, shown) else [""] * len(table)
    return tuple(
        QuizItem(fields=row, answer=answer, feedback=why)
        for row, answer, why in zip(fields, answers, feedback, strict=True)
    )
