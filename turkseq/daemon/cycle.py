"""The cycle: recover, collect, infer, plan, act. The store is the truth, and any step may be cut short."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from turkseq.base.errors import TurkseqError
from turkseq.base.venue import NOBODY, Presence
from turkseq.daemon.adopt import Adoption
from turkseq.daemon.collect import collect, park
from turkseq.daemon.context import Context, Interrupted, log
from turkseq.daemon.intents import recover
from turkseq.daemon.model_receipts import count_receipts
from turkseq.daemon.notices import Notices
from turkseq.daemon.pay import pay
from turkseq.daemon.quiz import admitted_only, grade_quizzes
from turkseq.daemon.recruiting import look_back
from turkseq.daemon.refitting import Refitting
from turkseq.daemon.repair import mend_qualifications
from turkseq.daemon.runner import JobRunner
from turkseq.daemon.team import reopen_for_newcomers
from turkseq.daemon.unread import Unread
from turkseq.mturk.client import unreachable
from turkseq.mturk.errors import Refused, Unavailable
from turkseq.store.backups import is_behind
from turkseq.store.binding import bound_marketplace
from turkseq.store.hits import hit_with_id, hits_with_ids
from turkseq.store.jobs import Job, job_by_id, unsettled_jobs
from turkseq.store.members import set_names

_CROWDED_ACCOUNT = 300  # reviewable HITs of other programs, past which listing by HIT type is cheaper


def greet(ctx: Context) -> None:
    """Fail early on a marketplace that has never answered. For one that has, silence is an outage."""
    if bound_marketplace(ctx.store) is None:
        try:
            ctx.gateway.balance()
        except Refused as error:
            raise unreachable(ctx.settings.marketplace, error) from error


@dataclass
class Daemon:
    ctx: Context
    _runners: dict[int, JobRunner] = field(default_factory=dict)
    _sound: set[int] = field(default_factory=set)  # jobs with no error since their lists were checked
    _crowded: bool = False
    _names: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._adoption = Adoption(self.ctx)
        self._notices = Notices(self.ctx)
        self._refitting = Refitting(self.ctx)

    @property
    def all_done(self) -> bool:
        return not unsettled_jobs(self.ctx.store) and not is_behind(self.ctx.store)

    def cycle(self, *, buy: bool = True) -> list[str]:
        """Returns what went wrong with single jobs or HITs. Raises Unavailable in an outage."""
        try:
            return self._cycle(buy)
        except Exception:
            self.ctx.caller.withdraw()  # the next cycle may be far off, and only a cycle sees a pause
            raise

    def wind_up_calls(self, seconds: float) -> None:
        """Before the process ends: wait this long for the calls to models that are under way."""
        if self.ctx.caller.lanes:
            self.ctx.caller.wind_up(seconds)
            count_receipts(self.ctx)

    def _cycle(self, buy: bool) -> list[str]:
        ctx = self.ctx
        ctx.errors = []
        counted = count_receipts(ctx)
        buy = self._adoption.catch_up() and buy
        grade_quizzes(ctx)
        self._copy_names()
        reopen_for_newcomers(ctx)
        unread = Unread(ctx)
        if in_doubt := self._adoption.among(dict.fromkeys(unread.hit_ids)):
            ctx.fail(f"HIT {in_doubt[0]} has an answer, and could not be looked up")
        reviewable, answered = self._reviewable(), unread.by_job(in_doubt)
        buy = buy and self._fees_are_right()
        look_back(ctx)
        jobs = {job.id: job for job in unsettled_jobs(ctx.store)}
        jobs |= {job: job_by_id(ctx.store, job) for job in {*reviewable, *answered} - jobs.keys()}
        jobs = {number: job for number, job in jobs.items() if job.n_tasks}  # not one that is being removed
        self._runners = {i: self._runners.get(i) or JobRunner(ctx, job) for i, job in jobs.items()}
        order = sorted(jobs)
        ctx.rng.shuffle(order)  # jobs share the spending rate and the balance
        for job in order:
            with self._isolated(jobs[job]):
                may_buy = buy and jobs[job].tag in counted
                self._serve(self._runners[job], reviewable[job], answered[job], unread, may_buy)
        self._notices.post({job: runner.progress() for job, runner in self._runners.items()})
        unread.move_the_mark()
        self._refitting.step()
        return ctx.errors

    def settle(self) -> None:
        """Before the process ends, so that the next one reaches the verdicts that this one leaves."""
        for runner in self._runners.values():
            runner.settle()

    def _fees_are_right(self) -> bool:
        try:
            self.ctx.check_fees()
        except TurkseqError as error:
            self.ctx.fail(str(error))
            return False
        return True

    def _serve(
        self, runner: JobRunner, reviewable: list[str], answered: list[str], unread: Unread, buy: bool
    ) -> None:
        ctx, job = self.ctx, runner.refresh()
        if job.list_qualification is not None and (buy or job.state != "active"):
            recover(ctx, job, runner.lists)
        listed = set(reviewable)
        full = [hit for hit in hits_with_ids(ctx.store, reviewable) if not hit.token]
        read = collect(ctx, job, full, hits_with_ids(ctx.store, answered), runner.known_types())
        unread.tick_off(read)
        people_at_work = bool(self._presence(job).present)  # their next items come before their pay
        if not people_at_work:
            pay(ctx, job)
        if buy and job.state == "active" and job.id not in self._sound:
            mend_qualifications(ctx, job)
            runner.forget_lists()
            self._sound.add(job.id)
        runner.run(self._presence(job), buy=buy)
        if people_at_work:
            pay(ctx, job)
        park(ctx, job, [hit.hit_id for hit in read if hit.state == "resting" and hit.hit_id in listed])

    @contextmanager
    def _isolated(self, job: Job) -> Iterator[None]:
        earlier = len(self.ctx.errors)
        try:
            yield
        except Interrupted:
            raise
        except sqlite3.DatabaseError:  # a full disk or a damaged file is no one job's fault
            del self._runners[job.id]
            raise
        except Unavailable as error:
            self.ctx.fail_unless_outage(f"job {job.name}: {error}")
        except TurkseqError as error:
            self.ctx.fail(f"job {job.name}: {error}")
        except Exception as error:
            log.exception("job failed", job=job.name)
            del self._runners[job.id]  # its memory may be half updated
            self.ctx.fail(f"job {job.name}: {type(error).__name__}: {error}")
        if len(self.ctx.errors) > earlier:
            self._sound.discard(job.id)

    def _presence(self, job: Job) -> Presence:
        return admitted_only(self.ctx, job, self.ctx.venue.presence()) if self.ctx.venue else NOBODY

    def _reviewable(self) -> dict[int, list[str]]:
        ctx, types = self.ctx, []
        with suppress(Refused):  # a qualification was deleted, and is mended later in the cycle
            types = [t for runner in self._runners.values() if self._crowded for t in runner.types_in_use()]
        listed: dict[str, str | None] = {}
        for type_id in types or [""]:
            listed |= ctx.gateway.reviewable(type_id)
        self._adoption.among(listed)
        by_job, foreign = defaultdict(list), 0
        for hit_id in listed:
            if hit := hit_with_id(ctx.store, hit_id):
                by_job[hit.job].append(hit_id)
            else:
                foreign += 1
        self._crowded |= foreign > _CROWDED_ACCOUNT
        return by_job

    def _copy_names(self) -> None:
        if self.ctx.side_channel and (names := dict(self.ctx.side_channel.names())) != self._names:
            set_names(self.ctx.store, dict(names.items() - self._names.items()))
            self._names = names
