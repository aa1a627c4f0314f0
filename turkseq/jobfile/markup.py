"""What is left of markup once it can run nothing and load nothing."""

import re
from functools import cache, partial
from html import unescape

import nh3

_STYLES = {"color", "background-color", "font-weight", "font-style", "text-decoration", "text-align"}
_LINE_END = re.compile(r"<br>|</(p|div|li|tr|h[1-6]|pre|blockquote)>")


def sanitised(markup: str) -> str:
    """For a template, whose own style sheet may want the markup's classes."""
    return _cleaner("").clean(markup)


def confined(markup: str) -> str:
    """For our own pages, where any class but those of markup.css could dress it up as a part of the form."""
    return _cleaner("turkseq-").clean(markup)


def plain_text(markup: str) -> str:
    """The words and their lines, for a page that shows no markup."""
    return unescape(nh3.clean(_LINE_END.sub("\n", sanitised(markup)), tags=set())).strip()


@cache
def _cleaner(class_prefix: str) -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | {"font"},
        attributes=nh3.ALLOWED_ATTRIBUTES
        | {"*": {"class", "dir", "lang", "style", "title"}, "font": {"color"}},
        attribute_filter=partial(_harmless, class_prefix),
        filter_style_properties=_STYLES,
        set_tag_attribute_values={"a": {"target": "_blank"}},  # or a link would replace the form
        url_schemes={"http", "https", "mailto", "data"},
    )


def _harmless(class_prefix: str, tag: str, attribute: str, value: str) -> str | None:
    """An image must be in the cell itself, and a link must lead out of it."""
    if attribute == "class":
        return " ".join(name for name in value.split() if name.startswith(class_prefix)) or None
    wanted = {"src": ("data:image/",), "href": ("http://", "https://", "mailto:")}.get(attribute, "")
    return value if value.lower().startswith(wanted) else None
