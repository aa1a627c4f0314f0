"""The daemon's step for language models, on the virtual clock, with the threads' work done by hand."""

import sqlite3
from dataclasses import replace
from decimal import Decimal

import pytest

from tests.daemon.crowds import record, spec, tasks_predicted
from tests.llm.endpoint import Endpoint, item_in
from turkseq.base.clock import HOUR
from turkseq.base.database import connect
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm.caller import Caller
from turkseq.llm.journal import FORMATS, Journal
from turkseq.replay.world import SIMULATION, World
from turkseq.store import jobs
from turkseq.store.model_accounts import model_accounts
from turkseq.store.removal import remove_tasks

NO_FEES = replace(SIMULATION, fees="none")


class ModelWorld(World):
    def __init__(self, settings=SIMULATION, items=10, budget=10_000, reward=10, **keys):
        self.endpoint, self.journal = Endpoint(), connect(None, FORMATS)
        super().__init__(settings)
        keys = {"input_price": Decimal(1), "output_price": Decimal(2)} | keys
        self.endpoint.prices = keys["input_price"], keys["output_price"]
        model = LanguageModel(name="small", url="", model="some", **keys)
        self.loaded = self.add(spec(llm=(model,), budget=budget, reward=reward), record(items, [0.97] * 12))

    def restart(self):
        super().restart()
        journal = Journal(self.journal)
        self.daemon.ctx.caller = Caller(transport=self.endpoint, clock=self.clock, journal=journal, spawn=id)

    @property
    def lane(self):
        (lane,) = self.daemon.ctx.caller.lanes.values()
        return lane

    @property
    def account(self):
        return model_accounts(self.store, self.loaded.id)["small"]

    @property
    def now(self):
        return self.job(self.loaded)

    def make_calls(self):
        for lane in self.daemon.ctx.caller.lanes.values():
            while call := lane.start():
                lane.finish(call, lane.send(call))

    def work(self):
        self.make_calls()
        super().work()

    def start_again(self):
        """As cron does."""
        self.daemon.wind_up_calls(0)
        self.restart()

    def steps(self, count):
        assert [error for _ in range(count) for error in self.step()] == []


