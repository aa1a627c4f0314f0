"""What a job asks about each item. Each kind of question is one module, and is listed here."""

from typing import TypeAlias, get_args

from turkseq.questions.choice import Choice
from turkseq.questions.preference import Preference
from turkseq.questions.question import NO_LABEL, Labels, Question, Unreadable
from turkseq.questions.rating import Rating
from turkseq.questions.tags import Tags
from turkseq.questions.text import Text

__all__ = [
    "KINDS",
    "NO_LABEL",
    "AnyQuestion",
    "Choice",
    "Labels",
    "Preference",
    "Question",
    "Rating",
    "Tags",
    "Text",
    "Unreadable",
]

AnyQuestion: TypeAlias = Choice | Tags | Rating | Preference | Text

KINDS: dict[str, type[AnyQuestion]] = {kind.__name__.lower(): kind for kind in get_args(AnyQuestion)}
