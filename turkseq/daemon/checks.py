"""What `doctor` looks at. Nothing here changes the store or the marketplace."""

import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from turkseq.base.database import check_integrity
from turkseq.base.errors import TurkseqError
from turkseq.base.money import cents_for, format_cents
from turkseq.base.settings import ENV_FILE, Settings, credential_in
from turkseq.base.text import MEGABYTE, count
from turkseq.daemon.context import Context
from turkseq.daemon.offers import Annotation
from turkseq.daemon.repair import check_account
from turkseq.jobfile.llm import LanguageModel
from turkseq.mturk.fees import fees_of
from turkseq.mturk.gateway import RemoteHit
from turkseq.store.hit import Hit
from turkseq.store.hits import hit_with_id, hits_of_job
from turkseq.store.jobs import Job, all_jobs, removed_tags
from turkseq.store.ledger import recount
from turkseq.store.model_accounts import ModelAccount, booked_for_models, in_cents, model_accounts
from turkseq.store.store import Store

_LEAST_FREE = 100 * MEGABYTE
_MOST_SKEW = 240  # seconds; signatures stop working at 300
_SHOWN = 5


def describe_settings(settings: Settings) -> str:
    fees = "Amazon's fees" if fees_of(settings).percent else "no fees"
    return (
        f"marketplace {settings.marketplace}, {fees}, a cycle every {settings.poll_seconds:g} s, "
        f"at most {format_cents(settings.max_spend_per_hour)} an hour"
    )


def check_folder(home: Path) -> str:
    if not home.exists():
        return f"{home} does not exist yet; `turkseq add` makes it"
    exposed = [path for path in home.glob("*.db*") if _is_shared(home) and _is_shared(path)]
    if ENV_FILE.is_file() and _is_shared(ENV_FILE) and _holds_secrets(ENV_FILE):
        exposed.append(ENV_FILE.absolute())
    if exposed:
        raise TurkseqError(f"other users can read these; run: chmod 600 {' '.join(map(str, exposed))}")
    free = shutil.disk_usage(home).free
    if free < _LEAST_FREE:
        raise TurkseqError(f"only {free // MEGABYTE} MB are free on the disk that holds {home}")
    return f"{home} is private, with {free // MEGABYTE:,} MB free"


def _is_shared(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o077)


def _holds_secrets(path: Path) -> bool:
    lines = (line.partition(b"=") for line in path.read_bytes().upper().splitlines() if b"#" not in line[:1])
    return any(value.strip() and re.search(rb"SECRET|TOKEN|KEY\s*$", key) for key, _, value in lines)


def check_database(path: Path) -> str:
    with closing(sqlite3.connect(path)) as connection:
        check_integrity(connection, path)
        if broken := connection.execute("PRAGMA foreign_key_check").fetchone():
            raise TurkseqError(f"a row of {broken[0]} points to a missing row of {broken[2]}")
    return f"sound, {path.stat().st_size / MEGABYTE:,.1f} MB"


def check_ledger(store: Store) -> str:
    """Each running total against the entries, and those against the HITs and the answers."""
    faults = []
    with store.snapshot():
        jobs = all_jobs(store)
        for job in jobs:
            faults += [
                f"job {job.name} has {column} = {getattr(job, column)}, but its records add up to {found}"
                for column, found in recount(store, job.id)
                if found != getattr(job, column)
            ]
            booked, counted = (
                booked_for_models(store, job.id),
                in_cents(model_accounts(store, job.id).values()),
            )
            if booked != counted:
                faults.append(
                    f"job {job.name} has booked {booked} for models, but their accounts say {counted}"
                )
            if job.overrun:
                faults.append(f"job {job.name} is over its budget by {format_cents(job.overrun)}")
    _complain(faults)
    return f"adds up for {count(len(jobs), 'job')}"


def check_model(store: Store, job: Job, model: LanguageModel) -> str:
    """It is not called, since that would cost money."""
    if model.key_variable:
        credential_in(model.key_variable)
    account = model_accounts(store, job.id).get(model.name, ModelAccount(model.name))
    if account.trouble:
        raise TurkseqError(f"job {job.name}: {account.trouble}")
    cost = format_cents(cents_for(account.spent))
    return f"{account.answers:,} usable answers in {count(account.calls, 'call')} for {job.name}, at {cost}"


def check_credentials(ctx: Context) -> str:
    ctx.gateway.balance()
    if abs(skew := time.time() - ctx.now()) > _MOST_SKEW:
        raise TurkseqError(f"this machine's clock is {skew:+,.0f} s from the marketplace's; set it right")
    check_account(ctx)
    ctx.check_fees()
    return f"{ctx.settings.marketplace} answers"


def check_balance(ctx: Context) -> str:
    balance = ctx.gateway.balance()
    buying = [job for job in all_jobs(ctx.store) if job.state == "active" and ctx.slot_cost(job)]
    left = {job.id: max(0, (job.budget or 0) - job.committed) for job in buying}
    for job in buying:
        if balance < ctx.slot_cost(job) <= left[job.id]:
            raise TurkseqError(f"{format_cents(balance)} buys no label of job {job.name}; add funds")
    return f"{format_cents(balance)}; active jobs may reserve {format_cents(sum(left.values()))} more"


def check_against_market(ctx: Context) -> str:
    listed = {remote.hit_id: remote for remote in ctx.gateway.all_hits() if ctx.owns(remote.annotation)}
    faults, compared, being_made = [], 0, set()
    for job in all_jobs(ctx.store):
        for hit in hits_of_job(ctx.store, job.id):
            remote = listed.pop(hit.hit_id or "", None)
            if hit.hit_id is None:
                if hit.token:
                    being_made.add(ctx.annotation(job, hit.offer))
                continue
            compared += 1
            # Listings lag and the daemon may be at work, so only a fresh look at an unchanged row counts.
            if _difference(hit, remote):
                difference = _difference(hit, ctx.gateway.hit(hit.hit_id))
                if difference and hit_with_id(ctx.store, hit.hit_id) == hit:
                    faults.append(f"HIT {hit.hit_id} ({ctx.about(job, hit.task)}) {difference}")
    removed = removed_tags(ctx.store)
    unknown = (
        remote.hit_id
        for remote in listed.values()
        if remote.annotation not in being_made and Annotation.parse(remote.annotation).tag not in removed
    )
    faults += (f"HIT {hit_id} is ours, but is not in this state folder" for hit_id in unknown)
    _complain(faults, " The daemon takes such changes in when it starts.")
    return f"{count(compared, 'HIT')} compared, and none differs"


def _difference(hit: Hit, remote: RemoteHit | None) -> str | None:
    if remote is None or remote.status == "Disposed":
        return "was deleted while it held a reservation" if hit.held else None
    if remote.reward != hit.reward:
        return f"pays {format_cents(remote.reward)}, and the job pays {format_cents(hit.reward)}"
    open_slots = 0 if remote.closed else remote.pending + remote.available
    if (unreserved := remote.completed + open_slots - hit.answered - hit.held) > 0:
        return f"has {count(unreserved, 'slot')} that the ledger knows nothing of"
    return None


def _complain(faults: list[str], advice: str = "") -> None:
    if faults:
        more = f"; and {len(faults) - _SHOWN:,} more" if len(faults) > _SHOWN else ""
        raise TurkseqError(f"{'; '.join(faults[:_SHOWN])}{more}.{advice}")
