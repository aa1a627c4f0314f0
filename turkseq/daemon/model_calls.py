"""One job's step for language models: choose the calls worth their price, reserve, and queue them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from turkseq.base.money import MILLIONTHS_IN_A_CENT
from turkseq.base.predictors import has_prediction
from turkseq.daemon import spending
from turkseq.daemon.context import Context
from turkseq.daemon.planning.ending import forced_halt
from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.daemon.view import CODE
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.jobfile.llm import LanguageModel
from turkseq.llm import books
from turkseq.llm.health import Health
from turkseq.llm.journal import Subject, may_repeat
from turkseq.llm.lane import Call
from turkseq.llm.outcomes import Answer
from turkseq.llm.prompt import Prompt
from turkseq.llm.subjects import basis_of, spell_of
from turkseq.policy.calls import Calls, Source
from turkseq.store.backups import is_behind
from turkseq.store.jobs import Job, job_by_id
from turkseq.store.model_accounts import ModelAccount, millionths_left, model_accounts, save_account
from turkseq.store.states import REMOVED
from turkseq.store.tasks import task_at

_UNPAID_LABEL = 10  # cents at which a colleague's time is weighed against a call
_NONE = np.zeros(0, np.int64)


@dataclass
class _Model:
    """What is known of a model while its job's terms stand."""

    terms: LanguageModel
    health: Health
    closed: BoolArray  # the tasks for which the journal allows no other call
    needs: int = 0  # millionths, if the budget did not cover its next call


