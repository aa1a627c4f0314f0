"""Puts a daemon together for the marketplace that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from turkseq.base.settings import Settings
from turkseq.daemon.context import Context, log
from turkseq.daemon.recruiting import pause_studies
from turkseq.daemon.repair import check_market_file
from turkseq.llm.caller import Caller
from turkseq.mturk.client import make_client
from turkseq.mturk.gateway import Gateway
from turkseq.store.store import Store


@contextmanager
def connected(settings: Settings, store: Store, *, serve: bool = False) -> Iterator[Context]:
    """With `serve`, the local market also opens its worker site."""
    client = make_client(settings.marketplace)
    venue = link = side_channel = None
    with ExitStack() as stack:
        if settings.marketplace == "local":
            from turkseq.market.hook import attach
            from turkseq.market.market import MARKET_FILE, open_market
            from turkseq.market.side_channel import MarketSideChannel
            from turkseq.market.study_registry import StudyRegistry
            from turkseq.prolific.client import Client
            from turkseq.prolific.recruiter import Link

            check_market_file(store, settings.home / MARKET_FILE)
            market = stack.enter_context(closing(open_market(settings)))
            attach(client, market, sync=False)
            stack.callback(setattr, store, "before_write", store.before_write)
            store.before_write = market.sync
            link = Link(Client(settings), StudyRegistry(market))
            side_channel = MarketSideChannel(market)
            if serve:
                from turkseq.market.server import serving
                from turkseq.prolific.arrival import arrival_routes

                site = stack.enter_context(serving(market, settings, [arrival_routes(*link)]))
                venue = site.venue
                log.info("worker site open", url=site.url)
        caller = stack.enter_context(closing(Caller(settings.home)))
        ctx = Context(
            store, Gateway(client, settings.marketplace), settings, venue, link, side_channel, caller=caller
        )
        if serve:
            stack.callback(pause_studies, ctx)
        yield ctx
