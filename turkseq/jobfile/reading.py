"""From a job file and the files it names to a checked job. Nothing is stored here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.money import parse_cents
from turkseq.base.predictors import Predictions
from turkseq.base.text import name_key
from turkseq.jobfile import columns
from turkseq.jobfile.history import read_history
from turkseq.jobfile.imported import add_imported
from turkseq.jobfile.items import content_ids, without_repeats
from turkseq.jobfile.keys import JobKeys, checked_keys, parse_deadline, read_keys
from turkseq.jobfile.llm import checked_models
from turkseq.jobfile.media import Media
from turkseq.jobfile.predictions import for_items, in_columns, refuse_showing
from turkseq.jobfile.prolific import checked_terms
from turkseq.jobfile.right_answers import gold_items, quiz_items, with_known
from turkseq.jobfile.shown import check_layout, shown_columns
from turkseq.jobfile.sources import Sources
from turkseq.jobfile.spec import FieldKind, Item, JobSpec
from turkseq.tables.frames import table_in
from turkseq.tables.table import Table
from turkseq.tables.votes import VoteTable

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
    files = Sources(path, keys, notes, tables, media)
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
        items = with_known(items, files)
    history = read_history(files.history(), keys, items, list(shown)) if keys.history else None
    notes += [*history.columns_used, *history.notes] if history else []
    if keys.gold:
        items += gold_items(files, shown, items)
    quiz = quiz_items(files, shown) if keys.quiz else ()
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


def _ids(
    table: Table, fields: list[dict[str, str]], id_column: str | None, shown: Mapping[str, FieldKind]
) -> list[str]:
    if id_column is None:
        return content_ids(fields, shown)
    table.ids(id_column)
    return table.texts(id_column)
