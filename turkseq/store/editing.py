"""Applying an edited job file to a stored job."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import msgspec

from turkseq.base.predictors import LEARNER
from turkseq.jobfile.changes import WORDING_KEYS, Change, changes_between
from turkseq.jobfile.llm import replaced_models
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions import NO_LABEL, Labels
from turkseq.questions.form import in_words
from turkseq.questions.moves import Moves
from turkseq.store.differences import ItemDifferences
from turkseq.store.entrants import renew_quiz
from turkseq.store.hits import outdate
from turkseq.store.jobs import Job, activate, job_by_id, reconsider, set_limits
from turkseq.store.labels import loaded, stored
from turkseq.store.members import recount_votes
from turkseq.store.predictions import (
    erase_model,
    erase_predictions,
    move_predictions,
    questions_that_keep_predictions,
    write_predictions,
)
from turkseq.store.spot_checks import move_spot_checks
from turkseq.store.states import OPEN, REMOVED, Stop
from turkseq.store.store import Store, as_json
from turkseq.store.tasks import item_digest, state_given
from turkseq.store.versions import append_version, terms_of


@dataclass(frozen=True)
class Edit:
    """From one version of a job to the next."""

    job: Job
    spec: JobSpec
    moves: Moves  # from the job's questions to those of `spec`
    items: ItemDifferences
    ask_again: bool = False

    @property
    def changes(self) -> list[Change]:
        """A file that only follows a limit which `turkseq budget` has set changes nothing by that."""
        old = self.job.spec
        edited = [key for key in ("budget", "max_labels") if getattr(self.spec, key) != getattr(old, key)]
        in_force = msgspec.structs.replace(old, **{key: getattr(self.job, key) for key in edited})
        return changes_between(in_force, self.spec)

    @property
    def changes_anything(self) -> bool:
        return bool(self.changes) or self.items.alter_stored_items

    @property
    def changes_wording(self) -> bool:
        return any(getattr(self.job.spec, key) != getattr(self.spec, key) for key in WORDING_KEYS)

    @property
    def changes_offer(self) -> bool:
        return terms_of(self.spec) != terms_of(self.job.spec)

    @property
    def edited_job(self) -> Job:
        """A limit that `turkseq budget` has set stays, unless the file's has changed too."""
        job, spec = self.job, self.spec
        budget = job.budget if spec.budget == job.spec.budget else spec.budget
        max_labels = job.max_labels if spec.max_labels == job.spec.max_labels else spec.max_labels
        return replace(job, spec=spec, budget=budget, max_labels=max_labels)

    @property
    def reworded_tasks(self) -> Collection[int] | None:
        """Those that read differently now. None for all."""
        return None if self.changes_wording else self.items.corrected.keys()

    @property
    def outdated_answers(self) -> dict[str, Collection[int] | None]:
        """By language model, the tasks whose answers go, to be asked for again. None stands for all."""
        old, kept = self.job.spec.llm, questions_that_keep_predictions(self.moves).values()
        same_form = all(place in kept for place, each in enumerate(self.spec.questions) if each.has_result)
        tasks = (self.reworded_tasks if self.ask_again else ()) if same_form else None
        return {model.name: tasks for model in old} | dict.fromkeys(replaced_models(old, self.spec.llm))


def apply_edit(store: Store, edit: Edit, now: float) -> None:
    """Call it inside a transaction."""
    job, spec = job_by_id(store, edit.job.id), edit.spec
    if edit.ask_again:
        supersede(store, job, edit.reworded_tasks)
    _erase_outdated_predictions(store, job, edit)
    if edit.moves.change_labels:
        _move_labels(store, job, edit.moves)
    _update_items(store, job, spec, edit.items)
    outdate(store, job.id, None if edit.changes_offer else edit.items.corrected)
    if edit.changes_offer and (spec.quiz or job.spec.quiz):
        renew_quiz(store, job.id, new_try=spec.quiz != job.spec.quiz or _options(spec) != _options(job.spec))
    edited = replace(edit, job=job).edited_job
    set_limits(store, job, edited.budget, edited.max_labels)
    append_version(store, job, spec, edit.moves, now)
    if job.reason == Stop.DEADLINE and spec.deadline != job.spec.deadline:
        activate(store, job, now)
    reconsider(store, job, now)


def _erase_outdated_predictions(store: Store, job: Job, edit: Edit) -> None:
    """A language model is asked again wherever its answer is missing. The learner is trained anew."""
    for name, tasks in edit.outdated_answers.items():
        if tasks is None:
            erase_model(store, job, name)
        else:
            erase_predictions(store, job, tasks, name)
    if job.spec.learn and (edit.ask_again or not edit.spec.learn):
        erase_model(store, job, LEARNER)


def _options(spec: JobSpec) -> list[tuple[str, ...]]:
    return [question.options for question in spec.questions]


