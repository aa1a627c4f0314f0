"""Finding a job's items by what they hold."""

import re
from collections.abc import Sequence

from turkseq.jobfile.spec import Item
from turkseq.store.jobs import Job
from turkseq.store.states import REMOVED
from turkseq.store.store import Store, as_json
from turkseq.store.tasks import task_at


def tasks_holding(store: Store, job: Job, words: Sequence[str]) -> list[int]:
    """Those with every word in their id or columns, or in one comment, in any case."""
    parameters: dict[str, object] = {"job": job.id, "n_tasks": job.n_tasks}
    in_item, in_comment = [], []
    for n, word in enumerate(words):
        # LIKE is much the quicker, but knows the case of ASCII letters only.
        pattern, test = (_like, "LIKE :{} ESCAPE '\\'") if word.isascii() else (_glob, "GLOB :{}")
        parameters |= {f"plain{n}": pattern(word), f"json{n}": pattern(as_json(word)[1:-1])}
        plain, as_stored = test.format(f"plain{n}"), test.format(f"json{n}")
        # The stored text also holds the columns' names, so a match there is only a candidate.
        in_columns = f"fields {as_stored} AND EXISTS (SELECT 1 FROM json_each(fields) WHERE atom {plain})"
        in_item.append(f"(tasks.id {plain} OR {in_columns})")
        in_comment.append(f"comment {plain}")
    sql = f"""SELECT task FROM tasks WHERE job = :job AND task < :n_tasks AND {" AND ".join(in_item)}
              UNION ALL SELECT task FROM answers INDEXED BY answers_commented
              WHERE job = :job AND task < :n_tasks AND comment != '' AND {" AND ".join(in_comment)}"""
    return [task for (task,) in store.tuples(sql, parameters)]


def _like(word: str) -> str:
    return "%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%"


def _glob(word: str) -> str:
    cases = ({each for each in (letter, letter.lower(), letter.upper()) if len(each) == 1} for letter in word)
    return "*" + "".join("^" if each == {"^"} else f"[{''.join(each)}]" for each in cases) + "*"


def longest_items(store: Store, job: Job, limit: int) -> list[Item]:
    """By the columns that workers see."""
    sql = """SELECT task FROM tasks WHERE job = ? AND task < ? AND state != ? ORDER BY (
                 SELECT total(length(CAST(atom AS BLOB))) FROM json_each(fields)
                 WHERE key IN (SELECT value FROM json_each(?))
             ) DESC LIMIT ?"""
    rows = store.tuples(sql, [job.id, job.n_tasks, REMOVED, as_json(list(job.spec.shown)), limit]).fetchall()
    return [task_at(store, job.id, task).item for (task,) in rows]
