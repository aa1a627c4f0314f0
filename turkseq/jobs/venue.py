"""What a marketplace of our own can tell the daemon that the MTurk API has no call for."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol


class Presence(NamedTuple):
    present: frozenset[str]  # ids of the workers who have the site open
    idle: frozenset[str]  # those of them whose latest request for work found none


class Venue(Protocol):
    def on_activity(self, wake: Callable[[], None]) -> None:
        """Call `wake`, from any thread, when an answer is submitted or a worker runs out of work."""

    def presence(self) -> Presence: ...

    def names(self) -> Mapping[str, str]:
        """The name behind each worker id that has one."""
