"""Running seeds, and explaining one that fails."""

import time
import traceback
from collections import Counter
from typing import NamedTuple

from tests.prolific.simulation import ProlificSimulation
from tests.simulation.editing import EDITS, REMOVALS, EditedSimulation
from tests.simulation.models import MODEL_EDITS, ModelSimulation
from tests.simulation.simulation import Simulation

KINDS = [
    Simulation,
    EditedSimulation,
    ModelSimulation,
    EditedSimulation,
    ProlificSimulation,
]  # seeds take turns among these


class Outcome(NamedTuple):
    seed: int
    failure: str | None
    counts: Counter


def simulation_of(seed):
    return KINDS[seed % len(KINDS)].of(seed)


def run_seed(seed):
    started, simulation, failure = time.process_time(), simulation_of(seed), None
    try:
        simulation.play()
    except Exception as error:
        failure = traceback.format_exception_only(error)[-1].strip().splitlines()[-1]
    events = Counter(what for _, what in simulation.story if isinstance(what, str))
    counts = Counter(
        {
            "calls": simulation.calls.total(),
            "answers": sum(len(crowd.submitted) for crowd in simulation.crowds),
            "crashes": events["crash"],
            "restores": events["restore"],
            "changes of settings": events["other settings"] + events["change_settings"],
            "jobs with every kind of question": sum(
                len(job.questions) > 1 for job, _ in simulation.plot.jobs
            ),
            "quizzes": events["quiz"],
            "corrections": events["correct_an_answer"],
            "edits": sum(events[edit] for edit in (*EDITS, *MODEL_EDITS)),
            "calls to models": events["call to a model"],
            "removals": sum(events[removal] for removal in (*REMOVALS, "job removed")),
            "CPU seconds": time.process_time() - started,
        }
    )
    return Outcome(seed, failure, counts)


def tell_story(seed):
    simulation = simulation_of(seed)
    start = simulation.clock()
    print(simulation.plot)
    try:
        simulation.play()
    finally:
        for at, what in simulation.story:
            print(f"{at - start:10.1f}  {str(what)[:220]}")
