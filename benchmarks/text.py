"""Learning from the items' text. It needs the embeddings extra to repeat docs/figures.md."""

from benchmarks._saving import WITH_TEXT, table

BUDGETS = 0.5, 1, 2


def run(corpus):
    for source in (None, "items"):
        table(corpus, WITH_TEXT, source, BUDGETS)
