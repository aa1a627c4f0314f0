import sys

import click
from msgspec.structs import asdict

from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import json_option, print_json, print_line, print_records
from turkseq.cli.status import show_jobs


@click.command("run")
@click.option("--once", is_flag=True, help="Run one cycle and exit.")
@click.option("--until-done", is_flag=True, help="Exit when every job has ended.")
@click.option("--dry-run", is_flag=True, help="Print what the next cycle would post, and change nothing.")
@click.option("--marketplace", metavar="NAME", help="sandbox (the default), production, local or a URL.")
@click.option("--poll-seconds", metavar="N", help="The time between cycles.")
@click.option("--host", metavar="H", help="Where the local market's worker site listens.")
@click.option("--port", metavar="P", help="The worker site's port.")
@click.option("--console-port", metavar="P", help="The console's port, on 127.0.0.1. Default: 8760.")
@home_option
@json_option
def command(
    home: str | None, once: bool, until_done: bool, dry_run: bool, as_json: bool, **flags: str
) -> None:
    """Run the daemon: collect answers, pay for them, and post what is worth posting.

    It also serves the console, to which `turkseq console` prints your link.

    \b
    Example:
      turkseq run --marketplace local
    """
    from turkseq.console.process import serving_console
    from turkseq.operations.running import run, run_once, start_logs

    if once and until_done:
        raise InputError("choose one of --once and --until-done")
    settings = settings_from(home, strict=True, **flags)
    if dry_run:
        _show_dry_run(settings, as_json)
        return
    start_logs(settings)
    # A request gives up the GIL at each query, and by default waits 5 ms to get it back from a cycle.
    sys.setswitchinterval(0.0005)
    report = run_once(settings) if once else run(settings, serving_console(settings), until_done=until_done)
    if once or until_done:
        print_json(report) if as_json else show_jobs(report.jobs)


def _show_dry_run(settings: Settings, as_json: bool) -> None:
    from turkseq.operations.running import dry_run

    orders = dry_run(settings)
    if as_json:
        print_json(orders)
    elif orders:
        print_records([asdict(order) for order in orders])
        print_line(
            f"Nothing was posted to {settings.marketplace}. This goes by the answers collected so far."
        )
    else:
        print_line("With the answers collected so far, the next cycle would post nothing.")
