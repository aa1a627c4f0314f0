"""Checking a request's SigV4 signature, by having botocore sign it again."""

import hmac
import re
import time
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from botocore.auth import SIGV4_TIMESTAMP, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from flask import Request

from turkseq.market.errors import Refusal
from turkseq.market.keys import KeyPair

SERVICE = "mturk-requester"
SKEW_SECONDS = 15 * 60

_MUST_BE_SIGNED = frozenset({"host", "x-amz-date", "x-amz-target"})
_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>.+)/\d{8}/(?P<region>[\w-]+)/[\w-]+/aws4_request, ?"
    r"SignedHeaders=(?P<headers>[a-z0-9;_-]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)


class _Signer(SigV4Auth):
    def headers_to_sign(self, request: AWSRequest) -> Any:
        return request.headers  # other SDKs sign headers that botocore would leave out


def check_signature(request: Request, keys: KeyPair) -> None:
    """Raises a Refusal whose code is the AWS error type."""
    claim = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if claim is None:
        raise Refusal("MissingAuthenticationTokenException", "The request has no SigV4 Authorization header.")
    if claim["key"] != keys.key_id:
        raise Refusal(
            "UnrecognizedClientException",
            "The access key is not this market's. `turkseq market keys` shows the right one.",
        )
    signed = claim["headers"].split(";")
    if not _MUST_BE_SIGNED.issubset(signed):
        raise _bad_signature(f"The signature must cover {', '.join(sorted(_MUST_BE_SIGNED))}.")
    timestamp = request.headers.get("X-Amz-Date", "")
    _check_time(timestamp)
    body = request.get_data()
    headers = {name: request.headers.get(name, "") for name in signed}
    if "x-amz-content-sha256" in headers:  # botocore would take its word for the body
        headers["x-amz-content-sha256"] = sha256(body).hexdigest()
    again = AWSRequest("POST", request.url, headers, body)
    again.context["timestamp"] = timestamp
    signer = _Signer(Credentials(*keys), SERVICE, claim["region"])
    expected = signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
    if not hmac.compare_digest(expected, claim["signature"]):
        raise _bad_signature(
            "The signature does not match. Check the secret key, and that any proxy keeps the Host header."
        )


def _check_time(timestamp: str) -> None:
    try:
        signed_at = datetime.strptime(timestamp, SIGV4_TIMESTAMP).replace(tzinfo=UTC)
    except ValueError as error:
        raise _bad_signature("The X-Amz-Date header is not a time.") from error
    if abs(signed_at.timestamp() - time.time()) > SKEW_SECONDS:
        raise _bad_signature("Signature expired: the request's time is over 15 minutes from the market's.")


def _bad_signature(message: str) -> Refusal:
    return Refusal("InvalidSignatureException", message)
