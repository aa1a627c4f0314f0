import shlex
import signal
import sys
import tempfile
import threading
from pathlib import Path

import click

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.cli._options import home_flag, settings_from
from turkseq.cli._output import json_option, print_json, print_line, print_table, progress_bar


@click.command("demo")
@click.option("--tasks", type=click.IntRange(10, 100_000), default=500, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--home", "keep_in", metavar="DIR", help="Keep the job in this new folder.")
@click.option(
    "--console/--no-console", default=None, help="Leave the console open on the job. A terminal is asked."
)
@json_option
def command(tasks: int, seed: int, keep_in: str | None, console: bool | None, as_json: bool) -> None:
    """Run a whole job on the local market with a simulated crowd, beside fixed overlap.

    It needs no account and spends nothing.

    \b
    Example:
      turkseq demo --home /tmp/demo && turkseq workers --home /tmp/demo
    """
    home = Path(folder) if (folder := home_flag(keep_in)) else None
    if home and home.exists() and (home.is_file() or any(home.iterdir())):
        raise InputError(f"{home} is not empty; the demo keeps its simulated job only in a new folder")
    if console and as_json:
        raise click.UsageError("--console is for a person, and --json for a program; choose one")
    offer = console is None and not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    if not (console or offer):
        _compare(tasks, seed, home, as_json)
    else:
        with tempfile.TemporaryDirectory(prefix="turkseq-demo-") as scratch:
            _compare(tasks, seed, home or Path(scratch), as_json)
            if console or click.confirm("Look at this job in your browser?", default=True):
                _leave_console_open(home or Path(scratch))
    if home and not as_json:
        print_line(f"Look around with `turkseq status --home {shlex.quote(str(home))}`.")
    elif not as_json:
        print_line("Next: `turkseq init myjob` writes a job of your own.")


def _leave_console_open(home: Path) -> None:
    from turkseq.console.process import serving_console
    from turkseq.operations.links import owner_link

    settings, stopped = settings_from(str(home)), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with serving_console(settings):
        print_line(f"The console is at {owner_link(settings).value}")
        print_line("Press Ctrl-C when you have seen enough.")
        stopped.wait()


def _compare(tasks: int, seed: int, home: Path | None, as_json: bool) -> None:
    from turkseq.replay.demo import CLASSES, REWARD, buy, simulate_crowd

    crowd = simulate_crowd(tasks, seed)
    if not as_json:
        print_line(
            f"{tasks:,} items, {len(CLASSES)} classes, {format_cents(REWARD)} a label plus Amazon's fee."
        )
        print_line(
            f"{len(crowd.habits)} simulated workers: some careful, most middling, a few quick spammers."
        )
        print_line("Each run goes through the daemon, boto3 and the local market.")
    outcomes = []
    for overlap in (None, 3, 5):
        with progress_bar(f"overlap {overlap}" if overlap else "turkseq") as advance:
            outcomes += buy(crowd, overlap, seed, advance, None if overlap else home)
    rows = [
        {
            "method": outcome.method,
            "labels": outcome.labels,
            "labels_per_task": round(outcome.labels / tasks, 2),
            "cost": format_cents(outcome.paid_cents),
            "market_charged": format_cents(outcome.market_charged_cents),
            "accuracy": round(outcome.accuracy, 4),
        }
        for outcome in outcomes
    ]
    if as_json:
        print_json(rows)
        return
    print_line()
    print_table(
        ["method", "labels per item", "cost", "accuracy"],
        ([r["method"], f"{r['labels_per_task']:.2f}", r["cost"], f"{r['accuracy']:.1%}"] for r in rows),
    )
    print_line()
    print_line(
        f"turkseq's ledger says {rows[0]['cost']}, and the market charged {rows[0]['market_charged']}."
    )
    print_line("Every crowd differs: `turkseq replay` measures the gap on votes that you already have.")
