"""Backing a state folder up while it is in use, and putting a backup back."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from turkseq.base.database import Damaged, check_integrity, naming_damage
from turkseq.base.errors import InputError
from turkseq.jobfile.spec import LOCAL_MEDIA
from turkseq.store.backups import mark_as_copy
from turkseq.store.lock import daemon_lock
from turkseq.store.store import FILE_NAME, Store

MEDIA = LOCAL_MEDIA.strip("/")


def back_up(home: Path, others: Sequence[str], destination: Path) -> list[str]:
    """Make `destination` a copy of the state folder, whole or not at all. Returns what it holds.

    The `others` are the databases that the store learns from: the local market's, and the calls to models.
    """
    # They go second: a store may lag behind them, but must never be ahead.
    databases = [name for name in (FILE_NAME, *others) if (home / name).exists()]
    if not databases:
        raise InputError(f"there is nothing to back up in {home}")
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise InputError(f"{destination} exists already; name a new folder")
    if destination.resolve().is_relative_to((home / MEDIA).resolve()):
        raise InputError(f"{destination} is among the files that workers can load; name another folder")
    destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".turkseq-", dir=destination.parent) as scratch:
        draft = Path(scratch) / "backup"
        draft.mkdir(mode=0o700)
        for name in databases:
            _copy_database(home / name, draft / name)
        if FILE_NAME in databases:
            _mark(draft / FILE_NAME)
        _copy_media(home / MEDIA, draft / MEDIA)
        draft.replace(destination)
    return sorted(path.name for path in destination.iterdir())


def restore(backup: Path, others: Sequence[str], home: Path) -> list[str]:
    """Put a backup in place, and say what was done. Nothing is deleted."""
    names = [name for name in (FILE_NAME, *others) if (backup / name).is_file()]
    if not names:
        raise InputError(f"{backup} is not a folder that `turkseq backup` made")
    if backup.resolve() == home.resolve():
        raise InputError(f"{backup} is the state folder itself; name a backup")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    told = []
    with daemon_lock(home), tempfile.TemporaryDirectory(prefix=".turkseq-", dir=home) as scratch:
        for name in others:
            if name in names and is_sound(home / name):
                names.remove(name)
                told.append(f"Kept {home / name}: it may hold work that is newer than the backup.")
        for name in names:
            _copy_database(backup / name, Path(scratch) / name)
        if FILE_NAME in names:
            _check_kinship(_mark(Path(scratch) / FILE_NAME), home)
        _copy_media(backup / MEDIA, home / MEDIA)
        aside = home / f"replaced-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{Path(scratch).name[-4:]}"
        for name in reversed(names):
            # A log left beside the restored file would be replayed into it.
            for old in sorted(home.glob(f"{name}*"), reverse=True):
                if old.name.removeprefix(name) in ("", "-wal", "-shm"):
                    aside.mkdir(mode=0o700, exist_ok=True)
                    old.rename(aside / old.name)
            (Path(scratch) / name).rename(home / name)
            told.append(f"Restored {home / name}.")
    return [*told, f"What was replaced is in {aside}."] if aside.exists() else told


def _copy_database(source: Path, target: Path) -> None:
    """One consistent moment, whoever is writing."""
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        with naming_damage(source):
            original.backup(copy)
        check_integrity(copy, source)


def _mark(path: Path) -> str:
    """Returns the id of the state folder that the copy is of."""
    with Store(path) as store:
        mark_as_copy(store)
        return str(store.get("home_id"))


def _copy_media(source: Path, target: Path) -> None:
    """A file is named after its content, so one that is there already is the same."""
    for path in source.glob("[!.]*"):
        if not (target / path.name).exists():
            target.mkdir(mode=0o700, exist_ok=True)
            Path(shutil.copy(path, target / ".part")).rename(target / path.name)


def is_sound(path: Path) -> bool:
    if not path.exists() or not path.stat().st_size:
        return False
    with suppress(Damaged), closing(sqlite3.connect(path)) as connection:
        check_integrity(connection, path)
        return True
    return False


def _check_kinship(home_id: str, home: Path) -> None:
    if is_sound(home / FILE_NAME):
        with Store.open(home) as current:
            if current.get("home_id") != home_id and current.value("SELECT 1 FROM jobs"):
                raise InputError(
                    f"{home} holds other jobs than the ones that this backup was made of. "
                    "Restore it to a new folder with --home."
                )
