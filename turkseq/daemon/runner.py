"""One job's part of the cycle: survey, plan, act, and store the outcome."""

from dataclasses import replace

import numpy as np

from turkseq.base.audience import Audience
from turkseq.base.venue import NOBODY, Presence
from turkseq.daemon import intents, slots, steering
from turkseq.daemon.collect import KnownTypes
from turkseq.daemon.context import Context, log
from turkseq.daemon.learning import learn, learner_is_behind
from turkseq.daemon.model_calls import ModelCalls
from turkseq.daemon.planning.ending import Halt
from turkseq.daemon.planning.plan import Decision, plan
from turkseq.daemon.planning.snapshot import Snapshot
from turkseq.daemon.recruiting import recruiting_for
from turkseq.daemon.surveyor import Surveyor
from turkseq.daemon.view import CODE, UNFINISHED
from turkseq.mturk.lists import Lists
from turkseq.store.answers import has_debts
from turkseq.store.hits import live_hits
from turkseq.store.jobs import Job, advance, job_by_id
from turkseq.store.spot_checks import note_spot_checks
from turkseq.store.states import COMPLETE, Stop


class JobRunner:
    def __init__(self, ctx: Context, job: Job) -> None:
        self._ctx = ctx
        self.job = job
        self._surveyor = Surveyor(ctx, job)
        self._model_calls = ModelCalls(ctx)
        self._lists: Lists | None = None
        self._offers = steering.Offers()
        self._grants_reloaded = job.list_qualification is None and not job.labels
        self._recruiting = recruiting_for(ctx, job)

    @property
    def lists(self) -> Lists:
        if self._lists is None:
            self._lists = steering.open_lists(self._ctx, self.job)
        return self._lists

    def known_types(self) -> KnownTypes:
        return self._lists.types if self._lists else {}

    def forget_lists(self) -> None:
        self._lists = None

    def types_in_use(self) -> list[str]:
        if self.job.list_qualification is None:
            return []
        live = (hit for hit in live_hits(self._ctx.store, self.job.id) if not hit.outdated)
        kinds = dict.fromkeys((hit.audience or Audience.ANYONE, hit.barrier) for hit in live)
        return [self.lists.type_for(audience, barrier) for audience, barrier in kinds]

    def progress(self) -> tuple[int, int]:
        return self._surveyor.view.progress()

    def refresh(self) -> Job:
        return self._follow(job_by_id(self._ctx.store, self.job.id))

    def run(self, presence: Presence, *, buy: bool) -> None:
        ctx = self._ctx
        presence = self._recruiting.begin(self.job, presence, buy=buy)
        if buy or self.job.state == "stopping":
            learn(ctx, self.job)
        snapshot, decision = self._decide(presence, buy=buy)
        job, view, crew = self.job, snapshot.view, decision.crew
        if job.state == "active" and not decision.halt and buy:
            self._steer(snapshot, decision)
            if decision.widen:
                slots.widen(ctx, job, self.lists, decision.widen)
            if decision.checks:
                note_spot_checks(ctx.store, job.id, decision.checks)
            if decision.orders:
                intents.place(ctx, job, self.lists, decision.orders)
            self._offers.tick(ctx, job, view, crew, snapshot.live)
        slots.withdraw(ctx, job, decision.withdraw)
        wanted = np.isin(decision.states, UNFINISHED) & ~view.gold
        if self._recruiting.step(job, view, crew, wanted, presence):  # too little is left to recruit for
            if not view.fully_fitted:
                view.fit_fully()
            elif not snapshot.models_due:
                self._halt(job, Halt("stopping", COMPLETE))
        self._store_outcome(job, snapshot, decision)

    def settle(self) -> None:
        """Store the verdicts of a full fit."""
        view = self._surveyor.view
        if self.job.state == "active" and len(view) and not view.fully_fitted:
            view.fit_fully()
            snapshot, decision = self._decide(NOBODY, buy=False)
            snapshot.view.store_states(decision.states)

    def _follow(self, job: Job) -> Job:
        if job.version != self.job.version:
            self._lists, self._recruiting = None, recruiting_for(self._ctx, job)
        self.job = job
        return job

    def _decide(self, presence: Presence, *, buy: bool) -> tuple[Snapshot, Decision]:
        """Plan, and store what follows for the workers and for the job's state."""
        snapshot = self._model_calls.step(self._surveyor.survey(presence), buy=buy)
        job, view = self._follow(snapshot.job), snapshot.view
        decision = plan(snapshot)
        if decision.exhausted and not view.fully_fitted:
            view.fit_fully()  # fresh beliefs about workers may reopen tasks
            decision = plan(snapshot)
        view.passed_over = decision.passed_over
        accuracy = view.buyer.beliefs.accuracy
        steering.store_standing(self._ctx, job, snapshot.crew, decision.crew.levels, accuracy)
        if decision.halt:
            self._halt(job, decision.halt)
        return snapshot, decision

    def _halt(self, job: Job, halt: Halt) -> None:
        if not advance(self._ctx.store, job, *halt):
            return
        self.job = replace(job, state=halt.state, reason=halt.reason)
        if halt.reason == Stop.UNUSABLE:
            self._ctx.notice(
                f"job {job.name} paused itself: most of its latest answers name no class. "
                f"Check its items and template, then run `turkseq resume {job.name}`."
            )

    def _store_outcome(self, job: Job, snapshot: Snapshot, decision: Decision) -> None:
        store, reason, states = self._ctx.store, job.reason or COMPLETE, decision.states
        ended = job.state in ("stopping", "done") and not snapshot.live and not has_debts(store, job.id)
        ended = (
            ended
            and self._recruiting.is_settled(job)
            and not self._ctx.caller.has_calls(job.tag)
            and not learner_is_behind(store, job)
        )
        if ended or job.state == "done":  # a HIT that is reopened by hand reopens no task
            states = np.where(np.isin(states, UNFINISHED), CODE.get(reason, CODE[Stop.NOT_WORTH_IT]), states)
        snapshot.view.store_states(states)  # first, since nothing looks at a job that is done
        if ended and advance(store, job, "done", reason):
            log.info("job done", job=job.name, reason=job.reason, labels=job.labels, paid_cents=job.paid)

    def _steer(self, snapshot: Snapshot, decision: Decision) -> None:
        crew, has_gold = decision.crew, bool(snapshot.view.gold.any())
        if not crew.last_answer_at:
            return
        if not self._grants_reloaded:
            steering.reload_grants(self._ctx, self.job, self.lists, crew)
            self._grants_reloaded = True
        steering.sync_grants(self._ctx, self.job, self.lists, crew, has_gold=has_gold)
