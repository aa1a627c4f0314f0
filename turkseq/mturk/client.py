"""Builds the boto3 client for the marketplace that the settings name."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from turkseq.mturk.errors import Unavailable

if TYPE_CHECKING:
    from mypy_boto3_mturk import MTurkClient

AMAZON_ENDPOINTS = {
    "sandbox": "https://mturk-requester-sandbox.us-east-1.amazonaws.com",
    "production": "https://mturk-requester.us-east-1.amazonaws.com",
}

# Nothing listens here: the local market answers from a hook before any request is sent.
_LOCAL_ENDPOINT = "http://127.0.0.1:9"

_CONFIG = Config(
    # botocore would repeat a paying call whose reply was lost; the daemon finds out what happened instead.
    retries={"mode": "standard", "total_max_attempts": 1},
    connect_timeout=10,
    read_timeout=30,
    parameter_validation=False,  # the server checks more than botocore does
)


def unreachable(marketplace: str, cause: object) -> Unavailable:
    message = f"cannot use the marketplace {marketplace!r}: {str(cause).rstrip('.')}."
    if marketplace in AMAZON_ENDPOINTS:
        message += (
            " AWS announced that Mechanical Turk closes for good on 2026-09-30."
            " Set TURKSEQ_MARKETPLACE=local to use turkseq's own market, which needs no account."
        )
    return Unavailable(message)


@cache
def _local_session() -> boto3.Session:
    """A session is most of a client's cost, and simulations build many clients."""
    core = botocore.session.get_session()
    # Our market sends plain numbers, and botocore's parser looks up the local time zone for each.
    parsers = core.get_component("response_parser_factory")
    parsers.set_parser_defaults(timestamp_parser=partial(datetime.fromtimestamp, tz=UTC))
    return boto3.Session(botocore_session=core)


def make_client(marketplace: str) -> "MTurkClient":
    """The endpoint is always given, since boto3 would otherwise pick production."""
    try:
        if marketplace == "local":
            session, endpoint = _local_session(), _LOCAL_ENDPOINT
            config = _CONFIG.merge(Config(signature_version=UNSIGNED))  # no request leaves the process
        else:
            session, endpoint = boto3.Session(), AMAZON_ENDPOINTS.get(marketplace, marketplace)
            config = _CONFIG
        return session.client("mturk", region_name="us-east-1", endpoint_url=endpoint, config=config)
    except BotoCoreError as error:
        raise unreachable(marketplace, error) from error
