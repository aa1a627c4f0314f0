"""Whether a requester's template can work, judged before any money moves.

Only what cannot work is refused. What depends on the template's script gets a note, and the filled page
stops any answer that names no class.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.jobfile.form import PROBLEMS, FormField, fields_of, has_script, may_add_field
from turkseq.jobfile.outline import PLACEHOLDER, is_json, outline_of
from turkseq.jobfile.spec import LOCAL_MEDIA, FieldKind, Item, JobSpec
from turkseq.questions import Question
from turkseq.tables.table import Table

# The Crowd HTML Elements that the worker site's amazon.js stands in for.
SITE_WIDGETS = frozenset(
    f"crowd-{name}"
    for name in (
        *(
            "form",
            "classifier",
            "classifier-multi-select",
            "image-classifier",
            "image-classifier-multi-select",
        ),
        *("radio-group", "radio-button", "checkbox", "toggle-button", "input", "text-area", "slider"),
        *("button", "icon-button", "fab", "instructions", "modal", "tabs", "tab"),
        *("alert", "badge", "card", "toast"),
    )
)

_LOADABLE = ("http://", "https://", "//", "data:", "about:", LOCAL_MEDIA)
_FORMATTING = re.compile(r"<br\s*/?>|</(b|i|u|p|a|em|strong|span|mark|div|li|td|font|h\d)>", re.IGNORECASE)
_LINKED_MEDIA = re.compile(r"""<(img|audio|video|iframe)\b(?![^<>]*src=["']?data:image/)""", re.IGNORECASE)
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)")
_CATEGORY = re.compile(r"""(["'])(.*?)(?<!\\)\1""")


class Template:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text, self._outline = path, text, outline_of(text)
        self.columns = list(dict.fromkeys(placeholder.column for placeholder in self._outline.placeholders))
        if not self.columns:
            raise InputError(f"{path} has no ${{column}}, so every task would look the same")

    @property
    def kinds(self) -> dict[str, FieldKind]:
        """A column that ends an address, as in https://host/${file}, names no file on this disk."""
        values = (value for element in self._outline.elements for value in element.attributes.values())
        addresses = (value for value in values if re.search(r"//.*\$\{", value))
        return {column: "text" for address in addresses for column in PLACEHOLDER.findall(address)}

    def require_columns(self, table: Table) -> None:
        for column, _, line in self._outline.placeholders:
            if table.find(column) is None:
                raise InputError(
                    f"{self.path}, line {line}: ${{{column}}} names no column of {table.name}, which has "
                    f"{some(table.columns, 30)}. If it is JavaScript's own, or plain text, write it as "
                    f"${{$}}{{{column}}}"
                )

    def check(self, spec: JobSpec, items: Sequence[Item]) -> list[str]:
        """Raises if the job cannot work, and otherwise gives notes on what might not."""
        self._check_code(items)
        alone = len(spec.questions) == 1
        notes = [
            *(note for each in spec.questions for note in self._check_answer(each, items, alone=alone)),
            *self._check_addresses(items),
            *self._on_markup(spec, items),
        ]
        return [f"{self.path}: {note}" for note in notes]

    def _check_code(self, items: Sequence[Item]) -> None:
        for column, place, line in self._outline.placeholders:
            if place not in ("code", "handler"):
                continue
            if item := next((item for item in items if not is_json(item.fields[column])), None):
                raise InputError(
                    f"{self.path}, line {line}: ${{{column}}} stands in a script with no quotes, where only "
                    f"a number or JSON can go, and item {item.id!r} has {some([item.fields[column]])}. That "
                    f'would break the script: put it in quotes, as "${{{column}}}"'
                )

    def _check_answer(self, question: Question, items: Sequence[Item], *, alone: bool) -> Iterator[str]:
        name, fields = question.name, fields_of(self._outline)
        field = fields.get(name)
        if field is None and not may_add_field(self._outline, name):
            raise InputError(
                f"{self.path}: {_no_such_field(name, fields) if alone else _no_field_for(name, fields)}"
            )
        if question.compared and not fields.keys() >= {*question.field_names}:
            yield (
                f"it decides where {some(question.compared)} stand, so turkseq cannot shuffle them, and a "
                "leaning to one side will count as a preference. With no template they are shuffled"
            )
        if not question.has_result:
            return
        if field and field.entry == "text":
            yield f"workers must type a class into the field {name!r}; radio buttons would be quicker"
        elif field and field.entry == "number":
            self._check_numbers(question, field)
        elif field is None or not self._offers_all(question, field, items):
            yield f"only its script can put a class in the field {name!r}, so try the first item yourself"

    def _check_numbers(self, question: Question, field: FormField) -> None:
        problem = f"{self.path}: the field {question.name!r} takes a number"
        if words := [word for word in question.values if not _NUMBER.fullmatch(word)]:
            raise InputError(f"{problem}, and never {some(words)}")
        low, high = field.limits
        if beyond := [word for word in question.values if not low <= float(word) <= high]:
            raise InputError(f"{problem} from {low:g} to {high:g}, and never {some(beyond)}")

    def _offers_all(self, question: Question, field: FormField, items: Sequence[Item]) -> bool:
        """False if some answers are left to the script. Raises if the choices cannot be the question's."""
        name, classes = question.name, list(map(_plain, question.values))
        offered, prompts = _values(field, items), list(map(_plain, field.prompts))
        allowed = (*classes, question.none_value, *PROBLEMS, *prompts)
        if strays := [value for value in offered if value not in allowed]:
            raise InputError(
                f"{self.path}: the field {name!r} offers {some(offered, 30)}, but the classes are "
                f"{some(classes, 30)}. An answer of {strays[0]!r} would cast no vote: make the values and "
                f"the classes the same. A choice that is no class may have the value {PROBLEMS[0]!r}"
            )
        missing = [word for word in classes if word not in offered]
        set_by_script = (field.entry == "hidden" or set(offered) <= set(prompts)) and has_script(
            self._outline
        )
        if missing and not (set_by_script or may_add_field(self._outline, name)):
            raise InputError(
                f"{self.path}: the field {name!r} has no choice with the value {some(missing, 30)}, so "
                "nobody could give that answer. Add one, or change the job file"
            )
        return not missing

    def _check_addresses(self, items: Sequence[Item]) -> Iterator[str]:
        if self._outline.find("base"):
            return
        for element in self._outline.elements:
            written = element.get("href" if element.get("rel") == "stylesheet" else "src")
            addresses = (address.strip() for address in _fillings(written, items))
            if lost := next((a for a in addresses if a and not a.lower().startswith(_LOADABLE)), None):
                problem = f"workers cannot load {some([lost])} in its <{element.tag}>; give a whole URL"
                if element.tag == "script" or PLACEHOLDER.search(written):
                    raise InputError(f"{self.path}: {problem}")
                yield problem

    def _on_markup(self, spec: JobSpec, items: Sequence[Item]) -> Iterator[str]:
        in_content = {column for column, place, _ in self._outline.placeholders if place == "content"}
        for column, kind in spec.shown.items():
            cells = (item.fields[column] for item in items)
            if kind == "text" and column in in_content and any(map(_FORMATTING.search, cells)):
                yield (
                    f"workers will see the HTML tags in {column!r} as text. To have them take effect, add "
                    f'show = {{ {json.dumps(column, ensure_ascii=False)} = "html" }} to the job file'
                )
            elif kind == "html" and any(map(_LINKED_MEDIA.search, cells)):
                yield (
                    f"workers will not see the media that the HTML in {column!r} links to. Give each address "
                    'a column of its own, and show it with <img src="${column}">'
                )


