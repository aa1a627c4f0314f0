"""Operations on workers' requests for a qualification."""

import sqlite3

from turkseq.market.api.paging import page
from turkseq.market.api.qualifications import associate_qualification_with_worker, get_qualification_type
from turkseq.market.errors import Refusal
from turkseq.market.state import Json, State


def list_qualification_requests(state: State, request: Json) -> Json:
    if "QualificationTypeId" in request:
        get_qualification_type(state, request)
    select = "SELECT * FROM requests WHERE status = 'Pending' AND type = coalesce(?, type)"
    return page(state, request, "QualificationRequests", select, [request.get("QualificationTypeId")], _show)


def accept_qualification_request(state: State, request: Json) -> Json:
    row = _decide(state, request, "Accepted")
    grant = {"QualificationTypeId": row["type"], "WorkerId": row["worker"], "SendNotification": False}
    return associate_qualification_with_worker(state, request | grant)


def reject_qualification_request(state: State, request: Json) -> Json:
    _decide(state, request, "Rejected")
    return {}


def _show(row: sqlite3.Row) -> Json:
    return {
        "QualificationRequestId": row["id"],
        "QualificationTypeId": row["type"],
        "WorkerId": row["worker"],
        "Test": row["test"],
        "Answer": row["answer"],
        "SubmitTime": row["submitted"],
    }


def _decide(state: State, request: Json, status: str) -> sqlite3.Row:
    request_id = request["QualificationRequestId"]
    row = state.row("SELECT * FROM requests WHERE id = ? AND status = 'Pending'", request_id)
    if row is None:
        raise Refusal(
            "QualificationRequestDoesNotExist", f"QualificationRequest {request_id} does not exist."
        )
    sql = "UPDATE requests SET status = ?, reason = ? WHERE n = ?"
    state.run(sql, status, request.get("Reason", ""), row["n"])
    return row
