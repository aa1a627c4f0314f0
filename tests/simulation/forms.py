"""Jobs that ask a question of every kind, and what an answer to one says, read without the product's code."""

import random
import re
from dataclasses import replace
from decimal import Decimal

import msgspec
import numpy as np

from turkseq.questions import NO_LABEL, Preference, Rating, Tags, Text
from turkseq.replay.world import numbered_items

MORE_QUESTIONS = (
    Preference(name="better", ask="Which is better?", between=("text", "other")),
    Tags(name="faults", ask="What is wrong?", tags=("thin", "loud"), when={"better": ("other",)}),
    Rating(name="size", ask="How big?", scale=(Decimal(1), Decimal(5))),
    Text(name="why", ask="Why?"),
)
_VERDICTS = {"first": "text", "second": "other", "tie": "tie"}


def with_more_questions(spec):
    return msgspec.structs.replace(
        spec,
        questions=spec.questions + MORE_QUESTIONS,
        shown={"text": "text", "other": "text"},
        model="default",
        quiz=(),
    )


def items_for(spec, count):
    others = dict.fromkeys(spec.shown, "Another")
    return [item._replace(fields=others | item.fields) for item in numbered_items(count)]


def with_more_answers(votes, seed):
    """The same votes on the first question, with whims on the others. Returns a record and its answers."""
    rng, answers = random.Random(seed), []
    for label in votes.label.tolist():
        verdict, side = rng.randrange(3), rng.randrange(3)
        faults = rng.randrange(4) if verdict == 1 else NO_LABEL
        answers.append((label, verdict + 3 * side, faults, rng.randrange(5), NO_LABEL))
    return replace(votes, label=np.where(votes.label < 0, -1, np.arange(len(votes)))), answers


def said_in(answer):
    """By question, in the words of an export."""
    fields = dict(re.findall(r"<QuestionIdentifier>(\w+)</QuestionIdentifier><FreeText>(.*?)<", answer))
    if fields.get("better") != "second":  # then it was not asked, whatever a plain page sends
        fields.pop("faults", None)
    return {name: _VERDICTS.get(value, value).replace("(none)", "") for name, value in fields.items()}
