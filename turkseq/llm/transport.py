"""One POST on a connection of its own, so that a request which never left is told from one that may have.

Nothing here repeats a request, follows a redirect or uses a proxy.
"""

import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from turkseq.base.text import MEGABYTE

_CONNECT_SECONDS = 10
_MOST_BYTES = 8 * MEGABYTE


class NotSent(Exception):
    pass


class NoReply(Exception):
    pass


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str = ""


Transport = Callable[[str, Mapping[str, str], bytes, float], Response]


def post(url: str, headers: Mapping[str, str], body: bytes, seconds: float) -> Response:
    with closing(_connected(url)) as connection:
        give_up_at = time.monotonic() + seconds
        try:
            connection.sock.settimeout(seconds)
            connection.request("POST", urlsplit(url).path, body, headers)
            with connection.getresponse() as response:
                content = _read(response, give_up_at)
                return Response(response.status, content, response.getheader("Retry-After", ""))
        except TimeoutError as error:
            raise NoReply(f"no reply came within {seconds:g} s (timeout_seconds)") from error
        except (OSError, HTTPException) as error:
            raise NoReply("the connection broke before the reply had come") from error


def _connected(url: str) -> HTTPConnection:
    parts = urlsplit(url)
    try:
        if parts.scheme == "https":
            connection: HTTPConnection = HTTPSConnection(
                parts.netloc, timeout=_CONNECT_SECONDS, context=_tls()
            )
        else:
            connection = HTTPConnection(parts.netloc, timeout=_CONNECT_SECONDS)
        connection.connect()
    except (OSError, HTTPException, UnicodeError) as error:
        raise NotSent(
            f"{parts.netloc} cannot be reached ({getattr(error, 'strerror', '') or error})"
        ) from error
    return connection


def _read(response: HTTPResponse, give_up_at: float) -> bytes:
    """Some services trickle white space while they work, which a socket's timeout would never end."""
    content = bytearray()
    while chunk := response.read1(MEGABYTE):
        content += chunk
        if len(content) > _MOST_BYTES:
            raise NoReply(f"a reply was longer than {_MOST_BYTES // MEGABYTE} MB")
        if time.monotonic() > give_up_at:
            raise TimeoutError
    return bytes(content)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
