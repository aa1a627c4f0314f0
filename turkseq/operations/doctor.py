"""Check the state folder against itself and the marketplace, and the two repairs that need an operator."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from turkseq.base.database import explain
from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.settings import Settings
from turkseq.daemon import checks, repair
from turkseq.llm.journal import JOURNAL_FILE
from turkseq.market.market import MARKET_FILE, open_market
from turkseq.operations.settings import bound_settings
from turkseq.operations.wiring import connected
from turkseq.prolific.checks import checks as prolific_checks
from turkseq.store.binding import bound_marketplace, change_fees
from turkseq.store.jobs import all_jobs
from turkseq.store.lock import daemon_lock
from turkseq.store.store import FILE_NAME, Store


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str


class Diagnosis(Struct, frozen=True):
    ok: bool
    checks: list[Check]


def examine(settings: Settings) -> Diagnosis:
    """It is safe beside a running daemon."""
    home = settings.home
    databases = [
        _check(name, partial(checks.check_database, home / name))
        for name in (FILE_NAME, MARKET_FILE, JOURNAL_FILE)
        if (home / name).exists()
    ]
    found = [
        _check("settings", lambda: checks.describe_settings(bound_settings(strict=True, home=home))),
        _check("state folder", partial(checks.check_folder, home)),
        *databases,
    ]
    if all(check.ok for check in databases):
        found += _check_contents(settings)
    return Diagnosis(all(check.ok for check in found), found)


def set_fees(settings: Settings, fees: str) -> None:
    """Count these fees from now on. No slot may be open."""
    with Store.open(settings.home) as store, daemon_lock(settings.home):
        change_fees(store, fees)


def write_off(settings: Settings) -> int:
    """Give up on HITs whose marketplace account or market.db is lost. Returns how many."""
    with Store.open(settings.home) as store, daemon_lock(settings.home):
        lost = settings.marketplace == "local" and not (settings.home / MARKET_FILE).exists()
        if lost:
            open_market(settings).close()
        with connected(settings, store) as ctx:
            try:
                repair.check_account(ctx)
            except repair.WrongAccount:
                lost = True
            if not lost:
                raise InputError("the marketplace has not lost these HITs; nothing was written off")
            return repair.write_off(ctx)


def _check(name: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(name, True, attempt())
    except (TurkseqError, OSError) as error:
        return Check(name, False, str(error))
    except sqlite3.DatabaseError as error:
        return Check(name, False, explain(error))


def _check_contents(settings: Settings) -> Iterator[Check]:
    try:
        with Store.open(settings.home, or_empty=True) as store:
            yield _check("ledger", partial(checks.check_ledger, store))
            for job in all_jobs(store):
                for model in job.spec.llm if job.state != "done" else ():
                    yield _check(f"model {model.name}", partial(checks.check_model, store, job, model))
            yield from _check_marketplace(settings, store)
            yield from (Check(*check) for check in prolific_checks(settings, all_jobs(store)))
    except TurkseqError as error:
        yield Check("start-up", False, str(error))


def _check_marketplace(settings: Settings, store: Store) -> Iterator[Check]:
    unmade = not (settings.home / MARKET_FILE).exists() and not bound_marketplace(store)
    if settings.marketplace == "local" and unmade:
        yield Check("marketplace", True, "local, which needs no credentials; the first run makes it")
        return
    with connected(settings, store) as ctx:
        yield (reached := _check("marketplace", partial(checks.check_credentials, ctx)))
        if reached.ok:
            yield _check("balance", partial(checks.check_balance, ctx))
            yield _check("ledger and market", partial(checks.check_against_market, ctx))
