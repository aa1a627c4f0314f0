"""What answers, and the columns that hold them, are called in everything that comes out of a job."""

from collections.abc import Sequence

from turkseq.questions import NO_LABEL, Question


def as_said(question: Question, label: int) -> str | None:
    """An answer that chooses nothing has a word too, so that it differs from no answer."""
    return None if label == NO_LABEL else question.text(label) or question.none_value


def whole_answer(questions: Sequence[Question], labels: Sequence[int]) -> str | None:
    """One question's answer alone, and each of several after its name."""
    said = answers_by_name(questions, labels)
    return (
        "; ".join(text if _is_alone(questions) else f"{name}: {text}" for name, text in said.items()) or None
    )


def answers_by_name(questions: Sequence[Question], labels: Sequence[int]) -> dict[str, str]:
    said = {
        question.name: as_said(question, label) for question, label in zip(questions, labels, strict=True)
    }
    return {name: text for name, text in said.items() if text is not None}


def answer_column(questions: Sequence[Question], question: Question) -> str:
    """The column of a person's answers."""
    return "label" if _is_alone(questions) else question.name


def column_under(questions: Sequence[Question], question: Question, name: str) -> str:
    """Another column about a question."""
    return name if _is_alone(questions) else f"{question.name}.{name}"


def with_results(questions: Sequence[Question]) -> list[tuple[int, Question]]:
    """Each with its place."""
    return [(place, question) for place, question in enumerate(questions) if question.has_result]


def seen_on_the_left(questions: Sequence[Question], labels: Sequence[int]) -> list[str]:
    """Of the columns that were compared, those that stood first for the person who gave this answer."""
    columns = [
        question.options[question.values.index(side)]
        for question, label in zip(questions, labels, strict=True)
        if question.compared and label != NO_LABEL
        for field, (side,) in question.fields(label).items()
        if field != question.name
    ]
    return list(dict.fromkeys(columns))


def _is_alone(questions: Sequence[Question]) -> bool:
    """Whether just one question has a result, which then needs no name."""
    return len(with_results(questions)) == 1
