import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import json_option, print_json, say
from turkseq.jobs.errors import InputError
from turkseq.jobs.money import format_cents
from turkseq.jobs.settings import Settings
from turkseq.jobs.spec import Item
from turkseq.jobs.text import count
from turkseq.mturk.fees import fees_of
from turkseq.store.jobs import Job
from turkseq.store.store import FILE_NAME, Store

if TYPE_CHECKING:
    from turkseq.jobs.jobfile import JobFile


@click.command("add")
@click.argument("job_file", metavar="JOB.toml", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check everything, and load nothing.")
@home_option
@json_option
def command(job_file: Path, dry_run: bool, home: str | None, as_json: bool) -> None:
    """Check a job and its items, then load it. Adding it again appends the items that are new.

    \b
    Example:
      turkseq add reviews/job.toml
    """
    from turkseq.jobs.jobfile import read_job
    from turkseq.store.loading import add_job, what_is_new

    settings, now = settings_from(home), time.time()
    given = read_job(job_file)
    cost = given.spec.reward + fees_of(settings).reserved(given.spec.reward)
    try:
        _check_for_marketplace(given, settings, cost, now)
    except InputError as error:
        raise InputError(f"{job_file}: {error}") from error
    stored = (settings.home / FILE_NAME).exists()
    with Store(None) if dry_run and not stored else Store.open(settings.home, create=True) as store:
        job, fresh = what_is_new(store, given.spec, given.items, given.history)
        if not dry_run:
            given.media.copy_to(settings.home)
            job = add_job(store, given.spec, fresh, now, given.history)
    summary = _summary(given, fresh, job, cost, not dry_run)
    if as_json:
        print_json(summary)
    else:
        _show(summary, dry_run)


def _check_for_marketplace(given: "JobFile", settings: Settings, cost: int, now: float) -> None:
    from turkseq.mturk.question import render_question

    spec = given.spec
    if spec.deadline is not None and spec.deadline <= now:
        raise InputError("deadline: it has passed")
    if cost and (spec.budget or 0) < cost:
        raise InputError(
            f"budget: it must cover at least one label, which costs {format_cents(cost)} with fees"
        )
    if spec.currency != "USD" and settings.marketplace in ("sandbox", "production"):
        raise InputError("currency: Amazon's marketplace pays in USD only")
    if settings.marketplace != "local" and (given.media.names or spec.quiz):
        need = "local media are served" if given.media.names else "a quiz is set"
        raise InputError(f"{need} only by turkseq's own market; set TURKSEQ_MARKETPLACE=local")
    if settings.marketplace != "local" and spec.prolific:
        raise InputError("Prolific's people work on turkseq's own market; set TURKSEQ_MARKETPLACE=local")
    for item in given.items:
        render_question(spec, item)


def _summary(
    given: "JobFile", fresh: Sequence[Item], job: Job | None, cost: int, loaded: bool
) -> dict[str, Any]:
    spec, history = given.spec, given.history
    own = [item for item in fresh if not item.gold]
    notes = list(given.notes)
    if job is not None and (absent := job.n_tasks + len(fresh) * (not loaded) - len(given.items)):
        notes.append(f"the job keeps {count(absent, 'item')} that the file no longer has")
    if job is None:
        limits = [(spec.budget or 0) // cost if cost else None, spec.max_labels]
        labels_left = min((limit for limit in limits if limit is not None), default=None)
    else:
        labels_left = job.labels_left(cost)
    if terms := spec.prolific:
        bought = terms.labels_for((job.budget or 0) - job.paid - job.owed if job else spec.budget or 0)
        labels_left = bought if labels_left is None else min(labels_left, bought)
        notes.append(f"nobody is recruited until you confirm it with `turkseq prolific publish {spec.name}`")
    return {
        "job": spec.name,
        "state": job and job.state,
        "items_added": len(own),
        "items_already_loaded": sum(not item.gold for item in given.items) - len(own),
        "known_answers": sum(item.known is not None for item in own),
        "predictions": sum(item.prior is not None for item in own),
        "gold_items": len(fresh) - len(own),
        "quiz_questions": len(spec.quiz),
        "history_votes": 0 if history is None else len(history),
        "media_files": len(given.media.names),
        "shown": spec.shown,
        "hidden": given.hidden,
        "label_cost": format_cents(cost),
        "currency": spec.currency,
        "labels_covered": labels_left and max(0, labels_left),
        "notes": notes,
        "loaded": loaded,
    }


def _show(summary: dict[str, Any], dry_run: bool) -> None:
    name, added, before = summary["job"], summary["items_added"], summary["items_already_loaded"]
    for note in summary["notes"]:
        say(f"Note: {note}")
    verb = "Would add" if dry_run else "Added"
    say(f"{verb} {count(added, 'item')} to {name}" + (f"; {before:,} were there already." if before else "."))
    extras = ["known_answers", "predictions", "gold_items", "quiz_questions", "history_votes", "media_files"]
    if brought := [count(summary[key], key[:-1].replace("_", " ")) for key in extras if summary[key]]:
        say(f"With: {', '.join(brought)}")
    shown = (column if kind == "text" else f"{column} ({kind})" for column, kind in summary["shown"].items())
    say(f"Workers see: {', '.join(shown)}")
    if summary["hidden"]:
        say(f"Hidden from them: {', '.join(summary['hidden'])}")
    if (covered := summary["labels_covered"]) is None:
        say("The work is unpaid and has no max_labels, so it ends when the labels are settled.")
    elif added:
        paid = summary["label_cost"] != format_cents(0)
        price = f" at {summary['label_cost']} {summary['currency']} with fees" if paid else ""
        say(f"The budget covers {count(covered, 'label')}{price}: {covered / added:.1f} for each new item.")
        if covered < added - max(summary["known_answers"], summary["predictions"], summary["history_votes"]):
            say(f"That leaves items with no label. Raise it with `turkseq budget {name} AMOUNT`.")
    if summary["state"] not in (None, "active"):
        say(f"The job is {summary['state']}; `turkseq resume {name}` lets it buy labels.")
    elif not dry_run:
        say(f"Next: `turkseq forecast {name}`, then `turkseq run`.")
