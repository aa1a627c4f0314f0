"""From a model's words to its labels. Anything but a whole answer, and nothing else, is unreadable."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec

from turkseq.llm.outcomes import Answer
from turkseq.llm.prompt import Prompt
from turkseq.questions import NO_LABEL, Question, Unreadable
from turkseq.questions.form import applies
from turkseq.questions.question import plain

_ABOVE_CHANCE = 0.01
_NOT_THE_FORM = "a reply was not in the form that was asked for"


class Token(msgspec.Struct):
    token: str
    logprob: float
    top_logprobs: "list[Token] | None" = None  # the likeliest tokens in its place

    @property
    def chance(self) -> float:
        return math.exp(min(0, self.logprob))


def read_answer(prompt: Prompt, content: str, tokens: Sequence[Token] = ()) -> Answer:
    """Answers to questions that do not apply are passed over, as a person's are."""
    text, questions = _unwrapped(content), prompt.questions
    given = _values(text, questions)
    labels: list[int] = []
    for question in questions:
        asked = applies(question, questions, labels)
        labels.append(_label(question, given.get(question.name)) if asked else NO_LABEL)
    return Answer(tuple(labels), tuple(_confidence(question, text, tokens) for question in questions))


def _unwrapped(content: str) -> str:
    """Without the reasoning that some servers leave in front, and without a code fence."""
    text = content.strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2].strip()
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text, re.DOTALL)
    return fenced[1].strip() if fenced else text


def _values(text: str, asked: Sequence[Question]) -> dict[str, Any]:
    """By question. To a lone question, the bare answer will do."""
    try:
        found = json.loads(text, object_pairs_hook=_once_each, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        found = text
    if isinstance(found, dict):
        return found
    if len(asked) > 1:
        raise Unreadable(_NOT_THE_FORM)
    return {asked[0].name: found}


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def _label(question: Question, value: object) -> int:
    if value is None:
        raise Unreadable(f"a reply left {question.name!r} unanswered")
    places = {plain(option).casefold(): place for place, option in enumerate(question.options)}
    chosen = [places.get(_spelt(each)) for each in (value if isinstance(value, list) else [value])]
    if None in chosen or not (
        len(chosen) == 1 or (question.takes_several and (chosen or question.none_value))
    ):
        raise Unreadable(_NOT_THE_FORM)
    return question.label_of([place for place in chosen if place is not None])


def _spelt(value: object) -> str:
    """As an option would be: 4.0 is the point 4 of a scale."""
    is_point = isinstance(value, Decimal) and abs(value.adjusted()) < 20
    return (
        f"{value.normalize():f}" if isinstance(value, Decimal) and is_point else plain(str(value)).casefold()
    )


def _confidence(question: Question, text: str, tokens: Sequence[Token]) -> float | None:
    """The probability of the tokens that spell the question's answer."""
    offset = "".join(each.token for each in tokens).rfind(text)
    if offset < 0 or (span := _span(question.name, text)) is None:
        return None
    position, chance = -offset, 1.0
    for each in tokens:
        if position < span[1] and position + len(each.token) > span[0]:
            chance *= _share(each, text[: max(0, position)].rpartition('"')[2], question.options)
        position += len(each.token)
    return round(max(chance, question.chance + _ABOVE_CHANCE), 6)  # the chosen answer stays the likeliest


def _share(token: Token, begun: str, options: Sequence[str]) -> float:
    """Among the tokens that would go on to spell an option. A server that holds a model to the schema may
    report what it would have liked to write otherwise."""

    def options_after(text: str) -> set[str]:
        return {each for each in options if text and f'{each}"'.startswith((begun + text)[: len(each) + 1])}

    if not (own := options_after(token.token)) or not token.top_logprobs:
        return token.chance
    others = [
        (each.chance, options_after(each.token)) for each in token.top_logprobs if each.token != token.token
    ]
    same = token.chance + sum(chance for chance, led_to in others if led_to & own)
    rivals = sum(chance for chance, led_to in others if led_to and not led_to & own)
    return same / (same + rivals) if rivals else 1


def _span(name: str, text: str) -> tuple[int, int] | None:
    if not text.startswith("{"):
        return 0, len(text)
    key = re.search(rf"[{{,]\s*{re.escape(json.dumps(name, ensure_ascii=False))}\s*:\s*", text)
    return (key.end(), json.JSONDecoder().raw_decode(text, key.end())[1]) if key else None
