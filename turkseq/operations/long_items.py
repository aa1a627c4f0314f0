"""Items that are too long for the job's marketplace. `add` stops them, and the rest of the job goes on."""

from typing import NamedTuple

from turkseq.base.errors import InputError
from turkseq.base.settings import AMAZON, Settings
from turkseq.base.text import count, some
from turkseq.jobfile.reading import JobFile
from turkseq.mturk.errors import MarketError
from turkseq.mturk.question import OWN_QUESTION_BYTES, QUESTION_BYTES, render_question, too_long


class LongItems(NamedTuple):
    ids: list[str]
    notes: list[str]


def find_long_items(given: JobFile, settings: Settings) -> LongItems:
    """Raises if no item fits."""
    spec, most_bytes = given.spec, OWN_QUESTION_BYTES if settings.marketplace == "local" else QUESTION_BYTES
    items, doubts = list(too_long(spec, given.items, most_bytes)), []
    if items and settings.marketplace not in ("local", *AMAZON):
        try:
            most_bytes = _stated_limit(settings.marketplace)
        except MarketError as error:
            doubts.append(f"the marketplace may take longer items, but could not be asked: {error}")
        items = list(too_long(spec, items, most_bytes))
    if not items:
        return LongItems([], [])
    if len(items) == len(given.items):
        try:
            render_question(spec, items[0], most_bytes)
        except InputError as error:
            raise InputError(" ".join([f"no item fits: {error}", *doubts])) from error
    ids = [item.id for item in items]
    note = (
        f"nobody will be shown {count(len(ids), 'item')} whose page is over this marketplace's "
        f"{most_bytes:,} bytes: {some(ids)}. Shorten what you need labelled, and add the job again"
    )
    return LongItems(ids, [note, *doubts])


def _stated_limit(marketplace: str) -> int:
    from turkseq.mturk.client import make_client
    from turkseq.mturk.gateway import Gateway

    gateway = Gateway(make_client(marketplace), marketplace)
    gateway.balance()
    return gateway.question_bytes
