"""One class out of several."""

from typing import Self

from turkseq.questions.question import Question


class Choice(Question, frozen=True, kw_only=True):
    """A label is the place of a class."""

    classes: tuple[str, ...]
    descriptions: dict[str, str] = {}  # by class

    @property
    def options(self) -> tuple[str, ...]:
        return self.classes

    def continues(self, earlier: Self) -> bool:
        return True
