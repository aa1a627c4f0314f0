"""200 annotators, each answering every 2 s, against `turkseq run` on a 100,000-task job.

The job is under way: all but 2% of its tasks have an earlier vote, so most labels bought are second ones.
Each annotator speaks the labelling page's protocol over a connection of its own. The wait for the next item
runs from the key press until the server has replied and the annotator has an item, so it takes no credit for
preloading. A static file is fetched from the same server throughout, for comparison.
"""

import asyncio
import csv
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from urllib.request import HTTPCookieProcessor, Request, build_opener

import click
import numpy as np

from turkseq.market import people
from turkseq.market.market import MARKET_FILE, Market
from turkseq.market.site.pages import COOKIE

SECONDS_PER_ANSWER = 2
WARM_UP_SECONDS = 15
CLASSES = ("even", "odd")
JOB = f"""
name = "load"
items = "items.csv"
question = "Is the number even or odd?"
classes = {list(CLASSES)}
reward = "0.01"
budget = "100000.00"
history = "history.csv"
"""


class Connection:
    """Just enough HTTP to keep the load generator's own share of the processor small."""

    def __init__(self, port, token=""):
        self.port, self.token, self.streams = port, token, None

    async def request(self, method, path, body=""):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {COOKIE}={self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        content = await reader.readexactly(int(head.partition("content-length:")[2].split()[0]))
        if head.split()[1] != "200":
            raise RuntimeError(f"{path}: {content}")
        return content


class Load:
    def __init__(self, port, seconds):
        self.port = port
        self.start = time.monotonic() + WARM_UP_SECONDS
        self.end = self.start + seconds
        self.item_waits, self.static_waits, self.answers = [], [], Counter()

    def record(self, waits, since):
        if self.start <= since < self.end:
            waits.append(time.monotonic() - since)

    async def annotate(self, token, seed):
        connection, draw = Connection(self.port, token), random.Random(seed)
        accuracy = 0.5 if seed % 10 == 0 else draw.uniform(0.75, 0.95)
        items, undoable = [], []

        async def exchange(answer=None):
            known = [held["assignment"] for held in items + undoable]
            visit = {"tab": "tab", "answer": answer, "known": known, "wait": not known}
            reply = json.loads(await connection.request("POST", "/work", json.dumps(visit)))
            items.extend(reply["items"])
            return reply["poll"]

        async def get_an_item():
            while not items and time.monotonic() < self.end:
                asked = time.monotonic()
                poll = await exchange(undoable.pop() if undoable else None)
                await asyncio.sleep(0 if items else asked + poll - time.monotonic())

        await asyncio.sleep(draw.uniform(0, WARM_UP_SECONDS / 3))
        await get_an_item()
        pressed = time.monotonic()
        while items and pressed < self.end:
            pressed = max(pressed + SECONDS_PER_ANSWER, time.monotonic())
            await asyncio.sleep(pressed - time.monotonic())
            item = items.pop(0)
            number = int(item["fields"][0]["value"].split()[-1])
            label = CLASSES[(number + (draw.random() > accuracy)) % 2]
            self.answers[str(number), label] += 1
            undoable.append({"assignment": item["assignment"], "fields": {"label": [label]}})
            await exchange(undoable.pop(0) if len(undoable) > 1 else None)
            await get_an_item()
            self.record(self.item_waits, pressed)
        await connection.request("POST", "/work/leave", json.dumps({"tab": "tab", "answers": undoable}))

    async def fetch_static(self, seed):
        connection, draw = Connection(self.port), random.Random(seed)
        while (due := time.monotonic() + draw.uniform(0, 1)) < self.end:
            await asyncio.sleep(due - time.monotonic())
            await connection.request("GET", "/static/site.css")
            self.record(self.static_waits, due)

    async def run(self, tokens):
        await asyncio.gather(
            *map(self.annotate, tokens, range(len(tokens))), *map(self.fetch_static, range(10))
        )


def write_job(folder, tasks):
    draw = random.Random(0)
    items = "".join(f"{n},The number to look at is {n}\n" for n in range(tasks))
    earlier = (
        f"{n},earlier {n % 97},{CLASSES[(n + (draw.random() > 0.8)) % 2]}\n" for n in range(tasks) if n % 50
    )
    (folder / "items.csv").write_text(f"id,text\n{items}")
    (folder / "history.csv").write_text(f"task,worker,label\n{''.join(earlier)}")
    (folder / "job.toml").write_text(JOB)


@contextmanager
def watching(turkseq):
    """The job's live report is open in the console, and asks for itself as often as a browser can."""
    browser, ended = build_opener(HTTPCookieProcessor), threading.Event()
    root = browser.open(subprocess.check_output([*turkseq, "console"], text=True).strip()).url

    def refresh():
        while not ended.wait(3):
            browser.open(Request(f"{root}jobs/load", headers={"X-Live": "1"})).read()

    thread = threading.Thread(target=refresh)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def measure(folder, annotators, tasks, seconds, console):
    turkseq = [sys.executable, "-m", "turkseq", "--home", str(folder / "home")]
    write_job(folder, tasks)
    subprocess.run([*turkseq, "add", "job.toml"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with closing(Market(folder / "home" / MARKET_FILE)) as market, market.transaction() as state:
        tokens = [people.invite(state, f"annotator {n}") for n in range(annotators)]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    run = [*turkseq, "run", "--marketplace", "local", "--host", "127.0.0.1"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*run, "--port", str(port)], cwd=folder, stderr=log) as daemon,
    ):
        try:
            wait_for(port, daemon)
            with watching(turkseq) if console else nullcontext():
                load = Load(port, seconds)
                asyncio.run(load.run(tokens))
        finally:
            daemon.terminate()
    subprocess.run([*run, "--once"], cwd=folder, check=True, capture_output=True)
    exported = subprocess.check_output([*turkseq, "export", "load", "--votes"], cwd=folder, text=True)
    rows = list(csv.DictReader(exported.splitlines()))
    votes = Counter((row["task"], row["label"]) for row in rows if not row["worker"].startswith("earlier"))
    item, static = (1000 * np.percentile(waits, 95) for waits in (load.item_waits, load.static_waits))
    return {
        "answers": load.answers.total(),
        "answers lost": (load.answers - votes).total(),
        "second or later labels": len(rows) - len({row["task"] for row in rows}),
        "share of the offered rate": len(load.item_waits) / (annotators * seconds / SECONDS_PER_ANSWER),
        "next item, 95th percentile (ms)": item,
        "static file, 95th percentile (ms)": static,
        "ratio": item / static,
        "load average": os.getloadavg()[0],
    }


def wait_for(port, daemon):
    while daemon.poll() is None:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise click.ClickException("the daemon did not start")


@click.command(help=__doc__)
@click.option("--annotators", default=200, show_default=True)
@click.option("--tasks", default=100_000, show_default=True)
@click.option("--seconds", default=60, show_default=True)
@click.option("--console", is_flag=True, help="Keep the console open on the job.")
def main(annotators, tasks, seconds, console):
    with tempfile.TemporaryDirectory() as folder:
        for name, value in measure(Path(folder), annotators, tasks, seconds, console).items():
            click.echo(f"{name:36}{round(value, 2):>10}")


if __name__ == "__main__":
    main()
