"""A job as it is stored: checked, in cents, and independent of the files it was read from."""

import math
from typing import Annotated, Literal, NamedTuple

import msgspec

from turkseq.base.strategy import Strategy
from turkseq.jobfile.llm import LanguageModel
from turkseq.jobfile.prolific import Terms
from turkseq.questions import AnyQuestion, Labels

# A HIT created with fewer than ten slots can never grow to ten.
LABEL_CAP = 9

# A media field that starts with this names a file in the state folder's `media` directory.
LOCAL_MEDIA = "/media/"

FieldKind = Literal["text", "markdown", "code", "chat", "html", "image", "audio", "video"]


class Requirements(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What the marketplace must know of a worker before they may take the job's HITs."""

    locales: Annotated[tuple[str, ...], msgspec.Meta(max_length=30)] = ()  # "GB", or "US-CA" with a state
    min_approval_rate: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None
    min_approved: Annotated[int, msgspec.Meta(ge=0, le=10**7)] | None = None
    adult: bool = False


class QuizItem(msgspec.Struct, frozen=True, kw_only=True):
    fields: dict[str, str]
    answer: Labels
    feedback: str = ""  # shown once the worker has answered


class JobSpec(Strategy, frozen=True, kw_only=True):
    name: str
    questions: tuple[AnyQuestion, ...]
    reward: int  # cents per label, before fees
    shown: dict[str, FieldKind]  # the item columns that workers see, in order
    languages: dict[str, str] = msgspec.field(default_factory=dict)  # of the code columns that name one
    side_by_side: tuple[tuple[str, ...], ...] = ()  # rows of shown columns
    budget: int | None = None  # cents, fees included; only unpaid work may have none
    max_labels: int | None = None
    currency: str = "USD"
    instructions: str = ""
    template: str | None = None  # the requester's own HTML, with ${column} placeholders
    assignment_seconds: int = 600
    label_cap: int = LABEL_CAP
    deadline: float | None = None  # epoch seconds
    wait_days: float = 7.0  # how long tasks wait for workers who never come
    requirements: Requirements = Requirements()
    gold_share: float = 0.05  # the most of the labels bought that may go to gold items
    quiz: tuple[QuizItem, ...] = ()
    quiz_pass_mark: float = 0.8  # the share of right answers that admits a worker
    learn: bool = False  # from the items' text, as labels arrive
    embedding_column: str | None = None  # holds the user's own vector for each item, to learn from
    llm: tuple[LanguageModel, ...] = ()
    prolific: Terms | None = None  # sittings are paid for, and `reward` is 0

    @property
    def quiz_needed(self) -> int:
        return math.ceil(round(self.quiz_pass_mark * len(self.quiz), 6))


class Item(NamedTuple):
    id: str
    fields: dict[str, str]  # every column; workers see only those in `JobSpec.shown`
    known: Labels | None = None  # the right answers, which may be to only some of the questions
    gold: bool = False  # an extra item that only tests workers