class ModelCalls:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._models: list[_Model] = []
        self._basis: object = None
        self._started_at = ctx.caller.clock()
        self._recalled: dict[str, list[int]] = {}  # tasks whose answers the snapshot does not have yet

    def step(self, snapshot: Snapshot, *, buy: bool) -> Snapshot:
        """Returns it with what planning must know of the calls."""
        if not snapshot.job.spec.llm or snapshot.job.state != "active":
            return snapshot
        self._recalled = {}
        calls = self.wanted(snapshot)
        buy = buy and not forced_halt(snapshot)
        while buy and self._order_all(snapshot, calls):
            calls = self.wanted(snapshot)
        if buy and self._probe(snapshot):
            snapshot = replace(snapshot, models_due=True)
        wanted = {name for name, tasks in calls.tasks.items() if len(tasks)}
        busy = [each for each in self._up() if each.terms.name in wanted or self._in_hand(snapshot.job, each)]
        if not busy:
            return snapshot
        delivering = all(map(self._is_worth_waiting_for, busy))
        return replace(snapshot, models_due=True, awaited=calls.awaited if delivering else None)

    def wanted(self, snapshot: Snapshot) -> Calls:
        """Nothing is stored or sent."""
        self._follow(snapshot.job)
        return self._worth_making(snapshot, self._working(snapshot.job))

    def price(self, snapshot: Snapshot, name: str) -> float:
        """Of one call, in millionths. Until the model has replied, it goes by the first item."""
        (model,) = (model for model in self._models if model.terms.name == name)
        if model.health.typical_cost is not None:
            return model.health.typical_cost
        first = task_at(self._ctx.store, snapshot.job.id, int((snapshot.stops != CODE[REMOVED]).argmax()))
        return Prompt.of(snapshot.job.spec, first.item.fields, first.digest).usual_cost(model.terms)

    def _follow(self, job: Job) -> None:
        spells = [spell_of(job, model) for model in job.spec.llm]
        if (basis := (spells, job.version, job.rewrites, job.n_tasks)) != self._basis:
            self._basis = basis
            self._models = [
                _Model(m, Health(spell=""), np.zeros(job.n_tasks, np.bool_)) for m in job.spec.llm
            ]
        accounts = model_accounts(self._ctx.store, job.id)
        for model, spell in zip(self._models, spells, strict=True):
            model.health = books.health_in(accounts.get(model.terms.name), spell)

    def _is_down(self, model: _Model) -> bool:
        return model.health.is_down(self._ctx.caller.clock(), self._ctx.timing.patience)

    def _is_worth_waiting_for(self, model: _Model) -> bool:
        """People's orders wait only for a model that is seen to be at work, or has only just been asked."""
        is_new = abs(self._ctx.caller.clock() - self._started_at) < self._ctx.timing.head_start
        return model.health.is_delivering or (is_new and not model.health.failures)

    def _up(self) -> list[_Model]:
        return [model for model in self._models if not model.health.stopped and not self._is_down(model)]

    def _working(self, job: Job) -> list[_Model]:
        left = millionths_left(self._ctx.store, job_by_id(self._ctx.store, job.id))
        return [model for model in self._up() if model.needs <= left]

    def _in_hand(self, job: Job, model: _Model) -> list[int]:
        lane = self._ctx.caller.lanes.get((job.tag, model.terms.name))
        return (lane.tasks if lane else []) + self._recalled.get(model.terms.name, [])

    def _any_in_hand(self, job: Job) -> bool:
        return any(self._in_hand(job, model) for model in self._up())

    def _worth_making(self, snapshot: Snapshot, models: Iterable[_Model]) -> Calls:
        ctx, job, view = self._ctx, snapshot.job, snapshot.view
        sitting, accounts = job.spec.prolific, model_accounts(ctx.store, job.id)
        cents = sitting.estimated_cost / sitting.items if sitting else ctx.slot_cost(job) or _UNPAID_LABEL
        label, present = cents * MILLIONTHS_IN_A_CENT, snapshot.stops != CODE[REMOVED]
        present &= ~view.feed.held_back()  # their latest answers have not been weighed yet
        sources, on_the_way = [], 0.0
        for model in models:
            name, in_flight = model.terms.name, np.zeros(len(view), np.bool_)
            in_flight[self._in_hand(job, model)] = True
            unasked = present & ~model.closed & ~in_flight
            for said in (rows[name] for rows in view.predictions if name in rows):
                unasked &= ~has_prediction(said)
            price, account = self.price(snapshot, name), accounts.get(name, ModelAccount(name))
            spent = account.spent + price * in_flight.sum()
            on_the_way += spent - account.spent
            sources.append(Source(name, price / label, spent / label, unasked, in_flight))
        left = np.inf if job.budget is None else millionths_left(ctx.store, job)
        left += sum(account.reserved for account in accounts.values()) - on_the_way  # most of it comes back
        return view.buyer.calls(snapshot.situation, sources, left / label)

    def _order_all(self, snapshot: Snapshot, calls: Calls) -> bool:
        """Returns whether some calls turned out not to be possible, so that others may be worth making."""
        ruled_out = False
        for model in self._models:
            if len(tasks := calls.tasks.get(model.terms.name, _NONE)):
                ruled_out |= self._order(snapshot.job, model, tasks)
        return ruled_out

    def _probe(self, snapshot: Snapshot) -> bool:
        """A model that is down is tried while people have work. Otherwise the job may be about to end, and
        its last call is given up. Returns whether that call's money is still to come back."""
        job, waiting = snapshot.job, False
        for model in (model for model in self._models if self._is_down(model) and not model.health.stopped):
            if snapshot.live and not self._in_hand(job, model):
                self._order(job, model, self._worth_making(snapshot, [model]).tasks[model.terms.name])
            elif not snapshot.live and self._in_hand(job, model):
                self._ctx.caller.lanes[job.tag, model.terms.name].withdraw()
                waiting = True
        return waiting

    def _order(self, job: Job, model: _Model, tasks: IntArray) -> bool:
        ctx, name = self._ctx, model.terms.name
        lane = ctx.caller.lane(job.tag, name, model.health)
        lane.follow(model.health.spell, (job.version, job.rewrites))
        room = 1 if self._is_down(model) else lane.room(model.terms)
        if not room or lane.health.stopped or not ctx.caller.journal.was_read_for(job.tag):
            return False
        closed, needs = model.closed.sum(), model.needs
        drafts, recalled = self._draft(job, model, tasks, room)
        with ctx.store.transaction():
            current = job_by_id(ctx.store, job.id)  # so that what an operator did counts at once
            if (current.state, current.version, current.rewrites) != ("active", job.version, job.rewrites):
                return False
            books.store_answers(ctx.store, job, name, recalled)
            calls = [] if is_behind(ctx.store) else self._reserve(current, model, drafts)
        lane.offer(calls)
        model.closed[list(recalled)] = True
        self._recalled.setdefault(name, []).extend(recalled)
        if recalled:
            ctx.caller.on_news()
        return bool(model.closed.sum() > closed or model.needs > needs)

    def _draft(
        self, job: Job, model: _Model, tasks: IntArray, room: int
    ) -> tuple[list[Call], dict[int, Answer]]:
        """The next calls, and the answers that were bought before, which cost nothing again."""
        terms, spell, basis = model.terms, model.health.spell, basis_of(job, model.terms)
        drafts: list[Call] = []
        recalled = {}
        for number in map(int, tasks):
            task = task_at(self._ctx.store, job.id, number)
            subject = Subject(job.tag, terms.name, basis, task.digest, task.correction)
            earlier = self._ctx.caller.journal.receipts_for(subject)
            if answer := next((receipt.answer for receipt in earlier if receipt.answer), None):
                recalled[number] = answer
            elif task.state == REMOVED or not may_repeat(earlier, spell):
                model.closed[number] = True
            else:
                prompt = Prompt.of(job.spec, task.item.fields, task.digest)
                drafts.append(
                    Call(number, subject, spell, terms, prompt, prompt.most_cost(terms), job.budget)
                )
                if len(drafts) == room:
                    break
        return drafts, recalled

    def _reserve(self, job: Job, model: _Model, drafts: list[Call]) -> list[Call]:
        """Beyond one call, only half of what is left: most of it comes back, and people may want it first."""
        ctx, name = self._ctx, model.terms.name
        left, accounts = millionths_left(ctx.store, job), model_accounts(ctx.store, job.id)
        allowed = min(left, spending.left_this_hour(ctx) * MILLIONTHS_IN_A_CENT)
        account, total = accounts.get(name, ModelAccount(name)), 0
        calls: list[Call] = []
        for call in drafts:
            if total + call.most <= (allowed // 2 if calls else allowed):
                calls.append(call)
                total += call.most
        save_account(ctx.store, job.id, account._replace(reserved=account.reserved + total), ctx.now())
        if drafts and not calls and not self._any_in_hand(job):
            if (least := min(call.most for call in drafts)) > left:
                model.needs = least
                ctx.notice(f"job {job.name}: the budget does not cover another call to the model {name}")
            else:
                spending.tell_of_the_limit(ctx, job.name)
        return calls
