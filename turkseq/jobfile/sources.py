"""The files that a job file names, which are relative to it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from turkseq.base.errors import InputError
from turkseq.base.text import MEGABYTE, read_text, some
from turkseq.jobfile import columns
from turkseq.jobfile.items import folder_table, read_fields
from turkseq.jobfile.keys import JobKeys
from turkseq.jobfile.media import Media
from turkseq.jobfile.spec import FieldKind
from turkseq.jobfile.template import Template
from turkseq.tables.layout import Named
from turkseq.tables.predictions import PredictionTable, read_predictions
from turkseq.tables.table import Table, read_table
from turkseq.tables.votes import vote_files


class Sources:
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
