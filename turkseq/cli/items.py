from typing import Any

import click

from turkseq.base.text import count
from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, print_records

_PREVIEW_CHARACTERS = 60


@click.command("items")
@click.argument("job")
@click.argument("words", nargs=-1)
@click.option("--label", metavar="OPTION", help="With several questions, QUESTION=OPTION.")
@click.option("--below", type=click.FloatRange(0, 1), metavar="P", help="Confidence under this.")
@click.option("--at-least", type=click.FloatRange(0, 1), metavar="P", help="Confidence from this up.")
@click.option("--source", help="crowd, prediction, known, review or audit.")
@click.option("--state", help="As `turkseq status` counts them, such as 'broken item'.")
@click.option("--worker", metavar="NAME", help="Items that this person answered.")
@click.option("--disputed", is_flag=True, help="A vote differs from the label: with --worker, theirs.")
@click.option("--commented", is_flag=True, help="Someone left a comment.")
@click.option(
    "--order", type=click.Choice(["doubt", "confidence", "file"]), default="doubt", show_default=True
)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@home_option
@json_option
def command(
    job: str, words: tuple[str, ...], limit: int, home: str | None, as_json: bool, **wanted: Any
) -> None:
    """Find a job's items by their words, label, confidence, voters or comments.

    \b
    Example:
      turkseq items reviews battery --disputed
    """
    from turkseq.operations.items import Search, catalogue, find

    settings = settings_from(home)
    search = Search(text=" ".join(words), **wanted)
    found = find(settings, after_notes(catalogue(settings, job)), search, limit=limit)
    if as_json:
        print_json(found)
        return
    rows = [
        {
            "task": item.task,
            "label": item.label,
            "confidence": None if item.confidence is None else f"{item.confidence:.3f}",
            "votes": item.n_labels,
            "differing": item.differing,
            "state": item.state,
            "item": item.preview[:_PREVIEW_CHARACTERS],
        }
        for item in found.items
    ]
    if rows:
        print_records(rows)
    more = f"; --limit shows more than these {limit:,}" if found.total > limit else ""
    print_line(f"Found {count(found.total, 'item')}{more}.")
