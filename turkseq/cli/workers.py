from typing import TYPE_CHECKING

import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, print_records

if TYPE_CHECKING:
    from turkseq.operations.workers import JobWorkers
    from turkseq.results.workers import WorkerRecord


@click.command("workers")
@click.argument("job", required=False)
@home_option
@json_option
def command(job: str | None, home: str | None, as_json: bool) -> None:
    """List who has worked on a job, with their labels, estimated accuracy and speed.

    A job with several questions adds the accuracy on each.
    `seconds each` is the median time for an item. Paid jobs add earnings, the worker's list, and
    `acceptance`: the Jeffreys upper bound on how often a worker takes work that is open to them.

    \b
    Example:
      turkseq workers reviews
    """
    from turkseq.operations.workers import workers

    jobs = [each for each in after_notes(workers(settings_from(home), job)) if each.workers]
    if as_json:
        print_json([record for each in jobs for record in each.workers])
    elif jobs:
        _show(jobs)
    else:
        print_line("Nobody has answered yet.")


def _show(jobs: "list[JobWorkers]") -> None:
    for number, job in enumerate(jobs):
        if number:
            print_line()
        if len(jobs) > 1:
            print_line(f"{job.job}:")
        print_records([_row(record, job.unpaid) for record in job.workers])
        print_line()
        print_line(job.assurance)


def _row(record: "WorkerRecord", unpaid: bool) -> dict[str, object]:
    unchecked = "unchecked" if record.labels else None
    by_question = {f"on {name}": each and f"{each:.2f}" for name, each in record.accuracy_on.items()}
    work: dict[str, object] = {
        "quiz": record.quiz,
        "labels": record.labels,
        "unusable": record.unusable,
        "accuracy": unchecked if record.accuracy is None else f"{record.accuracy:.2f}",
        **(by_question if len(by_question) > 1 else {}),
        "seconds each": record.median_seconds,
    }
    if unpaid:
        shut_out = record.list if record.shut_out else None
        return {
            "name": record.name or record.worker,
            **work,
            "last answer": record.last_seen,
            "note": shut_out,
        }
    acceptance = None if record.acceptance is None else f"{record.acceptance:.2f}"
    standing = {"acceptance": acceptance, "list": record.list, "earned": record.earned}
    return {"worker": record.worker, "name": record.name, **work, **standing}
