import pytest

from tests.prolific.world import ProlificWorld


@pytest.fixture
def world():
    with ProlificWorld() as made:
        yield made
