from pathlib import Path
from typing import TYPE_CHECKING

import click

from turkseq.cli._options import home_option, settings_from
from turkseq.cli._output import after_notes, json_option, print_json, print_line, print_table

if TYPE_CHECKING:
    from turkseq.questions.comparison import Standing
    from turkseq.results.question_figures import QuestionFigures

_MOST_SYSTEMS = 10


@click.command("report")
@click.argument("job")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The page to write. Default: JOB-report.html."
)
@home_option
@json_option
def command(job: str, output: Path | None, home: str | None, as_json: bool) -> None:
    """Write one self-contained page on a job's progress, cost, quality, workers and hardest items.

    A comparison's position bias, win rates and ranks are also printed.
    With --json, print the same figures, and write the page only if -o is given.

    \b
    Example:
      turkseq report reviews -o report.html
    """
    from turkseq.operations.report import report
    from turkseq.tables.output import STDOUT

    page = output or (None if as_json else Path(f"{job}-report.html"))
    figures = after_notes(report(settings_from(home), job, page))
    if as_json:
        print_json(figures)
    elif page != STDOUT:
        print_line(f"Wrote {page}.")
        for question in figures.questions:
            _show_comparison(question)


def _show_comparison(question: "QuestionFigures") -> None:
    from turkseq.results.comparisons import bias_in_words

    if question.systems or question.position_bias:
        print_line()
        print_line(f"{question.name}: {question.ask}")
    if question.systems:
        header = ["system", "rank", "95% interval", "win rate", "95% interval", "items"]
        print_table(header, map(_row, question.systems[:_MOST_SYSTEMS]))
    if more := question.systems[_MOST_SYSTEMS:]:
        print_line(f"The page has {len(more)} more, and so has `turkseq export --systems`.")
    if question.position_bias:
        print_line(bias_in_words(question.position_bias))


def _row(standing: "Standing") -> list[object]:
    rank, rate = standing.rank, standing.win_rate
    ranks = f"{rank.value:.0f}", f"{rank.low:.0f} to {rank.high:.0f}"
    return [
        standing.system,
        *ranks,
        f"{rate.value:.0%}",
        f"{rate.low:.0%} to {rate.high:.0%}",
        standing.games,
    ]
