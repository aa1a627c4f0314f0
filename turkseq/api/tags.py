"""`aggregate` for tags, with results that speak of tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkseq.inference.votes import BoolArray
from turkseq.operations.aggregation import aggregate
from turkseq.replay.collected import TagScore
from turkseq.replay.recorded import VoteSource
from turkseq.results.labels import Results


class TagResults(Results):
    @property
    def tags(self) -> Sequence[str]:
        return self.classes

    @property
    def chosen(self) -> BoolArray:
        """(tasks, tags)"""
        return np.array([np.isin(self.tags, own or []) for own in self.parts[0].values])

    @property
    def n_workers(self) -> int:
        return len(self.worker_accuracy)

    @property
    def micro_f1(self) -> float | None:
        return self.score.micro_f1 if isinstance(self.score, TagScore) else None


def aggregate_tags(votes: VoteSource, **options: Any) -> TagResults:
    """As `aggregate`, for answers that are lists of tags, or tags joined by a bar."""
    return TagResults(**vars(aggregate(votes, kind="tags", **options)))
