"""What every kind of question supplies.

One person's answer to one question is a *label*: a whole number, whose meaning is the kind's own. It is sent
by a form as *fields*, and written in a table as *text*, which names the *options* that were chosen.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import msgspec

from turkseq.base.text import writable

NO_LABEL = -1  # the question was not asked, or has no result

Labels = tuple[int, ...]  # one for each of a job's questions
Fields = Mapping[str, Sequence[str]]  # a posted form
OptionMoves = Sequence[int | None]  # where an edit puts each option; None removes it


class Unreadable(ValueError):
    """An answer that the question does not allow. The message says why."""


def plain(value: str) -> str:
    """A value as it survives XML attributes and a browser's form, which both change white space."""
    return " ".join(writable(value).split())


class Question(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind", tag=str.lower
):
    name: str  # of its form field, and of its columns in an export
    ask: str
    when: dict[str, tuple[str, ...]] = {}  # asked only if each of these questions got one of these options
    about: str | None = None  # the shown column that it concerns, if it concerns only one

    has_result: ClassVar[bool] = True

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def options(self) -> tuple[str, ...]:
        """What can be chosen, by the names that a job file and an export use."""
        raise NotImplementedError

    @property
    def values(self) -> tuple[str, ...]:
        """What a form sends for each option."""
        return self.options

    @property
    def field_names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def chance(self) -> float:
        """The accuracy of someone who guesses."""
        return 1 / len(self.options)

    def label_of(self, places: Sequence[int]) -> int:
        """The label that chooses the options at these places."""
        if len(set(places)) != 1:
            raise Unreadable("it takes exactly one answer")
        return places[0]

    def places_in(self, label: int) -> tuple[int, ...]:
        """The places of the options that a label chooses."""
        return (label,)

    def read(self, fields: Fields) -> int:
        """The label in a posted form, or NO_LABEL if it was left blank."""
        offered = list(map(plain, self.values))
        given = [value for value in map(plain, fields.get(self.name, ())) if value]
        if strays := [value for value in given if value not in offered]:
            raise Unreadable(f"{strays[0]!r} is not among its answers")
        return self.label_of([offered.index(value) for value in given]) if given else NO_LABEL

    def fields(self, label: int) -> dict[str, list[str]]:
        """The form that `read` takes for this label."""
        return {self.name: [self.values[place] for place in self.places_in(label)]}

    def chosen(self, label: int) -> tuple[str, ...]:
        return () if label == NO_LABEL else tuple(self.options[place] for place in self.places_in(label))

    def text(self, label: int) -> str:
        return "|".join(self.chosen(label))

    def is_right(self, label: int, known: int) -> bool:
        """Whether a quiz or an audit counts the label as the known answer."""
        return self.chosen(label) == self.chosen(known)

    def continues(self, earlier: Self) -> bool:
        """Whether answers to the question before an edit can still mean something under this one."""
        return self.options == earlier.options

    def moved(self, label: int, moves: OptionMoves) -> int:
        """The same answer after an edit, or NO_LABEL if what it chose is gone."""
        (place,) = self.places_in(label)
        return NO_LABEL if (moved := moves[place]) is None else label - place + moved
