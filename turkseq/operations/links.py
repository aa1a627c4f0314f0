"""The console's private links: the owner's, and one for each job's expert.

Each is a file in the state folder, apart from the databases. So a backup holds none, and restoring one brings
no revoked link back.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from turkseq.base.settings import Settings
from turkseq.operations.notes import Noted
from turkseq.store.jobs import all_jobs, job_named
from turkseq.store.lock import daemon_is_running
from turkseq.store.store import Store

LOOPBACK = "127.0.0.1"

_OWNER, _EXPERT = "owner.key", "expert-{}.key"  # by the job's tag, which outlasts a renaming
_ADDRESS, _EXPERT_ADDRESS = "address", "expert-address"
_START_SECONDS = 5  # for a daemon that has its lock, and has yet to open the console


class Grant(NamedTuple):
    token: str
    file: str

    @property
    def is_owners(self) -> bool:
        return self.file == _OWNER


def owner_link(settings: Settings, *, replace: bool = False) -> Noted[str]:
    """The same each time. Replacing it signs out every browser that has used it."""
    token = _token(settings, _OWNER, replace)
    address, notes = _address(settings)
    return Noted(f"{address}/join/{token}", notes)


def expert_link(settings: Settings, job: str, *, replace: bool = False) -> Noted[str]:
    """It opens the job's review and audit, and nothing else."""
    token = _token(settings, _expert_file(settings, job), replace)
    address, notes = _address(settings)
    outside = _read(settings, _EXPERT_ADDRESS) if _is_announced(settings) else settings.expert_url
    if not outside:
        notes.append(
            "This link works on this machine, or through an SSH tunnel to it. For any other expert, put an "
            "HTTPS proxy in front of the console and set TURKSEQ_EXPERT_URL to its address."
        )
    return Noted(f"{outside or address}/join/{token}", notes)


def has_expert_link(settings: Settings, job: str) -> bool:
    return bool(_read(settings, _expert_file(settings, job)))


def revoke_expert_link(settings: Settings, job: str) -> None:
    """The expert is signed out, and their answers stay."""
    (_folder(settings) / _expert_file(settings, job)).unlink(missing_ok=True)


def grants(settings: Settings) -> list[Grant]:
    files = (path.name for path in _folder(settings).glob("*.key"))
    return [Grant(token, file) for file in files if (token := _read(settings, file))]


def job_opened_by(settings: Settings, grant: Grant) -> str | None:
    """The name of an expert's job, unless it has been removed."""
    with Store.open(settings.home, or_empty=True) as store:
        return next((job.name for job in all_jobs(store) if _EXPERT.format(job.tag) == grant.file), None)


@contextmanager
def announcing(settings: Settings, port: int) -> Iterator[str]:
    """Lets a command in another shell print the right link, whatever the daemon was given."""
    _write(settings, _EXPERT_ADDRESS, settings.expert_url or "")
    _write(settings, _ADDRESS, address := f"http://{LOOPBACK}:{port}")
    with _lock(settings, _ADDRESS).acquire(timeout=_START_SECONDS):
        yield address


def _address(settings: Settings) -> Noted[str]:
    give_up_at = time.monotonic() + _START_SECONDS
    while not _is_announced(settings):
        if not daemon_is_running(settings.home) or time.monotonic() > give_up_at:
            advice = "The console is not open yet: `turkseq run` serves it."
            return Noted(f"http://{LOOPBACK}:{settings.console_port}", [advice])
        time.sleep(0.05)
    return Noted(_read(settings, _ADDRESS), [])


def _is_announced(settings: Settings) -> bool:
    """A process that was killed leaves its address behind, but not its lock."""
    with suppress(Timeout), _lock(settings, _ADDRESS).acquire(timeout=0):
        return False
    return True


def _lock(settings: Settings, file: str) -> FileLock:
    return FileLock(_made_folder(settings) / f"{file}.lock", mode=0o600)


def _expert_file(settings: Settings, job: str) -> str:
    with Store.open(settings.home) as store:
        return _EXPERT.format(job_named(store, job).tag)


def _token(settings: Settings, file: str, replace: bool) -> str:
    with _lock(settings, file):
        if replace or not _read(settings, file):
            _write(settings, file, secrets.token_urlsafe(24))
        return _read(settings, file)


def _folder(settings: Settings) -> Path:
    return settings.home / "console"


def _made_folder(settings: Settings) -> Path:
    for folder in (settings.home, _folder(settings)):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _read(settings: Settings, file: str) -> str:
    with suppress(FileNotFoundError):
        return (_folder(settings) / file).read_text()
    return ""


def _write(settings: Settings, file: str, text: str) -> None:
    draft = _made_folder(settings) / f"{file}.part"
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(draft.with_name(file))
