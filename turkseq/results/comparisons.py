"""How the systems that a job compares stand against each other."""

import msgspec
import numpy as np
from msgspec.structs import astuple

from turkseq.base.errors import InputError
from turkseq.base.text import count
from turkseq.questions import NO_LABEL
from turkseq.questions.comparison import PositionBias, Standing
from turkseq.results.evidence import Evidence
from turkseq.store.store import Store
from turkseq.store.tasks import ids_and_fields
from turkseq.tables.output import Column


def position_bias(evidence: Evidence, place: int) -> PositionBias | None:
    question = evidence.job.spec.questions[place]
    return question.position_bias(evidence.votes.on(place, len(question.options)).label)


def bias_in_words(bias: PositionBias) -> str:
    lean = (
        "lean to the left"
        if bias.low > 0.5
        else "lean to the right"
        if bias.high < 0.5
        else "show no clear lean"
    )
    return (
        f"Position bias: the side shown first won {bias.left:.0%} of {count(bias.n, 'vote')} that chose one "
        f"(95% interval {bias.low:.0%} to {bias.high:.0%}), so workers {lean}."
    )


def standings(store: Store, evidence: Evidence, place: int) -> list[Standing]:
    """The best first. Unless the question names its systems, they are the columns that it compares."""
    question = evidence.job.spec.questions[place]
    tasks = np.flatnonzero(evidence.labels[:, place] != NO_LABEL)
    if not question.compared or not len(tasks):
        return []
    systems = [question.compared] * len(tasks)
    if question.hides:
        rows = ids_and_fields(store, evidence.job.id, tasks.tolist())
        items = (msgspec.json.decode(fields) for _, fields in rows)
        systems = [tuple(item.get(column, "") for column in question.hides) for item in items]
    return question.standings(evidence.beliefs.posteriors[place][tasks], *zip(*systems, strict=True))


def systems_of(store: Store, evidence: Evidence) -> dict[str, Column]:
    """One row for each question and system."""
    job = evidence.job
    if not any(question.compared for question in job.spec.questions):
        raise InputError(f"job {job.name!r} compares no systems: it has no preference question")
    rows = [
        (question.name, standing, bias)
        for place, question in enumerate(job.spec.questions)
        for bias in [position_bias(evidence, place)]
        for standing in standings(store, evidence, place)
    ]
    table: dict[str, Column] = {
        "question": [name for name, _, _ in rows],
        "system": [standing.system for _, standing, _ in rows],
        "items": np.array([standing.games for _, standing, _ in rows], np.int64),
    }
    intervals = {
        name: [astuple(getattr(row[1], name)) for row in rows] for name in ("rank", "win_rate", "strength")
    }
    intervals["left_share"] = [
        (bias.left, bias.low, bias.high) if bias else (np.nan,) * 3 for _, _, bias in rows
    ]
    for name, values in intervals.items():
        columns = np.array(values, np.int64 if name == "rank" else np.float64).reshape(-1, 3).T
        table |= dict(zip((name, f"{name}_low", f"{name}_high"), columns, strict=True))
    return table
