"""The question behind votes that were collected elsewhere. Each kind of them is a module."""

from collections.abc import Callable
from typing import TypeAlias

from turkseq.replay.collected.asked import Asked
from turkseq.replay.collected.choice import as_choice
from turkseq.replay.collected.rating import RatingScore, as_rating
from turkseq.replay.collected.tags import TagScore, as_tags
from turkseq.replay.recorded import Answers, Recorded
from turkseq.replay.scoring import Score

__all__ = ["KINDS", "AnyScore", "Asked", "RatingScore", "TagScore"]

AnyScore: TypeAlias = Score | RatingScore | TagScore

# From the votes, the gold answers, and the reference answers if there are any.
KINDS: dict[str, Callable[[Recorded, Answers, Answers | None], Asked[AnyScore]]] = {
    "choice": as_choice,
    "rating": as_rating,
    "tags": as_tags,
}
