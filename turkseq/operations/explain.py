"""Why one task stands where it does."""

from turkseq.base.settings import Settings
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.results import explanation
from turkseq.results.explanation import Explanation


def explain(settings: Settings, job: str, task: str, *, latest: bool = False) -> Noted[Explanation]:
    with collected(settings, wait_for_daemon=False) as (store, notes):
        return Noted(explanation.explain(store, job, task, latest=latest), notes)
