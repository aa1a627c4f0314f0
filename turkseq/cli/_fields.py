"""An item's columns at the terminal."""

from collections.abc import Mapping

from turkseq.base.text import count
from turkseq.cli._output import print_line

_MOST_CHARACTERS, _MOST_LINES = 1000, 12  # of each column


def print_fields(texts: Mapping[str, str], kinds: Mapping[str, str]) -> None:
    for name, value in texts.items():
        if (kind := kinds[name]) in ("image", "audio", "video"):
            source = "from its cell" if value.startswith("data:") else value
            value = f"[{kind} {source}]" if value else ""
        print_line(f"  {name}:")
        for line in value[:_MOST_CHARACTERS].expandtabs(4).splitlines()[:_MOST_LINES]:
            print_line(f"    {line}")
        if len(value) > _MOST_CHARACTERS or len(value.splitlines()) > _MOST_LINES:
            print_line(f"    ... and so on, {count(len(value), 'character')} in all")
