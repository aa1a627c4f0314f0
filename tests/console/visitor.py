"""A visitor to the console with no browser, and a small team's job for it."""

import html
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from werkzeug.datastructures import MultiDict

from turkseq.base.settings import load_settings
from turkseq.market.market import open_market
from turkseq.store.store import Store
from turkseq.store.tasks import task_at

HOSTILE = '<img src="http://127.0.0.1:9/x" onerror="alert(1)"><script>alert(2)</script>'
JOB = """
name = "pets"
items = "items.csv"
question = "Cat or dog?"
classes = ["cat", "dog"]
instructions = "Look closely."
reward = "0.10"
budget = "9.00"
policy = "fixed"
overlap = 3
"""


class Visitor:
    """Signs in with a link. Its paths leave the private part out."""

    def __init__(self, app, link):
        self.client, parts = app.test_client(), urlsplit(link)
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.landing = self.client.get(link).location
        self.root = re.match(r"/~\w+", self.landing)[0]

    def get(self, path, **options):
        return self.client.get(self._whole(path), **options)

    def post(self, path, **options):
        return self.client.post(self._whole(path), **{"follow_redirects": True, **options})

    def words(self, path):
        response = self.get(path)
        assert response.status_code == 200, words_of(response)
        return words_of(response)

    def agree(self, asking):
        """Presses the button of a page that asks first."""
        hidden = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', asking.text)
        fields = MultiDict((name, html.unescape(value)) for name, value in hidden)
        assert "consent" in fields, words_of(asking)
        return self.post(asking.request.path.removeprefix(self.root), data=fields)

    def _whole(self, path):
        return self.origin + self.root + path.removeprefix(self.root)


def words_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?bdi>", "", response.text))).split())


def add_pets(turkseq, more=""):
    """Twelve items, of which the even ones are cats."""
    rows = [f"p{n},{'A CAT named Éclair' if n % 2 == 0 else 'A dog'} {n},kept back" for n in range(11)]
    hostile = HOSTILE.replace('"', '""')
    Path("items.csv").write_text("\n".join(["id,text,source", *rows, f'"p/11 ?#","{hostile}",100%']))
    Path("job.toml").write_text(f'{JOB}show = ["text"]\n{more}')
    turkseq("add", "job.toml")


def answer_everything(answer):
    """`answer` gives the form that someone, by name, sends for an item's text."""
    settings = load_settings()
    with closing(open_market(settings)) as market, Store.open(settings.home) as store:
        texts = [task_at(store, 1, task).item.fields["text"] for task in range(12)]
        with market.transaction() as state:
            invited = dict(state.run("SELECT id, name FROM workers WHERE invitation IS NOT NULL"))
        for worker, name in invited.items():
            for hit in market.available(worker):
                shown = html.unescape(market.question(hit))
                text = max((text for text in texts if text in shown), key=len)
                market.submit(worker, market.accept(worker, hit), answer(name, text))
