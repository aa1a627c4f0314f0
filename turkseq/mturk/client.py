"""Builds the boto3 client for the marketplace that the settings name."""

from functools import cache
from typing import TYPE_CHECKING, Any

import boto3
import botocore.loaders
import botocore.session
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
def _model_loader() -> botocore.loaders.Loader:
    return botocore.loaders.create_loader()


def make_client(marketplace: str) -> "MTurkClient":
    """The endpoint is always given, since boto3 would otherwise pick production."""
    core = botocore.session.get_session()
    # Reading the service model is most of a client's cost, and simulations build many clients.
    core.register_component("data_loader", _model_loader())
    options: dict[str, Any] = {"endpoint_url": AMAZON_ENDPOINTS.get(marketplace, marketplace)}
    if marketplace == "local":
        core.set_credentials("local", "local")
        options["endpoint_url"] = _LOCAL_ENDPOINT
    try:
        session = boto3.Session(botocore_session=core)
        client: MTurkClient = session.client("mturk", region_name="us-east-1", config=_CONFIG, **options)
    except BotoCoreError as error:
        raise unreachable(marketplace, error) from error
    return client
