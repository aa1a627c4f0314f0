"""A job's beliefs for views that need none of its votes. They are fitted only if the evidence has changed."""

from collections.abc import Iterator
from contextlib import contextmanager

from turkseq.store.beliefs import StoredBeliefs, read_beliefs, write_beliefs
from turkseq.store.jobs import Job, job_named
from turkseq.store.store import Store


@contextmanager
def reading_beliefs(store: Store, name: str, *, latest: bool = False) -> Iterator[tuple[Job, StoredBeliefs]]:
    """The job at one moment. Queries inside see that same moment, and do not hold the daemon up.

    With `latest`, a large job's newest stored beliefs are taken even if votes have come since.
    """
    with store.snapshot():
        job = job_named(store, name)
        stored = read_beliefs(store, job, latest=latest)
        beliefs = stored or _fitted(store, job)
        yield job, beliefs
    if stored is None:
        write_beliefs(store, job, beliefs)


def accuracy_of(beliefs: StoredBeliefs, worker: int) -> float | None:
    """None for someone whose votes nothing has checked: their figure would be the model's assumption."""
    return round(float(beliefs.accuracy[worker]), 3) if beliefs.checked[worker] else None


def _fitted(store: Store, job: Job) -> StoredBeliefs:
    from turkseq.results.evidence import load_evidence  # with the engine, which is slow to import

    return load_evidence(store, job).beliefs
