"""Operations on HITs and HIT types."""

import sqlite3
from datetime import UTC, datetime

import msgspec

from turkseq.base.clock import DAY
from turkseq.base.money import format_cents
from turkseq.market.api.amounts import read_amount
from turkseq.market.api.paging import listed_until, page
from turkseq.market.api.tokens import claim_token, use_token
from turkseq.market.errors import Refusal, check_length, check_range, invalid
from turkseq.market.hit_types import HitType, store_type, type_of, types_requiring, usable_type
from turkseq.market.lifecycle import Hit, find_hit, no_such_hit, question_of, save
from turkseq.market.questions import read_page
from turkseq.market.requirements import read_requirements, show_requirement
from turkseq.market.state import Json, State
from turkseq.mturk.fees import LARGE_HIT_SLOTS

YEAR = 365 * DAY
MOST_SLOTS = 1_000_000_000
_LONGEST_AUTO_APPROVAL = 30 * DAY
_UNSUPPORTED = ("HITLayoutId", "HITLayoutParameters", "AssignmentReviewPolicy", "HITReviewPolicy")


def create_hit_type(state: State, request: Json) -> Json:
    delay = request.get("AutoApprovalDelayInSeconds", _LONGEST_AUTO_APPROVAL)
    hit_type = HitType(
        title=check_length("Title", request["Title"], 128, least=1),
        description=check_length("Description", request["Description"], 2000, least=1),
        keywords=check_length("Keywords", request.get("Keywords", ""), 1000),
        reward=read_amount(request, "Reward"),
        duration=check_range("AssignmentDurationInSeconds", request["AssignmentDurationInSeconds"], 30, YEAR),
        auto_approval=check_range("AutoApprovalDelayInSeconds", delay, 0, _LONGEST_AUTO_APPROVAL),
        requirements=read_requirements(state, request.get("QualificationRequirements", ())),
    )
    return {"HITTypeId": store_type(state, hit_type)}


def create_hit(state: State, request: Json) -> Json:
    return create_hit_with_hit_type(state, request | create_hit_type(state, request))


def create_hit_with_hit_type(state: State, request: Json) -> Json:
    for name in _UNSUPPORTED:
        if request.get(name):
            raise Refusal("UnsupportedOperation", f"This market does not support {name}.")
    hit_id = state.new_id()
    if first := claim_token(state, "hit", request.get("UniqueRequestToken"), hit_id):
        raise Refusal("HitAlreadyExists", f'The HIT with ID "{first}" already exists.')
    usable_type(state, request["HITTypeId"])
    if "Question" not in request:
        raise invalid("A HIT needs a Question.")
    read_page(request["Question"])
    annotation = request.get("RequesterAnnotation")
    check_length("RequesterAnnotation", annotation or "", 255)
    expires = state.now + check_range("LifetimeInSeconds", request["LifetimeInSeconds"], 30, YEAR)
    slots = check_range("MaxAssignments", request.get("MaxAssignments", 1), 1, MOST_SLOTS)
    hit = Hit(0, hit_id, annotation, state.now, request["HITTypeId"], expires, True, slots, slots)
    columns = msgspec.structs.astuple(hit)[1:]
    hit.n = state.run(f"INSERT INTO hits VALUES (NULL{', ?' * len(columns)})", *columns).lastrowid or 0
    state.run("INSERT INTO questions VALUES (?, ?)", hit.n, request["Question"])
    save(state, hit, buying=True)
    return {"HIT": show_hit(state, hit)}


def get_hit(state: State, request: Json) -> Json:
    return {"HIT": show_hit(state, existing_hit(state, request["HITId"]))}


def list_hits(state: State, request: Json) -> Json:
    return _list(state, request, "status != 'Disposed' AND created <= ?", listed_until(state))


def list_reviewable_hits(state: State, request: Json) -> Json:
    where, values = "status = ? AND changed <= ?", [request.get("Status", "Reviewable"), listed_until(state)]
    if "HITTypeId" in request:
        where, values = f"{where} AND type = ?", [*values, request["HITTypeId"]]
    return _list(state, request, where, *values)


def list_hits_for_qualification_type(state: State, request: Json) -> Json:
    types = msgspec.json.encode(types_requiring(state, request["QualificationTypeId"])).decode()
    return _list(state, request, "status != 'Disposed' AND type IN (SELECT value FROM json_each(?))", types)