def test_a_good_model_leaves_people_little_and_is_paid_by_its_usage():
    with ModelWorld(items=100) as world:
        world.run()
        assert sorted(bill.item for bill in world.endpoint.bills) == list(range(100))
        assert (world.account.paid, world.account.answers) == (world.endpoint.billed, 100)
        assert world.now.labels < 100
        assert world.now.committed == world.market.charged() + -(-world.endpoint.billed // 10_000)


def test_people_do_not_wait_for_a_model_that_hangs_and_the_job_does():
    with ModelWorld(items=8) as world:
        world.daemon.cycle()
        call = world.lane.start()
        world.steps(30)
        assert (world.now.labels >= 8, world.now.state) == (True, "active")
        world.lane.finish(call, world.lane.send(call))
        world.run()
        assert world.account.answers


@pytest.mark.parametrize("from_cron", [False, True])
@pytest.mark.parametrize("mishap", ["unreachable", "bad key"])
def test_a_dead_endpoint_costs_nothing_and_the_job_ends(mishap, from_cron):
    with ModelWorld(items=8) as world:
        world.endpoint.mishap = lambda _: mishap
        world.run(world.start_again if from_cron else lambda: None)
        assert (world.now.reason, world.account.spent) == ("complete", 0)
        assert "the model small is not answering" in world.account.trouble


def test_a_model_is_used_again_after_an_outage():
    with ModelWorld(items=20) as world:
        world.crowds.clear()
        world.endpoint.mishap = lambda _: "overloaded"
        world.steps(40)
        assert len(world.endpoint.requests) < 15
        world.endpoint.mishap = lambda _: None
        world.steps(40)
        assert (world.account.answers, world.account.trouble) == (20, None)


@pytest.mark.parametrize("mishap", ["ramble", "timeout", "error"])
@pytest.mark.parametrize(("price", "most_calls"), [(1, 20), (100, 3)])
def test_bad_replies_stop_a_model_until_it_is_resumed(mishap, price, most_calls):
    prices = {"input_price": Decimal(price), "output_price": Decimal(price)}
    with ModelWorld(NO_FEES, items=25, budget=100, reward=0, **prices) as world:
        world.crowds.clear()
        world.endpoint.mishap = lambda _: mishap
        for _ in range(25):
            world.steps(1)
            world.clock.advance(HOUR)
        assert len(world.endpoint.requests) == most_calls
        assert "is called no more" in world.account.trouble
        assert not tasks_predicted(world.store, world.now)
        world.endpoint.mishap = lambda _: None
        jobs.activate(world.store, world.now, world.clock())
        world.steps(2)
        assert (world.account.answers > 0, world.account.trouble) == (True, None)


def test_a_server_that_ignores_the_limit_on_tokens_gets_one_call():
    with ModelWorld(items=8) as world:
        world.endpoint.mishap = lambda _: "ignore the limit"
        world.run()
        assert (len(world.endpoint.bills), world.account.paid) == (1, world.endpoint.billed)
        assert "ignores the limit on tokens" in world.account.trouble


def test_items_that_are_declined_hold_up_no_other():
    with ModelWorld(items=30) as world:
        world.crowds.clear()
        world.endpoint.mishap = lambda request: "too long" if item_in(request) < 25 else None
        for _ in range(4):
            world.steps(1)
            world.start_again()
        assert (world.account.answers, len(world.endpoint.requests)) == (5, 30)


def test_a_crash_writes_off_only_what_was_sent_and_never_buys_it_again():
    with ModelWorld() as world:
        world.daemon.cycle()
        world.lane.send(call := world.lane.start())
        world.restart()
        world.run()
        assert (world.account.written_off, world.account.answers) == (call.most, 9)
        assert len(world.endpoint.bills) == 10


def test_a_full_disk_loses_no_answer():
    with ModelWorld() as world:
        world.daemon.cycle()
        result = world.lane.send(call := world.lane.start())
        world.journal.execute("PRAGMA query_only = ON")
        for attempt in (lambda: world.lane.finish(call, result), world.daemon.cycle):
            with pytest.raises(sqlite3.OperationalError):
                attempt()
        world.journal.execute("PRAGMA query_only = OFF")
        world.run()
        assert (world.account.written_off, world.account.answers) == (0, 10)


@pytest.mark.parametrize("state", ["paused", "stopping"])
def test_a_pause_or_a_stop_withdraws_what_is_not_sent(state):
    with ModelWorld() as world:
        world.daemon.cycle()
        result = world.lane.send(call := world.lane.start())
        jobs.set_state(world.store, world.now, state, "by operator")
        world.daemon.cycle()
        assert world.account.reserved == call.most
        world.lane.finish(call, result)
        world.steps(3)
        assert (world.account.reserved, world.account.answers, len(world.endpoint.bills)) == (0, 1, 1)


def test_a_removed_item_is_not_sent():
    with ModelWorld() as world:
        world.daemon.cycle()
        remove_tasks(world.store, world.now, [3])
        world.run()
        assert {bill.item for bill in world.endpoint.bills} == set(range(10)) - {3}


def test_calls_keep_to_their_number_at_once_and_their_rate():
    with ModelWorld(at_once=3, calls_per_minute=60) as world:
        world.daemon.cycle()
        for _ in range(5):
            world.make_calls()
            world.clock.advance(1)
        assert len(world.endpoint.bills) == 5
        started = []
        for _ in range(5):
            started.append(bool(world.lane.start()))
            world.clock.advance(1)
        assert started == [True, True, True, False, False]


def test_the_hourly_limit_covers_calls():
    settings = replace(SIMULATION, max_spend_per_hour=5)
    with ModelWorld(settings, items=60, input_price=Decimal(20), output_price=Decimal(20)) as world:
        world.steps(30)
        assert 0 < world.endpoint.billed <= 50_000
        world.clock.advance(2 * HOUR)
        world.steps(30)
        assert 50_000 < world.endpoint.billed <= 100_000


def test_a_model_stops_at_the_budget_and_unpaid_people_finish():
    prices = {"input_price": Decimal(20), "output_price": Decimal(20)}
    with ModelWorld(NO_FEES, items=16, budget=4, reward=0, **prices) as world:
        world.run(world.start_again)
        assert 10_000 < world.endpoint.billed <= 40_000
        assert world.now.reason == "complete"
