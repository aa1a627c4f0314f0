"""One class out of several."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Self

from msgspec import field

from turkseq.base.strategy import MODELS
from turkseq.questions.checks import check_descriptions, check_names
from turkseq.questions.question import Question

if TYPE_CHECKING:
    from turkseq.inference.estimate import Estimate, Given

MOST_CLASSES = 100


class Choice(Question, frozen=True, kw_only=True):
    """A label is the place of a class."""

    classes: tuple[str, ...]
    descriptions: dict[str, str] = field(default_factory=dict)  # by class

    models: ClassVar[tuple[str, ...]] = MODELS
    is_one_class: ClassVar[bool] = True

    @property
    def options(self) -> tuple[str, ...]:
        return self.classes

    def check(self) -> None:
        check_names("classes", self.classes, 2, MOST_CLASSES)
        check_descriptions(self.descriptions, self.classes)

    def continues(self, earlier: Self) -> bool:
        return True

    def fit(self, given: "Given") -> "Estimate":
        from turkseq.inference.choices import fit_choice

        return fit_choice(given)


def one_choice(ask: str, classes: Iterable[str], name: str = "label") -> tuple[Choice]:
    """The questions of a job that asks just this."""
    return (Choice(name=name, ask=ask, classes=tuple(classes)),)
