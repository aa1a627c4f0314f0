"""The report's figures on a job's models."""

import numpy as np
from msgspec import Struct

from turkseq.questions import NO_LABEL
from turkseq.results.evidence import Evidence
from turkseq.store.model_overview import ModelsOverview, models_overview
from turkseq.store.store import Store


class Trust(Struct, frozen=True, kw_only=True):
    overview: ModelsOverview  # as `status` has it
    agreement: dict[str, float]  # of each model with every vote on its items, which are mostly the doubtful


def trust_of(store: Store, evidence: Evidence) -> Trust | None:
    """None for a job with no model."""
    if (overview := models_overview(store, evidence.job)) is None:
        return None
    return Trust(overview=overview, agreement=_agreement(evidence))


def _agreement(evidence: Evidence) -> dict[str, float]:
    votes, verdicts = evidence.votes, dict[str, list[np.ndarray]]()
    for place, question in enumerate(evidence.job.spec.questions):
        for name, rows in evidence.predictions[place].items():
            said, given = question.best(rows)[votes.task], votes.labels[:, place]
            if (both := (said != NO_LABEL) & (given != NO_LABEL)).any():
                verdicts.setdefault(name, []).append(question.are_right(said[both], given[both]))
    return {name: float(np.concatenate(each).mean()) for name, each in verdicts.items()}
