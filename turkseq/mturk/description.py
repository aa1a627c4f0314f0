"""An item and its form as a person gets them. Every page that shows an item is drawn from this."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from turkseq.jobfile.markup import confined
from turkseq.jobfile.rich_text import RICH_KINDS, as_markup, as_text
from turkseq.jobfile.spec import JobSpec
from turkseq.questions import NO_LABEL, AnyQuestion, Question

Groups = tuple[tuple[str, ...], ...]  # of columns, by name


_MEDIA: tuple[Literal["image", "audio", "video"], ...] = ("image", "audio", "video")


class Field(NamedTuple):
    name: str
    kind: Literal["text", "html", "image", "audio", "video"]
    value: str


class Description(msgspec.Struct, frozen=True):
    """Its questions take the same fields, and give the same labels, as the job's."""

    instructions: str
    fields: tuple[Field, ...]
    questions: tuple[AnyQuestion, ...]
    side_by_side: Groups = ()

    def __post_init__(self) -> None:
        named = {name for group in (*self.side_by_side, *self.compared) for name in group}
        if not self.questions or not named <= {field.name for field in self.fields}:
            raise ValueError("it needs a question, and every column that it names")

    @property
    def compared(self) -> Groups:
        """Each group of columns that is shuffled as one, in the order of their names."""
        return tuple(tuple(sorted(group)) for group in _joined(each.compared for each in self.questions))

    @property
    def rows(self) -> list[list[Field]]:
        row_of = {name: group[0] for group in self.side_by_side for name in group}
        return [
            list(row) for _, row in groupby(self.fields, lambda field: row_of.get(field.name, field.name))
        ]

    def shuffled(self, seed: str) -> Self:
        """The headings stay, and the compared columns are dealt out among them."""
        moved: dict[str, str] = {}
        for group in self.compared:
            order = sorted(group, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
            moved.update(zip(order, group, strict=True))
        if not moved:
            return self
        dealt = {
            moved[each.name]: each._replace(name=moved[each.name])
            for each in self.fields
            if each.name in moved
        }
        fields = tuple(dealt.get(field.name, field) for field in self.fields)
        return replace(self, fields=fields, questions=_with_columns_named(self.questions, moved))

    def with_results_only(self) -> Self:
        return replace(self, questions=tuple(question for question in self.questions if question.has_result))

    def cleaned(self) -> Self:
        """For a description that any requester may have written."""
        fields = (
            each._replace(value=confined(each.value)) if each.kind == "html" else each for each in self.fields
        )
        return replace(self, fields=tuple(fields))

    def answers(self, labels: Sequence[int]) -> list[tuple[str, str]]:
        """Each question that has a label, and its answer, in the words and the order that the person saw."""
        return [
            (
                f"{question.about}: {question.ask}" if question.about else question.ask,
                ", ".join(question.chosen(label)) or "none of these",
            )
            for question in self.questions_as_shown
            if (label := labels[self.questions.index(question)]) != NO_LABEL
        ]

    @property
    def questions_as_shown(self) -> list[AnyQuestion]:
        """Neighbours that are about compared columns stand in the order of those columns."""
        compared = {name for question in self.questions for name in question.compared}

        def column(question: Question) -> str:
            return question.about if question.about and question.about in compared else ""

        runs = groupby(self.questions, lambda question: bool(column(question)))
        return [question for _, run in runs for question in sorted(run, key=column)]

    def as_json(self) -> dict[str, Any]:
        """What the pages' ItemForm takes."""
        return {
            "title": title_of(self.questions),
            "instructions": self.instructions,
            "fields": [field._asdict() for field in self.fields],
            "side_by_side": self.side_by_side,
            "questions": list(map(self._question_as_json, self.questions_as_shown)),
        }

    def _question_as_json(self, question: Question) -> dict[str, Any]:
        own: dict[str, Any] = msgspec.to_builtins(question)
        descriptions = own.pop("descriptions", {})
        return own | {
            "options": [
                {"name": option, "value": value, "description": descriptions.get(option, "")}
                for option, value in _offers(question)
            ],
            "when": conditions(question, self.questions),
            "field_names": question.field_names,
            "none_value": question.none_value,
            "most_characters": question.most_characters,
        }


def describe(
    spec: JobSpec, cells: Mapping[str, str], seed: str | None = None, *, blind: bool = True, rich: bool = True
) -> Description:
    """One item of a job. A `seed` shuffles the compared columns, which are named A, B and so on if `blind`.

    Unless `rich`, columns of Markdown and the like are given as text, which takes less room.
    """
    description = _laid_out(
        spec, blind, lambda column, name: _field(spec, column, name, cells.get(column, ""), rich)
    )
    return description if seed is None else description.shuffled(seed)


def blinded(spec: JobSpec, seed: str) -> tuple[tuple[AnyQuestion, ...], dict[str, str]]:
    """The questions as `describe` gives them, and the column behind each heading, in the order shown."""
    seen = _laid_out(spec, True, lambda column, name: Field(name, "text", column)).shuffled(seed)
    return seen.questions, {name: column for name, _, column in seen.fields}


def _laid_out(spec: JobSpec, blind: bool, field_of: Callable[[str, str], Field]) -> Description:
    """`field_of` is given a column, and its heading."""
    compared = [column for column in spec.shown if any(column in each.compared for each in spec.questions)]
    pairs = (sorted(question.compared, key=compared.index) for question in spec.questions)
    groups = _joined([*spec.side_by_side, *pairs])
    group_of = {column: group for group in groups for column in group}
    columns = dict.fromkeys(each for column in spec.shown for each in group_of.get(column, [column]))
    letters = (letter for letter in _letters() if letter in compared or letter not in columns)
    names = {column: next(letters) if blind and column in compared else column for column in columns}
    return Description(
        spec.instructions,
        tuple(map(field_of, columns, names.values())),
        _with_columns_named(spec.questions, names) if compared else spec.questions,
        tuple(tuple(names[column] for column in group) for group in groups),
    )


def conditions(question: Question, questions: Sequence[Question]) -> dict[str, list[str]]:
    """Its `when`, in the values that a form sends."""
    return {
        earlier.name: [value for option, value in _offers(earlier) if option in question.when[earlier.name]]
        for earlier in questions[: questions.index(question)]
        if earlier.name in question.when
    }


def title_of(questions: Sequence[Question]) -> str:
    more = len(questions) - 1
    return f"{questions[0].ask} (and {more} more question{'s' * (more > 1)})" if more else questions[0].ask


def media_field(name: str, kind: str | None, address: str) -> Field | None:
    return next((Field(name, media, address) for media in _MEDIA if address and media == kind), None)


def _field(spec: JobSpec, column: str, name: str, cell: str, rich: bool) -> Field:
    kind = spec.shown[column]
    if media := media_field(name, kind, cell):
        return media
    if rich and kind in RICH_KINDS and cell.strip():
        return Field(name, "html", as_markup(kind, cell, spec.languages.get(column, "")))
    return Field(name, "text", as_text(kind, cell))


def _with_columns_named(
    questions: Sequence[AnyQuestion], names: Mapping[str, str]
) -> tuple[AnyQuestion, ...]:
    """A question may depend on an option that is a column."""
    options = {
        each.name: {column: names.get(column, column) for column in each.compared} for each in questions
    }

    def renamed(earlier: str, wanted: Iterable[str]) -> tuple[str, ...]:
        return tuple(options.get(earlier, {}).get(option, option) for option in wanted)

    return tuple(
        replace(
            each.with_columns_named(names), when={name: renamed(name, each.when[name]) for name in each.when}
        )
        for each in questions
    )


def _joined(groups: Iterable[Sequence[str]]) -> Groups:
    """Groups that share a column become one."""
    joined: list[tuple[str, ...]] = []
    for group in filter(None, groups):
        touching = [other for other in joined if not set(other).isdisjoint(group)]
        joined = [other for other in joined if other not in touching]
        joined.append(tuple(dict.fromkeys(name for each in (*touching, group) for name in each)))
    return tuple(joined)


def _letters() -> Iterator[str]:
    return (letter * length for length in count(1) for letter in ascii_uppercase)


def _offers(question: Question) -> Iterator[tuple[str, str]]:
    return zip(question.options, question.values, strict=True)
