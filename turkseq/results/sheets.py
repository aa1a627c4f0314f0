"""What an expert is handed: a table to fill in, or a page that saves one."""

from pathlib import Path
from typing import Any

from turkseq.jobfile.media import MOST_BYTES, stored_path
from turkseq.jobfile.spec import JobSpec
from turkseq.market.site.bundle import form_script, form_style
from turkseq.questions import Question
from turkseq.results.expert_items import HIDDEN, Handed, tally
from turkseq.results.export import apart_from
from turkseq.results.marks import MARK_COLUMN, Mark
from turkseq.results.pages import MEDIA_KINDS, embedded, render, shown_fields
from turkseq.results.wording import answer_column, column_under, with_results
from turkseq.tables.output import Column, replacing, write_table

CROWD_LABEL = "crowd_label"
_MOST_PIXELS = 2_000_000  # as many as a full HD screen has


def is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def saved_by(page: Path) -> Path:
    return page.with_name(f"{page.stem}-answers.jsonl")


def write_sheet(path: Path, spec: JobSpec, mark: Mark, rows: list[Handed], home: Path) -> Path:
    """What workers saw and, for a review, what they said. Returns the file that will hold the answers."""
    if is_page(path):
        return _write_page(path, spec, mark, rows, home)
    _write_table(path, spec, rows, home)
    return path


def columns_to_fill(spec: JobSpec) -> dict[str, Question]:
    return {answer_column(spec.questions, each): each for _, each in with_results(spec.questions)}


def _write_table(path: Path, spec: JobSpec, rows: list[Handed], home: Path) -> None:
    ours: dict[str, Column] = {}
    said = [row.crowd and row.crowd.said(spec.questions) for row in rows if row.for_review]
    for column, question in columns_to_fill(spec).items():
        ours[column] = [""] * len(rows)
        if own := [each[question.name] if each else None for each in said]:
            crowd: dict[str, Column] = {
                CROWD_LABEL: [each and each.label for each in own],
                "confidence": [each and each.confidence and round(each.confidence, 2) for each in own],
                "votes": [tally(each) if each else HIDDEN for each in own],
            }
            ours |= {column_under(spec.questions, question, name): cells for name, cells in crowd.items()}
    ours[MARK_COLUMN] = [row.mark for row in rows]
    seen: dict[str, list[str]] = {name: [] for name in spec.shown}
    for row in rows:
        for name, kind, value in shown_fields(spec, row.item.fields):
            seen[name].append(str(stored_path(home, value) or value) if kind in MEDIA_KINDS else value)
    table = {"task": [row.item.id for row in rows], **apart_from(["task", *ours], seen, "item_"), **ours}
    choices = {name: each.options for name, each in columns_to_fill(spec).items() if not each.takes_several}
    write_table(path, table, choices=choices)


def _write_page(path: Path, spec: JobSpec, mark: Mark, rows: list[Handed], home: Path) -> Path:
    answers = saved_by(path)
    sheet = {
        "instructions": spec.instructions,
        "rows": [_on_a_page(row, spec, home) for row in rows],
        "columns": [
            {"name": name, "field": each.name, "options": list(zip(each.values, each.options, strict=True))}
            for name, each in columns_to_fill(spec).items()
        ],
        "markColumn": MARK_COLUMN,
        "fileName": answers.name,
    }
    page = render("sheet.html", {}, mark=mark, sheet=sheet, style=form_style(), script=form_script())
    with replacing(path) as file:
        file.write(page.encode())
    return answers


def _on_a_page(row: Handed, spec: JobSpec, home: Path) -> dict[str, Any]:
    item = row.description(spec).as_json()
    del item["instructions"]  # the page holds them once
    for field in item["fields"]:
        if field["kind"] in MEDIA_KINDS:
            field["value"] = embedded(field["value"], home, _MOST_PIXELS, MOST_BYTES) or field["value"]
    return item | {"task": row.item.id, "mark": row.mark}
