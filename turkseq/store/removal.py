"""Taking things out of the store. The ledger keeps its sums through all of it."""

import secrets
import shutil
from collections.abc import Collection
from typing import NamedTuple

import msgspec

from turkseq.base.errors import InputError
from turkseq.base.predictors import VECTORS_FOLDER
from turkseq.jobfile.spec import LOCAL_MEDIA
from turkseq.questions.moves import Moves
from turkseq.store.backups import is_behind
from turkseq.store.editing import supersede
from turkseq.store.jobs import Job, job_by_id, note_rewrite, reconsider
from turkseq.store.ledger import fees_paid
from turkseq.store.loading import note_sources, sources_of
from turkseq.store.members import plain_name
from turkseq.store.predictions import erase_predictions
from turkseq.store.prolific import is_settled
from turkseq.store.purging import purge_unpublished
from turkseq.store.states import REMOVED
from turkseq.store.store import Store
from turkseq.store.versions import append_version


class Person(NamedTuple):
    id: str  # on the marketplace, or the name under which their votes were imported
    name: str | None

    def __str__(self) -> str:
        return self.name or self.id


def remove_tasks(store: Store, job: Job, tasks: Collection[int]) -> None:
    """Their content, votes, predictions and comments go. What they cost stays, under their ids."""
    rows = [(job.id, task) for task in tasks]
    with store.reshaping(), store.transaction():
        supersede(store, job_by_id(store, job.id), tasks)
        store.execute_many("DELETE FROM superseded_votes WHERE job = ? AND task = ?", rows)
        store.execute_many("UPDATE answers SET raw = '', comment = '' WHERE job = ? AND task = ?", rows)
        store.execute_many(
            f"""UPDATE tasks SET fields = '{{}}', known = NULL, known_by = NULL,
                    closed = '{REMOVED}', state = '{REMOVED}' WHERE job = ? AND task = ?""",
            rows,
        )
        erase_predictions(store, job_by_id(store, job.id), tasks)
        store.execute("UPDATE jobs SET revision = revision + 1 WHERE id = ?", [job.id])
    _erase_embeddings(store)


def _erase_embeddings(store: Store) -> None:
    """They say much of an item's text. Those that are still needed are computed again."""
    if store.path:
        shutil.rmtree(store.path.parent / VECTORS_FOLDER, ignore_errors=True)


def require_settled(store: Store, job: Job) -> None:
    if is_behind(store):
        raise InputError("this is a restored copy; let `turkseq run` catch up with the marketplace first")
    if job.slots or job.reserved or job.owed or not is_settled(store, job):
        raise InputError(
            f"job {job.name!r} still has open slots or unpaid work. End it with `turkseq stop`, and let "
            "`turkseq run` settle it first."
        )


def remove_job(store: Store, job: Job, now: float) -> None:
    with store.reshaping():
        with store.transaction():
            require_settled(store, job := job_by_id(store, job.id))
            money = job.spec.currency, job.labels, job.paid, fees_paid(store, job.id), job.written_off
            store.execute(
                "INSERT INTO removed_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [job.tag, job.name, *money, now]
            )
            sql = "UPDATE jobs SET n_tasks = 0, state = 'done', quiz_qualification = NULL WHERE id = ?"
            store.execute(sql, [job.id])
        purge_unpublished(store)
    _erase_embeddings(store)


def media_in_use(store: Store) -> set[str]:
    """The links to local files, of items and quizzes alike."""
    sql = """SELECT atom FROM tasks, json_each(fields) WHERE instr(fields, ?1) AND instr(atom, ?1) = 1
             UNION SELECT atom FROM versions, json_tree(spec, '$.quiz') WHERE instr(atom, ?1) = 1"""
    return {link for (link,) in store.tuples(sql, [LOCAL_MEDIA])}


def people_of(store: Store, job: int | None = None) -> list[Person]:
    """Of one job, or of all."""
    sql = """SELECT id, name FROM members LEFT JOIN worker_names USING (id)
             WHERE (votes OR last_seen) AND coalesce(job = ?1, TRUE)
             UNION SELECT id, name FROM worker_names WHERE ?1 IS NULL"""
    return list(map(Person._make, store.tuples(sql, [job])))


def count_votes_by(store: Store, job: int, worker_id: str) -> tuple[int, bool]:
    """And whether they are set aside."""
    sql = "SELECT votes, set_aside FROM members WHERE id = ? AND job = ?"
    votes, set_aside = store.tuples(sql, [worker_id, job]).fetchone()
    return votes, bool(set_aside)


def set_votes_aside(store: Store, job: Job, worker_id: str, aside: bool, now: float) -> None:
    with store.transaction():
        store.execute("UPDATE members SET set_aside = ? WHERE id = ? AND job = ?", [aside, worker_id, job.id])
        note_rewrite(store, job.id)
        reconsider(store, job, now)


def count_comments_by(store: Store, worker_id: str) -> int:
    sql = (
        "SELECT count(*) FROM answers JOIN members USING (job, worker) WHERE members.id = ? AND comment != ''"
    )
    return int(store.value(sql, [worker_id]))


def forget(store: Store, person: Person) -> None:
    """Their votes and pay stay, under an id that says nothing of them."""
    with store.transaction():
        store.execute(
            """UPDATE answers SET raw = '', comment = ''
               WHERE (job, worker) IN (SELECT job, worker FROM members WHERE id = ?)""",
            [person.id],
        )
        store.execute("DELETE FROM worker_names WHERE id = ?", [person.id])
        # Imported votes are filed under the name itself.
        imported = store.tuples("SELECT job, worker, id FROM members WHERE last_seen IS NULL").fetchall()
        name = plain_name(person.name or person.id)
        for job, worker, written in imported:
            if plain_name(written) == name:
                sql = "UPDATE members SET id = ? WHERE job = ? AND worker = ?"
                store.execute(sql, [f"forgotten-{secrets.token_hex(4)}", job, worker])
        if person.name or store.value("SELECT 1 FROM members WHERE id = ?", [person.id]):
            store.execute("REPLACE INTO forgotten VALUES (?)", [person.id])


def rename_job(store: Store, job: Job, name: str, now: float) -> None:
    with store.reshaping():
        purge_unpublished(store)  # an abandoned load may hold the name
        with store.transaction():
            if store.value("SELECT 1 FROM jobs WHERE name = ?", [name]):
                raise InputError(f"there is a job named {name!r} already")
            job = job_by_id(store, job.id)
            spec = msgspec.structs.replace(job.spec, name=name)
            append_version(store, job, spec, Moves.none(spec.questions), now)
            note_sources(store, name, sources_of(store, job.name))
