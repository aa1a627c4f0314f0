"""A job's progress, cost, quality, workers and hardest items, as figures and as a page."""

import time
from pathlib import Path

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.results.evidence import reading
from turkseq.results.figures import Figures, figures_of
from turkseq.results.report import Links, render_body, render_report, report_css
from turkseq.tables.output import check_output, replacing

__all__ = ["Links", "report", "report_css", "report_fragment"]


def report_fragment(
    settings: Settings, name: str, links: Links | None = None, *, latest: bool = False
) -> Noted[str]:
    """The report's body, to stand in another page that has `report_css`."""
    with (
        collected(settings, wait_for_daemon=False) as (store, notes),
        reading(store, name, latest=latest) as evidence,
    ):
        figures = figures_of(store, evidence)
    return Noted(render_body(figures, evidence.job.spec, settings.home, links), notes)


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
