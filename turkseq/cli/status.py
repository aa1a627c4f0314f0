import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from turkseq.base.clock import TIME_FORMAT
from turkseq.base.text import count
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import (
    after_notes,
    json_option,
    print_json,
    print_line,
    print_records,
)
from turkseq.operations.status import status
from turkseq.store.model_overview import ModelRecord
from turkseq.store.overview import JobOverview, Overview
from turkseq.store.states import Stop

_MOST_NAMES = 5


@click.command("status")
@click.argument("job", required=False)
@click.option("--check", is_flag=True, help="Exit with 1 unless all is well.")
@home_option
@json_option
def command(job: str | None, check: bool, home: str | None, as_json: bool) -> None:
    """Show whether the daemon is alive, and each job's progress and money.

    \b
    Example:
      turkseq status --check
    """
    settings = settings_from(home)
    report = after_notes(status(settings, job))
    print_json(report) if as_json else _show(report, settings.home)
    if check and not report.healthy:
        raise SystemExit(1)


def _show(report: Overview, folder: Path) -> None:
    daemon = report.daemon
    facts = ["running" if daemon.running else "not running"]
    facts += [f"marketplace {daemon.marketplace}"] if daemon.marketplace else []
    last_cycle = daemon.last_cycle.strftime(TIME_FORMAT) if daemon.last_cycle else "never"
    print_line(f"Daemon: {', '.join(facts)}, last cycle {last_cycle}, state in {folder}")
    if daemon.catching_up:
        print_line(
            "This is a restored copy. It buys nothing until the daemon has caught up with the marketplace."
        )
    print_line(f"Last error: {daemon.last_error or 'none'}")
    print_line()
    show_jobs(report.jobs)
    concerns = [c for c in report.concerns if not c.startswith(("the daemon is not", "the last cycle"))]
    if concerns or report.problems:
        print_line()
    for concern in concerns:
        print_line(f"Attention: {concern}")
    for problem in report.problems:
        print_line(f"{problem.at:{TIME_FORMAT}}  {problem.message}")


def show_jobs(jobs: list[JobOverview]) -> None:
    if not jobs:
        print_line("No jobs yet. Write one with `turkseq init DIR`, and load it with `turkseq add`.")
        return
    print_records([_row(job) for job in jobs])
    print_line()
    for job in jobs:
        counts = {"open": job.tasks_open, "waiting for workers": job.tasks_waiting_for_workers}
        counts |= dict(sorted(job.stop_reasons.items(), key=lambda pair: -pair[1]))
        print_line(f"{job.name}: " + ", ".join(f"{n:,} {state}" for state, n in counts.items() if n))
        for remark in _remarks(job):
            print_line(f"  {remark}")


def _row(job: JobOverview) -> dict[str, object]:
    money = {"paid": job.paid, "owed": job.owed, "reserved": job.reserved, "budget": job.budget}
    return {
        "job": job.name,
        "state": f"{job.state} ({job.reason})" if job.reason else job.state,
        "items": job.tasks,
        "done": f"{job.tasks_stopped * 100 // max(1, job.tasks)}%",
        "labels": job.labels,
        "last hour": job.labels_last_hour,
        "open HITs": None if job.unpaid or job.prolific else job.open_hits,
        **({} if job.unpaid else money | {"": job.currency}),
    }


def _remarks(job: JobOverview) -> Iterator[str]:
    name = shlex.quote(job.name)
    if job.outstanding:
        yield job.outstanding
    if job.models:
        yield job.models.summary
        yield from (_about_model(model, job) for model in job.models.models)
    if job.reason == Stop.TEAM_DONE:
        yield f"`turkseq review {name}` hands out what is in doubt. Inviting someone reopens the job."
    if job.prolific:
        yield f"Prolific: {job.prolific.summary}"
    elif job.waiting_for:
        people = [f"{who} ({count(n, 'item')})" for who, n in job.waiting_for.items()]
        others = f", or {len(people) - _MOST_NAMES:,} more" if people[_MOST_NAMES:] else ""
        yield f"Waiting for {', '.join(people[:_MOST_NAMES])}{others}."
    elif job.tasks_waiting_for_workers and not job.tasks_open and job.state == "active":
        yield f"They need someone who has not answered them. `turkseq stop {name}` ends the job."


def _about_model(model: ModelRecord, job: JobOverview) -> str:
    facts = [count(model.items, "item")]
    if model.checked:
        facts.append(f"agrees with {model.agreed:,} of {count(model.checked, 'check')}")
    if model.calls is not None:
        facts.append(count(model.calls, "call") + (f" for {model.cost} {job.currency}" if model.cost else ""))
    if model.trouble and job.state != "active":  # an active job's is among the concerns
        facts.append(model.trouble)
    return f"Model {model.name}: {', '.join(facts)}"
