"""Three labels a task, bought by the real daemon on the local market."""

from benchmarks._budget import report


def run(corpus):
    report(corpus, "daemon", lambda name: {"entity": 2, "web": 2, "duck": 12}.get(name, 3))
