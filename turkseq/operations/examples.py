"""Example jobs, which work as they are."""

from importlib.resources import files
from pathlib import Path

from turkseq.base.errors import InputError

EXAMPLES = ("sentiment", "tags", "ratings", "comparison")


def write_example(name: str, folder: Path) -> tuple[Path, Path]:
    """Returns the job file and the table of items. It replaces nothing."""
    items, job = sorted((files("turkseq.jobfile") / "examples" / name).iterdir(), key=lambda file: file.name)
    for file in (job, items):
        if (folder / file.name).exists():
            raise InputError(f"{folder / file.name} already exists; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in (job, items):
        (folder / file.name).write_bytes(file.read_bytes())
    return folder / job.name, folder / items.name
