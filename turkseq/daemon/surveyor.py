"""Takes the snapshots that planning works on. It reads the store and the site, and writes nothing."""

from turkseq.base.venue import Presence
from turkseq.daemon.context import Context
from turkseq.daemon.crew import Crew
from turkseq.daemon.learning import learner_is_behind, learner_is_outrun
from turkseq.daemon.planning.ending import ANSWERS_TO_JUDGE
from turkseq.daemon.planning.snapshot import LatestAnswer, Snapshot
from turkseq.daemon.planning.widening import LONG_PATIENCE
from turkseq.daemon.planning.window import demand_horizon, window_size
from turkseq.daemon.team import team_of
from turkseq.daemon.view import JobView
from turkseq.jobfile.spec import LABEL_CAP
from turkseq.prolific.places import labels_left
from turkseq.store.answers import count_since, latest_answers
from turkseq.store.hits import live_hits, with_more_unfilled
from turkseq.store.jobs import Job, job_by_id

_OUT_OF_WORK_SECONDS = 60  # how long a worker who ran out of work is catered for


class Surveyor:
    def __init__(self, ctx: Context, job: Job) -> None:
        self._ctx = ctx
        self._job = job.id
        self.view = JobView(ctx.store, job)
        self._surveyed_at = 0.0
        self._ran_out_at: dict[str, float] = {}

    def survey(self, presence: Presence) -> Snapshot:
        ctx, store, now = self._ctx, self._ctx.store, self._ctx.now()
        long_patience = LONG_PATIENCE * ctx.timing.patience
        with store.snapshot():  # one moment, since commands may be writing
            job = job_by_id(store, self._job)
            crew = Crew(ctx, job.id, presence, team_of(ctx, job))
            if not self.view.can_catch_up(job):
                self.view = JobView(store, job)
            news = self.view.catch_up(job, crew, now)
            latest = latest_answers(store, job.id, job.active_since, ANSWERS_TO_JUDGE) if news else []
            live, left = live_hits(store, job.id), self._labels_left(job)
            nearly_spent = left is not None and 0 < left < LABEL_CAP
            snapshot = Snapshot(
                job=job,
                view=self.view,
                crew=crew,
                live=live,
                labels_left=left,
                unaffordable=with_more_unfilled(store, job.id, left or 0) if nearly_spent else [],
                window=0 if learner_is_outrun(store, job, left) else self._window(job, crew, now),
                ran_out_of_work=self._ran_out_of_work(presence, now),
                recent_answers=count_since(store, job.id, now - long_patience, len(live)),
                latest_answers=list(map(LatestAnswer._make, latest)),
                timing=ctx.timing,
                now=now,
                models_due=self.view.feed.is_holding_back or learner_is_behind(store, job),
            )
        # Beliefs that were updated vote by vote differ a little from those of a new process or of `export`.
        at_rest = job.state != "active" or abs(now - crew.last_answer_at) >= ctx.timing.poll
        if at_rest and not self.view.fully_fitted:
            self.view.fit_fully()
        return snapshot

    def _labels_left(self, job: Job) -> int | None:
        limits = [job.labels_left(self._ctx.slot_cost(job)), labels_left(self._ctx.store, job)]
        return min((limit for limit in limits if limit is not None), default=None)

    def _window(self, job: Job, crew: Crew, now: float) -> int:
        ctx, most = self._ctx, self._ctx.settings.max_open_slots
        horizon = demand_horizon(ctx.timing.poll, now - self._surveyed_at, bool(crew.present))
        self._surveyed_at = now
        demand = count_since(ctx.store, job.id, now - horizon, most)
        return window_size(job.n_tasks, demand, len(crew.present), most)

    def _ran_out_of_work(self, presence: Presence, now: float) -> frozenset[str]:
        self._ran_out_at |= dict.fromkeys(presence.idle, now)
        self._ran_out_at = {
            worker: at
            for worker, at in self._ran_out_at.items()
            if worker in presence.present and now - at < _OUT_OF_WORK_SECONDS
        }
        return frozenset(self._ran_out_at)
