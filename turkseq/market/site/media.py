"""The images, sounds and videos that `add` copied into the state folder."""

import re
from pathlib import Path

from flask import Response, abort, send_from_directory

from turkseq.base.clock import DAY
from turkseq.jobfile.media import MEDIA_TYPES

MEDIA_NAME = re.compile(r"[0-9a-f]{64}(\.[a-z0-9]+)")


def send_media(folder: Path, name: str) -> Response:
    match = MEDIA_NAME.fullmatch(name)
    if match is None or match[1] not in MEDIA_TYPES:
        abort(404)
    response = send_from_directory(folder, name, mimetype=MEDIA_TYPES[match[1]])
    response.headers["Cache-Control"] = f"private, max-age={DAY}, immutable"
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    return response
