"""The local market's annotators: their links, notes to them, and what they are owed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal

from msgspec import Struct

from turkseq.base.errors import InputError, TurkseqError
from turkseq.base.money import as_amount
from turkseq.base.settings import Settings
from turkseq.base.text import writable
from turkseq.market import address, earnings, people
from turkseq.market.earnings import Balance, listed
from turkseq.market.market import open_market
from turkseq.market.state import State
from turkseq.operations.cycling import collected
from turkseq.operations.notes import Noted
from turkseq.store.store import Store

NOTE_CHARACTERS = 4096  # as in NotifyWorkers
_NOTE_SUBJECT = "A note about your labelling"


class Invitation(Struct, frozen=True):
    name: str | None
    worker: str
    link: str


class Account(Struct, frozen=True, kw_only=True):
    """Someone who has earned in several currencies has one for each."""

    name: str | None
    worker: str
    locale: str | None
    invited: bool  # holds a link that works
    labels: int
    earned: Decimal
    paid_out: Decimal
    owed: Decimal
    currency: str | None


class Payout(Struct, frozen=True):
    """In cents, by currency."""

    recorded: dict[str, int]
    still_owed: dict[str, int]


def invite(settings: Settings, name: str, locale: str | None = None) -> Invitation:
    """Inviting someone again replaces their link and keeps their record."""
    with closing(open_market(settings)) as market, market.transaction() as state:
        token = people.invite(state, name, locale and locale.upper())
        annotator = people.find_annotator(state, name)
        return Invitation(annotator.name, annotator.id, address.invitation_link(market, settings, token))


def has_link(settings: Settings, name: str) -> bool:
    with closing(open_market(settings)) as market, market.transaction() as state:
        return any(each.invited and each.name == " ".join(name.split()) for each in people.annotators(state))


def revoke(settings: Settings, name: str) -> people.Annotator:
    """Their labels and earnings stay, and the items that they held go back to the others."""
    with closing(open_market(settings)) as market, market.transaction() as state:
        annotator = people.find_annotator(state, name)
        people.revoke(state, annotator.id)
    return annotator._replace(invited=False)


def send_note(settings: Settings, who: str, text: str) -> None:
    """It shows on the worker site. Any other marketplace delivers it in its own way: Amazon's, by email."""
    if not 0 < len(text := "\n".join(writable(text).strip().splitlines())) <= NOTE_CHARACTERS:
        raise InputError(f"a note has 1 to {NOTE_CHARACTERS:,} characters, and this has {len(text):,}")
    if settings.marketplace == "local":
        with closing(open_market(settings)) as market, market.transaction() as state:
            people.send_message(state, people.find_annotator(state, who).id, _NOTE_SUBJECT, text)
        return
    from turkseq.operations.wiring import connected  # with boto3, which is slow to load

    with Store.open(settings.home) as store, connected(settings, store) as ctx:
        if failure := ctx.gateway.notify(who, _NOTE_SUBJECT, text):
            raise TurkseqError(f"the marketplace did not deliver the note to {who}: {failure}")


def accounts(settings: Settings) -> Noted[list[Account]]:
    with _with_work_approved(settings) as (state, notes):
        found = [
            Account(
                name=annotator.name,
                worker=annotator.id,
                locale=annotator.locale,
                invited=annotator.invited,
                labels=balance.labels,
                earned=as_amount(balance.earned),
                paid_out=as_amount(balance.paid_out),
                owed=as_amount(balance.owed),
                currency=balance.currency or None,
            )
            for annotator in people.annotators(state)
            for balance in earnings.balances(state, annotator.id) or [Balance()]
        ]
    return Noted(found, notes)


def record_payout(
    settings: Settings, name: str, cents: int | None = None, currency: str | None = None
) -> Noted[Payout]:
    """This moves no money. Without `cents` it records all that they are owed."""
    with _with_work_approved(settings) as (state, notes):
        worker = people.find_annotator(state, name).id
        payouts = _payouts(name, earnings.balances(state, worker), cents, currency)
        for unit, amount in payouts.items():
            earnings.record_payout(state, worker, unit, amount)
        left = {balance.currency: balance.owed for balance in earnings.balances(state, worker)}
    return Noted(Payout(payouts, left), notes)


@contextmanager
def _with_work_approved(settings: Settings) -> Iterator[tuple[State, list[str]]]:
    """The market, once every answer that it has acknowledged counts towards what is owed."""
    with (
        collected(settings, or_empty=True) as (_, notes),
        closing(open_market(settings)) as market,
        market.transaction() as state,
    ):
        yield state, notes


def _payouts(name: str, balances: list[Balance], cents: int | None, currency: str | None) -> dict[str, int]:
    owed = {balance.currency: balance.owed for balance in balances if balance.owed}
    if currency is not None:
        if currency.upper() not in owed:
            raise InputError(f"{name} is owed nothing in {currency!r}, and {listed(owed) or '0.00'} in all")
        owed = {currency.upper(): owed[currency.upper()]}
    if cents is None:
        return owed
    if len(owed) > 1:
        raise InputError(f"{name} is owed {listed(owed)}. Say which you paid with --currency.")
    if cents > sum(owed.values()):
        raise InputError(f"{name} is owed only {listed(owed) or '0.00'}")
    return dict.fromkeys(owed, cents)
