"""A job's questions together: which of them apply, and one person's answers to all."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from turkseq.base.strategy import Strategy
from turkseq.questions.question import NO_LABEL, Fields, Labels, Question, Unreadable


class Reading(NamedTuple):
    labels: Labels
    blank: list[str]  # the questions that apply and have no answer, by name
    unreadable: dict[str, str]  # those whose answer is not allowed, and why


def applies(question: Question, questions: Sequence[Question], labels: Sequence[int]) -> bool:
    """`labels` holds the answers to at least the questions before it."""
    return all(
        set(earlier.chosen(label)) & set(question.when[earlier.name])
        for earlier, label in zip(questions, labels, strict=False)
        if earlier.name in question.when
    )


def read_form(questions: Sequence[Question], fields: Fields) -> Reading:
    """Answers to questions that do not apply are passed over: a plain HTML page cannot hide them."""
    labels, blank, unreadable = [NO_LABEL] * len(questions), [], {}
    for place, question in enumerate(questions):
        if question.has_result and applies(question, questions, labels):
            try:
                labels[place] = question.read(fields)
                blank += [question.name] if labels[place] == NO_LABEL else []
            except Unreadable as fault:
                unreadable[question.name] = str(fault)
    return Reading(tuple(labels), blank, unreadable)


def form_fields(questions: Sequence[Question], labels: Sequence[int]) -> dict[str, list[str]]:
    """The form that gives these labels."""
    fields: dict[str, list[str]] = {}
    for question, label in zip(questions, labels, strict=True):
        if label != NO_LABEL:
            fields |= question.fields(label)
    return fields


def is_complete(questions: Sequence[Question], labels: Sequence[int]) -> bool:
    """Whether every question that applies, and has a result, has its label."""
    return all(
        label != NO_LABEL or not question.has_result or not applies(question, questions, labels)
        for question, label in zip(questions, labels, strict=True)
    )


def in_words(questions: Sequence[Question], labels: Sequence[int]) -> str:
    """One question's answer alone, and each of several after its name."""
    if len(questions) == 1:
        return questions[0].text(labels[0])
    answered = [pair for pair in zip(questions, labels, strict=True) if pair[1] != NO_LABEL]
    return "; ".join(f"{question.name}: {question.text(label)}" for question, label in answered)


def are_right(questions: Sequence[Question], labels: Sequence[int], known: Sequence[int]) -> bool:
    """Whether the labels agree with every answer that is known."""
    return all(
        answer == NO_LABEL or (label != NO_LABEL and question.is_right(label, answer))
        for question, label, answer in zip(questions, labels, known, strict=True)
    )


def chance_of_guessing(questions: Sequence[Question]) -> float:
    """A guesser's accuracy, which is the mean over the questions that have a result."""
    return fmean(question.chance for question in questions if question.has_result)


def unsuited(strategy: Strategy, questions: Sequence[Question]) -> str | None:
    """Why the strategy cannot serve these questions, or None if it can."""
    fitted = [question for question in questions if question.has_result]
    if strategy.policy not in ("default", "fixed") and [each.is_one_class for each in fitted] != [True]:
        return f"policy {strategy.policy!r} works only with one question of kind choice; use default or fixed"
    for question in fitted:
        if strategy.model not in question.models:
            return f"model {strategy.model!r} cannot fit a question of kind {question.kind}; use default"
    return None
