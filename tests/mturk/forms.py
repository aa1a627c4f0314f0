"""Jobs with several questions, which the tests of pages, the site and the browser share."""

from decimal import Decimal

from msgspec.structs import replace

from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions import Choice, Preference, Rating, Tags, Text

FIVE, HUNDRED = (Decimal(1), Decimal(5)), (Decimal(0), Decimal(100))
SECRETS = ("by_large", "by_small", "maker_1", "maker_2", "Goliath", "David")

BETTER = Preference(
    name="better", ask="Which is better?", between=("by_large", "by_small"), systems=("maker_1", "maker_2")
)
FAULTS = Tags(name="faults", ask="What is wrong?", tags=("false", "rude", "long"))
SURE = Rating(name="sure", ask="How sure are you?", scale=HUNDRED)
TOPIC = Choice(
    name="topic", ask="What about?", classes=("sums", "words"), descriptions={"sums": "Any arithmetic"}
)
WHY = Text(name="why", ask="Why?")

COMPARISON = JobSpec(
    name="answers",
    questions=(
        BETTER,
        Rating(
            name="help_1", ask="How helpful?", scale=FIVE, about="by_large", descriptions={"1": "useless"}
        ),
        Rating(
            name="help_2", ask="How helpful?", scale=FIVE, about="by_small", descriptions={"1": "useless"}
        ),
        replace(FAULTS, when={"better": ("by_large", "by_small")}),
        WHY,
    ),
    reward=5,
    shown={"prompt": "text", "by_large": "markdown", "by_small": "markdown"},
)


def asking(*questions, **changes):
    return replace(COMPARISON, questions=questions, **changes)


def pair(number=1, **cells):
    usual = {"prompt": f"Sum {number}", "by_large": "**Right**", "by_small": "Wrong"}
    return Item(str(number), usual | {"maker_1": "Goliath", "maker_2": "David"} | cells)
