from pathlib import Path
from typing import Any

import click

from turkseq.base.strategy import MODELS
from turkseq.base.text import count
from turkseq.cli._output import json_option
from turkseq.cli._results import FILE, gold_option, report, report_tags, truth_option, votes_argument


@click.command("aggregate")
@votes_argument
@click.option(
    "-o",
    "--output",
    type=FILE,
    default="-",
    help="A .csv, .tsv, .jsonl, .xlsx or .parquet file. CSV on standard output if not given.",
)
@click.option(
    "--kind",
    type=click.Choice(["choice", "tags"]),
    default="choice",
    show_default=True,
    help="Whether an answer is one class, or any number of tags.",
)
@click.option("--model", type=click.Choice(MODELS), default="default", show_default=True)
@gold_option
@truth_option
@json_option
def command(
    files: tuple[Path, ...],
    output: Path,
    kind: str,
    model: str,
    gold: Path | None,
    truth: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Turn votes collected elsewhere into one label a task, with its confidence.

    FILE is a table of task,worker,label, a labelling tool's export, or a folder of them.

    \b
    Example:
      turkseq aggregate votes.csv -o results.csv --gold checked.csv
      turkseq aggregate ann.csv bob.csv --task image_id --label verdict
    """
    from turkseq.operations.aggregation import aggregate
    from turkseq.operations.tag_aggregation import aggregate_tags
    from turkseq.tables.output import check_output
    from turkseq.tables.votes import vote_files

    inputs = *vote_files(files), gold, truth
    check_output(output, inputs)
    if kind == "tags":
        tagged = aggregate_tags(files, model=model, gold=gold, truth=truth, **reading)
        tagged.write(output, inputs=inputs)
        report_tags(tagged, output, model, as_json)
        return
    results = aggregate(files, model=model, gold=gold, truth=truth, **reading)
    results.write(output, inputs=inputs)
    votes, workers = int(results.n_labels.sum()), len(results.worker_accuracy)
    confidence = float(results.probabilities.max(axis=1).mean())
    line = (
        f"Labelled {count(len(results.tasks), 'task')} from {count(votes, 'vote')} "
        f"by {count(workers, 'worker')}; mean confidence {confidence:.3f}."
    )
    facts = {"model": model, "votes": votes, "workers": workers, "mean_confidence": confidence}
    estimate = (
        "That confidence is the model's own estimate, unaudited. "
        "--truth FILE measures it on items that you have checked."
    )
    report(results, output, [line] if gold or truth else [line, estimate], facts, as_json)
