from pathlib import Path
from typing import Any

import click

from turkseq.base.strategy import MODELS
from turkseq.base.text import count
from turkseq.cli._output import json_option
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


@click.command("aggregate")
@votes_argument
@click.option(
    "-o",
    "--output",
    type=FILE,
    default="-",
    help="A .csv, .tsv, .jsonl, .xlsx or .parquet file. CSV on standard output if not given.",
)
@kind_option
@click.option("--model", type=click.Choice(MODELS), default="default", show_default=True)
@predictions_option
@items_option
@gold_option
@truth_option
@json_option
def command(
    files: tuple[Path, ...],
    output: Path,
    model: str,
    predictions: tuple[Path, ...],
    items: Path | None,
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
      turkseq aggregate stars.csv --kind rating --predictions models.csv
    """
    import numpy as np

    from turkseq.operations.aggregation import aggregate
    from turkseq.tables.output import check_output
    from turkseq.tables.votes import vote_files

    inputs = *vote_files(files), *predictions, items, gold, truth
    check_output(output, inputs)
    results = aggregate(
        files, model=model, predictions=predictions, items=items, gold=gold, truth=truth, **reading
    )
    results.write(output, inputs=inputs)
    votes, workers = int(results.n_labels.sum()), len(results.worker_accuracy)
    (part,) = results.parts
    confidence = float(np.nanmean(part.question.confidence(part.posterior)))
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
