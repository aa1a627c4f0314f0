import shutil
from pathlib import Path

import pytest

from tests.daemon.processes import add_job, local_market, report, work
from turkseq.store.lock import daemon_lock
from turkseq.store.store import Store

HOME, BACKUP = Path("home"), Path("backups/monday")


@pytest.fixture
def backed_up(turkseq, monkeypatch):
    """A backup of a job with 20 of its 30 HITs posted."""
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    monkeypatch.setenv("TURKSEQ_MAX_OPEN_SLOTS", "20")
    add_job(turkseq, 30)
    turkseq("run", "--once")
    (HOME / "media").mkdir(mode=0o700)
    (HOME / "media" / "abc.png").write_bytes(b"picture")
    turkseq("backup", BACKUP)


def finish(turkseq):
    with local_market() as market:
        for _ in range(10):
            work(market, "AONE", "ATWO")
            if (job := report(turkseq, "run", "--once")["jobs"][0])["state"] == "done":
                break
        assert (job["labels"], job["paid"]) == (60, "6.00")
        assert (len(market.books().hits), market.charged()) == (30, 600)
    turkseq("doctor")


@pytest.mark.parametrize("how", ["command", "copy"])
def test_an_older_backup_buys_nothing_again_and_leaves_the_market_alone(turkseq, backed_up, how):
    finish(turkseq)
    if how == "command":
        assert "Kept" in turkseq("restore", BACKUP).stdout
        assert [path.name for path in HOME.glob("replaced-*/*")] == ["state.db"]
    else:
        shutil.copy(BACKUP / "state.db", HOME)
    assert "restored copy" in turkseq("status").stdout
    assert report(turkseq, "status")["jobs"][0]["labels"] == 0
    finish(turkseq)
    assert not report(turkseq, "status")["daemon"]["catching_up"]


def test_stop_on_a_restored_copy_withdraws_hits_that_it_never_knew(turkseq, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    add_job(turkseq)
    turkseq("backup", BACKUP)
    turkseq("run", "--once")
    turkseq("restore", BACKUP)
    turkseq("stop", "pets")
    with local_market() as market:
        assert (len(market.books().hits), market.open_hits()) == (2, [])


def test_a_lost_folder_comes_back_whole_and_private(turkseq, backed_up):
    shutil.rmtree(HOME)
    turkseq("restore", BACKUP)
    assert (HOME / "media" / "abc.png").read_bytes() == b"picture"
    assert {path.stat().st_mode & 0o077 for top in (HOME, BACKUP) for path in (top, *top.iterdir())} == {0}
    with Store.open(HOME) as store:
        assert store.value("PRAGMA journal_mode") == "wal"
    finish(turkseq)


def test_damaged_files_are_replaced_and_kept(turkseq, backed_up):
    for name in ("state.db", "market.db"):
        (HOME / name).write_bytes(b"x" * 5000)
    turkseq("restore", BACKUP)
    assert {path.read_bytes() for path in HOME.glob("replaced-*/*")} == {b"x" * 5000}
    finish(turkseq)


def test_a_backup_beside_a_writer_holds_what_was_committed(turkseq, backed_up):
    with Store.open(HOME) as store, daemon_lock(HOME):
        store.execute("UPDATE jobs SET budget = 5000")  # still in the write-ahead log
        with store.transaction():
            store.execute("UPDATE jobs SET budget = 1")
            turkseq("backup", "tuesday")
    assert report(turkseq, "budget", "pets", "--home", "tuesday")["budget"] == "50.00"


def test_what_would_lose_something_is_refused(turkseq, backed_up):
    assert "exists already" in turkseq("backup", BACKUP, code=2).stderr
    assert "nothing to back up" in turkseq("backup", "new", "--home", "empty", code=2).stderr
    assert "not a folder that" in turkseq("restore", "nowhere", code=2).stderr
    assert "state folder itself" in turkseq("restore", HOME, code=2).stderr
    turkseq("add", "job.toml", "--home", "other")
    assert "other jobs" in turkseq("restore", BACKUP, "--home", "other", code=2).stderr
    with daemon_lock(HOME):
        assert "already running" in turkseq("restore", BACKUP, code=1).stderr


def test_damage_is_neither_backed_up_nor_restored(turkseq, backed_up):
    for folder, command in ((BACKUP, ["restore", BACKUP]), (HOME, ["backup", "backups/tuesday"])):
        data = (folder / "state.db").read_bytes()
        (folder / "state.db").write_bytes(data[:-8192].ljust(len(data), b"\xff"))
        assert f"{folder / 'state.db'} is damaged" in turkseq(*command, code=1).stderr
    assert list(BACKUP.parent.iterdir()) == [BACKUP]
    assert not list(HOME.glob("replaced-*"))
