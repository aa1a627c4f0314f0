"""From an operation's name and JSON body to its reply, for the in-process hook and for HTTP alike."""

import random
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from turkseq.market.api import assignments, hits, qualifications, requests, workers
from turkseq.market.api.quirks import Call, with_quirks
from turkseq.market.api.validation import read_request, service_model
from turkseq.market.errors import Refusal
from turkseq.market.market import Market
from turkseq.market.state import Json, State
from turkseq.mturk.question import OWN_QUESTION_BYTES, QUESTION_BYTES_HEADER

OPERATIONS: dict[str, Callable[[State, Json], Json]] = {
    "AcceptQualificationRequest": requests.accept_qualification_request,
    "ApproveAssignment": assignments.approve_assignment,
    "AssociateQualificationWithWorker": qualifications.associate_qualification_with_worker,
    "CreateAdditionalAssignmentsForHIT": hits.create_additional_assignments_for_hit,
    "CreateHIT": hits.create_hit,
    "CreateHITType": hits.create_hit_type,
    "CreateHITWithHITType": hits.create_hit_with_hit_type,
    "CreateQualificationType": qualifications.create_qualification_type,
    "CreateWorkerBlock": workers.create_worker_block,
    "DeleteHIT": hits.delete_hit,
    "DeleteQualificationType": qualifications.delete_qualification_type,
    "DeleteWorkerBlock": workers.delete_worker_block,
    "DisassociateQualificationFromWorker": qualifications.disassociate_qualification_from_worker,
    "GetAccountBalance": assignments.get_account_balance,
    "GetAssignment": assignments.get_assignment,
    "GetHIT": hits.get_hit,
    "GetQualificationScore": qualifications.get_qualification_score,
    "GetQualificationType": qualifications.get_qualification_type,
    "ListAssignmentsForHIT": assignments.list_assignments_for_hit,
    "ListBonusPayments": assignments.list_bonus_payments,
    "ListHITs": hits.list_hits,
    "ListHITsForQualificationType": hits.list_hits_for_qualification_type,
    "ListQualificationRequests": requests.list_qualification_requests,
    "ListQualificationTypes": qualifications.list_qualification_types,
    "ListReviewableHITs": hits.list_reviewable_hits,
    "ListWorkerBlocks": workers.list_worker_blocks,
    "ListWorkersWithQualificationType": qualifications.list_workers_with_qualification_type,
    "NotifyWorkers": workers.notify_workers,
    "RejectAssignment": assignments.reject_assignment,
    "RejectQualificationRequest": requests.reject_qualification_request,
    "SendBonus": assignments.send_bonus,
    "UpdateExpirationForHIT": hits.update_expiration_for_hit,
    "UpdateHITReviewStatus": hits.update_hit_review_status,
    "UpdateHITTypeOfHIT": hits.update_hit_type_of_hit,
    "UpdateQualificationType": qualifications.update_qualification_type,
}


class Reply(NamedTuple):
    status: int
    body: bytes

    def headers(self) -> dict[str, str]:
        return {
            "Content-Type": "application/x-amz-json-1.1",
            QUESTION_BYTES_HEADER: str(OWN_QUESTION_BYTES),
            "x-amzn-RequestId": f"{random.getrandbits(128):032x}",
        }


def dispatch(market: Market, operation: str, body: bytes, *, sync: bool = True) -> Reply:
    try:
        if operation not in OPERATIONS:
            if operation not in service_model().operation_names:
                return error_reply(400, "UnknownOperationException", f"There is no operation {operation!r}.")
            raise Refusal("UnsupportedOperation", f"This market does not support {operation}.")
        request = read_request(operation, body)
        with market.transaction(sync=sync) as state:
            reply = with_quirks(Call(market.faults, state, operation, request), OPERATIONS[operation])
    except Refusal as refusal:
        return _refused(market, refusal)
    return Reply(200, msgspec.json.encode(reply))


def error_reply(status: int, kind: str, message: str, **more: str) -> Reply:
    return Reply(status, msgspec.json.encode({"__type": kind, "Message": message, **more}))


def _refused(market: Market, refusal: Refusal) -> Reply:
    code, text = refusal.code, str(refusal)
    if code == "ParameterValidationError":
        return error_reply(400, code, text)
    text = f"{text} ({int(market.clock() * 1000)})"
    return error_reply(400, "RequestError", text, TurkErrorCode=f"AWS.MechanicalTurk.{code}")
