"""Three labels a task, bought by the real daemon on the local market."""

from benchmarks._budget import report


def run(corpus):
    report(corpus, "daemon", lambda name: 8 if name == "duck" else 2)
