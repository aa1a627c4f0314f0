"""Each module of this package is one benchmark, with a function `run(corpus)` or a click command `main`."""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # before numpy loads

import importlib
import pkgutil
from pathlib import Path

import click

NAMES = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--corpus",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Recorded crowds: a folder per set, each with labels.csv and truth.csv.",
)
def main(names, corpus):
    """Run the named benchmarks, or all of them. Tables come out as Markdown."""
    for name in names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        click.secho(f"\n## {name}", bold=True)
        if not hasattr(module, "run"):
            module.main([], standalone_mode=False)
        elif corpus is None and getattr(module, "NEEDS_CORPUS", True):
            click.echo("Skipped: it needs --corpus.")
        else:
            module.run(corpus)


main()
