import re
import stat
from pathlib import Path

import pytest
from PIL import Image

from tests.console.visitor import Visitor, add_pets, words_of
from turkseq.base.settings import load_settings
from turkseq.console.app import create_app
from turkseq.console.guards import COOKIE

EXPERTS = {
    "settle.hub",
    "settle.desk",
    "settle.queue",
    "settle.answer",
    "media.script",
    "media.style",
    "media.file",
}


def every_route(app, job="pets"):
    """Each as its endpoint, a method and a path."""
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("join", "static"):
            values = {name: {"job": job, "work": "audit"}.get(name, "x") for name in rule.arguments}
            (method,) = rule.methods - {"HEAD", "OPTIONS"}
            yield rule.endpoint, method, app.url_map.bind("").build(rule.endpoint, values, method)


def cookie_of(visitor):
    return visitor.client.get_cookie(COOKIE, "127.0.0.1", visitor.root).value


def test_every_route_needs_both_the_path_and_the_cookie(app, owner, turkseq):
    add_pets(turkseq)
    invitation = turkseq("market", "invite", "Ann").stdout.strip().rpartition("/")[2]
    stranger, cookie = app.test_client(use_cookies=False), f"{COOKIE}={cookie_of(owner)}"
    tries = [
        (owner.root, ""),
        ("", cookie),
        ("/~0", cookie),
        (owner.root, f"{COOKIE}={invitation}; turkseq={invitation}"),
    ]
    for _, method, path in every_route(app):
        for root, sent in tries:
            reply = stranger.open(root + path, method=method, headers={"Cookie": sent})
            assert (reply.status_code, "pets" in reply.text) == (403, False), (path, root, sent)
    assert stranger.get(f"/join/{invitation}").status_code == stranger.get("/join/é").status_code == 403
    assert owner.root not in stranger.get("/").text
    assert stranger.get(f"{owner.root}/", headers={"Cookie": f"{COOKIE}=tossed; {cookie}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:8765"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://elsewhere.example", "Sec-Fetch-Site": "cross-site"},
    ],
)
def test_no_other_site_changes_anything(app, owner, turkseq, printed, headers):
    add_pets(turkseq)
    for _, method, path in every_route(app):
        assert method == "GET" or owner.post(path, headers=headers).status_code == 403, path
    assert printed("status")["jobs"][0]["state"] == "active"
    owner.post("/jobs/pets/pause", headers={"Origin": owner.origin, "Sec-Fetch-Site": "same-origin"})
    assert printed("status")["jobs"][0]["state"] == "paused"


def test_a_rebound_name_is_refused_and_a_tunnel_is_not(app, owner):
    client, cookie = app.test_client(use_cookies=False), f"{COOKIE}={cookie_of(owner)}"
    hosts = {
        "rebound.example:8760": 403,
        "127.0.0.1.example": 403,
        "[": 403,
        "localhost:9000": 200,
        "[::1]:1": 200,
    }
    for host, status in hosts.items():
        assert client.get(f"{owner.root}/", headers={"Host": host, "Cookie": cookie}).status_code == status


def test_the_link_stays_until_it_is_replaced_and_is_in_no_backup(app, owner, turkseq):
    add_pets(turkseq)
    link = turkseq("console").stdout.strip()
    assert Visitor(app, link).root == owner.root
    turkseq("backup", "copy")
    token = link.rpartition("/")[2].encode()
    assert not any(token in path.read_bytes() for path in Path("copy").rglob("*") if path.is_file())
    assert stat.S_IMODE(Path("home/console/owner.key").stat().st_mode) == 0o600
    replaced = turkseq("console", "--replace").stdout.strip()
    assert owner.get("/").status_code == owner.client.get(link).status_code == 403
    assert "pets" in Visitor(app, replaced).words("/")


