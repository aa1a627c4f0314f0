"""The crash simulation with language models behind a faulty endpoint, whose calls outlast cycles."""

import json
import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import msgspec
import numpy as np

from tests.daemon.crowds import fixed
from tests.llm.endpoint import BILLED, FREE, Endpoint
from tests.simulation.audit import Audit, stem
from tests.simulation.editing import EditedSimulation
from tests.simulation.plot import Plot, draw_plot
from tests.simulation.simulation import quickly_made
from turkseq.base.database import connect
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.caller import Caller
from turkseq.llm.journal import FORMATS, Journal
from turkseq.store.jobs import all_jobs
from turkseq.store.model_accounts import model_accounts
from turkseq.store.predictions import load_predictions

MODEL_EDITS = ("change_a_price", "change_a_model", "drop_a_model")

# A call costs from nothing to about two cents, and reserves several times that.
_PRICES = (("0", "0"), ("0.15", "0.6"), ("3", "15"), ("20", "40"), ("100", "100"))
_CENT = 10_000
_ANSWERS = (None, "no usage")
_HEARD_WITH_USAGE = (None, "ramble", "refuse", "cut off")


def _model(rng, job_name, name):
    cheap, dear = map(Decimal, rng.choice(_PRICES))
    return LanguageModel(
        name=name,
        url=f"http://127.0.0.1/{job_name}/{name}",
        model="first",
        input_price=cheap,
        output_price=dear,
        max_output_tokens=rng.choice((20, 512)),
        at_once=rng.choice((1, 4)),
        calls_per_minute=rng.choice((None, None, 2)),
    )


