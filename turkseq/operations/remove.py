"""Taking things out. Each function returns a proposal, which says what will go and can be carried out."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from turkseq.base.database import scrub
from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.money import format_cents
from turkseq.base.settings import Settings
from turkseq.base.text import count, some, suggestion
from turkseq.jobfile.keys import check_name
from turkseq.jobfile.media import stored_path
from turkseq.llm.journal import forget_answers
from turkseq.market.forgetting import forget_name, forget_worker
from turkseq.market.market import MARKET_FILE, open_market
from turkseq.market.people import revoke
from turkseq.market.side_channel import MarketSideChannel
from turkseq.operations.cycling import collected, follow_up
from turkseq.store import removal
from turkseq.store.backup_files import MEDIA
from turkseq.store.editing import count_votes
from turkseq.store.jobs import Job, job_by_id, job_named
from turkseq.store.members import plain_name, set_names
from turkseq.store.removal import Person
from turkseq.store.store import Store
from turkseq.store.tasks import state_counts, task_named


@dataclass(frozen=True)
class Removal:
    goes: list[str]
    stays: list[str]
    carry_out: Callable[[], list[str]] = field(repr=False)  # returns notes


def of_items(settings: Settings, job_name: str, ids: Sequence[str]) -> Removal:
    ids = list(dict.fromkeys(ids))
    with collected(settings) as (store, _):
        job = job_named(store, job_name)
        tasks = [task_named(store, job, task_id) for task_id in ids]
        if sum(not task.item.gold for task in tasks) == sum(state_counts(store, job.id).values()):
            raise InputError(f"that is every item of {job.name!r}; `turkseq remove job` removes the job")
        numbers = [task.task for task in tasks]
        votes = count_votes(store, job, numbers)

    def carry_out() -> list[str]:
        with Store.open(settings.home) as store:
            _releasing_media(
                settings, store, lambda: removal.remove_tasks(store, _still(store, job), numbers)
            )
            forget_answers(settings.home, job.tag, [task.digest for task in tasks])
            return follow_up(settings, store, job)

    goes = [
        f"{count(len(ids), 'item')} of {job.name}, for good: {some(ids)}",
        f"their {count(votes, 'vote')}",
    ]
    return Removal(goes, ["what they cost, in the ledger", "pay for work that is in hand"], carry_out)


def of_job(settings: Settings, job_name: str) -> Removal:
    with collected(settings) as (store, _):
        removal.require_settled(store, job := job_named(store, job_name))
        items, votes = sum(state_counts(store, job.id).values()), count_votes(store, job, None)

    def carry_out() -> list[str]:
        with Store.open(settings.home) as store:
            _releasing_media(
                settings, store, lambda: removal.remove_job(store, _still(store, job), time.time())
            )
        forget_answers(settings.home, job.tag)
        return []

    goes = [f"the job {job.name}, for good: {count(items, 'item')}, {count(votes, 'vote')} and all results"]
    stays = [
        f"its total of {format_cents(job.paid)} {job.spec.currency} in the ledger, and what people earned"
    ]
    stays += ["its study on Prolific, where late submissions will be yours to review"] * bool(
        job.spec.prolific
    )
    return Removal(goes, stays, carry_out)


def of_votes(settings: Settings, job_name: str, who: str) -> Removal:
    with collected(settings) as (store, _):
        job = job_named(store, job_name)
        person = _find(removal.people_of(store, job.id), who)
        votes, set_aside = removal.count_votes_by(store, job.id, person.id)
    if set_aside:
        raise InputError(f"the votes of {person} are set aside already")

    def carry_out() -> list[str]:
        with Store.open(settings.home) as store:
            removal.set_votes_aside(store, _still(store, job), person.id, True, time.time())
            return follow_up(settings, store, job)

    goes = [f"the {count(votes, 'vote')} of {person} in {job.name}, whose items may then need other labels"]
    goes += ["their place in the job, until the votes are put back"]
    return Removal(
        goes, ["their pay", "the votes themselves, set aside, so that this can be undone"], carry_out
    )


def put_votes_back(settings: Settings, job_name: str, who: str) -> int:
    """Returns how many there are."""
    with Store.open(settings.home) as store:
        job = job_named(store, job_name)
        person = _find(removal.people_of(store, job.id), who)
        votes, set_aside = removal.count_votes_by(store, job.id, person.id)
        if not set_aside:
            raise InputError(f"the votes of {person} count already")
        removal.set_votes_aside(store, job, person.id, False, time.time())
        follow_up(settings, store, job)
    return votes


def of_person(settings: Settings, who: str) -> Removal:
    has_market = (settings.home / MARKET_FILE).exists()
    with collected(settings, or_empty=True) as (store, _):
        if has_market:
            with closing(open_market(settings)) as market:
                set_names(store, MarketSideChannel(market).names())
        person = _find(removal.people_of(store), who)
        comments = removal.count_comments_by(store, person.id)

    def carry_out() -> list[str]:
        if has_market:  # first, so that no answer can come between the collecting and the erasing
            with closing(open_market(settings)) as market, market.transaction() as state:
                revoke(state, person.id)
        with collected(settings, or_empty=True) as (store, notes):
            if notes:
                raise TurkseqError(f"nothing was erased, but their link no longer works. {notes[0]}")
            scrubbed = not has_market or _erase_from_market(settings, person)
            removal.forget(store, person)
            scrubbed = scrub(store.connection) and scrubbed
        return [] if scrubbed else ["Traces stay in the databases' logs until the daemon is stopped."]

    goes = [f"the name of {person}, their link and their messages, for good"]
    goes += [f"their {count(comments, 'comment')} and all else that they typed, in every job"]
    stays = ["their votes and their pay, under an id", "whatever is in earlier exports and backups"]
    return Removal(goes, stays, carry_out)


def rename(settings: Settings, job_name: str, new_name: str) -> None:
    check_name(new_name)
    with Store.open(settings.home) as store:
        removal.rename_job(store, job_named(store, job_name), new_name, time.time())


def _erase_from_market(settings: Settings, person: Person) -> bool:
    with closing(open_market(settings)) as market:
        forget_worker(market, person.id)
        if person.name is None:
            forget_name(market, person.id)
        return market.scrub()


def _find(people: Sequence[Person], who: str) -> Person:
    found = [person for person in people if person.id == who]
    found = found or [person for person in people if plain_name(person.name or person.id) == plain_name(who)]
    if not found:
        advice = suggestion(who, map(str, people)) if people else "nobody has answered yet"
        raise InputError(f"there is no worker {who!r}; {advice}")
    if len(found) > 1:
        raise InputError(f"{who!r} could be {some(person.id for person in found)}; give one of these ids")
    return found[0]


def _still(store: Store, job: Job) -> Job:
    """The operator may have taken a while to answer."""
    if (current := job_by_id(store, job.id)).tag != job.tag:
        raise InputError(f"job {job.name!r} has been removed")
    return current


def _releasing_media(settings: Settings, store: Store, remove: Callable[[], None]) -> None:
    before = removal.media_in_use(store)
    remove()
    for link in before - removal.media_in_use(store):
        if (path := stored_path(settings.home, link)) and path.parent == settings.home / MEDIA:
            path.unlink(missing_ok=True)
