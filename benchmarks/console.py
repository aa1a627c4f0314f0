"""The console's pages with a million votes stored, against `status` as a whole process. The limit is 2 times.

A page is timed in the processor seconds of the thread that serves it. What it has worked out in the
background, the first time and after each change, is timed apart.
"""

import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import click

from benchmarks._tables import header, row
from benchmarks.growth import VOTES_PER_ITEM, measure, write_job
from turkseq.base.settings import Settings
from turkseq.console.app import create_app
from turkseq.operations import settling, steering
from turkseq.operations.links import owner_link

PAGES = {
    "jobs": "/",
    "report": "/jobs/big",
    "items": "/jobs/big/items",
    "items, filtered": "/jobs/big/items?label=c1&disputed=1&worker=w7&below=0.9",
    "items, by a rare word": "/jobs/big/items?text=31415",
    "items, by a word that all hold": "/jobs/big/items?text=review",
    "items, by an accented word": "/jobs/big/items?text=écran",
    "an item": "/jobs/big/item?id=item-7",
    "settle": "/jobs/big/settle",
    "next items to review": "/jobs/big/review/queue",
    "next items to audit": "/jobs/big/audit/queue",
    "people": "/jobs/big/people",
    "a person": "/jobs/big/person?id=w7",
    "manage": "/jobs/big/manage",
    "download": "/jobs/big/download",
    "team": "/team",
}


def timed(client, address):
    """Processor seconds for the page, and in the background."""
    own, whole = time.thread_time(), time.process_time()
    assert client.get(address).status_code in (200, 202)
    own = time.thread_time() - own
    for thread in threading.enumerate():
        if thread.name == "kept":
            thread.join()
    return own, time.process_time() - whole - own


def compare(folder):
    settings = Settings(home=folder / "home", marketplace="local")
    status = min(measure("status", folder)[0] for _ in range(3))
    client = create_app(settings).test_client()
    link = urlsplit(owner_link(settings).value)
    root = link._replace(path=client.get(link.geturl()).location).geturl().removesuffix("/")
    print(f"`status`: {status:.2f} s")
    header("page", "first visit", "later", "against `status`", "in the background")
    for name, path in PAGES.items():
        (first, background), (later, _) = timed(client, root + path), timed(client, root + path)
        ratio = max(first, later) / status
        row(name, f"{first:.2f} s", f"{later:.2f} s", f"{ratio:.1f}x", f"{background:.1f} s")


@click.command()
@click.option("--votes", default=1_000_000, show_default=True)
def main(votes):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_job(folder, votes // VOTES_PER_ITEM, 4)
        measure("add job.toml", folder)
        settings = Settings(home=folder / "home", marketplace="local")
        steering.pause(settings, "big")  # so that its doubtful items are up for review
        settling.draw_audit(settings, "big")
        compare(folder)


if __name__ == "__main__":
    main()
