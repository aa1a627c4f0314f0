"""The Requester API over HTTP."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge

from turkseq.market.api.dispatch import Reply, dispatch, error_reply
from turkseq.market.api.signature import check_signature
from turkseq.market.errors import Refusal
from turkseq.market.keys import KeyPair
from turkseq.market.market import Market
from turkseq.market.storage_log import STORAGE_ERRORS, StorageLog
from turkseq.mturk.question import OWN_QUESTION_BYTES

REQUEST_BYTES = 4 * OWN_QUESTION_BYTES  # in JSON, a page's characters take up to three times the room

_TARGET = "MTurkRequesterServiceV20170117."


def api_routes(market: Market, keys: KeyPair, storage_log: StorageLog) -> Blueprint:
    routes = Blueprint("api", __name__)

    def answer() -> Reply:
        request.max_content_length = REQUEST_BYTES
        try:
            check_signature(request, keys)
            operation = request.headers.get("X-Amz-Target", "").removeprefix(_TARGET)
            return dispatch(market, operation, request.get_data())
        except Refusal as refusal:
            return error_reply(403, refusal.code, str(refusal))
        except RequestEntityTooLarge:
            limit = request.max_content_length
            return error_reply(413, "RequestEntityTooLargeException", f"A request is at most {limit} bytes.")
        except STORAGE_ERRORS as error:
            storage_log.report(error)
            return error_reply(500, "ServiceFault", f"The market's database failed: {error}.")

    @routes.post("/")
    def call() -> Response:
        reply = answer()
        return Response(reply.body, reply.status, reply.headers())

    return routes
