"""Every call that the daemon makes to a marketplace, in the daemon's own terms."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from turkseq.base.clock import Clock
from turkseq.mturk.client import unreachable
from turkseq.mturk.errors import AlreadyDone, MarketError, Missing, NoFunds, Refused, Unavailable
from turkseq.mturk.fees import FEES_HEADER, SCHEDULES, Fees
from turkseq.mturk.question import QUESTION_BYTES, QUESTION_BYTES_HEADER

if TYPE_CHECKING:
    from mypy_boto3_mturk import MTurkClient

_HARMLESS_SKEW = 3  # seconds; the Date header holds only whole ones
_STALE_REPLY = 60  # seconds: the machine slept while the reply waited, so its date is old
_THROTTLE_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
_PAGE_PAUSES = (0.5, 2.0, 8.0)
_THROTTLED = {"ThrottlingException", "Throttling", "TooManyRequestsException"}
_BUSINESS_ERRORS = {"RequestError", "ParameterValidationError", "ValidationException"}
_REFUSALS = (
    (NoFunds, re.compile("insufficient ?funds", re.I)),
    (AlreadyDone, re.compile("already ?exists|already been processed|already created|idempotency", re.I)),
    (Missing, re.compile("does ?not ?exist", re.I)),
)
_EXISTING_HIT = re.compile(r'ID "([A-Z0-9]+)"')
_TIMESTAMP = re.compile(r" \(\d+( s)?\)$")

# Linux has a clock that cannot be set and yet runs on while the machine sleeps.
_uptime = partial(time.clock_gettime, time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.time
_BOOT_TIME = time.time() - _uptime()


def _steady_clock() -> float:
    return _BOOT_TIME + _uptime()


@dataclass(frozen=True)
class RemoteHit:
    hit_id: str
    type_id: str
    annotation: str
    status: str
    slots: int
    pending: int
    available: int
    completed: int
    created_at: float
    expires_at: float
    reward: int

    @property
    def closed(self) -> bool:
        """Full or expired, with nobody at work. This is the market's word, so no clock of ours matters."""
        return self.status in ("Reviewable", "Reviewing") and not self.pending

    @property
    def most_submitted(self) -> int:
        """No counter holds submitted work, and `available` may read 0 after expiry: this is a ceiling."""
        return max(self.completed, self.slots - self.pending - self.available)


class Assignment(NamedTuple):
    assignment_id: str
    worker_id: str
    status: str
    seconds: float
    answer: str


def _cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


def _remote(hit: Mapping[str, Any]) -> RemoteHit:
    return RemoteHit(
        hit_id=hit["HITId"],
        type_id=hit["HITTypeId"],
        annotation=hit.get("RequesterAnnotation", ""),
        status=hit["HITStatus"],
        slots=hit["MaxAssignments"],
        pending=hit.get("NumberOfAssignmentsPending", 0),
        available=hit.get("NumberOfAssignmentsAvailable", 0),
        completed=hit.get("NumberOfAssignmentsCompleted", 0),
        created_at=hit["CreationTime"].timestamp(),
        expires_at=hit["Expiration"].timestamp(),
        reward=_cents(hit["Reward"]),
    )


