"""What an edit of a job's questions makes of the answers to the earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from turkseq.questions.question import NO_LABEL, Labels, Question


class Move(NamedTuple):
    question: int | None  # its new place; None if its answers are set aside
    options: tuple[int | None, ...] = ()  # the new place of each, unless it is removed


@dataclass(frozen=True)
class Moves:
    each: tuple[Move, ...]  # for each earlier question
    to: Sequence[Question]

    @classmethod
    def none(cls, questions: Sequence[Question]) -> Self:
        each = (Move(place, tuple(range(len(question.options)))) for place, question in enumerate(questions))
        return cls(tuple(each), questions)

    @property
    def change_labels(self) -> bool:
        return self.each != self.none(self.to).each

    def apply(self, labels: Labels) -> Labels | None:
        """None if nothing is left of the answer."""
        moved = [NO_LABEL] * len(self.to)
        for label, (place, options) in zip(labels, self.each, strict=True):
            if label != NO_LABEL and place is not None:
                moved[place] = self.to[place].moved(label, options)
        return tuple(moved) if any(label != NO_LABEL for label in moved) else None

    def loses(self, labels: Labels) -> bool:
        """Whether any option that the answer chose is gone."""
        return any(
            place is None or any(options[at] is None for at in self.to[place].places_in(label))
            for label, (place, options) in zip(labels, self.each, strict=True)
            if label != NO_LABEL
        )

    def then(self, later: "Moves") -> "Moves":
        return Moves(tuple(_followed(move, later) for move in self.each), later.to)


def _followed(move: Move, later: Moves) -> Move:
    if move.question is None or (after := later.each[move.question]).question is None:
        return Move(None)
    return Move(after.question, tuple(None if at is None else after.options[at] for at in move.options))
