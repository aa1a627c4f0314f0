"""Columns that are not plain text: each as markup that is safe to show, and as text for where none is."""

from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any

from turkseq.jobfile.chat import messages_in
from turkseq.jobfile.markup import confined, plain_text
from turkseq.jobfile.spec import FieldKind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

RICH_KINDS: tuple[FieldKind, ...] = ("html", "markdown", "code", "chat")

_MOST_HIGHLIGHTED = 50_000  # characters of one block of code
# By Pygments' name for a type of token, whose subtypes share its colour.
_COLOURS = {
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Name.Builtin": "name",
    "Name.Class": "name",
    "Name.Function": "name",
    "Name.Tag": "name",
    "Generic.Subheading": "name",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Comment": "comment",
    "Generic.Inserted": "added",
    "Generic.Deleted": "removed",
}


def as_markup(kind: FieldKind, cell: str, language: str = "") -> str:
    if kind == "code":
        return f"<pre><code>{_highlighted(cell, language)}</code></pre>"
    if kind == "chat":
        return confined("".join(_turn(role, content) for role, content in messages_in(cell)))
    return confined(_markdown().render(cell) if kind == "markdown" else cell)


def as_text(kind: FieldKind, cell: str) -> str:
    if kind == "chat":
        return "\n\n".join(f"{role}: {content}" for role, content in messages_in(cell))
    return plain_text(cell) if kind == "html" else cell


def _turn(role: str, content: str) -> str:
    classes = "turkseq-turn turkseq-user" if role.lower() in ("user", "human") else "turkseq-turn"
    heading = f'<div class="turkseq-role">{escape(role)}</div>'
    return f'<div class="{classes}" dir="auto">{heading}{_markdown().render(content)}</div>'


@cache
def _markdown() -> "MarkdownIt":
    """Tags in the text stay text, and its line breaks stay, as in the programs where people chat."""
    from markdown_it import MarkdownIt

    def highlight(code: str, language: str, _: str) -> str:
        return _highlighted(code, language)

    parser = MarkdownIt("js-default", {"html": False, "breaks": True, "highlight": highlight})
    parser.add_render_rule("image", _image)
    return parser


def _image(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
    """One on another host would tell it who reads the item, and when, so it becomes a link."""
    source, words = escape(str(tokens[at].attrs["src"])), escape(tokens[at].content)
    if source.startswith("data:"):
        return f'<img alt="{words}" src="{source}">'
    return f'<a href="{source}">[image{words and ": "}{words}]</a>'


def _highlighted(code: str, language: str) -> str:
    lexer = _lexer(language.lower()) if language and len(code) <= _MOST_HIGHLIGHTED else None
    if lexer is None:
        return escape(code, quote=False)
    pieces = []
    for colour, tokens in groupby(lexer.get_tokens(code), lambda token: _colour(token[0])):
        text = escape("".join(text for _, text in tokens), quote=False)
        pieces.append(f'<span class="turkseq-{colour}">{text}</span>' if colour else text)
    return "".join(pieces)


@lru_cache(maxsize=256)
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
    from pygments.util import ClassNotFound  # type: ignore[import-untyped]

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _colour(token_type: tuple[str, ...]) -> str | None:
    return _COLOURS.get(".".join(token_type[:2])) or _COLOURS.get(".".join(token_type[:1]))
