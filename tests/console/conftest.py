import json
import shutil

import pytest

from tests.console.visitor import HOSTILE, Visitor, add_pets, answer_everything
from turkseq.base.settings import load_settings
from turkseq.console.app import create_app
from turkseq.mturk.question import COMMENT_FIELD


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    return create_app(load_settings())


@pytest.fixture
def owner(app, turkseq):
    return Visitor(app, turkseq("console").stdout.strip())


@pytest.fixture
def printed(turkseq):
    return lambda *arguments: json.loads(turkseq(*arguments, "--json").stdout)


@pytest.fixture
def pets(app, turkseq, tmp_path_factory):
    """A job that has ended. Ann is always right, Bob calls two dogs cats, and Cy calls three cats dogs."""
    saved = tmp_path_factory.getbasetemp() / "pets"
    if saved.exists():
        shutil.copytree(saved, ".", dirs_exist_ok=True)
    else:
        _label_pets(turkseq)
        shutil.copytree(".", saved, ignore=shutil.ignore_patterns("console"))


def _label_pets(turkseq):
    wrong = {"Ann": (), "Bob": (" 1", " 3"), "Cy": (" 0", " 2", " 4")}

    def answer(name, text):
        is_cat = ("CAT" in text) != text.endswith(wrong[name])
        comment = {COMMENT_FIELD: [f"Blurry {HOSTILE}"]} if (name, text) == ("Bob", "A dog 1") else {}
        return {"label": ["cat" if is_cat else "dog"], **comment}

    add_pets(turkseq)
    for name in wrong:
        turkseq("market", "invite", name)
    while json.loads(turkseq("run", "--once", "--json").stdout)["jobs"][0]["state"] != "done":
        answer_everything(answer)
