"""Structured logs on standard error: JSON unless a person is watching."""

import logging
import os
import re
import sys

import structlog

_INVITATION = r"(?<=/join/)[\w-]+"
_SECRET_VARIABLES = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_SHORTEST_SECRET = 8  # anything shorter is a placeholder, and hiding it would garble ordinary words


class _Discreet(structlog.stdlib.ProcessorFormatter):
    """Our own messages hold no secrets, but a library's or a server's might."""

    hidden: re.Pattern[str]

    def format(self, record: logging.LogRecord) -> str:
        return self.hidden.sub("[hidden]", super().format(record))


def configure_logs(level: str, *secrets: str | None) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,  # a plain traceback: a rich one would print local variables
    ]
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        # Values are shown by repr, so that users' text cannot act on the terminal.
        renderer = structlog.dev.ConsoleRenderer(repr_native_str=True)
    handler = logging.StreamHandler()
    formatter = _Discreet(processor=renderer, foreign_pre_chain=shared)
    known = [*secrets, *map(os.environ.get, _SECRET_VARIABLES)]
    patterns = [re.escape(secret) for secret in known if secret and len(secret) >= _SHORTEST_SECRET]
    formatter.hidden = re.compile("|".join([_INVITATION, *patterns]))
    handler.setFormatter(formatter)
    # Libraries stay at warnings whatever the level: botocore's debug output holds signed headers.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("turkseq").setLevel(level.upper())
    # A cycle that outlasts its interval is normal, and so is a short queue of requests.
    for chatty in ("apscheduler.scheduler", "waitress.queue"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *shared,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
