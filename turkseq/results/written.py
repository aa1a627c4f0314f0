"""What people wrote beside their labels: answers to text questions, and a template's other fields.

They are read from the stored answers, so that erasing those erases them.
"""

from functools import lru_cache

from turkseq.store.jobs import Job
from turkseq.store.report import raw_answers
from turkseq.store.store import Store
from turkseq.store.versions import Version, versions_of

Words = dict[str, str]  # by the name of the question or field


def words_in(store: Store, job: Job, task: int | None = None) -> dict[tuple[int, int], Words]:
    """By task and worker, for the answers that have any. On one task, or on all."""
    versions = versions_of(store, job.id)
    if not any(map(_collects_words, versions)):
        return {}
    by_number: dict[int | None, Version] = {version.number: version for version in versions}

    @lru_cache(maxsize=4096)  # answers with no free text repeat each other
    def read(number: int | None, raw: str) -> Words:
        return _words(by_number.get(number, versions[0]), raw)

    answers = raw_answers(store, job.id, task)
    return {(task, worker): words for task, worker, number, raw in answers if (words := read(number, raw))}


def _collects_words(version: Version) -> bool:
    return version.spec.template is not None or not all(each.has_result for each in version.spec.questions)


def _words(version: Version, raw: str) -> Words:
    """Read as it was offered, and named as the questions are now."""
    from turkseq.mturk.answers import read_written  # slow to import, and most jobs collect no words

    texts, others = read_written(raw, version.spec)
    words = dict(others)
    for question, move in zip(version.spec.questions, version.moves.each, strict=True):
        if question.name in texts:
            now = question if move.question is None else version.moves.to[move.question]
            words[now.name] = texts[question.name]
    return {name: text for name, text in words.items() if text}
