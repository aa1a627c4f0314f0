"""Shorthand that the browser's tests share."""

import time
from contextlib import ExitStack
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.market.helpers import SPEC, client_for, generated, invite, post
from turkseq.base.clock import VirtualClock
from turkseq.base.settings import Settings
from turkseq.market.hook import attach
from turkseq.market.market import Market
from turkseq.market.server import serving
from turkseq.mturk.answers import read_reply
from turkseq.mturk.question import render_question

AWKWARD = 'AT&T a]]>b "><b>x ${other} \N{CAT}'
_TOUCH = {"has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
PHONE = {"viewport": {"width": 360, "height": 640}, **_TOUCH}
SIDEWAYS = {"viewport": {"width": 740, "height": 340}, **_TOUCH}


def settled(page):
    """Waits until the item on show takes an answer."""
    expect(page.locator(".item-form[aria-busy=false]")).to_be_visible()
    return page


def press(page, key, shown):
    expect(page.locator("#item")).to_have_text(shown)
    settled(page).keyboard.press(key)


def eventually(look, wanted):
    deadline = time.monotonic() + 20
    while look() != wanted and time.monotonic() < deadline:
        time.sleep(0.05)
    assert look() == wanted


def nudge(page):
    """Makes the page ask the server now, as it does when its tab comes to the front."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def serious_faults(page):
    """Once whatever fades in has arrived, since it has less contrast until then."""
    page.evaluate(
        """Promise.allSettled(document.getAnimations()
            .filter((each) => each.effect.getTiming().iterations !== Infinity)
            .map((each) => each.finished))"""
    )
    found = Axe().run(page).response["violations"]
    return [
        (fault["id"], fault["nodes"][0]["target"], fault["nodes"][0]["failureSummary"])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]


class Stage:
    """A market on a virtual clock, whose site can be stopped and started again at the same address."""

    def __init__(self, home):
        self.home, self.clock, self.client = home, VirtualClock(), client_for()
        self.market, self._serving, self._port = Market(None, clock=self.clock), ExitStack(), 0
        attach(self.client, self.market)
        self.start()
        self.link = self.invite("alice")

    def start(self):
        settings = Settings(home=self.home, port=self._port)
        self.url, self.venue = self._serving.enter_context(serving(self.market, settings))
        self._port = urlsplit(self.url).port

    def stop(self):
        self._serving.close()

    def invite(self, name):
        return f"{self.url}/join/{invite(self.market, name)}"

    def post(self, *texts, **changes):
        return [post(self.client, Question=generated(text), **changes) for text in texts]

    def post_items(self, spec, *items, **changes):
        for item in items:
            post(self.client, Question=render_question(spec, item), **changes)

    def stored(self):
        return [each.answer for each in self.market.books().assignments if each.answer]

    def choices(self):
        return [read_reply(answer, SPEC) for answer in self.stored()]

    def labels(self):
        return [choice.problem or SPEC.questions[0].classes[choice.labels[0]] for choice in self.choices()]

    def pending(self):
        return sum(hit.pending for hit in self.market.books().hits)