def create_additional_assignments_for_hit(state: State, request: Json) -> Json:
    hit = existing_hit(state, request["HITId"])
    use_token(state, "extension", request.get("UniqueRequestToken"))
    more = request["NumberOfAdditionalAssignments"]
    check_range("NumberOfAdditionalAssignments", more, 1, MOST_SLOTS - hit.slots)
    if hit.slots < LARGE_HIT_SLOTS <= hit.slots + more:
        raise Refusal(
            "InvalidMaximumAssignmentsIncrease",
            f"A HIT created with fewer than {LARGE_HIT_SLOTS} assignments cannot be extended to that many.",
        )
    hit.slots += more
    hit.free += more
    save(state, hit, buying=True)
    return {}


def update_expiration_for_hit(state: State, request: Json) -> Json:
    hit, when = existing_hit(state, request["HITId"]), request["ExpireAt"]
    if when > state.now:
        use_expiry(state, hit, when)
        if not would_shorten(state, hit, when):
            hit.expires, hit.live = when, True
    elif hit.live:
        hit.expires, hit.live = state.now, False
    save(state, hit, buying=True)
    return {}


def use_expiry(state: State, hit: Hit, when: float) -> None:
    date = datetime.fromtimestamp(max(when, 0), UTC).isoformat()
    use_token(state, "expiry", hit.id + date, code="DuplicateExpiration")


def would_shorten(state: State, hit: Hit, when: float) -> bool:
    return hit.live and state.now < when < hit.expires


def update_hit_review_status(state: State, request: Json) -> Json:
    hit = existing_hit(state, request["HITId"])
    before, after = ("Reviewing", "Reviewable") if request.get("Revert") else ("Reviewable", "Reviewing")
    if hit.status != before:
        raise wrong_hit_state(hit, before)
    hit.status, hit.changed = after, state.now
    save(state, hit)
    return {}


def update_hit_type_of_hit(state: State, request: Json) -> Json:
    hit = existing_hit(state, request["HITId"])
    usable_type(state, request["HITTypeId"])
    hit.type = request["HITTypeId"]
    save(state, hit, buying=True)
    return {}


def delete_hit(state: State, request: Json) -> Json:
    hit = find_hit(state, request["HITId"])
    if hit.status not in ("Reviewable", "Reviewing") or hit.unreviewed:
        raise wrong_hit_state(hit, "Reviewing, Reviewable")
    hit.status, hit.live = "Disposed", False
    save(state, hit)
    return {}


def existing_hit(state: State, hit_id: str) -> Hit:
    hit = find_hit(state, hit_id)
    if hit.status == "Disposed":
        raise no_such_hit(hit_id)
    return hit


def show_hit(state: State, hit: Hit) -> Json:
    hit_type = type_of(state, hit.type)
    shown: Json = {
        "HITId": hit.id,
        "HITTypeId": hit.type,
        "HITGroupId": hit.type,
        "CreationTime": hit.created,
        "Title": hit_type.title,
        "Description": hit_type.description,
        "Question": question_of(state, hit.n),
        "HITStatus": hit.status,
        "MaxAssignments": hit.slots,
        "Reward": format_cents(hit_type.reward),
        "AutoApprovalDelayInSeconds": hit_type.auto_approval,
        "Expiration": hit.expires,
        "AssignmentDurationInSeconds": hit_type.duration,
        "QualificationRequirements": list(map(show_requirement, hit_type.requirements)),
        "HITReviewStatus": "NotReviewed",
        "NumberOfAssignmentsPending": hit.pending,
        "NumberOfAssignmentsAvailable": hit.free,
        "NumberOfAssignmentsCompleted": hit.reviewed,
    }
    if hit_type.keywords:
        shown["Keywords"] = hit_type.keywords
    if hit.annotation is not None:
        shown["RequesterAnnotation"] = hit.annotation
    return shown


def _list(state: State, request: Json, where: str, *values: object) -> Json:
    def show(row: sqlite3.Row) -> Json:
        return show_hit(state, Hit(*row))

    return page(state, request, "HITs", f"SELECT * FROM hits WHERE {where}", values, show)


def wrong_hit_state(hit: Hit, allowed: str) -> Refusal:
    return Refusal(
        "InvalidHITState",
        f"This HIT is currently in the state '{hit.status}'.  "
        f"This operation can be called with a status of: {allowed}",
    )
