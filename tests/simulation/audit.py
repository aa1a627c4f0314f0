"""The daemon's promises, checked against the market's books with a fee table of its own."""

import re
from collections import Counter, defaultdict
from contextlib import contextmanager

from tests.daemon.crowds import tasks_predicted
from tests.simulation.forms import said_in
from tests.simulation.plot import COST, FAILS_THE_QUIZ
from turkseq.replay.crowd import worker_id
from turkseq.store.backups import is_copy
from turkseq.store.hits import hit_with_id
from turkseq.store.jobs import all_jobs, removed_tags
from turkseq.store.labels import loaded
from turkseq.store.ledger import removed_jobs
from turkseq.store.states import OPEN, REMOVED, WAITING, Stop

_SUBMITTED = ("Submitted", "Approved", "Rejected")
_TO_BE_PAID = ("Accepted", "Submitted", "Approved")
_GAVE_UP = (REMOVED, Stop.UNUSABLE, Stop.CANNOT_TELL, Stop.LABEL_CAP)


def tag_of(hit):
    return hit.annotation.split("/")[2]


def cost_of(books, hit):
    return COST[books.hit_types[hit.type].reward]


def stem(class_name):
    """Edits rename `cat` to `cat 2`, and so on."""
    return class_name and class_name.split()[0]