def check_for_own_site(template: str) -> None:
    """Amazon's script draws all of its widgets on Amazon's market, and ours draws only some."""
    elements = [element for element in outline_of(template).elements if element.tag.startswith("crowd-")]
    lacking = {element.tag for element in elements} - SITE_WIDGETS
    lacking |= {f"{element.tag} overlay" for element in elements if element.get("overlay")}
    if lacking:
        raise InputError(
            f"template: turkseq's own site cannot show {', '.join(f'<{tag}>' for tag in sorted(lacking))}. "
            "Ask with <crowd-classifier>, <crowd-image-classifier> or plain HTML controls"
        )


def _no_such_field(name: str, fields: dict[str, FormField]) -> str:
    problem = f"its form has no field named {name!r}, so every answer would be paid and cast no vote."
    if not fields:
        return f'{problem} Put one inside the form, such as <input type="radio" name="{name}" value="...">'
    likely = max(fields, key=lambda other: len(fields[other].values) + 2 * len(fields[other].lists))
    if len(fields[likely].values) > 1 or fields[likely].lists:
        advice = f'Add answer_field = "{likely}" to the job file, or rename the field'
    else:
        advice = f'Give every choice name="{name}" and its class as the value, or set answer_field'
    return f"{problem} Its fields are {some(fields, 30)}. {advice}"


def _no_field_for(question: str, fields: dict[str, FormField]) -> str:
    has = f"Its fields are {some(fields, 30)}" if fields else "It has none at all"
    return f"its form has no field for the question {question!r}. {has}. Give the two the same name"


def _values(field: FormField, items: Sequence[Item]) -> list[str]:
    values = [value for written in field.values for value in _fillings(written, items)]
    for written in field.lists:
        for listed in _fillings(written, items):
            values += (_unescaped(quoted) for _, quoted in _CATEGORY.findall(listed))
    return list(filter(None, dict.fromkeys(map(_plain, values))))


def _fillings(written: str, items: Sequence[Item]) -> list[str]:
    """The different texts that the items make of an attribute."""
    parts = PLACEHOLDER.split(written)
    if len(parts) == 1 or not all(column in items[0].fields for column in parts[1::2]):
        return [written]
    filled = ("".join(item.fields[part] if n % 2 else part for n, part in enumerate(parts)) for item in items)
    return list(dict.fromkeys(filled))


def _unescaped(quoted: str) -> str:
    return re.sub(r"\\u([0-9a-fA-F]{4})|\\(.)", lambda match: match[2] or chr(int(match[1], 16)), quoted)


def _plain(value: str) -> str:
    return " ".join(value.split())
