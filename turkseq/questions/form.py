"""A job's questions together: which of them apply, and one person's answers to all."""

from collections.abc import Sequence

from turkseq.questions.question import NO_LABEL, Fields, Labels, Question, Unreadable


class Blank(Unreadable):
    """A question that applies has no answer."""


def applies(question: Question, questions: Sequence[Question], labels: Sequence[int]) -> bool:
    """`labels` holds the answers to at least the questions before it."""
    return all(
        set(earlier.chosen(label)) & set(question.when[earlier.name])
        for earlier, label in zip(questions, labels, strict=False)
        if earlier.name in question.when
    )


def read_form(questions: Sequence[Question], fields: Fields) -> Labels:
    """Answers to questions that do not apply are passed over: a plain HTML page cannot hide them."""
    labels: list[int] = []
    for question in questions:
        asked = question.has_result and applies(question, questions, labels)
        labels.append(question.read(fields) if asked else NO_LABEL)
        if asked and labels[-1] == NO_LABEL:
            raise Blank(f"{question.name} has no answer")
    return tuple(labels)


def form_fields(questions: Sequence[Question], labels: Sequence[int]) -> dict[str, list[str]]:
    """The form that gives these labels."""
    fields: dict[str, list[str]] = {}
    for question, label in zip(questions, labels, strict=True):
        if label != NO_LABEL:
            fields |= question.fields(label)
    return fields


def without_those_not_asked(questions: Sequence[Question], labels: Sequence[int]) -> Labels:
    kept: list[int] = []
    for question, label in zip(questions, labels, strict=True):
        kept.append(label if question.has_result and applies(question, questions, kept) else NO_LABEL)
    return tuple(kept)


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
