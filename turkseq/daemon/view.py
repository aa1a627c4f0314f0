"""What the daemon keeps in memory about one job. All of it follows from the store, by catching up."""

import numpy as np

from turkseq.base.predictors import Predictions
from turkseq.daemon.crew import Crew, Group
from turkseq.daemon.prediction_feed import PredictionFeed
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.policy.buyer import Buyer
from turkseq.store.answers import answers_after, problem_with
from turkseq.store.hits import with_unfilled_slots
from turkseq.store.jobs import Job
from turkseq.store.states import OPEN, REMOVED, WAITING, Stop
from turkseq.store.store import Store
from turkseq.store.tasks import closed_tasks, set_task_states
from turkseq.store.votes import load_known, load_tasks, load_votes, next_position

STATES: list[str] = [OPEN, WAITING, REMOVED, *Stop]
CODE = {state: code for code, state in enumerate(STATES)}
UNFINISHED = [CODE[OPEN], CODE[WAITING]]

_UNUSABLE_TO_STOP = 2
_PROBLEM_STOPS: dict[str | None, Stop] = {"cannot tell": Stop.CANNOT_TELL, "broken item": Stop.BROKEN}


class JobView:
    def __init__(self, store: Store, job: Job) -> None:
        self._store = store
        self._job = job.id
        self._basis = job.version, job.rewrites
        self.buyer = Buyer(job.spec, job.spec.questions)
        self.feed = PredictionFeed(store, job)
        self.gold: BoolArray = np.zeros(0, np.bool_)
        self.answered: IntArray = np.zeros(0, np.int64)  # paid answers, usable or not
        self.passed_over: BoolArray = np.zeros(0, np.bool_)  # open to all, and left for other work
        self.vote_task: IntArray = np.zeros(0, np.int64)
        self.vote_worker: IntArray = np.zeros(0, np.int64)
        self.fully_fitted = False
        self._voters: IntArray = np.zeros(0, np.int64)  # per task, imported ones too
        self.states: IntArray = np.zeros(0, np.int64)  # as stored, in codes
        self._closed: list[tuple[int, str]] = []
        self._known = b"", b""
        self._unusable: IntArray = np.zeros((3, 0), np.int64)  # task, worker and stop code of each
        self._position = 0
        self._revision = -1
        self._n_workers = 0
        self._last_answer = 0

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def predictions(self) -> Predictions:
        return self.feed.latest

    def can_catch_up(self, job: Job) -> bool:
        """Not after an edit, or after stored votes have changed."""
        return self._basis == (job.version, job.rewrites)

    def catch_up(self, job: Job, crew: Crew, now: float) -> bool:
        """Feed the engine what is new in the store. Returns whether there was anything."""
        first = not len(self)
        changed = job.revision != self._revision and self._read_tasks(job)
        if predictions := self.feed.catch_up(job, now):
            self.buyer.predict(predictions)
            changed = True
        changed |= self._read_votes(job, crew)
        if answers := answers_after(self._store, self._job, self._last_answer):
            ids, tasks = np.array(answers).T
            self._last_answer = int(ids.max())
            np.add.at(self.answered, tasks, 1)
            self.passed_over[tasks] = False
        if changed:
            self.buyer.infer(full=first)
            self.fully_fitted = first
        return changed

    def fit_fully(self) -> None:
        self.buyer.infer(full=True)
        self.fully_fitted = True

    def _read_tasks(self, job: Job) -> bool:
        self._revision = job.revision
        self._closed = closed_tasks(self._store, job.id)
        added = load_tasks(self._store, job, len(self))
        if count := len(added.states):
            states = np.array([CODE[state] for state in added.states])
            self.buyer.add_tasks(count)
            self.gold = np.append(self.gold, added.gold)
            self.answered = np.append(self.answered, np.zeros(count, np.int64))
            waiting = np.flatnonzero(states == CODE[WAITING]) + len(self.states)
            self.passed_over = np.append(self.passed_over, np.zeros(count, np.bool_))
            if len(waiting):  # the others wait only because everyone around had answered them
                self.passed_over[waiting] = np.isin(waiting, with_unfilled_slots(self._store, job.id))
            self._voters = np.append(self._voters, np.zeros(count, np.int64))
            self.states = np.append(self.states, states)
        tasks, known = load_known(self._store, job)
        if learned := (tasks.tobytes(), known.tobytes()) != self._known:
            self._known = tasks.tobytes(), known.tobytes()
            self.buyer.know(tasks, known)
        return bool(count) or learned

    def _read_votes(self, job: Job, crew: Crew) -> bool:
        votes = load_votes(self._store, job, self._position)
        self._position = next_position(self._store, self._job)
        if not len(votes.task):
            return False
        self.buyer.observe(votes.task, votes.worker, votes.labels, votes.seconds)
        self.vote_task = np.append(self.vote_task, votes.task)
        self.vote_worker = np.append(self.vote_worker, votes.worker)
        np.add.at(self._voters, votes.task, 1)
        unusable = (votes.labels < 0).all(axis=1)
        pairs = list(zip(votes.task[unusable].tolist(), votes.worker[unusable].tolist(), strict=True))
        rows = [(task, worker, self._stop_code(task, worker)) for task, worker in pairs]
        self._unusable = np.append(self._unusable, np.array(rows, np.int64).reshape(-1, 3).T, axis=1)
        newcomers = np.arange(self._n_workers, len(crew.ids))
        if len(returning := newcomers[crew.past_votes[newcomers] > 0]):
            self.buyer.remember(returning, crew.past_skill[returning], crew.past_votes[returning])
        if len(newcomers) and self._n_workers:
            self.passed_over[:] = False
        self._n_workers = len(crew.ids)
        return True

    def _stop_code(self, task: int, worker: int) -> int:
        return CODE[_PROBLEM_STOPS.get(problem_with(self._store, self._job, task, worker), Stop.UNUSABLE)]

    def answered_by_all(self, group: Group) -> BoolArray:
        size = len(group)
        if not size or group.strangers or size > self._voters.max(initial=0):
            return np.zeros(len(self), np.bool_)
        counts = np.bincount(self.vote_task[group.members[self.vote_worker]], minlength=len(self))
        return np.asarray(counts == size)

    def forced_stops(self, crew: Crew, label_cap: int) -> IntArray:
        """Per task, the code of a reason to stop that overrides the policy, or 0."""
        stops = np.where(self.answered_by_all(crew.team), CODE[Stop.TEAM_DONE], 0)
        stops[self.answered >= label_cap] = CODE[Stop.LABEL_CAP]
        # A barred worker's non-answers say nothing about the item.
        tasks, _, codes = self._unusable[:, ~crew.barred[self._unusable[1]]]
        spoiled, latest, counts = np.unique(tasks[::-1], return_index=True, return_counts=True)
        stopped = counts >= _UNUSABLE_TO_STOP
        stops[spoiled[stopped]] = codes[::-1][latest[stopped]]
        for task, reason in self._closed:
            stops[task] = CODE[reason]
        return stops

    def unchecked(self, crew: Crew) -> BoolArray:
        """Tasks whose one vote is all that there will be, in a job where nobody's word has been checked."""
        if self.buyer.beliefs.checked.any():
            return np.zeros(len(self), np.bool_)
        alone: BoolArray = self.answered_by_all(crew.team) & (self._voters == 1)
        alone[self._unusable[0]] = False
        return alone

    def progress(self) -> tuple[int, int]:
        """How many items there are, and how many of them want no more answers."""
        states = self.states[~self.gold & (self.states != CODE[REMOVED])]
        return len(states), int((~np.isin(states, UNFINISHED)).sum())

    def store_states(self, states: IntArray) -> None:
        changed = np.flatnonzero(states != self.states)
        if len(changed):
            rows = zip(changed.tolist(), (STATES[code] for code in states[changed]), strict=True)
            set_task_states(self._store, self._job, rows)
            self.states = states
