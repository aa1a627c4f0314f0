"""Settings: flags first, then TURKSEQ_* variables, then `.env` in the working directory."""

import io
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from turkseq.base.errors import InputError
from turkseq.base.money import parse_cents
from turkseq.base.text import MEGABYTE, read_text, suggestion

PREFIX = "TURKSEQ_"
ENV_FILE = Path(".env")
AMAZON = ("sandbox", "production")  # the marketplaces that are Amazon's own


def _default_home() -> Path:
    """One folder per user, so that cron, systemd and a shell in any directory see the same jobs."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "turkseq"


@dataclass(frozen=True, kw_only=True)
class Settings:
    home: Path = field(default_factory=_default_home)
    marketplace: str = "sandbox"  # or "production", "local" or a URL
    poll_seconds: float = 30.0
    lag_seconds: float | None = None  # how far listings may lag; None leaves it to the daemon
    fees: Literal["amazon", "none"] | None = None  # None: what the marketplace is known to charge
    max_spend_per_hour: int = 500_00  # cents
    max_open_slots: int = 2000
    host: str = "127.0.0.1"
    port: int = 8765
    public_url: str | None = None
    market_key_id: str | None = None
    market_secret: str | None = field(default=None, repr=False)
    console_port: int = 8760
    expert_url: str | None = None  # of a proxy in front of the console
    metrics_port: int | None = None
    log_level: str = "info"
    prolific_token: str | None = field(default=None, repr=False)
    prolific_url: str = "https://api.prolific.com/api/v1"
    embeddings: str | None = None  # a model's name, a folder or "none"; None is the default, if it can run


def load_settings(**flags: object) -> Settings:
    return Settings(**given_settings(**flags))


def given_settings(**flags: object) -> dict[str, Any]:
    """By name. Flags that are None, and variables that are empty, count as not given."""
    in_file = _read_env_file()
    values = {}
    for name in {*_PARSERS, *flags}:
        key = PREFIX + name.upper()
        sources = {
            f"--{name.replace('_', '-')}": flags.get(name),
            key: os.environ.get(key),
            f"{ENV_FILE}: {key}": in_file.get(key),
        }
        for where, value in sources.items():
            if value is not None and (text := str(value).strip()):
                values[name] = _PARSERS[name](text, where)
                break
    _share_with_boto3(in_file)
    return values


def credential_in(variable: str) -> str:
    """From a variable of the user's own naming, which may be in `.env` too."""
    value = os.environ.get(variable)
    if not value and ENV_FILE.is_file():
        from dotenv.parser import parse_stream

        lines = parse_stream(io.StringIO(read_text(ENV_FILE, MEGABYTE), newline=None))
        value = {line.key: line.value for line in lines}.get(variable)
    if not value or not value.strip():
        raise InputError(f"{variable} is not set; put the key there, or in {ENV_FILE}")
    return _credential(value.strip(), variable)


def _read_env_file() -> dict[str, str]:
    if not ENV_FILE.is_file():  # virtual environments are sometimes called .env too
        return {}
    from dotenv.parser import parse_stream

    known = [PREFIX + name.upper() for name in _PARSERS]
    found: dict[str, str] = {}
    for line in parse_stream(io.StringIO(read_text(ENV_FILE, MEGABYTE), newline=None)):
        written = line.original.string.lstrip()
        # Other programs keep their lines in the same file.
        if not written.upper().removeprefix("EXPORT").lstrip().startswith(("TURK", "AWS_")):
            continue
        number = line.original.line + line.original.string.removesuffix(written).count("\n")
        where = f"{ENV_FILE}, line {number}"
        if line.key is None or line.value is None:
            raise InputError(f"{where}: write it as NAME=value, and close any quote")
        key = line.key.upper()
        if key not in known and not key.startswith("AWS_"):
            raise InputError(f"{where}: {key} is not a setting; {suggestion(key, known)}")
        if line.value.startswith(("\u201c", "\u2018")):
            raise InputError(f"{where}: {key} has curly quotes; use straight ones or none")
        if line.value and found.setdefault(key, line.value) != line.value:
            raise InputError(f"{where}: {key} is set twice, to different values")
    return found


def _share_with_boto3(in_file: Mapping[str, str]) -> None:
    # Half of one identity and half of another would sign nothing.
    identity = {"AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
    taken = identity if identity & os.environ.keys() else set()
    for key, value in in_file.items():
        if key.startswith("AWS_") and key not in taken:
            os.environ.setdefault(key, value)


_Parser = Callable[[str, str], Any]  # the text, and where it came from


def _as_written(text: str, where: str) -> str:
    return text


def _credential(text: str, where: str) -> str:
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise InputError(f"{where} holds a space or a special character; copy it again")
    return text


def _folder(text: str, where: str) -> Path:
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises for an unknown user)
    if path.exists() and not path.is_dir():
        raise InputError(f"{where}: {path} is a file; name a folder")
    return path


def _model(text: str, where: str) -> str:
    if text.lower() == "none":
        return "none"
    if (folder := _folder(text, where)).exists():
        return str(folder)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", text):
        raise InputError(
            f"{where}: {text!r} is not a folder, a name such as Xenova/all-MiniLM-L6-v2, or none"
        )
    return text


def _number(kind: type[int] | type[float], least: float, most: float) -> _Parser:
    def parse(text: str, where: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        what = "a whole number" if kind is int else "a number"
        raise InputError(f"{where}: {text!r} is not {what} from {least} to {most}")

    return parse


def _choice(*choices: str) -> _Parser:
    def parse(text: str, where: str) -> str:
        if text.lower() not in choices:
            raise InputError(f"{where}: {text!r} is not known; {suggestion(text, choices)}")
        return text.lower()

    return parse


def plain_url(text: str, where: str) -> str:
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment or " " in text:
        # Not echoed: it may hold a password.
        raise InputError(f"{where} is not a plain URL; write it like https://labels.example.org")
    return parts.geturl().rstrip("/")


def _origin(text: str, where: str) -> str:
    """As a browser would write it."""
    parts = urlsplit(plain_url(text, where).lower())
    if parts.path:
        raise InputError(f"{where} cannot have a path: give it a host name or port of its own")
    return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")


def _marketplace(text: str, where: str) -> str:
    if "://" in text:
        return plain_url(text, where)
    if text.lower() not in (*AMAZON, "local"):
        raise InputError(f"{where}: {text!r} is not sandbox, production, local or an http(s):// URL")
    return text.lower()


_PARSERS: dict[str, _Parser] = {
    "home": _folder,
    "marketplace": _marketplace,
    "poll_seconds": _number(float, 0.01, 86400),
    "lag_seconds": _number(float, 0, 86400),
    "fees": _choice("amazon", "none"),
    "max_spend_per_hour": parse_cents,
    "max_open_slots": _number(int, 1, 1_000_000),
    "host": _as_written,
    "port": _number(int, 0, 65535),
    "public_url": plain_url,
    "market_key_id": _credential,
    "market_secret": _credential,
    "console_port": _number(int, 0, 65535),
    "expert_url": _origin,
    "metrics_port": _number(int, 0, 65535),
    "log_level": _choice("debug", "info", "warning", "error"),
    "prolific_token": _credential,
    "prolific_url": plain_url,
    "embeddings": _model,
}
