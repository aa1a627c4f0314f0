"""Finding a job's items by what they hold."""

import re
from collections.abc import Sequence

import msgspec

from turkseq.jobfile.spec import Item
from turkseq.store.jobs import Job
from turkseq.store.states import REMOVED
from turkseq.store.store import Store, as_json
from turkseq.store.tasks import task_at


def tasks_holding(store: Store, job: Job, words: Sequence[str]) -> list[int]:
    """Those with every word in their id or columns, or in one comment, in any case."""
    parameters: list[object] = [job.id, job.n_tasks]

    def holds(column: str, word: str) -> str:
        first = len(parameters) + 1
        parameters.extend(_patterns(word))
        tests = (f"{column} LIKE ?{n} ESCAPE '\\'" for n in range(first, len(parameters) + 1))
        return f"({' OR '.join(tests)})"

    # The stored JSON also holds the columns' names, so a match there is only a candidate.
    in_item = " AND ".join(
        f"""({holds("tasks.id", word)} OR {holds("fields", as_json(word)[1:-1])}
            AND EXISTS (SELECT 1 FROM json_each(fields) WHERE {holds("atom", word)}))"""
        for word in words
    )
    in_comment = " AND ".join(holds("comment", word) for word in words)
    sql = f"""SELECT task FROM tasks WHERE job = ?1 AND task < ?2 AND {in_item}
              UNION ALL SELECT task FROM answers INDEXED BY answers_commented
              WHERE job = ?1 AND task < ?2 AND comment != '' AND {in_comment}"""
    found = store.value(f"SELECT json_group_array(task) FROM ({sql})", parameters)  # quicker than many rows
    return msgspec.json.decode(found, type=list[int])


def _patterns(word: str) -> set[str]:
    """LIKE knows the case of ASCII letters only, so others are tried in each of the usual ways."""
    spellings = {each.encode().lower().decode() for each in (word, word.lower(), word.upper(), word.title())}
    return {"%" + re.sub(r"[%_\\]", r"\\\g<0>", each) + "%" for each in spellings}


def longest_items(store: Store, job: Job, limit: int) -> list[Item]:
    """By the columns that workers see."""
    sql = """SELECT task FROM tasks WHERE job = ? AND task < ? AND state != ? ORDER BY (
                 SELECT total(length(CAST(atom AS BLOB))) FROM json_each(fields)
                 WHERE key IN (SELECT value FROM json_each(?))
             ) DESC LIMIT ?"""
    rows = store.tuples(sql, [job.id, job.n_tasks, REMOVED, as_json(list(job.spec.shown)), limit]).fetchall()
    return [task_at(store, job.id, task).item for (task,) in rows]
