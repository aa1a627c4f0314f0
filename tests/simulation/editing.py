"""The crash simulation with an operator who keeps changing their mind."""

from dataclasses import replace

import msgspec

from tests.simulation.audit import stem
from tests.simulation.forms import MORE_QUESTIONS
from tests.simulation.plot import BY_HAND, COST, draw_plot
from tests.simulation.simulation import Simulation
from turkseq.base.errors import InputError
from turkseq.store import jobs, removal
from turkseq.store.loading import edit_for, load
from turkseq.store.states import REMOVED
from turkseq.store.tasks import task_at

EDITS = (
    "reword",
    "change_pay",
    "rename_a_class",
    "add_a_class",
    "correct_an_item",
    "rename_the_job",
    "move_a_question",
    "drop_or_restore_a_question",
)
REMOVALS = ("remove_an_item", "set_votes_aside", "forget_a_person")


class EditedSimulation(Simulation):
    @classmethod
    def of(cls, seed):
        return cls(cls.with_edits(draw_plot(seed)))

    @staticmethod
    def with_edits(plot):
        # A removed job is no longer watched, so nobody may reopen its HITs by hand.
        whole_jobs = () if set(BY_HAND) & set(plot.events) else ("remove_a_job",)
        return replace(plot, events=plot.events + EDITS + REMOVALS + whole_jobs)

    def __init__(self, plot):
        super().__init__(plot)
        submit = self.market.submit

        def submit_as_offered(worker, assignment, fields):
            """People choose among the classes on the page that they took."""
            if chosen := fields.get("label"):
                hit = next((a.hit for a in self.market.books().assignments if a.id == assignment), None)
                fields = {**fields, "label": [self.name_on(hit, stem(chosen[0]))]} if hit else fields
            submit(worker, assignment, fields)

        self.market.submit = submit_as_offered

    def _items(self, job):
        tasks = (task_at(self.store, job.id, number) for number in range(job.n_tasks))
        return [task for task in tasks if task.state != REMOVED]

    def _edit(self, job, items=(), *, reworded=True, **changes):
        spec = msgspec.structs.replace(job.spec, **changes)
        edit = replace(
            edit_for(self.store, spec, items, None, {"size": ""}),
            ask_again=reworded and self.rng.random() < 0.3,
        )
        load(self.store, spec, items, None, edit, self.clock())
        self.books.edits[job.tag] += 1
        self.books.asked_again[job.tag] += edit.ask_again

    def reword(self):
        self._edit(self._some_job(), instructions=f"Look at it {self.rng.randrange(3)} times.")

    def change_pay(self):
        self._edit(self._some_job(), reward=self.rng.choice(list(COST)), reworded=False)

    def _edit_classes(self, job, classes, **changes):
        first, *others = job.spec.questions
        self._edit(
            job, questions=(msgspec.structs.replace(first, classes=tuple(classes)), *others), **changes
        )

    def rename_a_class(self):
        job, name = self._some_job(), f"cat {self.rng.randrange(3)}"
        self._edit_classes(
            job, [name if stem(each) == "cat" else each for each in job.spec.questions[0].classes]
        )

    def add_a_class(self):
        job = self._some_job()
        classes = list(dict.fromkeys([*job.spec.questions[0].classes, "fish"]))
        self.rng.shuffle(classes)
        cat = [stem(name) for name in classes].index("cat")
        quiz = tuple(msgspec.structs.replace(item, answer=(cat,)) for item in job.spec.quiz)
        self._edit_classes(job, classes, quiz=quiz)

    def move_a_question(self):
        """Any that no other depends on, to just after the first."""
        first, *others = (job := self._some_job()).spec.questions
        if free := [question for question in others if question.name in ("size", "why", "better")]:
            others.insert(0, others.pop(others.index(self.rng.choice(free))))
            self._edit(job, questions=(first, *others))

    def drop_or_restore_a_question(self):
        if len(questions := (job := self._some_job()).spec.questions) > 1:
            size = next(question for question in MORE_QUESTIONS if question.name == "size")
            others = tuple(question for question in questions if question != size)
            self._edit(job, questions=others if size in questions else (*others, size))
            self.books.dropped_a_question = True

    def correct_an_item(self):
        item = self.rng.choice(self._items(job := self._some_job())).item
        self._edit(job, [item._replace(fields=item.fields | {"text": f"{item.fields['text']} again"})])

    def rename_the_job(self):
        removal.rename_job(self.store, self._some_job(), f"job {self.rng.random()}", self.clock())

    def remove_an_item(self):
        if len(items := self._items(job := self._some_job())) > 1:
            removal.remove_tasks(self.store, job, [self.rng.choice(items).task])

    def set_votes_aside(self):
        """Or put them back."""
        if people := removal.people_of(self.store, (job := self._some_job()).id)[:2]:
            _, aside = removal.count_votes_by(self.store, job.id, (person := self.rng.choice(people)).id)
            removal.set_votes_aside(self.store, job, person.id, not aside, self.clock())
            self.books.set_aside.add(job.tag)

    def forget_a_person(self):
        if people := removal.people_of(self.store):
            removal.forget(self.store, self.rng.choice(people))

    def remove_a_job(self):
        if len(jobs.all_jobs(self.store)) > 1:
            try:
                with self.books.removing(job := self._some_job()):
                    removal.remove_job(self.store, job, self.clock())
                self.tell("job removed")
            except InputError as refusal:
                self.tell(refusal)
