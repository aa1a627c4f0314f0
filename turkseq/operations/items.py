"""Searching a job's items, and looking at one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from turkseq.base.clock import as_datetime
from turkseq.base.errors import InputError
from turkseq.base.settings import Settings
from turkseq.base.text import suggestion
from turkseq.inference.votes import BoolArray, IntArray
from turkseq.jobfile.rich_text import as_text
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.description import describe
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.questions import NO_LABEL
from turkseq.results.beliefs import reading_beliefs
from turkseq.results.evidence import Evidence, reading
from turkseq.results.explanation import Explanation, explain
from turkseq.results.sources import SOURCE_NAMES, label_sources
from turkseq.results.wording import whole_answer, with_results
from turkseq.store.answers import comments_of
from turkseq.store.jobs import job_named
from turkseq.store.search import tasks_holding
from turkseq.store.states import MEANINGS
from turkseq.store.store import Store
from turkseq.store.tasks import task_at, task_named, task_with_id

Order = Literal["doubt", "confidence", "file"]

_PREVIEW_CHARACTERS = 200
_MOST_WORDS, _MOST_CHARACTERS = 20, 500  # of a search


class Search(Struct, frozen=True, kw_only=True):
    """An item is found if it meets all that is given."""

    text: str = ""  # words, each of which is in its id, a column or a comment, in any case
    label: str | None = None  # an option that its label chooses, or `question=option`
    at_least: float | None = None  # this and the next bound its confidence
    below: float | None = None
    source: str | None = None
    state: str | None = None
    worker: str | None = None  # someone who answered it, by name or id
    disputed: bool = False  # a vote differs from its label: with `worker`, their vote
    commented: bool = False
    order: Order = "doubt"


class FoundItem(Struct, frozen=True, kw_only=True):
    task: str
    preview: str
    label: str | None
    confidence: float | None
    n_labels: int
    differing: int  # votes that differ from the label
    sources: list[str]
    state: str
    comments: list[str]


class Found(Struct, frozen=True):
    total: int
    items: list[FoundItem]


@dataclass(frozen=True)
class Catalogue:
    """A job's labels at one moment. It takes as long to make as an export, and is then quick to search."""

    evidence: Evidence
    sources: IntArray  # (tasks, questions)
    states: dict[str, BoolArray]
    differs: BoolArray  # for each usable vote
    comments: dict[int, list[str]]  # by task

    @property
    def labels(self) -> dict[str, tuple[int, str]]:
        """What a search may ask for, each with its question's place and its option."""
        asked = list(with_results(self.evidence.job.spec.questions))
        return {
            f"{question.name}={option}" if asked[1:] else option: (place, option)
            for place, question in asked
            for option in question.options
        }

    @property
    def source_names(self) -> list[str]:
        return [name for code, name in enumerate(SOURCE_NAMES) if (self.sources == code).any()]

    @property
    def workers(self) -> dict[str, str]:
        """Names by id."""
        return {each["id"]: each["name"] or each["id"] for each in self.evidence.members if each["votes"]}


class ItemStory(Struct, frozen=True, kw_only=True):
    explanation: Explanation
    description: dict[str, Any]  # for ItemForm, with the columns under their own names
    hidden: dict[str, str]  # the columns that workers do not see
    fitted_at: datetime | None  # of a large job's beliefs, if evidence has come since


def catalogue(settings: Settings, name: str) -> Noted[Catalogue]:
    with collected(settings, wait_for_daemon=False) as (store, notes), reading(store, name) as evidence:
        votes, comments = evidence.votes, dict[int, list[str]]()
        for task, _, text in comments_of(store, evidence.job.id):
            comments.setdefault(task, []).append(text)
        differs = np.zeros(len(votes.task), np.bool_)
        for place, question in with_results(evidence.job.spec.questions):
            given, label = votes.labels[:, place], evidence.labels[votes.task, place]
            differs |= (given != NO_LABEL) & (label != NO_LABEL) & ~question.are_right(given, label)
        states = np.array(evidence.states, object)
        by_state = {state: states == state for state in sorted(set(states[~evidence.left_out]))}
        return Noted(Catalogue(evidence, label_sources(store, evidence), by_state, differs, comments), notes)


def find(settings: Settings, catalogue: Catalogue, search: Search, start: int = 0, limit: int = 50) -> Found:
    evidence = catalogue.evidence
    with Store.open(settings.home) as store, store.snapshot():
        tasks = np.flatnonzero(_meets(catalogue, search) & _holds(store, catalogue, search.text))
        if search.order != "file":  # an item with no label comes last
            sign = 1 if search.order == "doubt" else -1
            tasks = tasks[np.argsort(sign * evidence.confidence[tasks], kind="stable")]
        return Found(len(tasks), _listed(store, catalogue, tasks[start : start + limit].tolist()))


