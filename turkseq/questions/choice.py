"""One class out of several."""

from collections.abc import Iterable
from typing import Self

from msgspec import field

from turkseq.questions.question import Question


class Choice(Question, frozen=True, kw_only=True):
    """A label is the place of a class."""

    classes: tuple[str, ...]
    descriptions: dict[str, str] = field(default_factory=dict)  # by class

    @property
    def options(self) -> tuple[str, ...]:
        return self.classes

    def continues(self, earlier: Self) -> bool:
        return True


def one_choice(ask: str, classes: Iterable[str], name: str = "label") -> tuple[Choice]:
    """The questions of a job that asks just this."""
    return (Choice(name=name, ask=ask, classes=tuple(classes)),)
