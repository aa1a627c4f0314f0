"""Operations on workers: blocks and messages."""

import sqlite3

from turkseq.market.api.paging import page
from turkseq.market.errors import check_length, check_range
from turkseq.market.people import send_message
from turkseq.market.state import Json, State


def create_worker_block(state: State, request: Json) -> Json:
    reason = check_length("Reason", request["Reason"], 4096, least=1)
    state.run(
        "INSERT INTO blocks (worker, reason) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET reason = ?2",
        *(request["WorkerId"], reason),
    )
    return {}


def delete_worker_block(state: State, request: Json) -> Json:
    state.run("DELETE FROM blocks WHERE worker = ?", request["WorkerId"])
    return {}


def list_worker_blocks(state: State, request: Json) -> Json:
    def show(block: sqlite3.Row) -> Json:
        return {"WorkerId": block["worker"], "Reason": block["reason"]}

    return page(state, request, "WorkerBlocks", "SELECT * FROM blocks WHERE true", (), show)


def notify_workers(state: State, request: Json) -> Json:
    subject = check_length("Subject", request["Subject"], 200, least=1)
    text = check_length("MessageText", request["MessageText"], 4096, least=1)
    check_range("the number of WorkerIds", len(request["WorkerIds"]), 1, 100)
    failures = []
    for worker in dict.fromkeys(request["WorkerIds"]):
        if state.row("SELECT 1 FROM workers WHERE id = ? AND approved + rejected > 0", worker):
            send_message(state, worker, subject, text)
        else:
            failures.append(
                {
                    "WorkerId": worker,
                    "NotifyWorkersFailureCode": "HardFailure",
                    "NotifyWorkersFailureMessage": "You have approved or rejected no work of this worker.",
                }
            )
    return {"NotifyWorkersFailureStatuses": failures}
