"""A stateful stand-in for the Prolific endpoints that turkseq calls, after the published contract.

It shares no code with the client, and keeps the awkward parts: a page past the end is a 404, a published
study is frozen, places only rise, an approval can fail, and paying a bonus twice pays it twice.
"""

import json
import math
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from urllib3.exceptions import NewConnectionError, ReadTimeoutError
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

TOKEN = "stub-token-8c1f0d"
PROJECT, WORKSPACE = "a" * 24, "b" * 24

_REQUIRED = {"name", "description", "external_study_url", "prolific_id_option", "reward"}
_REQUIRED |= {"total_available_places", "estimated_completion_time"}
_HOLDING = ("ACTIVE", "AWAITING REVIEW", "APPROVED")
_TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "STOPPED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "STOPPED",
}
_BONUS_DELAY = 120
_AUTO_APPROVAL = 21 * 86400


def with_fees(cents):
    """A third in fees, and a fifth of that in VAT."""
    fee = round(cents / 3)
    return cents + fee + round(fee / 5)


class Error(Exception):
    def __init__(self, status, detail):
        self.status, self.detail = status, detail


def require(condition, detail, status=400):
    if not condition:
        raise Error(status, detail)


@dataclass
class Study:
    id: str
    fields: dict
    mode: str = "UNPUBLISHED"
    submissions: list = field(default_factory=list)

    @property
    def places(self):
        return self.fields["total_available_places"]

    def count(self, *statuses):
        return sum(each.status in statuses for each in self.submissions)

    @property
    def free(self):
        return self.places - self.count(*_HOLDING)

    @property
    def status(self):
        """A full study ends by itself, and starts again when one of its places comes free."""
        full = self.mode == "ACTIVE" and not self.free and not self.count("ACTIVE")
        if full or self.mode == "STOPPED":
            return "AWAITING REVIEW" if self.count("AWAITING REVIEW") else "COMPLETED"
        return self.mode


@dataclass
class Submission:
    id: str
    study: Study = field(repr=False)
    participant: str
    started: float
    status: str = "ACTIVE"
    completed: float | None = None
    return_requests: int = 0
    bonuses: list = field(default_factory=list)  # (when it shows, cents)

    @property
    def link(self):
        url = self.study.fields["external_study_url"]
        for name, value in (
            ("PROLIFIC_PID", self.participant),
            ("STUDY_ID", self.study.id),
            ("SESSION_ID", self.id),
        ):
            url = url.replace("{{%" + name + "%}}", value)
        return url


