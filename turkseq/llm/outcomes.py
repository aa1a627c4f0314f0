"""What a call to a model can come to."""

from enum import StrEnum
from typing import NamedTuple

from turkseq.questions import Labels


class Outcome(StrEnum):
    ANSWERED = "answered"
    UNUSABLE = "unusable"  # a reply that is paid for, and is no answer
    DECLINED = "declined"  # the server will not take this request, and charges nothing
    FAILED = "failed"  # the server says that it failed, and does not say that it charged nothing
    LOST = "lost"  # no verdict came back, so an answer may have been made and charged for
    TURNED_AWAY = "turned away"  # the server takes no request just now, and charges nothing


REPLIES = (Outcome.ANSWERED, Outcome.UNUSABLE)
OF_UNKNOWN_COST = (Outcome.FAILED, Outcome.LOST)


class Answer(NamedTuple):
    labels: Labels  # for the questions that models are asked
    confidence: tuple[float | None, ...]  # in each label, where the server gave log-probabilities


class Result(NamedTuple):
    outcome: Outcome
    why: str = ""  # there is no answer, for the operator
    cost: int = 0  # millionths
    answer: Answer | None = None
    wait: float = 0  # seconds, if the server named a time
    refused_option: str | None = None  # that the next request must do without