def count_votes(store: Store, job: Job, tasks: Collection[int] | None) -> int:
    """On these tasks. None stands for all."""
    return int(store.value(f"SELECT count(*) FROM votes WHERE {_CHOSEN}", _chosen(job, tasks)))


def tally_votes(store: Store, job: Job) -> dict[Labels, int]:
    """How often each usable answer was given."""
    sql = f"SELECT labels, count(*) FROM votes WHERE {_LOADED} AND labels IS NOT NULL GROUP BY labels"
    return {loaded(labels): count for labels, count in store.tuples(sql, _chosen(job, None))}


def supersede(store: Store, job: Job, tasks: Collection[int] | None) -> None:
    """Set the votes on these tasks aside, and those still to come from their HITs. None stands for all."""
    chosen = _chosen(job, tasks)
    store.execute(f"UPDATE hits SET superseded = 1, outdated = 1 WHERE {_CHOSEN}", chosen)
    store.execute(f"DELETE FROM spot_checks WHERE {_CHOSEN}", chosen)
    _keep_in_words(store, job, _CHOSEN, chosen)
    _take_votes_out(store, job, _CHOSEN, chosen)


def _each(parameter: str) -> str:
    return f"SELECT value FROM json_each(:{parameter})"


_LOADED = "job = :job AND task < :n_tasks"
_CHOSEN = f"{_LOADED} AND (:tasks IS NULL OR task IN ({_each('tasks')}))"


def _chosen(job: Job, tasks: Collection[int] | None) -> dict[str, object]:
    return {"job": job.id, "n_tasks": job.n_tasks, "tasks": _listed(tasks)}


def _listed(values: Collection[object] | None) -> str | None:
    return None if values is None else as_json(list(values))


def _define(store: Store, name: str, function: Callable[[Labels], str | bool | None]) -> None:
    """As an SQL function of stored labels, which is NULL for none."""
    store.connection.create_function(name, 1, cache(lambda labels: labels and function(loaded(labels))))


def _keep_in_words(store: Store, job: Job, condition: str, parameters: Mapping[str, object]) -> None:
    _define(store, "in_words", partial(in_words, job.spec.questions))
    chosen = f"SELECT job, task, worker, in_words(labels) FROM votes WHERE {condition}"
    store.execute(f"INSERT INTO superseded_votes {chosen}", parameters)


def _take_votes_out(store: Store, job: Job, condition: str, parameters: Mapping[str, object]) -> None:
    store.execute(f"DELETE FROM votes WHERE {condition}", parameters)
    store.execute(f"UPDATE answers SET counted = 0 WHERE {condition}", parameters)
    recount_votes(store, job.id)


def _move_labels(store: Store, job: Job, moves: Moves) -> None:
    """Labels go by the places of questions and options."""
    row = _chosen(job, None)
    _define(store, "moved", lambda labels: stored(moves.apply(labels)))
    _define(store, "loses", moves.loses)
    _keep_in_words(store, job, f"{_LOADED} AND loses(labels)", row)
    _take_votes_out(store, job, f"{_LOADED} AND labels IS NOT NULL AND moved(labels) IS NULL", row)
    for table, column in (("votes", "labels"), ("answers", "labels"), ("tasks", "known")):
        differs = f"moved({column}) IS NOT {column}"
        store.execute(f"UPDATE {table} SET {column} = moved({column}) WHERE {_LOADED} AND {differs}", row)
    store.execute(
        """UPDATE audited SET labels = coalesce(moved(labels), :none), answer = moved(answer)
           WHERE audit IN (SELECT id FROM audits WHERE job = :job)""",
        row | {"none": stored((NO_LABEL,) * len(moves.to))},
    )
    move_predictions(store, job, moves)
    move_spot_checks(store, job.id, moves)
    store.execute(
        f"""UPDATE tasks SET known_by = NULL, crowd_state = NULL, state = iif(gold, '{REMOVED}', '{OPEN}'),
                closed = iif(gold, '{REMOVED}', closed)
            WHERE {_LOADED} AND known IS NULL AND known_by IS NOT NULL""",
        row,
    )


def _update_items(store: Store, job: Job, spec: JobSpec, items: ItemDifferences) -> None:
    def update(change: str, changed: Mapping[int, Item], value: Callable[[Item], object]) -> None:
        rows = ((value(item), job.id, task) for task, item in changed.items())
        store.execute_many(f"UPDATE tasks SET {change} WHERE job = ?2 AND task = ?3", rows)

    update("fields = ?1", items.corrected | items.annotated, lambda item: as_json(item.fields))
    write_predictions(store, job.id, items.predictions)
    update("known = ?1, known_by = 'gold', closed = NULL", items.known, lambda item: stored(item.known))
    update("state = ?1", items.known, lambda item: state_given(item.known, spec.questions))
    update("correction = ?1", items.corrected, lambda item: item_digest(item)[:8])
