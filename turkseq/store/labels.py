"""An answer's labels as the store keeps them: a JSON array, or NULL for none."""

from functools import lru_cache
from typing import overload

import msgspec

from turkseq.questions import Labels


def stored(labels: Labels | None) -> str | None:
    return None if labels is None else f"[{','.join(map(str, labels))}]"


@overload
def loaded(text: str) -> Labels: ...
@overload
def loaded(text: None) -> None: ...
def loaded(text: str | None) -> Labels | None:
    return None if text is None else _decoded(text)


@lru_cache(maxsize=4096)
def _decoded(text: str) -> Labels:
    return msgspec.json.decode(text, type=Labels)
