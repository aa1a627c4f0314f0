import shlex
from pathlib import Path

import click

from turkseq.cli._output import print_line
from turkseq.operations.examples import EXAMPLES, write_example


@click.command("init")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--example", type=click.Choice(EXAMPLES), default=EXAMPLES[0], show_default=True)
def command(folder: Path | None, example: str) -> None:
    """Write an example job, which works as it is, for you to edit. DIR is the example's name if not given.

    \b
    Example:
      turkseq init reviews
      turkseq init answers --example comparison
    """
    job, items = write_example(example, folder or Path(example))
    print_line(f"Wrote {job} and {items}.")
    print_line(f"Next: put your own items and question in them, then `turkseq add {shlex.quote(str(job))}`.")
