"""Workers who fill in any form in real time, for trying a requester's script against the market.

They know nothing of the items. A hash of the question picks the "true" answers, and most give them.
"""

import json
import random
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from html.parser import HTMLParser

from turkseq.jobfile.form import AMAZONS_FIELDS, control_type
from turkseq.jobfile.outline import Element
from turkseq.market.errors import Refusal
from turkseq.market.market import Market
from turkseq.market.questions import read_page
from turkseq.mturk.answers import CROWD_FORM_FIELD
from turkseq.questions.tags import NO_TAG

TICK_SECONDS = 0.05

_SECONDS_PER_ANSWER = (0.1, 0.5)
_SPAMMER_EVERY = 7
_TICKED = 0.3  # of check boxes
_MOST_POINTS = 1000  # of a number's range
_WORDS = "Written by a simulated worker."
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
        fields = {name: [value] for name, value in form.filled.items()}
        for name in form.choices:
            true = form.pick(name, truth)
            fields[name] = true if self._random.random() < worker.care else form.pick(name, self._random)
        if form.crowd:
            return {CROWD_FORM_FIELD: [json.dumps([form.as_widgets(fields)])]}
        return fields or {"simulated": ["no choice was offered"]}


class _Form(HTMLParser):
    """Finds a page's controls, and its crowd widgets."""

    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, list[str]] = {}
        self.filled: dict[str, str] = {}  # hidden fields and text boxes
        self.crowd = False
        self._several: set[str] = set()
        self._classifiers: set[str] = set()
        self._menu = ""
        self._option_needs_text = False

    def pick(self, name: str, draw: random.Random) -> list[str]:
        choices = self.choices[name]
        if name not in self._several:
            return [draw.choice(choices)]
        ticked = [choice for choice in choices if choice != NO_TAG and draw.random() < _TICKED]
        return ticked or [NO_TAG if NO_TAG in choices else draw.choice(choices)]

    def as_widgets(self, fields: dict[str, list[str]]) -> dict[str, object]:
        widgets: dict[str, object] = {}
        for name, values in fields.items():
            key, value = ("labels", values) if name in self._several else ("label", values[0])
            widgets[name] = {key: value} if name in self._classifiers else value
        return widgets

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {key: value or "" for key, value in attrs}
        name, kind = given.get("name", ""), control_type(Element(tag, given, in_form=True))
        self.crowd |= tag == "crowd-form"
        self._option_needs_text = tag == "option" and "value" not in given and "disabled" not in given
        if "disabled" in given or name in AMAZONS_FIELDS or not (name or tag == "option"):
            return
        if kind == "checkbox" or "multiple" in given or tag.endswith("multi-select"):
            self._several.add(name)
        if kind == "select":
            self._menu = name
        elif kind == "option":
            self._offer(self._menu, given.get("value", ""))
        elif kind in ("radio", "checkbox"):
            self._offer(name, given.get("value", "on"))
        elif kind in ("number", "range"):
            self.choices[name] = _points(given)
        elif kind == "classifier":
            self._classifiers.add(name)
            for _, category in _CATEGORY.findall(given.get("categories", "")):
                self._offer(name, re.sub(r"\\(.)", r"\1", category))
        elif kind in ("hidden", "text"):
            self.filled[name] = given.get("value", "") if kind == "hidden" else _WORDS

    def handle_data(self, data: str) -> None:
        if self._option_needs_text:
            self._offer(self._menu, data.strip())
        self._option_needs_text = False

    def _offer(self, name: str, value: str) -> None:
        if name and value:
            self.choices.setdefault(name, []).append(value)


def _points(given: dict[str, str]) -> list[str]:
    try:
        low, high, step = (
            Decimal(given.get(key) or usual) for key, usual in (("min", 0), ("max", 100), ("step", 1))
        )
        points = range(min(int((high - low) / step), _MOST_POINTS) + 1)
    except (ArithmeticError, ValueError):
        return ["0"]
    return [f"{(low + n * step).normalize():f}" for n in points] or ["0"]
