"""Markdown tables, printed a row at a time."""

import numpy as np


def header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(*cells):
    print(f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True)


def row_with_mean(name, values):
    row(name, *values, np.nanmean(values))


def mean_of(field, scores):
    return np.mean([getattr(score, field) for score in scores])
