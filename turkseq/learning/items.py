"""What the learner reads of a job's items, and whether there is anything to read."""

from collections.abc import Sequence

import numpy as np

from turkseq.base.errors import InputError
from turkseq.base.settings import load_settings
from turkseq.base.text import some
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.learning.embeddings import Vectors, chosen_model, download_notice, files_at_hand

MOST_ITEMS = 500_000

_MEDIA = ("image", "audio", "video")
_SEPARATORS = str.maketrans("[](){},;\r\n", " " * 10)


def text_columns(spec: JobSpec) -> list[str]:
    """Only what workers see: a hidden column may hold the answer."""
    return [name for name, kind in spec.shown.items() if kind not in _MEDIA]


def check_size(n_items: int) -> None:
    if n_items > MOST_ITEMS:
        raise InputError(
            f"learning from the text takes up to {MOST_ITEMS:,} items, and there are {n_items:,}"
        )


def check(spec: JobSpec, items: Sequence[Item]) -> list[str]:
    """Of a job that learns. Returns what its owner should know."""
    check_size(len(items))
    if column := spec.embedding_column:
        if not any(column in item.fields for item in items):
            raise InputError(f"embedding_column: there is no column {column!r} among {some(items[0].fields)}")
        try:
            vectors_in([item.fields.get(column, "") for item in items])
        except InputError as error:
            raise InputError(f"embedding_column: {column!r}: {error}") from error
        return []
    if not text_columns(spec):
        raise InputError("learn: workers see no text. Name a column of vectors with embedding_column")
    if (model := chosen_model(setting := load_settings().embeddings)) is None:
        better = (
            "the job learns from n-grams alone; pip install 'turkseq[embeddings]' adds sentence embeddings"
        )
        return [] if setting else [better]
    return [] if files_at_hand(model) else [download_notice(model)]


def vectors_in(cells: Sequence[str]) -> Vectors:
    """Each cell is a list of numbers, as JSON, Python or numpy writes one. An empty cell is all zeros."""
    lines = [cell.translate(_SEPARATORS).strip() for cell in cells]
    if not (filled := [at for at, line in enumerate(lines) if line]):
        raise InputError("it is empty")
    if (given := _parsed([lines[at] for at in filled])) is None:
        wrong = next(at for at in filled if _parsed([lines[filled[0]], lines[at]]) is None)
        raise InputError(
            f"item {wrong + 1:,} has {some([cells[wrong]])}. Each must have a list of as many numbers, "
            "such as [0.12, -0.5, 0.33]"
        )
    vectors = np.zeros((len(cells), given.shape[1]), np.float32)
    vectors[filled] = given
    return vectors


def _parsed(lines: list[str]) -> Vectors | None:
    try:
        vectors = np.loadtxt(lines, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return vectors if np.isfinite(vectors).all() else None
