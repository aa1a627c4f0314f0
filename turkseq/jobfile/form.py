"""What the form in a requester's template can send, as far as its markup tells."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal

from turkseq.jobfile.outline import Element, Outline
from turkseq.questions import Question, Unreadable

PROBLEMS = ("cannot tell", "broken item")  # what a form may give in place of a class

AMAZONS_FIELDS = ("assignmentId", "hitId", "workerId", "turkSubmitTo")
_WIDGET_TYPES = {
    "textarea": "text",
    "crowd-text-area": "text",
    "crowd-slider": "range",
    "crowd-radio-button": "radio",
    "crowd-checkbox": "checkbox",
    "crowd-toggle-button": "checkbox",
}
_AMAZON_SCRIPT = re.compile(r"crowd-html-elements|externalHIT")
_MAKES_CONTROLS = r"(<|createElement\(\W?)(input|select|option|textarea|button|crowd-)|new Option\b"
_SCRIPT_SUBMITS = re.compile(r"""\.submit\(\s*\)|\.requestSubmit\(|trigger\(\s*["']submit""")


@dataclass
class FormField:
    """All the controls of one name."""

    entry: Literal["choice", "hidden", "text", "number"] = "choice"
    values: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)  # a classifier's categories, as they are written
    prompts: list[str] = field(default_factory=list)  # values that may only say "- select one -"
    limits: tuple[float, float] = (-math.inf, math.inf)  # of a number


def fields_of(outline: Outline) -> dict[str, FormField]:
    fields: dict[str, FormField] = {}
    menu, wrapped = FormField(), not outline.has_form
    for element in outline.elements:
        name, kind = element.get("name"), control_type(element)
        if kind == "option":
            menu.values.append(element.get("value", element.text))
            if len(menu.values) == 1 or element.attributes.keys() & {"selected", "disabled"}:
                menu.prompts.append(menu.values[-1])
        elif element.tag in ("select", "datalist"):
            menu = FormField()
        if kind in (None, "option", "button", "reset", "image") or name in ("", *AMAZONS_FIELDS):
            continue
        if not (element.in_form or wrapped):
            continue
        found = fields.setdefault(name, FormField())
        if kind == "select":
            menu = found
        elif kind == "classifier":
            found.lists += element.get("categories"), element.get("exclusion-category")
        elif kind in ("radio", "checkbox", "submit"):
            found.values.append(element.get("value", "" if kind == "submit" else "on"))
        elif kind in ("number", "range"):
            low, high = (0, 100) if kind == "range" else found.limits
            found.entry, found.limits = (
                "number",
                (_number(element, "min", low), _number(element, "max", high)),
            )
        else:
            found.entry = "hidden" if kind == "hidden" else "text"
    return fields


def is_needed(question: Question) -> bool:
    """Whether a form cannot leave it blank where it applies."""
    try:
        question.check_answer({})
    except Unreadable:
        return True
    return False


def has_script(outline: Outline) -> bool:
    """Whether the template runs any script but Amazon's."""
    return bool(outline.script.strip()) or _links_script(outline)


def may_add_field(outline: Outline, name: str) -> bool:
    """Whether a script might make the field, or choices for it, that the markup lacks."""
    names_it = rf"""(\bname\W{{1,6}}|(append|set)\(["'`]){re.escape(name)}(?![\w-])(?!\\?["']?\s*\])"""
    if re.search(f"{_MAKES_CONTROLS}|{names_it}", outline.script):
        return True
    asks_nothing = not any(other.values or other.lists for other in fields_of(outline).values())
    return asks_nothing and _links_script(outline)


def can_submit(outline: Outline) -> bool:
    """Whether the template has a button of its own that sends the form."""
    buttons = [
        element
        for element in outline.elements
        if control_type(element) in ("submit", "image", "button") or "onclick" in element.attributes
    ]
    if buttons and _SCRIPT_SUBMITS.search(outline.script):
        return True
    return any(_submits(button, outline) for button in buttons)


def _submits(button: Element, outline: Outline) -> bool:
    kind = control_type(button)
    if kind not in ("submit", "image"):
        return False
    if "submit" in f"{button.text} {button.get('id')}".lower():
        return True
    if re.search("return false|preventDefault", button.get("onclick")) or button.get("data-toggle"):
        return False
    # A page that was written with no form around it may use a bare <button> to play a sound.
    bare = button.tag == "button" and not button.get("type") and not button.get("name")
    return not bare or outline.has_form or not has_script(outline)


def _number(element: Element, attribute: str, default: float) -> float:
    """One that an item fills in may be anything."""
    try:
        return float(element.get(attribute) or default)
    except ValueError:
        return -math.inf if attribute == "min" else math.inf


def _links_script(outline: Outline) -> bool:
    addresses = (script.get("src") for script in outline.find("script"))
    return any(address and not _AMAZON_SCRIPT.search(address) for address in addresses)


def control_type(element: Element) -> str | None:
    """An <input>'s type, or its like for any other control."""
    tag, stated = element.tag, element.get("type").strip().lower()
    if tag in ("input", "crowd-input"):
        return stated or "text"
    if tag == "button":
        return stated or "submit"
    if tag == "crowd-button":
        return element.get("form-action", "button")
    if tag in ("select", "option"):
        return tag
    return "classifier" if tag.startswith("crowd-") and "classifier" in tag else _WIDGET_TYPES.get(tag)
