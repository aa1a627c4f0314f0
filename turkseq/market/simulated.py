"""Workers who answer any choice form in real time, for trying a requester's script against the market.

They know nothing of the items. A hash of the question picks the "true" choice, and most of them give it.
"""

import json
import random
import re
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser

from turkseq.market.errors import Refusal
from turkseq.market.market import Market
from turkseq.market.questions import read_page
from turkseq.mturk.answers import CROWD_FORM_FIELD

TICK_SECONDS = 0.05

_SECONDS_PER_ANSWER = (0.1, 0.5)
_SPAMMER_EVERY = 7
_CATEGORY = re.compile(r"""(["'])(.*?)(?<!\\)\1""")


@dataclass
class _Worker:
    id: str
    care: float  # the chance that they do not simply guess
    ready: float = 0.0
    holding: tuple[str, str] | None = None  # an assignment and its HIT


class SimulatedWorkers:
    def __init__(self, market: Market, count: int, seed: int | None = None) -> None:
        self._market = market
        self._random = random.Random(seed)
        self._workers = [
            _Worker(
                market.register(f"ASIMULATED{number:04}", locale="US"),
                care=0.0 if number % _SPAMMER_EVERY == 0 else self._random.uniform(0.8, 0.98),
            )
            for number in range(1, count + 1)
        ]

    def act(self) -> None:
        """Let everyone who is ready submit what they hold and accept the next HIT."""
        market, now = self._market, self._market.clock()
        for worker in sorted(self._workers, key=lambda worker: worker.ready):
            if worker.ready > now:
                break
            worker.ready = now + self._random.uniform(*_SECONDS_PER_ANSWER)
            held, worker.holding = worker.holding, None
            with suppress(Refusal):  # someone was quicker, or time ran out
                if held:
                    market.submit(worker.id, held[0], self._answer(worker, market.question(held[1])))
                for hit in market.available(worker.id, 1, strictest_first=True):
                    worker.holding = market.accept(worker.id, hit), hit

    def _answer(self, worker: _Worker, question: str) -> dict[str, list[str]]:
        form = _Form()
        form.feed(read_page(question).html or "")
        truth = random.Random(question)
        picks = {}
        for name, choices in form.choices.items():
            true = truth.choice(choices)
            picks[name] = true if self._random.random() < worker.care else self._random.choice(choices)
        if form.crowd:
            answer = {
                name: {"label": pick} if name in form.classifiers else pick for name, pick in picks.items()
            }
            return {CROWD_FORM_FIELD: [json.dumps([answer])]}
        return {name: [pick] for name, pick in picks.items()} or {"simulated": ["no choice was offered"]}


class _Form(HTMLParser):
    """Finds a page's radio groups, menus and crowd classifiers."""

    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, list[str]] = {}
        self.classifiers: set[str] = set()
        self.crowd = False
        self._menu = ""
        self._option_needs_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {key: value or "" for key, value in attrs}
        name, kind = given.get("name", ""), given.get("type", "").lower()
        self.crowd |= tag == "crowd-form"
        self._option_needs_text = tag == "option" and "value" not in given and "disabled" not in given
        if "disabled" in given:
            return
        if tag == "select":
            self._menu = name
        elif tag == "option":
            self._offer(self._menu, given.get("value", ""))
        elif tag == "input" and kind == "radio":
            self._offer(name, given.get("value", "on"))
        elif tag in ("crowd-classifier", "crowd-image-classifier"):
            self.classifiers.add(name)
            for _, category in _CATEGORY.findall(given.get("categories", "")):
                self._offer(name, re.sub(r"\\(.)", r"\1", category))

    def handle_data(self, data: str) -> None:
        if self._option_needs_text:
            self._offer(self._menu, data.strip())
        self._option_needs_text = False

    def _offer(self, name: str, value: str) -> None:
        if name and value:
            self.choices.setdefault(name, []).append(value)
