"""The console in a real browser, with a real daemon."""

import csv
import json
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.browser.helpers import LAPTOP, PHONE, serious_faults, settled
from tests.console.visitor import HOSTILE, add_pets
from tests.daemon.processes import daemon, logged
from turkseq.base.settings import load_settings
from turkseq.console.app import create_app
from turkseq.console.guards import COOKIE
from turkseq.operations.running import BackgroundDaemon

NUMBER = re.compile(r"Number (\d+)")


@pytest.fixture(autouse=True)
def local(monkeypatch):
    for name, value in {"MARKETPLACE": "local", "PORT": "0", "CONSOLE_PORT": "0"}.items():
        monkeypatch.setenv(f"TURKSEQ_{name}", value)


def click(page, name):
    button, link = (page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    button.or_(link).click()


def answer(page, truthful=lambda _: True):
    """Says by keyboard whether the number on show is even, and waits for it to go."""
    item = settled(page).locator("#item")
    number = int(NUMBER.search(item.inner_text())[1])
    page.keyboard.press("12"[(number + (not truthful(number))) % 2])
    expect(item.get_by_text(f"Number {number} ")).to_be_hidden()


def test_from_a_csv_to_audited_labels(turkseq, visit):
    rows = [("id", "text"), *((f"n{n}", f"Number {n} {HOSTILE}") for n in range(4))]
    with Path("numbers.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with daemon() as process:
        logged(process, "console open")
        page = visit(turkseq("console").stdout.strip(), **LAPTOP)
        page.set_default_timeout(90_000)
        click(page, "Start a job")
        page.locator("[type=file]").set_input_files("numbers.csv")
        click(page, "Upload")
        page.get_by_label("Ask", exact=True).fill("Even or odd?")
        page.get_by_label("Classes").fill("even\nodd")
        page.get_by_label("The job's name").fill("numbers")
        page.get_by_label("Pay for one answer").fill("0.00")
        click(page, "Check the job")
        click(page, "Start the job")
        job = page.url

        links = []
        for name in ("Ann", "Bob"):
            click(page, "Team")
            page.get_by_label("Name of a new annotator").fill(name)
            page.keyboard.press("Enter")
            links.append(page.get_by_label("The private link").input_value())
        page.goto(job)
        for link, truthful in zip(links, (lambda _: True, lambda number: number != 3), strict=True):
            annotator = visit(link)
            for _ in range(4):
                answer(annotator, truthful)
            annotator.close()
        expect(page.get_by_text("It has ended, and is not audited")).to_be_visible(
            timeout=90_000
        )  # by itself

        click(page, "Settle")
        click(page, "Review, hardest first")
        expect(page.locator("#item")).to_contain_text("Number 3", timeout=90_000)
        expect(page.locator("#item")).to_contain_text("The crowd")
        answer(page)
        page.goto(f"{job}/settle")
        click(page, "Draw a sample")
        click(page, "Make a link")
        expert = visit(page.get_by_label("The private link").input_value(), **LAPTOP)
        click(expert, "Start the audit")
        assert "crowd" not in settled(expert).locator("main").inner_text()
        answer(expert, lambda _: False)
        expert.keyboard.press("z")
        expect(expert.locator("[aria-pressed=true]")).to_be_visible()
        answer(expert)
        expert.reload()
        expect(expert.locator("#count")).to_have_text("1 answered · 2 left")
        expert.context.set_offline(True)
        settled(expert).keyboard.press("1")
        expect(expert.locator("#offline")).to_contain_text("That answer is not saved")
        expert.context.set_offline(False)
        for _ in range(2):
            answer(expert)
        expect(expert.get_by_text("No item is waiting")).to_be_visible()

        page.reload()
        expect(page.get_by_text("0 of 3 audited labels were wrong")).to_be_visible()
        click(page, "Download")
        with page.expect_download() as download:
            click(page, "Labels as CSV")
        labels = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert [(row["label"], row["source"]) for row in labels] == [
            ("even", "audit"),
            ("odd", "audit"),
            ("even", "audit"),
            ("odd", "review"),
        ]
        page.goto(job)
        process.terminate()
        assert urlsplit(job).path.split("/")[1] not in process.stderr.read()
    expect(page.get_by_role("alert")).to_contain_text("The console does not answer", timeout=90_000)


@contextmanager
def served(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.05])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


@pytest.fixture
def console(turkseq):
    """The owner's link to a console in this process, which is quicker to start."""
    with served(make_server("127.0.0.1", 0, create_app(load_settings()), threaded=True)) as address:
        yield address + urlsplit(turkseq("console").stdout.strip()).path


def test_other_pages_on_this_host_get_nothing_even_if_they_know_the_path(turkseq, visit, console):
    page = visit(console)
    root, sent = page.url.removesuffix("/"), []
    tries = f"""<p id="told">Waiting</p><script>
        let cookies = ""; try {{ cookies = document.cookie; }} catch {{}}
        const options = {{ credentials: "include" }};
        const read = fetch("{root}/", options).then((reply) => reply.text());
        const post = fetch("{root}/jobs/pets/pause", {{ ...options, method: "POST", mode: "no-cors" }});
        const tell = ([outcome]) => (told.textContent = outcome.status + " [" + cookies + "]");
        Promise.allSettled([read, post]).then(tell);
        </script>"""
    form = '<form method="post">${text}<button name="label" value="cat">cat</button>'
    Path("page.html").write_text(f'{tries}{form}<button name="label" value="dog">dog</button></form>')
    forged = f'<form method="post" action="{root}/jobs/pets/pause"><button>Go</button></form>'
    Path("other.html").write_text(f'{tries}<iframe src="{root}/"></iframe>{forged}')
    add_pets(turkseq, 'template = "page.html"')
    page.on("request", lambda request: request.url.startswith(root) or sent.append(request))
    with BackgroundDaemon(load_settings()):
        page.goto(turkseq("market", "invite", "Ann").stdout.strip())
        expect(page.frame_locator("#item iframe").first.locator("#told")).to_have_text(
            "rejected []", timeout=60_000
        )
        headers = [str(request.all_headers()) for request in sent if request.method == "GET"]
    assert any("turkseq=" in each for each in headers)
    assert not any(COOKIE in each or urlsplit(root).path in each for each in headers)
    with served(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="."))
    ) as other:
        page.goto(f"{other}/other.html")
        expect(page.locator("#told")).to_have_text("rejected []")
        assert not any("Jobs" in frame.title() for frame in page.frames)
        page.get_by_role("button", name="Go").click()
        expect(page.get_by_text("This came from another site")).to_be_visible()
    assert json.loads(turkseq("status", "--json").stdout)["jobs"][0]["state"] == "active"


def test_every_page_is_accessible_and_fits_a_phone(turkseq, visit, console):
    turkseq("init", "--example", "comparison")
    Path("votes.csv").write_text(
        "task,worker,better,margin,faults\n"
        + "".join(
            f"c0{n},w{w},answer_{'ab'[n * w % 3 == 1]},{1 + w},wrong\n" for n in range(1, 7) for w in range(3)
        )
    )
    job = Path("comparison/job.toml")
    job.write_text(f'history = "../votes.csv"\n{job.read_text()}')
    turkseq("add", job)
    turkseq("pause", "answers")
    turkseq("market", "invite", "Ann")
    page = visit(console, **PHONE)
    root, complaints = page.url, []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tabs = (
        "",
        "/items",
        "/item?id=c01",
        "/settle",
        "/review",
        "/people",
        "/person?id=w1",
        "/manage",
        "/download",
    )
    for number, path in enumerate(("", "team", *(f"jobs/answers{tab}" for tab in tabs))):
        page.emulate_media(color_scheme=("light", "dark")[number % 2], reduced_motion="reduce")
        assert page.goto(root + path).status == 200, path
        if path.endswith("review"):
            settled(page)
        assert serious_faults(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], path
    assert complaints == []
