"""A job's progress, cost, quality, workers and hardest items, as figures and as a page."""

import time
from pathlib import Path

from msgspec import Struct

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.results.evidence import reading
from turkseq.results.figures import Figures, figures_of
from turkseq.results.report import Links, render_body, render_report, report_css
from turkseq.tables.output import check_output, replacing


class Fragment(Struct, frozen=True):
    html: str  # one element of the class `report`
    css: str


def report_fragment(
    settings: Settings, name: str, links: Links | None = None, *, latest: bool = False
) -> Noted[Fragment]:
    """The report's body, to stand in another page."""
    with (
        collected(settings, wait_for_daemon=False) as (store, notes),
        reading(store, name, latest=latest) as evidence,
    ):
        figures = figures_of(store, evidence)
    return Noted(Fragment(render_body(figures, evidence.job.spec, settings.home, links), report_css()), notes)


def report(settings: Settings, name: str, page: Path | None = None) -> Noted[Figures]:
    """With `page`, it also writes them there."""
    if page:
        check_output(page)
        if page.suffix.lower() not in (".html", ".htm", ""):
            raise InputError(f"{page}: the report is a web page; end its name with .html")
    with collected(settings) as (store, notes), reading(store, name) as evidence:
        figures = figures_of(store, evidence)
    if page:
        with replacing(page) as file:
            file.write(render_report(figures, evidence.job.spec, settings.home, time.time()).encode())
    return Noted(figures, notes)
