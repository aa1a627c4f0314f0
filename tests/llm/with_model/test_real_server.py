"""A job against a real model server on loopback, which you start first. See docs/llm.md."""

import json
import os
from itertools import product
from pathlib import Path

from tests.daemon.crowds import tasks_predicted
from turkseq.store.jobs import job_named
from turkseq.store.model_accounts import model_accounts
from turkseq.store.store import Store

JOB = """name = "reviews"
items = "items.csv"
question = "Is this review positive or negative?"
classes = ["positive", "negative"]
reward = "0"
budget = "1.00"

[[llm]]
name = "local"
url = "{url}"
model = "{model}"
input_price = "0.15"
output_price = "0.60"
max_output_tokens = 40
at_once = 1
"""
REVIEWS = [
    f"The {thing} was {verdict}."
    for thing, verdict in product(
        ("film", "soup", "hotel", "book"), ("wonderful", "awful", "a joy", "a waste")
    )
]


def test_every_reply_is_settled_by_its_usage_and_only_answers_are_kept(turkseq, monkeypatch):
    monkeypatch.setenv("TURKSEQ_MARKETPLACE", "local")
    Path("items.csv").write_text("\n".join(["text", *REVIEWS]))
    Path("job.toml").write_text(JOB.format(url=os.environ["MODEL_URL"], model=os.environ["MODEL_NAME"]))
    [estimate] = json.loads(turkseq("add", "job.toml", "--json").stdout)["models"]
    for _ in range(5):
        turkseq("run", "--once")
    with Store.open(Path("home")) as store:
        job = job_named(store, "reviews")
        account = model_accounts(store, job.id)["local"]
        predicted = tasks_predicted(store, job)
    print(account)
    assert (account.calls, account.written_off, account.reserved) == (len(REVIEWS), 0, 0)
    assert 0 < account.paid <= float(estimate["most_cost"]) * 10**6
    assert len(predicted) == account.answers
    assert account.answers or "no usable answer" in account.trouble
