"""The study as Prolific and its participants see it, and the operator's confirmation of it."""

import html
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from turkseq.base.errors import InputError
from turkseq.base.money import format_cents
from turkseq.base.settings import Settings
from turkseq.market.study_registry import Poster
from turkseq.mturk.description import title_of
from turkseq.prolific.books import terms_of
from turkseq.prolific.client import BLOCK_LIST, Client, Missing
from turkseq.store import prolific as rows
from turkseq.store.jobs import Job, digest
from turkseq.store.prolific import Study
from turkseq.store.store import Store

ARRIVAL = "/prolific"
_PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
_EARLY_END = (
    "If we run out of items for you, you finish early on full pay. If you come back for another sitting "
    "and there is no item at all, we ask you to return it, unpaid."
)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Quote(NamedTuple):
    site: str
    workspace: str
    balance: int
    place_cost: int


def internal_name(store: Store, job: Job) -> str:
    """The same after a crash or a restore, which is how the study and its group are found again."""
    return f"turkseq {store.get('home_id')} {job.tag}"


def poster_of(store: Store, job: Job) -> Poster:
    spec, terms = job.spec, terms_of(job)
    code = digest(internal_name(store, job), "completion")[:8].upper()
    asked = "one question" if len(spec.questions) == 1 else f"up to {len(spec.questions)} questions"
    return Poster(
        title=terms.title or " ".join(title_of(spec.questions).split())[:120],
        offer=f"You answer {asked} about each of up to {terms.items:,} items, which takes about "
        f"{terms.minutes} minutes and pays {format_cents(terms.pay)} {spec.currency}.",
        consent=terms.consent,
        instructions=spec.instructions,
        code=code,
        completion_url=_COMPLETION + code,
    )


def description_of(store: Store, job: Job) -> list[str]:
    """The paragraphs that Prolific shows."""
    own = filter(str.strip, terms_of(job).description.split("\n\n"))
    return [*own, poster_of(store, job).offer, _EARLY_END]


def arrival_url(study: Study) -> str:
    return f"{study.site}{ARRIVAL}?{_PARAMETERS}"


def study_fields(store: Store, job: Job, study: Study, places: int) -> dict[str, Any]:
    terms, poster = terms_of(job), poster_of(store, job)
    blocked = {"filter_id": BLOCK_LIST, "selected_values": [study.block_group]}
    return {
        "name": poster.title,
        "internal_name": internal_name(store, job),
        "description": "".join(
            f"<p>{html.escape(paragraph)}</p>" for paragraph in description_of(store, job)
        ),
        "project": terms.project,
        "external_study_url": arrival_url(study),
        "prolific_id_option": "url_parameters",
        "reward": terms.pay,
        "estimated_completion_time": terms.minutes,
        "maximum_allowed_time": terms.most_minutes,
        "total_available_places": places,
        # Everyone sees the same code, so it proves no work.
        "completion_codes": [
            {"code": poster.code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
        ],
        "filters": [blocked, *terms.filters],
        "peripheral_requirements": ["audio"] if {"audio", "video"} & {*job.spec.shown.values()} else [],
        "submissions_config": {"max_submissions_per_participant": terms.sittings_each},
    }


def public_site(settings: Settings) -> str:
    site, api = urlsplit(settings.public_url or ""), urlsplit(settings.prolific_url)
    rehearsal = site.hostname in _LOOPBACK and api.hostname in _LOOPBACK
    if not settings.public_url or not (
        rehearsal or (site.scheme == "https" and site.hostname not in _LOOPBACK)
    ):
        raise InputError(
            "set TURKSEQ_PUBLIC_URL to the https:// address at which anyone can reach the worker site"
        )
    return settings.public_url


def funds_for(client: Client, job: Job) -> tuple[str, int]:
    """The workspace of the job's project, and its balance in the job's currency."""
    project = terms_of(job).project
    try:
        workspace = client.workspace_of(project)
    except Missing as error:
        raise InputError(f"job {job.name}: your Prolific account has no project {project!r}") from error
    balance = client.balance(workspace)
    if balance.currency_code != job.spec.currency:
        raise InputError(
            f"job {job.name} is in {job.spec.currency}, but its workspace pays in {balance.currency_code}"
        )
    return workspace, int(balance.available_balance)


def quote(client: Client, settings: Settings, job: Job) -> Quote:
    site = public_site(settings)
    return Quote(site, *funds_for(client, job), client.place_cost(terms_of(job).pay))


def confirm(store: Store, job: Job, quoted: Quote) -> None:
    """From here on the daemon may recruit. A study that exists keeps its address and its price."""
    with store.transaction():
        facts: dict[str, Any] = {
            "site": quoted.site,
            "workspace": quoted.workspace,
            "place_cost": quoted.place_cost,
        }
        study = rows.study_of(store, job.id)
        if study is None:
            rows.add_study(store, Study(job=job.id, confirmed_after=0, **facts))
        else:
            facts = facts if study.id is None else {}
            seen = len(rows.submissions_of(store, job.id))
            rows.update_study(store, study, confirmed_after=seen, held=True, note=None, **facts)
