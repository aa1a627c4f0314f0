"""A job's labels, votes, payments or systems' ranks as a table."""

from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import Struct

from turkseq.base.settings import Settings
from turkseq.base.text import count
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.results.audit import assurance
from turkseq.results.comparisons import systems_of
from turkseq.results.evidence import reading
from turkseq.results.export import labels_of, payments_of, results_of, votes_of
from turkseq.results.labels import Results
from turkseq.store.jobs import Job
from turkseq.store.loading import sources_of
from turkseq.store.overview import outstanding
from turkseq.store.store import Store
from turkseq.tables.frames import DataFrame, to_frame
from turkseq.tables.output import Column, write_table

Contents = Literal["labels", "people", "votes", "payments", "systems"]  # "people": labels without the models

_PEOPLE_ALONE = "These labels leave the models out, so no audit of the job measures them."


class Export(Struct, frozen=True, kw_only=True):
    columns: dict[str, Column]
    unlabelled_items: int
    assurance: str  # what stands behind the confidence
    sources: list[Path]  # the files that the job was read from

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def __repr__(self) -> str:
        return f"<{count(self.rows, 'row')} of {', '.join(self.columns)}>"

    def to_pandas(self) -> DataFrame:
        return to_frame(self.columns)

    def write(self, path: str | PathLike[str]) -> None:
        """In the format that the suffix names. It refuses to replace one of the job's own files."""
        write_table(Path(path), self.columns, inputs=self.sources)


def export(settings: Settings, name: str, contents: Contents = "labels") -> Noted[Export]:
    columns_of = {"votes": votes_of, "payments": payments_of, "systems": systems_of}.get(contents, results_of)
    with collected(settings) as (store, notes), reading(store, name) as whole:
        evidence = whole.without_models() if contents == "people" else whole
        table = Export(
            columns=columns_of(store, evidence),
            unlabelled_items=int((~evidence.labelled & ~evidence.left_out).sum()),
            assurance=assurance(store, whole.job) if evidence is whole else _PEOPLE_ALONE,
            sources=sources_of(store, name),
        )
        return Noted(table, notes + _uncollected(store, evidence.job))


def results(settings: Settings, name: str, *, people_only: bool = False) -> Results:
    """The labels as they stand. They carry their own notes."""
    with collected(settings) as (store, notes), reading(store, name) as whole:
        evidence = whole.without_models() if people_only else whole
        return labels_of(store, evidence, notes + _uncollected(store, evidence.job))


def _uncollected(store: Store, job: Job) -> list[str]:
    return [caveat] if (caveat := outstanding(store, job)) else []
