"""Copy the state folder, and put a copy back. Only the settings' `home` counts."""

from pathlib import Path

from msgspec import Struct

from turkseq.base.settings import Settings
from turkseq.base.text import some
from turkseq.llm.journal import JOURNAL_FILE
from turkseq.market.market import MARKET_FILE
from turkseq.store import backup_files
from turkseq.store.jobs import unsettled_jobs
from turkseq.store.store import Store

_SOURCES = (MARKET_FILE, JOURNAL_FILE)


class Backup(Struct, frozen=True):
    backup: Path
    files: list[str]


def back_up(settings: Settings, destination: Path) -> Backup:
    """To a new folder. The daemon may keep running."""
    return Backup(
        destination.absolute(), backup_files.back_up(settings.home, _SOURCES, destination.absolute())
    )


def restore(settings: Settings, backup: Path) -> list[str]:
    """Returns what was done, and what the operator should do next."""
    knows_calls = backup_files.is_sound(settings.home / JOURNAL_FILE)
    told = backup_files.restore(backup, _SOURCES, settings.home)
    if not knows_calls and (paying := _jobs_that_pay_models(settings)):
        told.append(
            f"Nothing here records the calls to models since the backup. Lower the budget of {some(paying)} "
            "by what the provider has charged for them."
        )
    return [
        *told,
        "Before it buys anything, the daemon will collect what was bought since the backup.",
        "Repeat any add, remove, rename, budget, pause, stop or review made since then before you start it.",
    ]


def _jobs_that_pay_models(settings: Settings) -> list[str]:
    with Store.open(settings.home, or_empty=True) as store:
        return [job.name for job in unsettled_jobs(store) if any(model.is_paid for model in job.spec.llm)]
