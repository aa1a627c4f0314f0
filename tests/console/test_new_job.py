import base64
import io
import os
import re
from pathlib import Path

import pytest

from tests.console.visitor import HOSTILE, words_of
from tests.jobfile.test_jobfile import PNG, picture
from turkseq.base.errors import InputError
from turkseq.base.settings import load_settings
from turkseq.jobfile.uploaded import uploaded_job
from turkseq.tables.frames import table_in

TABLE = "id,text,truth\na,Loved it,yes\nb,Never again,no\n"
FORM = {
    "name": "reviews",
    "show.1": "text",
    "question": "1",
    "1.ask": 'Is it "good"?',
    "1.classes": "yes | Would buy again\r\nno\r\n",
    "1.scale": ["1", "5"],
    "reward": "0.05",
    "budget": "2.00",
}


def upload(owner, text=TABLE, name="reviews.csv"):
    headers = {"Referer": f"{owner.origin}{owner.root}/new"}
    return owner.post("/new", data={"table": (io.BytesIO(text.encode()), name)}, headers=headers)


def start(owner, checked):
    seen = re.search(r'name="seen" value="(\w+)"', checked.text)[1]
    path = checked.request.path
    return owner.post(path.replace("/check", "/start"), data={"seen": seen}, headers={"Referer": path})


def uploads():
    return sorted((load_settings().home / "uploads").iterdir())


def test_a_job_starts_as_add_would_start_it_from_the_downloaded_file(owner, printed):
    form = upload(owner, name="../data/my (1).CSV").request.path
    checked = owner.post(form, data=FORM)
    assert re.search(
        "0.05 USD .* 2.00 USD .* 40 20.0 an item .* see text, and never id, truth", words_of(checked)
    )
    Path("job.toml").write_text(owner.get(f"{form}/job.toml").text)
    Path("my (1).CSV").write_text(TABLE)
    assert printed("add", "job.toml", "--dry-run")["items_added"] == 2

    assert "reviews has started, with 2 items" in words_of(start(owner, checked))
    again = printed("add", "job.toml")
    assert (again["changes"], again["items_added"], again["items_already_loaded"]) == ([], 0, 2)
    assert uploads() == []

    clash = owner.post(upload(owner).request.path, data=FORM | {"reward": "0.50"})
    assert "a job called 'reviews' already" in words_of(clash)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"1.classes": "yes | Good\nyes | Bad"}, "'yes' is listed twice"),
        ({"budget": ""}, "Fill in “budget”, the most that the job may cost."),
        ({"show.1": ""}, "choose at least one column"),
        ({"1.kind": "preference", "1.between": ["text", ""]}, "between"),
        ({"1.kind": "nonsense"}, "is unknown"),
    ],
)
def test_a_mistake_leads_back_to_the_form_as_it_was_filled_in(owner, changes, message):
    form = upload(owner).request.path
    page = owner.post(form, data=FORM | changes | {"instructions": HOSTILE})
    assert (page.request.path, message in words_of(page)) == (form, True), words_of(page)
    assert "&lt;script&gt;alert(2)" in page.text
    assert HOSTILE not in page.text


def test_what_starts_is_what_was_checked(owner, printed):
    form = upload(owner).request.path
    checked = owner.post(form, data=FORM)
    owner.post(form, data=FORM | {"budget": "900"})
    assert re.search("changed in another tab.* 900.00 USD", words_of(start(owner, checked)))
    assert printed("status")["jobs"] == []


@pytest.mark.parametrize("cell", ["private.png", "{}/private.png", "../../../private.png", "/media/a.png"])
def test_an_uploaded_table_names_no_file(owner, cell):
    Path("private.png").write_bytes(PNG)
    form = upload(owner, f"id,text\na,{cell.format(Path.cwd())}\n").request.path
    assert "row 2" in (words := words_of(owner.post(form, data=FORM | {"show.1": "image"})))
    assert "an uploaded table cannot name files" in words


def test_a_picture_that_the_table_holds_is_in_the_preview(owner):
    encoded = base64.b64encode(picture(200)).decode()
    form = upload(owner, f'id,image\na,"data:image/png;base64,{encoded}"\n').request.path
    assert encoded in owner.post(form, data=FORM | {"show.1": "image"}).text


@pytest.mark.parametrize("key", ["items", "template", "known", "gold", "media_folder", "predictions", "llm"])
def test_no_key_that_reaches_the_server_comes_through(owner, key):
    form = upload(owner).request.path
    owner.post(form, data=FORM | {key: "private.csv", f"1.{key}": "private.csv"})
    assert "private" not in owner.get(f"{form}/job.toml").text
    with pytest.raises(InputError, match=f"cannot have '{key}'"):
        uploaded_job({key: "private.csv"}, table_in("t", [{"text": "one"}]))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("job.toml", TABLE, "'job.toml' is not a table"), ("a.csv", "id,text\n", "a.csv has no rows")],
)
def test_a_refused_upload_says_why_and_is_not_kept(owner, name, text, message):
    words = words_of(upload(owner, text, name))
    assert message in words
    assert "uploads/" not in words
    assert not list(load_settings().home.glob("uploads/*"))


def test_uploads_have_a_limit_and_are_not_kept_for_long(owner, monkeypatch):
    forms = [upload(owner).request.path for _ in range(6)]
    assert (len(uploads()), "upload is gone" in words_of(owner.get(forms[0]))) == (5, True)
    os.utime(uploads()[0], (0, 0))
    assert "up to 200 MB" in owner.words("/new")
    owner.post(f"/new/{uploads()[0].name}/discard")
    assert len(uploads()) == 3
    monkeypatch.setattr("turkseq.console.pages.new.UPLOAD_BYTES", 2_000_000)
    assert "The limit is 2 MB" in words_of(upload(owner, "text\n" + "words\n" * 400_000))
