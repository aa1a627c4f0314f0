"""What a job file may say of a question's options."""

import re
from collections.abc import Mapping, Sequence

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.questions.question import plain

MOST_DESCRIPTION = 1000  # characters


def check_names(key: str, names: Sequence[str], least: int, most: int) -> None:
    if not least <= len(names) <= most:
        raise InputError(f"{key}: list from {least} to {most}, not {len(names):,}")
    seen = set()
    for name in names:
        # MTurk joins several answers with a bar.
        if not re.fullmatch(r"[^|\x00-\x1f\x7f-\x9f]{1,100}", name):
            raise InputError(f'{key}: {name!r} will not do; use up to 100 characters on one line, no "|"')
        if plain(name).casefold() in seen:
            raise InputError(f"{key}: {name!r} is listed twice")
        seen.add(plain(name).casefold())


def check_descriptions(descriptions: Mapping[str, str], options: Sequence[str]) -> None:
    if strays := [name for name in descriptions if name not in options]:
        raise InputError(f"descriptions: {some(strays)} is not among {some(options, 12)}")
    if long := [name for name, text in descriptions.items() if len(text) > MOST_DESCRIPTION]:
        raise InputError(f"descriptions: that of {some(long)} is over {MOST_DESCRIPTION:,} characters")
