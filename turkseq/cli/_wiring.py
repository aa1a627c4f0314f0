"""Puts a daemon together for the marketplace that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from turkseq.daemon.context import Context, log
from turkseq.daemon.cycle import check_binding
from turkseq.jobs.settings import Settings
from turkseq.mturk.client import make_client
from turkseq.mturk.gateway import Gateway
from turkseq.store.store import Store


@contextmanager
def connected(settings: Settings, store: Store, *, serve: bool = False) -> Iterator[Context]:
    """With `serve`, the local market also opens its worker site."""
    check_binding(store, settings.marketplace)
    client, venue = make_client(settings.marketplace), None
    with ExitStack() as stack:
        if settings.marketplace == "local":
            from turkseq.market.hook import attach
            from turkseq.market.market import open_market

            market = stack.enter_context(closing(open_market(settings)))
            attach(client, market)
            if serve:
                from turkseq.market.server import serving

                site = stack.enter_context(serving(market, settings))
                venue = site.venue
                log.info("worker site open", url=site.url)
        yield Context(store, Gateway(client, settings.marketplace), settings, venue)
