from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turkseq.base.errors import TurkseqError
from turkseq.base.strategy import MODELS, POLICIES, Strategy
from turkseq.base.text import count
from turkseq.cli._output import json_option, progress_bar
from turkseq.cli._results import (
    FILE,
    gold_option,
    items_option,
    kind_option,
    predictions_option,
    report,
    truth_option,
    votes_argument,
)

if TYPE_CHECKING:
    from turkseq.operations.aggregation import Mode, Replay


@click.command("replay")
@votes_argument
@click.option("-o", "--output", type=FILE, help="Write the results here.")
@click.option("--bought", type=FILE, help="Write the votes that were paid for here, in order of purchase.")
@click.option(
    "--budget-per-task", type=float, metavar="X", help="A cap on people's labels a task; may be under 1."
)
@click.option("--blind", is_flag=True, help="Choose tasks only, and take whichever worker comes.")
@click.option("--via-daemon", is_flag=True, help="Run the real daemon and market, with the recorded workers.")
@kind_option
@predictions_option
@items_option
@truth_option
@gold_option
@click.option("--policy", type=click.Choice(POLICIES), default="default", show_default=True)
@click.option("--model", type=click.Choice(MODELS), help="The policy's own if not given.")
@click.option("--overlap", type=int, help="Labels a task under the fixed policy; 3 if not given.")
@click.option("--confidence", type=float, metavar="P", help="Stop a task once its label is this likely.")
@click.option("--seed", type=int, default=0, show_default=True)
@json_option
def command(
    files: tuple[Path, ...],
    output: Path | None,
    bought: Path | None,
    budget_per_task: float | None,
    blind: bool,
    via_daemon: bool,
    predictions: tuple[Path, ...],
    items: Path | None,
    truth: Path | None,
    gold: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Show what buying labels one at a time would have got from a recorded crowd, read as `aggregate` does.

    The policy asks for single workers, and one with no recorded vote on the task declines at no cost.
    That is the best case; --via-daemon is the realistic one.

    \b
    Example:
      turkseq replay votes.csv --truth truth.csv --budget-per-task 3 -o results.csv
    """
    from turkseq.operations.aggregation import replay
    from turkseq.tables.output import check_output, write_table
    from turkseq.tables.votes import vote_files

    if blind and via_daemon:
        raise click.UsageError("--blind and --via-daemon are different modes; choose one")
    if output and bought and output.resolve() == bought.resolve():
        raise click.UsageError("--output and --bought name the same file")
    reading = {key: choices.pop(key) for key in ("kind", "task", "worker", "label", "encoding")}
    strategy = Strategy(**{key: value for key, value in choices.items() if value is not None})
    inputs = *vote_files(files), *predictions, items, gold, truth
    for path in filter(None, (output, bought)):
        check_output(path, inputs)
    mode: Mode = "daemon" if via_daemon else "blind" if blind else "steered"
    with progress_bar("Buying labels") as advance:
        outcome = replay(
            files,
            budget_per_task=budget_per_task,
            mode=mode,
            strategy=strategy,
            predictions=predictions,
            items=items,
            gold=gold,
            truth=truth,
            on_progress=advance,
            **reading,
        )
    if output:
        outcome.results.write(output, inputs=inputs)
    if bought:
        names = enumerate(("task", "worker", "label"))
        write_table(bought, {name: [vote[i] for vote in outcome.bought] for i, name in names}, inputs=inputs)
    lines, facts = _summary(outcome)
    facts = {"mode": mode, "policy": strategy.policy, "model": strategy.model, "seed": strategy.seed, **facts}
    report(outcome.results, bought if str(bought) == "-" else output, lines, facts, as_json)
    if outcome.daemon and outcome.daemon.paid_cents != outcome.daemon.market_charged_cents:
        raise TurkseqError("the ledger and the market disagree")


def _summary(outcome: "Replay") -> tuple[list[str], dict[str, Any]]:
    from turkseq.base.money import format_cents

    labels, tasks = len(outcome.bought), len(outcome.results.tasks)
    unlabelled = tasks - len(outcome.results.labels)
    lines = [
        f"Bought {labels:,} of {count(outcome.recorded, 'recorded vote')}: "
        f"{labels / tasks:.2f} a task for {count(tasks, 'task')}."
    ]
    if unlabelled:
        lines.append(f"The budget left {count(unlabelled, 'task')} with no label.")
    facts = {
        "recorded": outcome.recorded,
        "labels": labels,
        "labels_per_task": labels / tasks,
        "unlabelled": unlabelled,
    }
    if daemon := outcome.daemon:
        paid, charged = daemon.paid_cents, daemon.market_charged_cents
        lines.append(
            f"The ledger shows {format_cents(paid)} and the market charged {format_cents(charged)}: "
            f"they {'agree' if paid == charged else 'differ'}. "
            f"{daemon.api_calls / max(1, labels):.1f} API calls a label."
        )
        facts |= {"paid_cents": paid, "market_charged_cents": charged, "api_calls": daemon.api_calls}
    return lines, facts
