"""Starting a job from a draft. It passes the checks of `add`, and never changes a job that is there."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.base.settings import Settings
from turkseq.jobfile.media import MEDIA_TYPES
from turkseq.jobfile.reading import JobFile
from turkseq.jobfile.spec import LOCAL_MEDIA, Item
from turkseq.jobfile.uploaded import uploaded_job
from turkseq.mturk.description import describe
from turkseq.operations.add import Addition, Proposal, carry_out, propose
from turkseq.operations.drafts import Draft, discard, table_of
from turkseq.store.jobs import all_jobs
from turkseq.store.store import Store

Keys = Mapping[str, Any]  # a job file's, but for `items`

_PREVIEWED = 5


@dataclass(frozen=True)
class Preview:
    addition: Addition
    budget: str | None  # the most that it may cost
    items: list[dict[str, Any]]  # the first few, as the item form takes them


def preview(settings: Settings, draft: Draft, keys: Keys) -> Preview:
    proposal = _proposal(settings, draft, keys)
    given, budget = proposal.given, proposal.given.spec.budget
    items = [_as_workers_get_it(given, item) for item in given.items[:_PREVIEWED]]
    return Preview(proposal.addition, None if budget is None else format_cents(budget), items)


def start(settings: Settings, draft: Draft, keys: Keys) -> Addition:
    addition = carry_out(settings, _proposal(settings, draft, keys))
    discard(settings, draft)
    return addition


def job_file(draft: Draft, keys: Keys) -> str:
    """What `add` takes, beside the same table."""
    return tomli_w.dumps({"name": keys.get("name", ""), "items": draft.file_name, **keys})


def _proposal(settings: Settings, draft: Draft, keys: Keys) -> Proposal:
    given = uploaded_job(keys, table_of(settings, draft))
    with Store.open(settings.home, or_empty=True) as store:
        is_taken = any(job.name == given.spec.name for job in all_jobs(store))
    if is_taken or (proposal := propose(settings, given)).edit:
        raise InputError(f"there is a job called {given.spec.name!r} already; choose another name")
    return proposal


def _as_workers_get_it(given: JobFile, item: Item) -> dict[str, Any]:
    """Media that the table itself holds are not stored yet, so they go into the page."""
    links = {LOCAL_MEDIA + name: data for data, name in given.media.names.items() if isinstance(data, bytes)}
    cells = {
        name: _data_uri(cell, links[cell]) if cell in links else cell for name, cell in item.fields.items()
    }
    return describe(given.spec, cells, seed=item.id).as_json()


def _data_uri(link: str, data: bytes) -> str:
    return f"data:{MEDIA_TYPES[Path(link).suffix]};base64,{base64.b64encode(data).decode()}"
