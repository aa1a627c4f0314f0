from pathlib import Path
from typing import TYPE_CHECKING

import click

from turkseq.base.text import count
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, progress_bar

if TYPE_CHECKING:
    from turkseq.operations.export import Contents

_ROW_NOUNS = {"votes": "vote", "payments": "worker", "systems": "system"}


@click.command("export")
@click.argument("job")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="-",
    help="A .csv, .tsv, .jsonl, .xlsx or .parquet file. CSV on standard output if not given.",
)
@click.option("--votes", is_flag=True, help="Write each person's whole answer to each item.")
@click.option("--payments", is_flag=True, help="Write what each worker has earned.")
@click.option("--systems", is_flag=True, help="Write each compared system's win rate and rank.")
@click.option(
    "--people-only", is_flag=True, help="Write the labels that people's votes give without any model."
)
@home_option
@json_option
def command(
    job: str,
    output: Path,
    votes: bool,
    payments: bool,
    systems: bool,
    people_only: bool,
    home: str | None,
    as_json: bool,
) -> None:
    """Write a job's labels as they stand, with confidence, cost, stop reason and the items' own columns.

    \b
    Example:
      turkseq export reviews -o results.csv
    """
    from turkseq.operations.export import export
    from turkseq.tables.output import STDOUT, check_output

    flags: dict[Contents, bool] = {
        "votes": votes,
        "payments": payments,
        "systems": systems,
        "people": people_only,
    }
    contents, *others = [name for name, given in flags.items() if given] or ["labels"]
    if others:
        raise click.UsageError(
            "--votes, --payments, --systems and --people-only are different files; export one at a time"
        )
    if as_json and output == STDOUT:
        raise click.UsageError("--json describes the file written; for rows as JSON, use -o FILE.jsonl")
    if output.suffix.lower() in (".html", ".htm"):
        raise click.UsageError("export writes tables; `turkseq report` writes a page")
    check_output(output)  # before the wait
    with progress_bar("Exporting") as advance:
        advance(0, 2)
        table = after_notes(export(settings_from(home), job, contents))
        advance(1, 2)
        if output != STDOUT:
            table.write(output)
    unlabelled, noun = table.unlabelled_items, _ROW_NOUNS.get(contents, "item")
    if output == STDOUT:  # once the bar is off the screen
        table.write(output)
    elif as_json:
        print_json({"job": job, "output": output, "rows": table.rows, "unlabelled_items": unlabelled})
    else:
        gap = f"; {unlabelled:,} of them have no label yet" if unlabelled and noun == "item" else ""
        print_line(f"Wrote {count(table.rows, noun)} to {output}{gap}.")
        if noun == "item" and unlabelled < table.rows:
            print_line(table.assurance)
