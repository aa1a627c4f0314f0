"""What `aggregate` and `replay` share."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turkseq.cli._output import print_json, printable

if TYPE_CHECKING:
    from turkseq.results.labels import Results

FILE = click.Path(path_type=Path)

_SCORES = {
    "choice": "Accuracy {accuracy:.3f} on {tasks:,} reference answers "
    "(balanced {balanced_accuracy:.3f}, calibration error {calibration_error:.3f}).",
    "rating": "Pearson's r {pearson:.3f} on {tasks:,} reference answers "
    "(RMSE {rmse:.3g}; {coverage:.0%} of them lie from low to high).",
    "tags": "Micro F1 {micro_f1:.3f} on {tasks:,} reference answers.",
}

gold_option = click.option("--gold", type=FILE, help="Known answers as task,label. They teach the model.")
truth_option = click.option("--truth", type=FILE, help="Reference answers as task,label, for scoring only.")
kind_option = click.option(
    "--kind",
    type=click.Choice(list(_SCORES)),
    default="choice",
    show_default=True,
    help="Whether an answer is one class, a number on a scale, or any number of tags.",
)
predictions_option = click.option(
    "--predictions",
    type=FILE,
    multiple=True,
    help="Models' answers as task,model,label, with an optional confidence. People's votes grade them.",
)
items_option = click.option("--items", type=FILE, help="The items as task,text, to learn from their text.")


def votes_argument(command: Callable[..., None]) -> Callable[..., None]:
    """The files of votes, and the options that say how to read them."""
    for decorate in (
        click.option("--encoding", metavar="NAME", help="Of files that are not Unicode, such as cp1250."),
        click.option("--label", metavar="NAME", help="The column or question that holds the class."),
        click.option(
            "--worker",
            metavar="NAME",
            multiple=True,
            help="The column of who voted. Repeat it for a column for each rater.",
        ),
        click.option(
            "--task",
            metavar="NAME",
            multiple=True,
            help="The column of the task. Repeat it for an id in several.",
        ),
        click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True),
    ):
        command = decorate(command)
    return command


def report(
    results: "Results", output: Path | None, lines: list[str], facts: dict[str, Any], as_json: bool
) -> None:
    """Goes to standard error when the results themselves are on standard output."""
    question = results.parts[0].question
    facts = {"kind": question.kind, "tags" if question.takes_several else "classes": results.classes, **facts}
    if score := results.score:
        facts |= asdict(score) | {"scored": score.tasks}
        lines.append(_SCORES[question.kind].format(**asdict(score)))
    for note in (*results.columns_used, *results.notes):
        click.echo(printable(note), err=True)
    piped = str(output) == "-"
    if as_json and not piped:
        read = {"tasks": len(results.tasks), "columns_used": results.columns_used, "notes": results.notes}
        print_json(facts | read | {"output": output and str(output)})
        return
    if output and not piped:
        lines.append(f"Wrote {output}.")
    for line in lines:
        click.echo(printable(line), err=piped)
