"""The report as one HTML page that loads nothing and runs nothing, or as a part of the console's."""

import shlex
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from turkseq.base.text import MEGABYTE, count
from turkseq.jobfile.media import is_url
from turkseq.jobfile.spec import JobSpec
from turkseq.results import worker_figures
from turkseq.results.comparisons import bias_in_words
from turkseq.results.confusions import ConfusionCell
from turkseq.results.figures import CONFIDENCE_EDGES, Figures
from turkseq.results.pages import embedded, render, shown_fields
from turkseq.store.report import RunningTotal
from turkseq.store.states import MEANINGS

_MOST_WORKERS = 500
_MOST_CLASSES = 20  # whose confusion matrix can be read at the height of a row
_MEDIA_PIXELS, _MEDIA_BYTES = 250_000, MEGABYTE


class Links(NamedTuple):
    """Where a report that is served leads."""

    item: Callable[[str], str]  # from a task's id
    worker: Callable[[str], str]  # from a worker's id
    review: str
    audit: str


def report_css() -> str:
    """Every rule is under `.report`, and takes its colours from the item form's variables."""
    return (files("turkseq.results") / "templates" / "report.css").read_text("utf-8")


def render_report(figures: Figures, spec: JobSpec, home: Path, now: float) -> str:
    body = render_body(figures, spec, home)
    return render("report.html", {"moment": _moment}, f=figures, now=now, css=report_css(), body=body)


def render_body(figures: Figures, spec: JobSpec, home: Path, links: Links | None = None) -> str:
    """With no script and no style attribute."""
    filters: dict[str, Callable[..., object]] = {
        "number": "{:,}".format,
        "count": count,
        "percent": _percent,
        "money": "{:,.2f}".format,
        "moment": _moment,
        "embedded": lambda link: embedded(link, home, _MEDIA_PIXELS, _MEDIA_BYTES),
        "shown": lambda cells: shown_fields(spec, cells),
        "is_url": is_url,
        "quoted": shlex.quote,
        "signed": "{:+z.2f}".format,
        "bias": bias_in_words,
        "mistake": _commonest_mistake,
    }
    bands = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(CONFIDENCE_EDGES)]
    by_confidence = dict(zip(reversed(bands), reversed(figures.items_by_confidence), strict=True))
    marked_first = sorted(figures.workers, key=lambda worker: not (worker.weak or worker.excluded))
    return render(
        "report_body.html",
        filters,
        f=figures,
        spec=spec,
        links=links,
        meanings=MEANINGS,
        by_confidence={band: n for band, n in by_confidence.items() if n or not band.startswith("0%")},
        by_labels=_by_labels(figures.items_by_labels),
        curve=_curve(figures.timeline, figures.budget),
        workers=marked_first[:_MOST_WORKERS],
        axis=_matrix_axis(figures),
        rules=worker_figures,
    )


def _moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(at))


def _matrix_axis(figures: Figures) -> list[str]:
    """The rows and columns of a worker's confusion matrix. Several questions, or many options, get none."""
    options = list(figures.classes)
    if len(figures.questions) > 1 or len(options) > _MOST_CLASSES:
        return []
    cells = (cell for worker in figures.workers for cell in worker.confusion)
    return options if all(cell.label and cell.answer for cell in cells) else [*options, ""]


def _percent(share: float, digits: int = 0) -> str:
    """Nothing is rounded to none or to all."""
    text, step = f"{share:.{digits}%}", 10 ** -(digits + 2)
    if text == f"{0:.{digits}%}" and share > 0:
        return f"<{step:.{digits}%}"
    if text == f"{1:.{digits}%}" and share < 1:
        return f">{1 - step:.{digits}%}"
    return text


def _by_labels(counts: Sequence[int]) -> dict[str, int]:
    bars = {str(labels): items for labels, items in enumerate(counts[:10]) if items or labels}
    return bars | {"10 or more": sum(counts[10:])} if counts[10:] else bars


def _curve(timeline: Sequence[RunningTotal], budget: Decimal | None) -> dict[str, Any] | None:
    """Points in a box of 100 by 100: money against the budget, or labels for unpaid work."""
    if len(timeline) < 2:
        return None
    paid = timeline[-1].cents > 0
    values = np.array([point.cents / 100 if paid else point.labels for point in timeline])
    top = max(values.max(), float(budget or 0) * paid)
    at = np.array([point.at for point in timeline])
    xs, ys = 100 * (at - at[0]) / max(at[-1] - at[0], 1), 100 - 100 * values / top
    return {
        "points": " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)),
        "top": top,
        "paid": paid,
    }


def _commonest_mistake(confusion: Sequence[ConfusionCell]) -> ConfusionCell | None:
    return next((cell for cell in confusion if not cell.right), None)
