import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.results.comparison import run_comparison
from turkseq.jobfile.spec import Item, JobSpec
from turkseq.questions.choice import one_choice
from turkseq.replay.demo import answers_of
from turkseq.replay.world import World

HOSTILE = '=1+1 <script>alert("x")</script> \x1b[2J'
CLASSES = ("-1", "+1")


@pytest.fixture
def rows():
    def read(path):
        with Path(path).open(newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def results(turkseq, rows):
    def export():
        turkseq("export", "j", "-o", "results.csv")
        return {row["task"]: row for row in rows("results.csv")}

    return export


@pytest.fixture
def fill(rows):
    """Answers a CSV sheet in place, as an expert would. `arrange` may sort or filter its rows."""

    def answer(path, labels, arrange=list):
        answered = arrange([{**row, "label": labels.get(row["task"], "")} for row in rows(path)])
        with Path(path).open("w", newline="") as file:
            writer = csv.DictWriter(file, answered[0])
            writer.writeheader()
            writer.writerows(answered)
        return path

    return answer


@pytest.fixture
def finished(_finished, tmp_path):
    """The job "j", bought at two labels an item from a weak crowd. Gives each item's true class."""
    shutil.copytree(_finished[0], tmp_path / "home")
    return _finished[1]


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("finished")
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=61)
    items = [Item(f"{n:03}", {"text": f"{HOSTILE} {n}", "label": "secret"}) for n in range(60)]
    items.append(Item("gold-1", {"text": "A test"}, known=(int(truth[-1]),), gold=True))
    spec = JobSpec(
        name="j", questions=one_choice(HOSTILE, CLASSES), shown={"text": "text"}, reward=5, budget=1200,
        policy="fixed", overlap=2,
    )  # fmt: skip
    with World(home=home) as world:
        world.add(spec, answers_of(np.full(5, 0.75), truth, 2, rng), items=items)
        world.run()
    return home, {item.id: CLASSES[label] for item, label in zip(items, truth, strict=True) if not item.gold}


@pytest.fixture(scope="session")
def _compared(tmp_path_factory):
    home = tmp_path_factory.mktemp("compared")
    with World(home=home) as world:
        return home, run_comparison(world)


@pytest.fixture
def compared(_compared, tmp_path):
    """The job "j", which asks every kind of question. Gives each item's true labels."""
    shutil.copytree(_compared[0], tmp_path / "home")
    return _compared[1]
