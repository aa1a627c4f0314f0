"""What a marketplace of our own can tell the daemon that the MTurk API has no call for."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol


class Presence(NamedTuple):
    present: frozenset[str]  # ids of the workers who have the site open
    idle: frozenset[str]  # those of them whose latest request for work found none


NOBODY = Presence(frozenset(), frozenset())


class Ending(StrEnum):
    FULL = "full"  # every item was answered
    RELEASED = "released"  # the job was paused or ended
    DISMISSED = "dismissed"  # the job has no more use for this person
    DECLINED = "declined"  # they did not consent
    TURNED_AWAY = "turned away"  # they came back, and there was nothing for them
    LAPSED = "lapsed"  # their place was given up or ran out first


PAID_IN_FULL = (Ending.FULL, Ending.RELEASED, Ending.DISMISSED)


class Sitting(NamedTuple):
    """A recruited worker's paid turn on the site."""

    id: str  # Prolific's submission
    participant: str
    worker: str
    labels: int
    ending: str | None


class Mark(NamedTuple):
    """One graded question of an entry quiz."""

    given: str | None
    answer: str
    feedback: str
    right: bool  # which a near miss on a scale is too


class JobNotice(NamedTuple):
    """What the people on the site may be told about a job."""

    qualification: str  # every HIT type of the job asks for its absence: whoever holds it is excluded
    quiz_qualification: str | None
    title: str
    state: Literal["active", "paused", "finished", "ended"]  # ended: by the operator, money or time
    currency: str
    items: int
    items_done: int  # those that want no more answers, as things stand


class Venue(Protocol):
    def on_activity(self, wake: Callable[[], None]) -> None:
        """Call `wake`, from any thread, when an answer is submitted or a worker runs out of work."""

    def presence(self) -> Presence: ...

    def show_jobs(self, notices: Sequence[JobNotice]) -> None:
        """Every job that has had HITs, oldest first."""

    def show_marks(self, request: str, marks: Sequence[Mark]) -> None:
        """Feedback for the worker to see once their qualification request is accepted or rejected."""


class SideChannel(Protocol):
    """What our own market knows whether or not its site is open."""

    def names(self) -> Mapping[str, str]:
        """The name behind each worker id that has one."""

    def invited(self) -> frozenset[str]:
        """The ids of the annotators whose links work."""

    def latest_answer(self) -> int:
        """Answers are numbered from 1 as they are submitted, and again when they are corrected."""

    def answered_after(self, number: int) -> dict[str, int]:
        """The id of each HIT with an answer after that one, and the number of its latest."""

    def name_currencies(self, by_qualification: Mapping[str, str]) -> None:
        """The currency of the HITs that name each qualification, since the API knows only dollars."""

    def withhold(self, annotation: str, workers: Sequence[str]) -> None:
        """Offer a HIT with this annotation to anyone but the people with these ids or names."""