def test_an_experts_link_opens_only_its_jobs_review_and_audit(app, pets, turkseq):
    Path("job.toml").write_text(Path("job.toml").read_text().replace('"pets"', '"other"'))
    turkseq("add", "job.toml")
    expert = Visitor(app, link := turkseq("console", "--expert", "pets").stdout.strip())
    assert "Audit" in expert.words(expert.landing)
    for job in ("pets", "other"):
        for endpoint, method, path in every_route(app, job):
            reply = expert.get(path) if method == "GET" else expert.post(path, json={})
            allowed = "other" not in path and endpoint in EXPERTS - {"media.file"}
            assert (reply.status_code != 403) == allowed, path
    turkseq("rename", "pets", "animals")
    assert expert.get("/jobs/animals/settle").status_code == 200
    turkseq("console", "--expert", "animals", "--revoke")
    assert expert.get("/jobs/animals/settle").status_code == expert.client.get(link).status_code == 403


def test_a_removed_jobs_link_does_not_open_the_next_of_its_name(app, turkseq):
    add_pets(turkseq)
    expert = Visitor(app, turkseq("console", "--expert", "pets").stdout.strip())
    turkseq("remove", "job", "pets", "--yes")
    add_pets(turkseq)
    assert expert.get("/jobs/pets/settle").status_code == 403


def test_only_an_expert_gets_in_through_the_proxy(owner, turkseq, monkeypatch):
    add_pets(turkseq)
    monkeypatch.setenv("TURKSEQ_EXPERT_URL", "https://Review.example:443/")
    app = create_app(load_settings())
    link = turkseq("console", "--expert", "pets").stdout.strip()
    assert link.startswith("https://review.example/join/")
    assert "Secure" in app.test_client().get(link).headers["Set-Cookie"]
    reply = Visitor(app, link).post(
        "/jobs/pets/audit/answer", json={}, headers={"Origin": "https://review.example"}
    )
    assert "no answer" in reply.json["message"]
    own = turkseq("console").stdout.strip().replace(owner.origin, "https://review.example")
    assert app.test_client().get(own).status_code == 403


def test_media_need_a_sign_in_and_other_hosts_a_click(app, owner, turkseq):
    for name, colour in (("a", "red"), ("b", "blue")):
        Image.new("RGB", (4, 4), colour).save(f"{name}.png")
    Path("items.csv").write_text("id,picture\na,a.png\nb,b.png\nc,https://pictures.example/c.png\n")
    Path("job.toml").write_text(
        'name = "pics"\nitems = "items.csv"\nquestion = "Red?"\nclasses = ["y", "n"]\nreward = 0'
    )
    turkseq("add", "job.toml")
    a, b = (
        owner.get(f"/jobs/pics/label/queue?id={task}").json["items"][0]["fields"][0]["value"] for task in "ab"
    )
    assert owner.get(a).data == Path("a.png").read_bytes()
    expert = Visitor(app, turkseq("console", "--expert", "pics").stdout.strip())
    a, b = (address.removeprefix(owner.root) for address in (a, b))
    assert expert.get(a).status_code == 200
    assert expert.get(f"{b.partition('?')[0]}?{a.partition('?')[2]}").status_code == 403
    page = owner.get("/jobs/pics/item?id=c")
    assert "pictures.example, which would see" in words_of(page)
    assert "http" not in page.headers["Content-Security-Policy"]
    assert "https:" in owner.get("/jobs/pics/item?id=c&outside=1").headers["Content-Security-Policy"]


def test_a_failure_logs_no_secret_and_a_large_body_is_refused(owner, monkeypatch, caplog):
    assert "The limit is 1 MB" in words_of(owner.post("/team/invite", data={"name": "x" * 1_100_000}))
    monkeypatch.setattr("turkseq.console.pages.jobs.glance", lambda _: 1 / 0)
    owner.client.application.logger.addHandler(caplog.handler)
    assert owner.get("/").status_code == 500
    assert "ZeroDivisionError" in caplog.text
    assert not re.search(f"{owner.root}|{cookie_of(owner)}", caplog.text)


def test_a_form_leads_back_only_to_the_console(owner):
    for back in ("https://elsewhere.example/", "//elsewhere.example/~", "http://["):
        reply = owner.post("/team/invite", data={"name": " ", "back": back}, follow_redirects=False)
        assert reply.location == f"{owner.root}/"
