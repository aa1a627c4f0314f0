"""A conversation in a cell: a JSON list of messages, as JSON Lines files hold it."""

from typing import Any, NamedTuple

from turkseq.base.errors import InputError
from turkseq.base.text import some
from turkseq.tables.records import structure

_ROLE, _CONTENT = ("role", "from", "speaker"), ("content", "value", "text")
_SHAPE = '[{"role": "user", "content": "..."}, ...]'


class Message(NamedTuple):
    role: str
    content: str


def messages_in(cell: str) -> list[Message]:
    """A message's other fields are never shown: they may name the model that wrote it."""
    listed = structure(cell or "[]")
    if not isinstance(listed, list):
        raise InputError(f"{some([cell])} is not a list of messages, like {_SHAPE}")
    return [_message(number, message) for number, message in enumerate(listed, 1)]


def is_chat(cell: str) -> bool:
    try:
        return bool(messages_in(cell))
    except InputError:
        return False


def _message(number: int, message: Any) -> Message:
    fields = message if isinstance(message, dict) else {}
    role, content = (next((fields[key] for key in keys if key in fields), None) for keys in (_ROLE, _CONTENT))
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        content = "\n\n".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else None
    if not (isinstance(role, str) and isinstance(content, str)):
        raise InputError(f"message {number} needs a role and a content that are text, as in {_SHAPE}")
    return Message(role, content)
