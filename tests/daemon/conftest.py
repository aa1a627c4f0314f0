import pytest

from turkseq.replay.world import World


@pytest.fixture
def world():
    with World() as made:
        yield made
