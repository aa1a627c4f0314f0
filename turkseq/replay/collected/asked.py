from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from turkseq.inference.votes import FloatArray, IntArray
from turkseq.questions import AnyQuestion

KindOfScore = TypeVar("KindOfScore", covariant=True)


@dataclass(frozen=True)
class Asked(Generic[KindOfScore]):
    question: AnyQuestion
    labels: IntArray  # of each different answer in the record
    known: IntArray  # a label for each task
    score: Callable[[FloatArray], KindOfScore] | None  # of a posterior, against the reference answers
    classes: Sequence[Any] = ()  # the question's options as they were given, if they need not be text
