"""What an expert is handed: a table to fill in, or a page that saves one."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from turkseq.inference.votes import UNKNOWN, IntArray
from turkseq.jobfile.media import MOST_BYTES, stored_path
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.question import Field
from turkseq.results.evidence import Evidence
from turkseq.results.export import with_fields
from turkseq.results.marks import MARK_COLUMN, Mark, mark_of
from turkseq.results.pages import embedded, render, shown_fields
from turkseq.results.review import awaiting_audit, tallies
from turkseq.store.expert import Audit
from turkseq.store.store import Store
from turkseq.store.tasks import task_at
from turkseq.tables.output import Column, replacing, write_table

_MOST_PIXELS = 2_000_000  # as many as a full HD screen has


class _Crowd(NamedTuple):
    """What a review shows of the crowd's work on a task."""

    label: str | None = None
    confidence: float | None = None
    tally: dict[str, int] | None = None

    def votes(self, name_form: str = "{}") -> str:
        if self.tally is None:
            return "hidden, since an audit has drawn this item"
        return ", ".join(f"{name_form.format(name)} \u00d7{n}" for name, n in self.tally.items())


class _Row(NamedTuple):
    id: str
    mark: str
    fields: list[Field]
    crowd: _Crowd | None


def is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def saved_by(page: Path) -> Path:
    return page.with_name(f"{page.stem}-answers.jsonl")


def write_sheet(
    path: Path, store: Store, evidence: Evidence, tasks: IntArray, home: Path, audit: Audit | None = None
) -> Path:
    """What workers saw and, for a review, what they said. Returns the file that will hold the answers."""
    spec, mark = evidence.job.spec, mark_of(store, evidence.job, audit)
    crowd = {} if audit else _crowd_on(store, evidence, tasks)
    items = {task: task_at(store, evidence.job.id, task).item for task in tasks.tolist()}
    rows = [
        _Row(item.id, mark.on(task), shown_fields(spec, item.fields), crowd.get(task))
        for task, item in items.items()
    ]
    if is_page(path):
        return _write_page(path, spec, mark, rows, home)
    _write_table(path, spec, rows, home)
    return path


def _crowd_on(store: Store, evidence: Evidence, tasks: IntArray) -> dict[int, _Crowd]:
    crowd, hidden = {}, awaiting_audit(store, evidence.job.id)
    for task, tally in zip(tasks.tolist(), tallies(evidence, tasks), strict=True):
        if task in hidden:
            crowd[task] = _Crowd()
        elif (label := evidence.labels[task, 0]) == UNKNOWN:
            crowd[task] = _Crowd(tally=tally)
        else:
            crowd[task] = _Crowd(evidence.job.spec.classes[label], round(evidence.confidence[task], 2), tally)
    return crowd


def _write_table(path: Path, spec: JobSpec, rows: list[_Row], home: Path) -> None:
    ours: dict[str, Column] = {"task": [row.id for row in rows], "label": [""] * len(rows)}
    if crowd := [row.crowd for row in rows if row.crowd]:
        ours["crowd_label"] = [each.label for each in crowd]
        ours["confidence"] = [each.confidence for each in crowd]
        ours["votes"] = [each.votes() for each in crowd]
    ours[MARK_COLUMN] = [row.mark for row in rows]
    seen: dict[str, list[str]] = {name: [] for name in spec.shown}
    for row in rows:
        for name, kind, value in row.fields:
            seen[name].append(value if kind == "text" else str(stored_path(home, value) or value))
    table = with_fields(ours, seen)
    order = ["task", *(name for name in table if name not in ours), *list(ours)[1:]]
    write_table(path, {name: table[name] for name in order}, choices={"label": spec.classes})


def _write_page(path: Path, spec: JobSpec, mark: Mark, rows: list[_Row], home: Path) -> Path:
    def fields(row: _Row) -> list[dict[str, str]]:
        shown = []
        for name, kind, value in row.fields:
            media = kind != "text" and embedded(value, home, _MOST_PIXELS, MOST_BYTES)
            shown.append(Field(name, kind, media or value))
        if row.crowd:  # isolated, so that a right-to-left name keeps its count beside it
            shown.append(Field("The crowd", "text", row.crowd.votes("\u2068{}\u2069")))
        return [field._asdict() for field in shown]

    answers = saved_by(path)
    sheet = {
        "job": {"question": spec.question, "instructions": spec.instructions, "classes": spec.classes},
        "rows": [{"task": row.id, "mark": row.mark, "fields": fields(row)} for row in rows],
        "markColumn": MARK_COLUMN,
        "fileName": answers.name,
    }
    site = files("turkseq.market.site") / "static"
    form = {suffix: (site / f"form.{suffix}").read_text("utf-8") for suffix in ("css", "js")}
    with replacing(path) as file:
        file.write(render("sheet.html", {}, mark=mark, sheet=sheet, form=form).encode())
    return answers