class Stub:
    def __init__(self, clock, balance=10**7, currency="USD", page_limit=100):
        self.clock, self.deposited, self.currency, self.page_limit = clock, balance, currency, page_limit
        self.studies, self.submissions, self.groups, self._quotes = {}, {}, {}, {}
        self.calls = []  # the name of each handler that was asked for
        self.mishap = lambda name: None  # or a status, "unreachable" or "reply lost"
        self.bonus_charges = self._ids = 0
        self.lock = threading.RLock()

    @property
    def study(self):
        (only,) = self.studies.values()
        return only

    @property
    def charged(self):
        rewards = (s.count("APPROVED") * with_fees(s.fields["reward"]) for s in self.studies.values())
        return sum(rewards) + self.bonus_charges

    @property
    def locked(self):
        """What the places that are open, or taken and not yet paid, would cost."""
        return sum(
            (s.count("ACTIVE", "AWAITING REVIEW") + s.free * (s.mode in ("ACTIVE", "PAUSED")))
            * with_fees(s.fields["reward"])
            for s in self.studies.values()
        )

    # Participants

    def take(self, participant):
        """A submission, or None when no study has a place for them."""
        with self.lock:
            self.pass_time()
            for study in self.studies.values():
                own = [each.status for each in study.submissions if each.participant == participant]
                most = study.fields.get("submissions_config", {}).get("max_submissions_per_participant", 1)
                allowed = len(own) < most and "ACTIVE" not in own and participant not in self.blocked(study)
                if study.status == "ACTIVE" and study.free > 0 and allowed:
                    submission = Submission(self._new_id(), study, participant, self.clock())
                    study.submissions.append(submission)
                    self.submissions[submission.id] = submission
                    return submission
            return None

    def blocked(self, study):
        lists = [
            f for f in study.fields.get("filters", ()) if f["filter_id"] == "participant_group_blocklist"
        ]
        return {p for f in lists for group in f["selected_values"] for p in self.groups[group]["members"]}

    def complete(self, submission):
        """Any code will do, or none."""
        self.pass_time()
        if submission.status == "ACTIVE":
            submission.status, submission.completed = "AWAITING REVIEW", self.clock()

    def give_up(self, submission):
        if submission.status in ("ACTIVE", "AWAITING REVIEW"):
            submission.status = "RETURNED"

    def pass_time(self):
        for each in self.submissions.values():
            limit = 60 * each.study.fields["maximum_allowed_time"]
            if each.status == "ACTIVE" and self.clock() > each.started + limit:
                each.status = "TIMED-OUT"
            elif each.status == "AWAITING REVIEW" and self.clock() > each.completed + _AUTO_APPROVAL:
                each.status = "APPROVED"

    # The wire

    def request(self, method, url, body, headers, **_):
        """In place of the client's connection pool."""
        parts = urlsplit(url)
        with self.lock:
            self.pass_time()
            name, ids = _route(method, parts.path)
            self.calls.append(name)
            mishap = self.mishap(name)
            if mishap == "unreachable":
                raise NewConnectionError(None, "refused")
            try:
                require(not isinstance(mishap, int), "Try again later.", mishap)
                require(headers.get("Authorization") == f"Token {TOKEN}", "Invalid token.", 401)
                require(name, "Not found.", 404)
                status, reply = getattr(self, name)(
                    json.loads(body) if body else dict(parse_qsl(parts.query)), *ids
                )
            except Error as error:
                status, reply = error.status, {"error": {"status": error.status, "detail": error.detail}}
            if mishap == "reply lost":
                raise ReadTimeoutError(None, url, "timed out")
            return SimpleNamespace(status=status, data=json.dumps(reply).encode())

    @contextmanager
    def serving(self):
        """Yields the API's address on loopback."""

        class Quiet(WSGIRequestHandler):
            def log(self, *_):
                pass

        @Request.application
        def app(request):
            try:
                reply = self.request(request.method, request.url, request.get_data(), request.headers)
            except (NewConnectionError, ReadTimeoutError):
                return Response("Gateway timeout", 504)
            return Response(reply.data, reply.status, content_type="application/json")

        server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.port}/api/v1"
        finally:
            server.shutdown()
            thread.join()

    # Endpoints

    def me(self, _):
        return 200, {"id": "c" * 24, "email": "requester@example.org"}

    def project(self, _, project):
        require(project == PROJECT, "Not found.", 404)
        return 200, {"id": PROJECT, "workspace": WORKSPACE}

    def balance(self, _, workspace):
        require(workspace == WORKSPACE, "Not found.", 404)
        total = self.deposited - self.charged
        return 200, {
            "currency_code": self.currency,
            "total_balance": total,
            "available_balance": total - self.locked,
        }

    def calculate(self, body):
        return 200, {"total_cost": float(with_fees(body["reward"]) * body["total_available_places"])}

    def list_groups(self, query):
        require(query.get("workspace_id") == WORKSPACE, "Name a workspace.")
        return self._page([{"id": id_, "name": group["name"]} for id_, group in self.groups.items()], query)

    def create_group(self, body):
        require(body.get("workspace_id") == WORKSPACE, "Name a workspace.")
        self.groups[id_ := self._new_id()] = {"name": body["name"], "members": set()}
        return 201, {"id": id_, "name": body["name"]}

    def add_members(self, body, group):
        _find(self.groups, group)["members"].update(body["participant_ids"])
        return 200, {"results": []}

    def list_studies(self, query, project):
        return self._page([_show(s) for s in self.studies.values() if s.fields["project"] == project], query)

    def create_study(self, body):
        require(body.keys() >= _REQUIRED, {name: ["Required."] for name in _REQUIRED - body.keys()})
        require(not {"completion_code", "eligibility_requirements"} & body.keys(), "That field is retired.")
        minutes = body["estimated_completion_time"]
        require(body["maximum_allowed_time"] >= 2 + 2 * minutes + 2 * math.sqrt(minutes), "Too little time.")
        require(body["reward"] * 60 / minutes >= {"USD": 800, "GBP": 600}[self.currency], "Too little pay.")
        require(body["total_available_places"] >= 1, "Too few places.")
        study = Study(self._new_id(), body)
        self.blocked(study)  # fails on a group that does not exist
        self.studies[study.id] = study
        return 201, _show(study)

    def get_study(self, _, study):
        return 200, _show(_find(self.studies, study))

    def study_cost(self, _, study):
        submissions = _find(self.studies, study).submissions
        paid = sum(cents for each in submissions for at, cents in each.bonuses if at <= self.clock())
        return 200, {"bonuses": {"rewards": {"amount": float(paid), "currency": self.currency}}}

    def update_study(self, body, study):
        study = _find(self.studies, study)
        if study.mode != "UNPUBLISHED":
            require(
                body.keys() <= {"internal_name", "total_available_places", "submissions_config"}, "Frozen."
            )
            more = body.get("total_available_places", study.places) - study.places
            require(more >= 0, "Places can only be increased.")
            if more:
                self._afford(study, more + study.free * (study.mode == "STOPPED"))
                study.mode = study.mode.replace("STOPPED", "ACTIVE")
        study.fields |= body
        return 200, _show(study)

    def transition_study(self, body, study):
        study = _find(self.studies, study)
        mode = _TRANSITIONS.get((study.status, body["action"]))
        require(mode, f"A study that is {study.status} cannot {body['action']}.")
        if body["action"] == "PUBLISH":
            self._afford(study, study.places)
        study.mode = mode
        return 200, _show(study)

    def list_submissions(self, query):
        submissions = _find(self.studies, query["study"]).submissions
        order = -1 if query.get("ordering") == "-started_at" else 1
        return self._page(
            [_row(each) | {"participant_id": each.participant} for each in submissions[::order]], query
        )

    def get_submission(self, _, submission):
        found = _find(self.submissions, submission)
        shown = [cents for at, cents in found.bonuses if at <= self.clock()]
        return 200, _row(found) | {
            "participant": found.participant,
            "study_id": found.study.id,
            "bonus_payments": shown,
        }

    def transition_submission(self, body, submission):
        found = _find(self.submissions, submission)
        status = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]
        require(found.status in ("AWAITING REVIEW", status), f"The submission is {found.status}.")
        if status == "REJECTED":
            require(len(body["message"]) >= 100 and body["rejection_category"], "Explain the rejection.")
        found.status = status
        return 200, _row(found)

    def request_return(self, body, submission):
        require(body["request_return_reasons"], "Give a reason.")
        (found := _find(self.submissions, submission)).return_requests += 1
        return 200, _row(found)

    def quote_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        amounts = [(_find(self.submissions, id_), int(Decimal(amount) * 100)) for id_, amount in lines]
        require(all(each.study.id == body["study_id"] for each, _ in amounts), "Not of this study.")
        self._quotes[id_ := self._new_id()] = amounts
        total = sum(cents for _, cents in amounts)
        return 201, {"id": id_, "amount": float(total), "total_amount": float(with_fees(total))}

    def pay_bonuses(self, _, quote):
        amounts = _find(self._quotes, quote)
        cost = with_fees(sum(cents for _, cents in amounts))
        require(cost <= self.deposited - self.charged - self.locked, "Insufficient funds.")
        self.bonus_charges += cost
        for submission, cents in amounts:
            submission.bonuses.append((self.clock() + _BONUS_DELAY, cents))
        return 202, "The bonuses will be paid shortly."

    def _afford(self, study, places):
        free = self.deposited - self.charged - self.locked
        require(places * with_fees(study.fields["reward"]) <= free, "Insufficient funds.")

    def _page(self, rows, query):
        number, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), self.page_limit)
        require(number == 1 or (number - 1) * size < len(rows), "Invalid page.", 404)
        href = f"https://elsewhere.invalid/?page={number + 1}" if number * size < len(rows) else None
        return 200, {"results": rows[(number - 1) * size : number * size], "_links": {"next": {"href": href}}}

    def _new_id(self):
        self._ids += 1
        return f"{self._ids:024x}"