class Gateway:
    def __init__(
        self,
        client: "MTurkClient",
        marketplace: str,
        clock: Clock = _steady_clock,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.client = client
        self.marketplace = marketplace
        self._clock = clock
        self._sleep = sleep
        self._skew = 0.0
        self.calls: Counter[tuple[str, str]] = Counter()  # by operation and outcome
        self.stated_fees: Fees | None = None  # by the latest reply; only our own market says
        self.question_bytes = QUESTION_BYTES  # the most that a HIT holds, by the latest reply too
        self.before_call: Callable[[], None] = lambda: None

    def now(self) -> float:
        """The time on the marketplace, whose clock governs tokens, expiry and the lag of listings."""
        return self._clock() + self._skew

    def set_watch(self) -> None:
        """Make the cheapest call there is. Raises Unavailable when the marketplace as a whole is down."""
        with suppress(Refused):
            self.call("get_account_balance")

    def balance(self) -> int:
        return _cents(self.call("get_account_balance")["AvailableBalance"])

    def hit_type(self, properties: Mapping[str, Any]) -> str:
        """Equal properties give the same id, so this is safe to repeat."""
        return str(self.call("create_hit_type", **properties)["HITTypeId"])

    def qualification_status(self, qualification: str) -> str | None:
        """None when it does not exist."""
        try:
            reply = self.call("get_qualification_type", QualificationTypeId=qualification)
        except Missing:
            return None
        return str(reply["QualificationType"]["QualificationTypeStatus"])

    def activate_qualification(self, qualification: str) -> None:
        self.call(
            "update_qualification_type", QualificationTypeId=qualification, QualificationTypeStatus="Active"
        )

    def create_hit(
        self, type_id: str, question: str, annotation: str, slots: int, lifetime: int, token: str
    ) -> tuple[str, RemoteHit | None]:
        """The new HIT, or the one that this token made before, of which only the id may be left."""
        try:
            reply = self.call(
                "create_hit_with_hit_type",
                HITTypeId=type_id,
                Question=question,
                RequesterAnnotation=annotation,
                MaxAssignments=slots,
                LifetimeInSeconds=lifetime,
                UniqueRequestToken=token,
            )
        except AlreadyDone as error:
            if named := _EXISTING_HIT.search(str(error)):
                return named[1], self.hit(named[1])
            raise
        return reply["HIT"]["HITId"], _remote(reply["HIT"])

    def hit(self, hit_id: str) -> RemoteHit | None:
        try:
            return _remote(self.call("get_hit", HITId=hit_id)["HIT"])
        except Missing:
            return None

    def all_hits(self) -> Iterator[RemoteHit]:
        return map(_remote, self.pages("list_hits", "HITs"))

    def reviewable(self, type_id: str | None = None) -> dict[str, str | None]:
        """Each HIT's annotation by its id. The listing may give ids only."""
        filters = {"HITTypeId": type_id} if type_id else {}
        hits = self.pages("list_reviewable_hits", "HITs", **filters)
        return {hit["HITId"]: hit.get("RequesterAnnotation", "" if "Title" in hit else None) for hit in hits}

    def add_slots(self, hit_id: str, count: int, token: str) -> None:
        self.call(
            "create_additional_assignments_for_hit",
            HITId=hit_id,
            NumberOfAdditionalAssignments=count,
            UniqueRequestToken=token,
        )

    def set_expiry(self, hit_id: str, at: float) -> None:
        self.call("update_expiration_for_hit", HITId=hit_id, ExpireAt=int(at))

    def set_type(self, hit_id: str, type_id: str) -> None:
        self.call("update_hit_type_of_hit", HITId=hit_id, HITTypeId=type_id)

    def set_parked(self, hit_id: str, parked: bool) -> None:
        """A parked HIT is `Reviewing`, which keeps it off the list of reviewable HITs."""
        self.call("update_hit_review_status", HITId=hit_id, Revert=not parked)

    def assignments(self, hit_id: str) -> list[Assignment]:
        """Each once, even if a row shifts between pages."""
        rows = self.pages("list_assignments_for_hit", "Assignments", HITId=hit_id)
        return [
            Assignment(
                row["AssignmentId"],
                row["WorkerId"],
                row["AssignmentStatus"],
                (row["SubmitTime"] - row["AcceptTime"]).total_seconds(),
                row.get("Answer", ""),
            )
            for row in {row["AssignmentId"]: row for row in rows}.values()
        ]

    def approve(self, assignment_id: str) -> bool:
        """Whether the work ends up paid: someone may have approved or rejected it before us."""
        try:
            self.call("approve_assignment", AssignmentId=assignment_id)
        except Refused:
            reply = self.call("get_assignment", AssignmentId=assignment_id)
            status = reply["Assignment"]["AssignmentStatus"]
            if status == "Submitted":
                raise
            return bool(status == "Approved")
        return True

    def notify(self, worker_id: str, subject: str, text: str) -> str | None:
        """Why the message was not sent, if it was not."""
        reply = self.call("notify_workers", WorkerIds=[worker_id], Subject=subject, MessageText=text)
        failures = reply.get("NotifyWorkersFailureStatuses", ())
        return next((each.get("NotifyWorkersFailureMessage") or "it was refused" for each in failures), None)

    def pages(self, operation: str, key: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        """Every row of a listing. Only a missing token ends it: a page may be short or empty."""
        page, followed = self.call(operation, MaxResults=100, **parameters), set()
        yield from page.get(key, ())
        while token := page.get("NextToken"):
            if token in followed:
                raise unreachable(self.marketplace, f"the pages of {operation} go round in a circle")
            followed.add(token)
            page = self._later_page(operation, {**parameters, "NextToken": token})
            yield from page.get(key, ())

    def _later_page(self, operation: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Tried again, or on a shaky marketplace a long listing would never reach its end."""
        for pause in _PAGE_PAUSES:
            with suppress(Unavailable):
                return self.call(operation, MaxResults=100, **parameters)
            self._sleep(pause)
        return self.call(operation, MaxResults=100, **parameters)

    def call(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """One call. Only throttling is retried, since only then is it certain that nothing happened."""
        pauses = iter(_THROTTLE_PAUSES)
        while True:
            self.before_call()
            asked_at = self._clock()
            try:
                reply: dict[str, Any] = getattr(self.client, operation)(**parameters)
            except BotoCoreError as error:
                self.calls[operation, "no reply"] += 1
                raise unreachable(self.marketplace, error) from error
            except ClientError as error:
                self.calls[operation, "error"] += 1
                self._read_date(error.response, asked_at)
                pause = next(pauses, None)
                if pause is None or error.response["Error"].get("Code") not in _THROTTLED:
                    raise self._translate(error) from error
                self._sleep(pause)
            else:
                headers = reply["ResponseMetadata"]["HTTPHeaders"]
                # botocore reads a proxy's page as an empty reply, which would pass for success.
                if "html" in headers.get("content-type", ""):
                    raise unreachable(self.marketplace, "a web page came in place of the API's reply")
                self.calls[operation, "ok"] += 1
                self.stated_fees = SCHEDULES.get(headers.get(FEES_HEADER))
                stated = headers.get(QUESTION_BYTES_HEADER, "")
                self.question_bytes = int(stated) if stated.isdecimal() else QUESTION_BYTES
                self._read_date(reply, asked_at)
                return reply

    def _read_date(self, reply: Mapping[str, Any], asked_at: float) -> None:
        date = reply["ResponseMetadata"]["HTTPHeaders"].get("date")
        if date and self._clock() - asked_at < _STALE_REPLY and (parts := parsedate_tz(date)):
            skew = mktime_tz(parts) - self._clock()
            self._skew = skew if abs(skew) > _HARMLESS_SKEW else 0.0

    def _translate(self, error: ClientError) -> MarketError:
        code = error.response["Error"].get("Code")
        message = _TIMESTAMP.sub("", error.response["Error"].get("Message") or "")
        if code not in _BUSINESS_ERRORS:
            # After its first line, a complaint about a signature repeats the signed headers.
            gist = message.partition("\n")[0][:300]
            return unreachable(self.marketplace, f"{error.operation_name} failed with {code}: {gist}")
        text = f"{error.response.get('TurkErrorCode', '')} {message}"
        kind = next((kind for kind, pattern in _REFUSALS if pattern.search(text)), Refused)
        return kind(f"{error.operation_name}: {message}")