def story_of(settings: Settings, name: str, task_id: str) -> Noted[ItemStory]:
    """What `explain` says, but a large job is not fitted anew for it."""
    with collected(settings, wait_for_daemon=False) as (store, notes):
        explanation = explain(store, name, task_id, latest=True)
        with reading_beliefs(store, name, latest=True) as (job, beliefs):
            cells = task_named(store, job, task_id).item.fields
    story = ItemStory(
        explanation=explanation,
        description=describe(job.spec, cells, blind=False).with_results_only().as_json(),
        hidden={column: cell for column, cell in cells.items() if column not in job.spec.shown},
        fitted_at=None if beliefs.current else as_datetime(beliefs.fitted_at),
    )
    return Noted(story, notes)


def previews(settings: Settings, name: str, task_ids: Iterable[str]) -> dict[str, str]:
    """A line for each item, by its id. One that has been removed has an empty line."""
    with Store.open(settings.home) as store:
        job = job_named(store, name)
        tasks = (task for each in task_ids if (task := task_with_id(store, job.id, each)) is not None)
        items = (task_at(store, job.id, task).item for task in tasks)
        return {item.id: _preview(job.spec, item.fields) for item in items}


def _meets(catalogue: Catalogue, search: Search) -> BoolArray:
    evidence, votes = catalogue.evidence, catalogue.evidence.votes
    found = ~evidence.left_out
    if search.label is not None:
        place, option = catalogue.labels[_among("label", search.label, list(catalogue.labels))]
        question, labels = evidence.job.spec.questions[place], evidence.labels[:, place]
        found &= np.isin(
            labels, [each for each in np.unique(labels).tolist() if option in question.chosen(each)]
        )
    if search.at_least is not None:
        found &= evidence.confidence >= search.at_least
    if search.below is not None:
        found &= evidence.confidence < search.below
    if search.source is not None:
        code = SOURCE_NAMES.index(_among("source", search.source, SOURCE_NAMES))
        found &= (catalogue.sources == code).any(axis=1)
    if search.state is not None:
        found &= catalogue.states.get(_among("state", search.state, list(MEANINGS)), False)
    if search.worker is not None or search.disputed:
        chosen = catalogue.differs if search.disputed else np.ones(len(votes.task), np.bool_)
        if search.worker is not None:
            chosen = chosen & (votes.worker == _number_of(evidence, search.worker))
        found &= _marked(evidence, votes.task[chosen])
    if search.commented:
        found &= _marked(evidence, list(catalogue.comments))
    return found


def _holds(store: Store, catalogue: Catalogue, text: str) -> BoolArray:
    evidence, words = catalogue.evidence, text.split()
    if len(words) > _MOST_WORDS or len(text) > _MOST_CHARACTERS:
        raise InputError(f"search for at most {_MOST_WORDS} words, of {_MOST_CHARACTERS} characters in all")
    if not words:
        return ~evidence.left_out
    return _marked(evidence, tasks_holding(store, evidence.job, words))


def _marked(evidence: Evidence, tasks: IntArray | list[int]) -> BoolArray:
    marked = np.zeros(evidence.job.n_tasks, np.bool_)
    marked[tasks] = True
    return marked


def _among(what: str, given: str, choices: list[str]) -> str:
    if given not in choices:
        raise InputError(f"there is no {what} {given!r}; {suggestion(given, choices)}")
    return given


def _number_of(evidence: Evidence, who: str) -> int:
    numbers = {each[key]: each["worker"] for key in ("name", "id") for each in evidence.members if each[key]}
    return int(numbers[_among("worker", who, list(numbers))])


def _listed(store: Store, catalogue: Catalogue, tasks: list[int]) -> list[FoundItem]:
    evidence, job, votes = catalogue.evidence, catalogue.evidence.job, catalogue.evidence.votes
    n_labels, differing = votes.per_task(), np.bincount(votes.task[catalogue.differs], minlength=job.n_tasks)
    items = [task_at(store, job.id, task).item for task in tasks]
    return [
        FoundItem(
            task=item.id,
            preview=_preview(job.spec, item.fields),
            label=whole_answer(job.spec.questions, evidence.labels[task].tolist()),
            confidence=round(float(evidence.confidence[task]), 4) if evidence.labelled[task] else None,
            n_labels=int(n_labels[task]),
            differing=int(differing[task]),
            sources=[SOURCE_NAMES[code] for code in np.unique(catalogue.sources[task]) if code != NO_LABEL],
            state=evidence.states[task],
            comments=catalogue.comments.get(task, []),
        )
        for task, item in zip(tasks, items, strict=True)
    ]


def _preview(spec: JobSpec, cells: dict[str, str]) -> str:
    parts = (
        f"[{kind}]" if kind in ("image", "audio", "video") else as_text(kind, cell)[:_PREVIEW_CHARACTERS]
        for column, kind in spec.shown.items()
        if (cell := cells.get(column))
    )
    whole = " ".join(" · ".join(parts).split())
    return whole if len(whole) < _PREVIEW_CHARACTERS else f"{whole[:_PREVIEW_CHARACTERS]}…"
