"""Predictions and the items' text, through the real daemon on a simulated market."""

from benchmarks._saving import WITH_PREDICTIONS, WITH_TEXT, table


def run(corpus):
    table(corpus, dict.fromkeys(WITH_PREDICTIONS, 2), "predictions", (0.25,), "daemon")
    table(corpus, dict.fromkeys(WITH_TEXT, 1), "items", (0.5, 1, 2), "daemon")
