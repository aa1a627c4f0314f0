"""A reason or a correction, in a person's own words."""

from typing import ClassVar

from turkseq.questions.arrays import FloatArray, IntArray, np
from turkseq.questions.question import NO_LABEL, Fields, Question, Unreadable

MOST_CHARACTERS = 10_000


class Text(Question, frozen=True, kw_only=True):
    """It has no label. The words stay in the stored answer, and are exported from there."""

    required: bool = False

    has_result: ClassVar[bool] = False
    most_characters: ClassVar[int] = MOST_CHARACTERS

    @property
    def options(self) -> tuple[str, ...]:
        return ()

    def check_answer(self, fields: Fields) -> None:
        typed = "".join(fields.get(self.name, ()))
        if self.required and not typed.strip():
            raise Unreadable("it needs an answer")
        if len(typed) > self.most_characters:
            raise Unreadable(f"it takes at most {self.most_characters:,} characters")

    def read(self, fields: Fields) -> int:
        return NO_LABEL

    def fields(self, label: int) -> dict[str, list[str]]:
        return {}

    def best(self, posterior: FloatArray) -> IntArray:
        return np.full(len(posterior), NO_LABEL)

    def confidence(self, posterior: FloatArray) -> FloatArray:
        return np.full(len(posterior), np.nan)
