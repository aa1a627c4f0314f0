"""An item as an expert gets it, on a sheet or in the console."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from turkseq.inference.votes import IntArray
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.mturk.description import Description, Field, describe
from turkseq.questions import Question
from turkseq.results.evidence import Evidence
from turkseq.results.marks import mark_of
from turkseq.results.review import CrowdWork, Said, awaiting_audit, crowd_work
from turkseq.results.wording import with_results
from turkseq.store.expert import Audit
from turkseq.store.jobs import Job
from turkseq.store.store import Store
from turkseq.store.tasks import task_at

HIDDEN = "hidden, since an audit has drawn this item"
_ISOLATED = "\u2068{}\u2069"  # so that a right-to-left name keeps its count beside it


class Handed(NamedTuple):
    item: Item
    mark: str
    for_review: bool
    crowd: CrowdWork | None = None  # never for an item that waits in an audit

    def description(self, spec: JobSpec) -> Description:
        """As a worker would get it, with sides shuffled, and for a review with what the crowd said."""
        shown = describe(spec, self.item.fields, seed=self.mark)
        if self.for_review:
            said = _in_lines(self.crowd, shown.questions) if self.crowd else HIDDEN
            shown = replace(shown, fields=(*shown.fields, Field("The crowd", "text", said)))
        return shown.with_results_only()


def for_review(store: Store, evidence: Evidence, tasks: IntArray) -> list[Handed]:
    job = evidence.job
    mark, hidden = mark_of(store, job, None), awaiting_audit(store, job.id)
    return [
        Handed(task_at(store, job.id, task).item, mark.on(task), True, None if task in hidden else work)
        for task, work in crowd_work(evidence, tasks).items()
    ]


def for_audit(store: Store, job: Job, audit: Audit, tasks: Iterable[int]) -> list[Handed]:
    mark = mark_of(store, job, audit)
    return [Handed(task_at(store, job.id, task).item, mark.on(task), False) for task in tasks]


def tally(said: Said, name_form: str = "{}") -> str:
    votes = ", ".join(f"{name_form.format(name)} \u00d7{n}" for name, n in said.votes.items())
    return votes or (
        f"no person has answered; models say {name_form.format(said.label)}" if said.label else ""
    )


def _in_lines(crowd: CrowdWork, questions: Sequence[Question]) -> str:
    said, lines = crowd.said(questions), []
    for _, question in with_results(questions):
        if votes := tally(said[question.name], _ISOLATED):
            asked = f"{question.about}: {question.ask}" if question.about else question.ask
            lines.append(f"{_ISOLATED.format(asked)} {votes}" if len(said) > 1 else votes)
    return "\n".join(lines)
