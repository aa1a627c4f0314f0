"""What MTurk's documents have in common: a generated page, a filled template, a test and an answer."""

import re
from functools import cache
from importlib.resources import files
from xml.etree import ElementTree

import defusedxml.ElementTree
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from turkseq.jobfile.form import PROBLEMS as PROBLEMS

PROBLEM_FIELD = "turkseq_problem"  # with which a worker says why they give no class: one of PROBLEMS
COMMENT_FIELD = "turkseq_comment"  # what a worker has to say about the item, beside any answer

_NO_DTD = re.compile(r"(<\?xml[^<>?]*\?>\s*)?<\w")
_TEMPLATES = Environment(loader=PackageLoader("turkseq.mturk"), autoescape=True, auto_reload=False)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


@cache
def problem_buttons() -> Markup:
    return Markup(render("problems.html", problems=PROBLEMS, field=PROBLEM_FIELD))


@cache
def part(name: str) -> Markup:
    """A script or style without its indents and comment lines, since every HIT carries a copy."""
    text = (files("turkseq.mturk") / "templates" / name).read_text("utf-8")
    return Markup(re.sub(r"(?m)^\s*(//.*\n)?", "", text).strip())


def parse_xml(document: str) -> ElementTree.Element:
    """A document that starts with its root can declare no entities, so the quick parser is safe for it."""
    document = document.strip()
    if _NO_DTD.match(document):
        return ElementTree.fromstring(document)
    return defusedxml.ElementTree.fromstring(document, forbid_dtd=True)


def reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
