from dataclasses import replace

import pytest

from tests.prolific.simulation import ProlificSimulation
from tests.prolific.stub import WRITES
from tests.prolific.world import SETTINGS, Participant, once_each
from tests.simulation.plot import Plot

PLOT = Plot(
    jobs=[(once_each(items=3, at_once=2), 6)],
    settings=SETTINGS,
    troubled_cycles=5,
    script={2: "pause", 3: "resume"},
)


class Traced(ProlificSimulation):
    """Notes the point before each write. The next point is the first moment after it."""

    def __init__(self, crash_at=None):
        self.writes = []
        cheat = Participant(quits_after=1, then="submits")
        super().__init__(replace(PLOT, crash_at=crash_at), cheat)

    def _request(self, method, url, **request):
        reply = super()._request(method, url, **request)
        if self.stub.calls[-1] in WRITES:
            self.writes.append((self.points, self.stub.calls[-1], request["body"] or b""))
        return reply


@pytest.fixture(scope="module")
def writes():
    return Traced().play().writes


def test_the_plot_makes_every_write(writes):
    assert {name for _, name, _ in writes} == WRITES
    bodies = b"".join(body for *_, body in writes)
    for action in ("PUBLISH", "PAUSE", "START", "APPROVE", "REJECT", "STOP"):
        assert f'"{action}"'.encode() in bodies


@pytest.mark.parametrize("write", sorted(WRITES))
def test_a_crash_just_before_or_after_each_write(writes, write):
    for point in {at + step for at, name, _ in writes if name == write for step in (0, 1)}:
        played = Traced(crash_at=point).play()
        assert "crash" in [what for _, what in played.story]
        assert len(played.stub.groups) == 1
        assert max(each.return_requests for each in played.stub.submissions.values()) == 1