class Audit:
    """Jobs are keyed by their tag, which survives a restore."""

    def __init__(self, world):
        self._market, self._store, self._plot = world.market, world.store, world.plot
        self.by_hand = Counter()  # by HIT: the slots that someone opened behind the daemon's back
        self._deleted = Counter()  # by HIT: the answers that went with it
        self._never_seen = set()  # HITs that were deleted before the daemon heard that they were made
        self._ceilings = {}  # the budget, or what was already promised when it was lowered
        self._restored = False
        self._models_of_removed = Counter()  # cents, by job
        self.edits = Counter()  # by job
        self.asked_again = Counter()  # by job: the edits that set votes aside
        self.set_aside = set()  # the jobs in which a person's votes have been
        self.lost_a_qualification = self.dropped_a_question = False

    # What the daemon cannot be blamed for

    def budget_set(self, job):
        self._ceilings[job.tag] = max(job.budget, min(self._ceilings.get(job.tag, 0), self._promised(job)))

    def restored(self):
        self._restored = True
        self.edits.update(list(+self.edits))  # going back is one too
        for job in all_jobs(self._store):
            self.reloaded(job)

    def reloaded(self, job):
        """A backup, or the job file, brings its own budget back."""
        self._ceilings[job.tag] = max(self._ceilings[job.tag], job.budget)

    @contextmanager
    def allowing_for(self, deeds):
        earlier = len(deeds)
        yield
        books = self._market.books()
        hits = {hit.id: hit for hit in books.hits}
        hits |= {a.id: hits[a.hit] for a in books.assignments}
        for operation, victim in deeds[earlier:]:
            hit = hits[victim]
            if operation == "DeleteHIT":
                self._deleted[hit.id] = hit.reviewed
                if not hit_with_id(self._store, hit.id):
                    self._never_seen.add(hit.id)
            elif operation != "ApproveAssignment":
                self.by_hand[hit.id] += hit.free * hit.live + (operation != "UpdateExpirationForHIT")

    @contextmanager
    def removing(self, job):
        cents = self._booked_for_models(job)
        yield
        self._models_of_removed[job.tag] = cents

    def _excused(self, books, job):
        """In cents."""
        own = {hit.id: cost_of(books, hit) for hit in books.hits if tag_of(hit) == job.tag}
        hidden = [hit for hit in own if self._restored or hit in self._never_seen]
        opened = sum(self.by_hand[hit] * cost for hit, cost in own.items())
        return opened + sum(self._deleted[hit] * own[hit] for hit in hidden)

    # After every cycle and every crash

    def _at_stake(self, books, job):
        return self._on_the_market(books, job) + self._billed_for_models(job)

    def _billed_for_models(self, job):
        return 0

    def _booked_for_models(self, job):
        sql = "SELECT total(paid + written_off) FROM ledger WHERE job = ? AND kind = 'models'"
        return self._store.value(sql, [job.id])

    def _on_the_market(self, books, job):
        """What the job has cost, and what workers could still make it cost."""
        own = {hit.id: hit for hit in books.hits if tag_of(hit) == job.tag}
        taken = sum(COST[a.reward] for a in books.assignments if a.hit in own and a.status in _TO_BE_PAID)
        on_offer = (hit for hit in own.values() if hit.live and hit.status != "Reviewing")
        return taken + sum(hit.free * cost_of(books, hit) for hit in on_offer)

    def _promised(self, job):
        if is_copy(self._store):
            return float("inf")
        return max(job.committed, self._at_stake(self._market.books(), job))

    def check_the_money(self):
        books = self._market.books()
        for job in all_jobs(self._store):
            at_stake = self._at_stake(books, job) - self._excused(books, job)
            ceiling = self._ceilings[job.tag]
            assert at_stake <= ceiling, f"over budget: {job.name} has {at_stake} at stake of {ceiling}"
            if not is_copy(self._store):
                assert at_stake <= job.committed, f"unreserved: {at_stake} is at stake in {job}"
                self._ceilings[job.tag] = max(job.budget, min(ceiling, job.committed))

    def check_that_answers_count(self, acknowledged):
        """On the local market, by the end of the first cycle that starts after they were given."""
        stored = {assignment for (assignment,) in self._store.tuples("SELECT assignment_id FROM answers")}
        loaded = {job.tag for job in all_jobs(self._store)}
        books = self._market.books()
        reachable = {hit.id for hit in books.hits if hit.status != "Disposed" and tag_of(hit) in loaded}
        for a in acknowledged.assignments:
            if a.status in _SUBMITTED and a.hit in reachable:
                assert a.id in stored, f"late answer: {a}"

    # When every job has ended

    def check_the_end(self):
        books, jobs = self._market.books(), all_jobs(self._store)
        assert not [hit for hit in books.hits if hit.status in ("Assignable", "Unassignable")], "orphan HIT"
        assert not [a for a in books.assignments if a.status == "Submitted"], "unpaid work"
        removed = sum(job.paid + job.written_off for job in removed_jobs(self._store))
        removed -= sum(self._models_of_removed[tag] for tag in removed_tags(self._store))
        charged = removed + sum(self._on_the_market(books, job) for job in jobs)
        assert books.paid == charged, "the market charged other fees"
        for job in jobs:
            assert (job.state, job.reserved, job.owed, job.slots) == ("done", 0, 0, 0), f"unsettled: {job}"
            hits = {hit.id: hit for hit in books.hits if tag_of(hit) == job.tag}
            items = {hit: re.search(r"Item (\d+)", self._market.question(hit))[1] for hit in hits}
            work = [a for a in books.assignments if a.hit in hits and a.status in _SUBMITTED]
            self._check_answers(job, hits, items, work)
            self._check_ledger(job, hits, work)
            self._check_purchases(job, hits, items, work)
            self._check_progress(job, work)
            if job.spec.quiz:
                failed = set(map(worker_id, FAILS_THE_QUIZ))
                assert not [a for a in work if a.worker in failed], "work by someone who failed the quiz"

    def _check_answers(self, job, hits, items, work):
        rows = self._store.execute(
            """SELECT assignment_id, tasks.id AS item, members.id AS worker_id, labels, raw, payment, counted,
                   superseded, hits.version
               FROM answers JOIN tasks USING (job, task) JOIN members USING (job, worker)
               JOIN hits ON hits.id = hit WHERE answers.job = ? ORDER BY answers.id""",
            [job.id],
        )
        stored = {row["assignment_id"]: row for row in rows}
        assert stored.keys() <= {a.id for a in work}, "an answer that nobody gave"
        for a in work:
            deleted = hits[a.hit].status == "Disposed"
            if (row := stored.get(a.id)) is None:
                assert deleted, f"lost answer: {a}"
                continue
            assert (row["item"], row["worker_id"]) == (items[a.hit], a.worker), f"misfiled answer: {a}"
            # A correction may have gone with its HIT, and the names of classes with a restore.
            if row["raw"] and not (deleted and self._plot.side_channel) and row["version"]:
                assert row["raw"] == a.answer, f"misfiled answer: {a}"
                self._check_labels(job, loaded(row["labels"]), a)
            payment = "paid" if a.status == "Approved" else "rejected"
            assert row["payment"] == payment or deleted, f"misbooked payment: {a}"
        standing = [row for row in stored.values() if not row["superseded"]]
        first = {(row["item"], row["worker_id"]): row["labels"] for row in reversed(standing)}
        votes = self._store.tuples(
            """SELECT tasks.id, members.id, labels
               FROM votes JOIN tasks USING (job, task) JOIN members USING (job, worker) WHERE job = ?""",
            [job.id],
        )
        assert sorted(votes) == [(*pair, first[pair]) for pair in sorted(first)], "votes differ from answers"

    def _check_labels(self, job, labels, assignment):
        questions = job.spec.questions
        stored = {
            q.name: q.text(label) for q, label in zip(questions, labels or (), strict=False) if label >= 0
        }
        said = said_in(assignment.answer) if "cannot tell" not in assignment.answer else {}
        for answer in (stored, said):
            answer["label"] = stem(answer.get("label"))
            if self.dropped_a_question:  # so that earlier answers to it are gone
                answer.pop("size", None)
        assert stored == said, f"misfiled answer: {assignment}"

    def _check_ledger(self, job, hits, work):
        costs = {a.id: COST[a.reward] for a in work}
        sql = "SELECT reference, paid FROM ledger WHERE job = ? AND paid AND kind != 'models'"
        payments = self._store.tuples(sql, [job.id]).fetchall()
        assert len(dict(payments)) == len(payments), "paid twice"
        assert dict(payments).items() <= costs.items(), "wrong fee"
        booked = self._store.value("SELECT total(paid) FROM ledger WHERE job = ?", [job.id])
        assert job.paid == booked, "the totals differ from the ledger"
        visible = [a for a in work if hits[a.hit].status != "Disposed"]
        approved = {a.id for a in visible if a.status == "Approved"}
        assert dict(payments).keys() & {a.id for a in visible} == approved, (
            "the ledger differs from the market"
        )

    def _check_purchases(self, job, hits, items, work):
        by_item = defaultdict(list)
        for hit in hits.values():
            by_item[items[hit.id]].append(hit)
        for item, own in by_item.items():
            # A HIT is replaced only when it was deleted, or has slots that the market will not reopen.
            usable = [hit for hit in own if hit.status != "Disposed" and not _has_dead_slots(hit)]
            assert len(usable) <= 1 + self.edits[job.tag], f"bought twice: item {item} has {len(usable)} HITs"
            answers = [a for a in work if items[a.hit] == item and hits[a.hit].status != "Disposed"]
            excused = sum(self.by_hand[hit.id] for hit in own)
            if not (self._restored or self.lost_a_qualification or excused):
                most = max(Counter(a.worker for a in answers).values(), default=0)
                assert most <= 1 + self.asked_again[job.tag], f"asked twice: item {item}"
            if self.asked_again[job.tag] or job.tag in self.set_aside:
                continue
            assert len(answers) <= job.spec.label_cap + excused, f"bought past the cap: item {item}"
            if job.spec.policy == "fixed":
                voters = {a.worker for a in answers if "cannot tell" not in a.answer}
                assert len(voters) <= job.spec.overlap + excused + len(own) - 1, f"bought twice: item {item}"

    def _check_progress(self, job, work):
        tasks = self._store.execute(
            """SELECT id, task, state,
                   (SELECT count(labels) FROM votes WHERE (job, task) = (t.job, t.task)) AS votes,
                   (SELECT slots - answered FROM hits WHERE (job, task) = (t.job, t.task) ORDER BY id DESC)
                   AS unfilled
               FROM tasks t WHERE job = ?""",
            [job.id],
        )
        wanted = job.spec.overlap if job.spec.policy == "fixed" else 1
        predicted = tasks_predicted(self._store, job) if job.spec.policy != "fixed" else ()
        # Work that is rejected by hand after the job has ended frees money too late.
        refunded = sum(COST[a.reward] for a in work if a.status == "Rejected")
        gave_up = (*_GAVE_UP, Stop.TEAM_DONE, Stop.UNCHECKED) if self._plot.team else _GAVE_UP
        for task in tasks:
            assert task["state"] not in (OPEN, WAITING), f"unfinished: {dict(task)}"
            labels = task["votes"] + (task["task"] in predicted)
            if labels < wanted and task["state"] not in gave_up and job.reason != Stop.STOPPED:
                # A slot is reserved with its fee rounded up, and a revived HIT reopens all unfilled slots.
                needed = max(1, task["unfilled"] or 0) * (COST[job.spec.reward] + (job.spec.reward == 7))
                assert job.budget - job.committed - refunded < needed, f"unlabelled: {dict(task)} in {job}"


def _has_dead_slots(hit):
    return hit.free + hit.pending + hit.unreviewed + hit.reviewed < hit.slots
