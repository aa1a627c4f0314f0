"""What `review` and `audit` share: a sheet goes out, and comes back with answers."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from turkseq.base.text import count
from turkseq.cli._output import print_line

if TYPE_CHECKING:
    from turkseq.operations.expert import Sheet
    from turkseq.questions import Question
    from turkseq.results.expert_answers import Effect

_MOST_OPTIONS = 20

sheet_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="Write a sheet for the expert: an .html page, .xlsx or .csv.",
)
answers_option = click.option(
    "--answers", type=click.Path(path_type=Path), help="Read a sheet back with its answers."
)


def refuse_both(output: Path | None, answers: Path | None) -> None:
    if output and answers:
        raise click.UsageError("hand a sheet out with -o, or read one back with --answers, but not both")


def show_sheet(command: str, job: str, sheet: "Sheet", what: str) -> None:
    in_place = sheet.returns_as == sheet.path
    columns = f"`{next(iter(sheet.columns))}` column" if len(sheet.columns) == 1 else "answer columns"
    how = f"Have its {columns} filled in" if in_place else "Have it answered in a browser"
    print_line(f"Wrote {what} to {sheet.path}. {how}, then:")
    print_line(f"  {shlex.join(['turkseq', command, job, '--answers', str(sheet.returns_as)])}")
    if in_place:
        print_line("Tell the expert what is asked:")
        for column, question in sheet.columns.items():
            print_line(f"  {column}: {_asked(question)}")


def _asked(question: "Question") -> str:
    options = question.options
    listed = ", ".join(options if len(options) <= _MOST_OPTIONS else [*options[:3], "...", options[-1]])
    parts = [f"Any of {listed}, joined by |" if question.takes_several else f"One of {listed}"]
    parts += [f"or {question.none_value}"] if question.none_value else []
    parts += [f"about {question.about}"] if question.about else []
    parts += [f"only if {name} is {' or '.join(wanted)}" for name, wanted in question.when.items()]
    return f"{question.ask} {'; '.join(parts)}."


def show_effect(effect: "Effect") -> None:
    read = f"Read {count(effect.answers, 'answer')}"
    if not effect.new:
        print_line(f"{read}, known already. No label changes.")
        return
    repeated = f" ({effect.answers - effect.new:,} known already)" if effect.new < effect.answers else ""
    print_line(
        f"{read}{repeated}. They overrule {count(effect.overruled, 'label')}; "
        f"judging the workers anew changes {effect.others_changed:,} more."
    )
