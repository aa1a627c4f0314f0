"""The plots of docs/figures.md."""

from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

IMAGES = Path(__file__).parents[1] / "docs" / "images"


@contextmanager
def plot(name, across, up):
    figure = Figure(figsize=(7, 4.2), layout="tight")
    axes = figure.subplots()
    yield axes
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="best")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "turkseq"}):
        figure.savefig(IMAGES / f"{name}.svg", metadata={"Date": None})
