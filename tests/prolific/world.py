"""The real daemon, site and Prolific client, with the stub and simulated participants, on a virtual clock."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tests.daemon.crowds import spec
from tests.prolific.stub import PROJECT, TOKEN, Stub
from turkseq.jobfile.prolific import Terms
from turkseq.market.keys import KeyPair
from turkseq.market.site.app import create_app
from turkseq.market.site.attendance import Attendance
from turkseq.market.site.labelling_flow import Answer, LabellingFlow, Visit
from turkseq.market.site.pages import COOKIE
from turkseq.market.site.passes import Passes
from turkseq.market.study_registry import StudyRegistry
from turkseq.prolific.arrival import arrival_routes
from turkseq.prolific.bonuses import BonusPayer
from turkseq.prolific.client import Client
from turkseq.prolific.recruiter import Link
from turkseq.prolific.study import confirm, quote
from turkseq.replay.world import SIMULATION, World, numbered_items
from turkseq.store import prolific as rows
from turkseq.store.loading import add_job

SETTINGS = replace(
    SIMULATION,
    fees="none",
    poll_seconds=15,
    public_url="http://localhost",
    prolific_url="http://127.0.0.1:9/api/v1",  # never dialled: the stub stands in for the connection
    prolific_token=TOKEN,
)
PLACE = 280  # what a sitting that pays 2.00 costs on the stub


def recruited(places=100, *, items=10, at_once=3, sittings_each=5, **changes):
    """A job with a budget of so many places."""
    terms = Terms(
        project=PROJECT, pay=200, items=items, minutes=10, at_once=at_once, sittings_each=sittings_each
    )
    return spec(reward=0, budget=places * PLACE, prolific=terms, **changes)


def once_each(*args, **changes):
    return recruited(*args, **{"policy": "fixed", "overlap": 1} | changes)


@dataclass
class Participant:
    """Even items are cats."""

    accuracy: float = 1.0
    pace: int = 4  # labels in a tick
    quits_after: int | None = None  # labels
    then: Literal["returns", "vanishes", "submits"] = "returns"
    id: str = ""
    submission: object = None
    token: str | None = None
    given: int = 0  # in this sitting


class Recruited:
    """To be mixed into a World."""

    @cached_property
    def stub(self):
        return Stub(self.clock)

    @cached_property
    def link(self):
        client = Client(self.settings)
        client.http = self.stub
        return Link(client, StudyRegistry(self.market))

    @cached_property
    def flow(self):
        return LabellingFlow(self.market, Attendance(self.market), Passes("secret"))

    @cached_property
    def site(self):
        routes, keys = arrival_routes(*self.link), KeyPair("id", "secret")
        return create_app(
            self.market, self.flow.attendance, keys=keys, media=Path("media"), blueprints=[routes]
        )

    def __init__(self, *args, **more):
        self.people, self.labels_given, self._whim = [], {}, random.Random(1)
        super().__init__(*args, **more)

    def restart(self):
        super().restart()
        self.daemon.ctx.venue, self.daemon.ctx.prolific = self.flow.attendance, self.link

    def load(self, spec, n_tasks, *people, confirmed=True, items=None):
        job = add_job(self.store, spec, items or numbered_items(n_tasks), self.clock())
        self.invite(*people)
        if confirmed:
            self.confirm(job)
        return job

    def confirm(self, job):
        confirm(self.store, job, quote(self.link.client, self.settings, job))

    def invite(self, *people):
        for person in people:
            person.id = f"{self._whim.getrandbits(96):024x}"
            self.people.append(person)

    def payer(self, job):
        return BonusPayer(
            self.store, self.link.client, self.job(job), rows.study_of(self.store, job.id), self.clock
        )

    def work(self):
        super().work()
        self.flow.attendance.forget_the_absent()
        for person in self._whim.sample(self.people, len(self.people)):
            self.act(person)

    def act(self, person):
        if person.submission is None:
            person.submission, person.token, person.given = self.stub.take(person.id), None, 0
        if person.submission and not person.token:
            self._arrive(person)
        if person.token:
            self._label(person)

    def _arrive(self, person):
        browser = self.site.test_client()
        status = browser.get(person.submission.link).status_code
        if status == 303:
            browser.post("/sitting", data={"consent": "yes"})
            person.token = browser.get_cookie(COOKIE).value
        elif status != 503:
            self._leave(person, "returns")

    def _label(self, person):
        tab = person.submission.id
        reply = self.flow.serve(person.token, Visit(tab))
        for _ in range(person.pace):
            if not reply["items"] or person.given == person.quits_after:
                break
            item = reply["items"][0]
            answer = Answer(item["assignment"], self.fill_in(person, item, self._whim))
            reply = self.flow.serve(person.token, Visit(tab, answer))
            person.given = self.labels_given[tab] = person.given + 1
        if reply["over"]:
            browser = self.site.test_client()
            browser.set_cookie(COOKIE, person.token)
            self._leave(person, "submits" if "completion code" in browser.get("/sitting").text else "returns")
        elif person.given == person.quits_after:
            self._leave(person, person.then)
            self.people.remove(person)

    def fill_in(self, person, item, whim):
        number = int(item["fields"][0]["value"].split()[1])
        return {"label": [("cat", "dog")[(number + (whim.random() >= person.accuracy)) % 2]]}

    def _leave(self, person, how):
        if person.token:
            self.flow.leave(person.token, person.submission.id, ())
        if how == "submits":
            self.stub.complete(person.submission)
        elif how == "returns":
            self.stub.give_up(person.submission)
        person.submission = person.token = None


class ProlificWorld(Recruited, World):
    def __init__(self, settings=SETTINGS, **more):
        super().__init__(settings, **more)

    def steps(self, count):
        return [error for _ in range(count) for error in self.step()]

    def until(self, condition, most=400):
        for _ in range(most):
            if condition():
                return
            assert self.step() == []
        raise AssertionError("it never happened")

    def finish(self, job, most=400):
        self.until(lambda: self.daemon.all_done, most)
        job = self.job(job)
        assert (job.state, job.reserved, job.slots) == ("done", 0, 0)
        assert (self.stub.locked, job.paid) == (0, self.stub.charged)
        return job