class ModelAudit(Audit):
    """Adds the endpoint's bills to the market's."""

    def __init__(self, world):
        super().__init__(world)
        self._world = world

    def _bills(self, job):
        return [bill for bill in self._world.endpoint.bills if self._world.tag_at(bill.url) == job.tag]

    def _billed_for_models(self, job):
        return -(-sum(bill.cost for bill in self._bills(job)) // _CENT)

    def check_the_end(self):
        made = (
            bill for bill in self._world.endpoint.bills if bill.cost and bill.mishap != "error after work"
        )
        bought = Counter((b.url, b.request["model"], json.dumps(b.request["messages"])) for b in made)
        assert max(bought.values(), default=0) <= 1, f"bought twice: {bought.most_common(1)}"
        for job in all_jobs(self._store):
            self._check_accounts(job)
            self._check_predictions(job)
        super().check_the_end()

    def _check_accounts(self, job):
        accounts, bills = model_accounts(self._store, job.id).values(), self._bills(job)
        paid, spent = sum(each.paid for each in accounts), sum(each.spent for each in accounts)
        heard = [bill for bill in bills if id(bill) in self._world.heard]
        assert not any(each.reserved for each in accounts), f"unsettled: {accounts}"
        assert spent >= sum(bill.cost for bill in bills), "the endpoint charged more than is counted"
        assert self._booked_for_models(job) == -(-spent // _CENT), "the ledger differs from the accounts"
        if not any(bill.mishap == "no usage" for bill in heard):
            assert paid == sum(b.cost for b in heard if b.mishap in _HEARD_WITH_USAGE), "wrong price"

    def _check_predictions(self, job):
        stored = load_predictions(self._store, job)[0]
        for model in job.spec.llm:
            rows = stored.pop(model.name, np.zeros((0, 1)))
            said = {task: rows[task].argmax() for task in np.flatnonzero(~np.isnan(rows[:, 0]))}
            own = (b for b in self._bills(job) if b.url.startswith(model.url) and id(b) in self._world.heard)
            given = {b.item for b in own if b.mishap in _ANSWERS and b.request["model"] == model.model}
            assert said.keys() <= given, "an answer that no model gave"
            assert said.keys() == given or self.edits[job.tag] or self._world.removed_items, "lost answer"
            for task, place in said.items():
                assert stem(job.spec.questions[0].options[place]) == ("cat", "dog")[task % 2], (
                    "misfiled answer"
                )
        assert not stored, "the answers of a model that is gone"


class ModelSimulation(EditedSimulation):
    auditor = ModelAudit

    @classmethod
    def of(cls, seed):
        rng = random.Random(f"models {seed}")
        plot = draw_plot(seed)
        if rng.random() < 0.5:
            plot = cls.with_edits(replace(plot, events=plot.events + MODEL_EDITS))
        jobs = []
        for spec, n_tasks in plot.jobs:
            llm = tuple(_model(rng, spec.name, name) for name in ("small", "large")[: rng.randint(1, 2)])
            jobs.append((msgspec.structs.replace(spec, llm=llm), n_tasks))
        return cls(replace(plot, jobs=jobs))

    def __init__(self, plot):
        rng = self._whims = random.Random(f"endpoint {plot.seed}")
        self.endpoint, self.heard, self.removed_items = Endpoint(), set(), False
        self.endpoint.mishap = self._mishap_of_a_call
        self.endpoint.refuses = {option for option in ("max_tokens", "logprobs") if rng.random() < 0.2}
        self._mishaps = rng.sample(FREE + BILLED, rng.randint(1, 6))
        self._mishap_chance = rng.choice((0, 0.1, 0.5, 1))
        self._never_mends = rng.random() < 0.15
        with quickly_made():
            self._journal = connect(None, FORMATS)
        super().__init__(plot)

    def new_caller(self):
        self._under_way = []  # their replies go to a process that is gone
        return Caller(
            transport=self.endpoint,
            clock=lambda: self.clock() + self._clock_error,
            journal=Journal(self._journal),
            spawn=lambda work: None,
        )

    def tag_at(self, url):
        return self._tags.get(url.split("/")[3])

    def interlude(self):
        if not self._dead and self._whims.random() < 0.2:
            self._run_threads(0.5)
        super().interlude()

    def work(self):
        super().work()
        for _ in range(self._whims.randint(1, 4)):
            self._run_threads(0.6 if self.troubled else 1)
            self.wait(self._whims.choice((0, 1, 30)))
        self.books.check_the_money()

    def _run_threads(self, chance_to_finish):
        for lane in list(self.daemon.ctx.caller.lanes.values()):
            while call := lane.start():
                self.endpoint.prices, bills = (
                    (call.model.input_price, call.model.output_price),
                    self.endpoint.bills,
                )
                earlier, result = len(bills), lane.send(call)
                self.tell("call to a model")
                self.tell((call.subject.model, call.task, result))
                self._under_way.append((lane, call, result, bills[earlier:]))
        calls, self._under_way = self._under_way, []
        for lane, call, result, bills in calls:
            if self._whims.random() < chance_to_finish:
                lane.finish(call, result)
                self.heard.update(map(id, bills))
            else:
                self._under_way.append((lane, call, result, bills))

    def _mishap_of_a_call(self, request):
        if (self.troubled or self._never_mends) and self._whims.random() < self._mishap_chance:
            return self._whims.choice(self._mishaps)
        return None

    def remove_an_item(self):
        self.removed_items = True
        super().remove_an_item()

    def _edit_a_model(self, **changes):
        if (job := self._some_job()).spec.llm:
            first, *others = job.spec.llm
            self._edit(job, llm=(*others, msgspec.structs.replace(first, **changes)), reworded=False)

    def change_a_price(self):
        cheap, dear = map(Decimal, self.rng.choice(_PRICES))
        self._edit_a_model(input_price=cheap, output_price=dear)

    def change_a_model(self):
        self._edit_a_model(model=self.rng.choice(("first", "second")))

    def drop_a_model(self):
        self._edit(job := self._some_job(), llm=job.spec.llm[1:], reworded=False)


def a_dear_model_that_times_out(budget):
    """On its first call."""
    model = LanguageModel(
        name="dear", url="http://127.0.0.1/pets/dear", model="first", input_price=Decimal(30)
    )
    simulation = ModelSimulation(Plot(jobs=[(fixed(1, budget=budget, llm=(model,)), 2)], troubled_cycles=2))
    endpoint = simulation.endpoint
    endpoint.mishap, endpoint.refuses = lambda _: None if endpoint.requests else "timeout", set()
    return simulation
