"""The files that `export` and `report` write."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from flask import Blueprint, abort, g, send_file
from werkzeug import Response

from turkseq.console.job_page import job_page
from turkseq.operations.export import Contents, export
from turkseq.operations.report import report

routes = Blueprint("downloads", __name__, url_prefix="/jobs/<job>/download")

_FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines", "parquet": "Parquet", "tsv": "TSV"}


@routes.get("")
def page(job: str) -> str:
    return job_page("downloads.html", job, formats=_FORMATS)


@routes.get("/report.html")
def report_file(job: str) -> Response:
    return _sent(f"{job}-report.html", lambda path: report(g.settings, job, path))


@routes.get("/<contents>.<suffix>")
def table(job: str, contents: Contents, suffix: str) -> Response:
    if contents not in get_args(Contents) or suffix not in _FORMATS:
        abort(404)
    return _sent(f"{job}-{contents}.{suffix}", export(g.settings, job, contents).value.write)


def _sent(name: str, write: Callable[[Path], object]) -> Response:
    """The file stays open while it is sent, and so outlasts its folder."""
    with TemporaryDirectory(prefix="turkseq-", ignore_cleanup_errors=True) as folder:
        write(path := Path(folder, "download").with_suffix(Path(name).suffix))
        response = send_file(path.open("rb"), as_attachment=True, download_name=name)
    response.cache_control.no_store = True
    return response
