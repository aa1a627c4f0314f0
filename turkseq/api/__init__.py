"""turkseq from Python: `Home` runs jobs, and `aggregate` and `replay` work on votes collected elsewhere.

>>> from turkseq.api import aggregate
>>> aggregate([("a", "ann", "cat"), ("a", "bob", "cat"), ("b", "ann", "dog")]).labels
{'a': 'cat', 'b': 'dog'}
"""

from importlib import import_module
from typing import TYPE_CHECKING

from turkseq.api.tags import TagResults, aggregate_tags
from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.strategy import Strategy
from turkseq.operations.aggregation import Replay, aggregate, replay
from turkseq.replay.collected import RatingScore, TagScore
from turkseq.replay.scoring import Score
from turkseq.results.labels import Results

if TYPE_CHECKING:
    from turkseq.api.home import Home, Job

__all__ = [
    "Home",
    "InputError",
    "Job",
    "RatingScore",
    "Replay",
    "Results",
    "Score",
    "Strategy",
    "TagResults",
    "TagScore",
    "TurkseqError",
    "aggregate",
    "aggregate_tags",
    "replay",
]


def __getattr__(name: str) -> object:
    """Running jobs takes boto3 and a web server, for which `aggregate` should not wait."""
    if name in ("Home", "Job"):
        return getattr(import_module("turkseq.api.home"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
