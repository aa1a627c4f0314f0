from operator import attrgetter

import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, print_table
from turkseq.operations.money import Ledger, ledgers


@click.command("ledger")
@click.argument("job", required=False)
@click.option(
    "--last", type=click.IntRange(0), default=10, show_default=True, help="Entries to show per job."
)
@click.option("--all", "everything", is_flag=True, help="Show every entry.")
@home_option
@json_option
def command(job: str | None, last: int, everything: bool, home: str | None, as_json: bool) -> None:
    """Show where the money is: paid, owed for submitted work, and reserved for what is ordered.

    Amounts include fees. Each entry shows how it changed the three totals.

    \b
    Example:
      turkseq ledger reviews --last 50
    """
    found = after_notes(ledgers(settings_from(home), job, None if everything else last))
    print_json(found) if as_json else _show(found)


def _show(found: list[Ledger]) -> None:
    written_off = ["written_off"] if any(ledger.written_off for ledger in found) else []
    models = ["models"] if any(ledger.models for ledger in found) else []
    totals = ["labels", "budget", "paid", "fees", *models, "owed", "reserved", *written_off]
    totals += ["left", "overrun", "currency"]
    print_table(
        ["job", *(f"of it {key}" if key in ("fees", "models") else key for key in totals)],
        ((each.job + " (removed)" * each.removed, *attrgetter(*totals)(each)) for each in found),
    )
    columns = ["at", "kind", "task", "reserved", "owed", "paid", *written_off, "reference"]
    if rows := [(ledger.job, *attrgetter(*columns)(entry)) for ledger in found for entry in ledger.entries]:
        print_line()
        print_table(["job", *columns], rows)
