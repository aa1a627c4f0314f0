"""The item form as one script and one style sheet. An expert's sheet is a single offline file that holds
both, so neither may load anything."""

from functools import cache
from importlib.resources import files

from turkseq.mturk.parts import part
from turkseq.questions import KINDS

_SCRIPTS = (
    *("element", "keys", "fields", "options"),
    *(f"kinds/{kind}" for kind in KINDS),
    *("questions", "drafts", "jumps", "item_form"),
)
_STYLES = ("page", "fields", "questions", "item_form")
_GLOBALS = "{ ItemForm, itemView, element, FIELD_VIEWS }"


@cache
def form_script() -> str:
    code = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    return f'"use strict";\nconst {_GLOBALS} = (() => {{\n{code}\nreturn {_GLOBALS};\n}})();\n'


@cache
def form_style() -> str:
    return "\n".join([*(_read(f"{name}.css") for name in _STYLES), part("markup.css")])


def _read(name: str) -> str:
    return (files("turkseq.market.site") / "form" / name).read_text("utf-8")