_ROUTES = {
    "GET users/me": "me",
    "GET projects/ID": "project",
    "GET workspaces/ID/balance": "balance",
    "POST study-cost-calculator": "calculate",
    "GET participant-groups": "list_groups",
    "POST participant-groups": "create_group",
    "POST participant-groups/ID/participants": "add_members",
    "GET projects/ID/studies": "list_studies",
    "POST studies": "create_study",
    "GET studies/ID": "get_study",
    "GET studies/ID/cost": "study_cost",
    "PATCH studies/ID": "update_study",
    "POST studies/ID/transition": "transition_study",
    "GET submissions": "list_submissions",
    "GET submissions/ID": "get_submission",
    "POST submissions/ID/transition": "transition_submission",
    "POST submissions/ID/request-return": "request_return",
    "POST submissions/bonus-payments": "quote_bonuses",
    "POST bulk-bonus-payments/ID/pay": "pay_bonuses",
}
WRITES = {name for route, name in _ROUTES.items() if not route.startswith("GET")} - {"calculate"}


def _route(method, path):
    match = re.fullmatch("/api/v1/(.*)/", path)
    route = f"{method} {re.sub('[0-9a-f]{24}', 'ID', match[1])}" if match else None
    return _ROUTES.get(route), re.findall("[0-9a-f]{24}", path)


def _find(table, key):
    require(key in table, "Not found.", 404)
    return table[key]


def _time(at):
    return at and datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _show(study):
    return study.fields | {"id": study.id, "status": study.status}


def _row(submission):
    return {
        "id": submission.id,
        "status": submission.status,
        "started_at": _time(submission.started),
        "completed_at": _time(submission.completed),
        "return_requested": _time(submission.started) if submission.return_requests else None,
    }
