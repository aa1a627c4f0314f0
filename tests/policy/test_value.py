import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from turkseq.inference.gain import error_gain
from turkseq.policy.acceptance import acceptance_bound
from turkseq.policy.value import lindley_information, optimistic_gain, utility


@given(seed=st.integers(0, 999), classes=st.integers(2, 6), evenness=st.sampled_from([0.1, 1, 50]))
def test_gains_match_their_definitions_and_are_never_negative(seed, classes, evenness):
    rng = np.random.default_rng(seed)
    prior, confusion = rng.dirichlet(np.full(classes, evenness)), rng.dirichlet(np.ones(classes), classes)
    joint = prior[:, None] * confusion
    chance = joint.sum(axis=0)
    after = (joint / chance).T
    falls = entropy(prior, base=2) - entropy(after, base=2, axis=1)
    expected = {
        lindley_information: chance @ falls,
        optimistic_gain: falls.max(),
        error_gain: chance @ np.linalg.norm(after, 3, axis=1) - np.linalg.norm(prior, 3),
    }
    for gain, value in expected.items():
        assert value > -1e-12
        assert gain(prior[None], confusion[None])[0, 0] == pytest.approx(value, abs=1e-9)


def test_a_guesser_tells_nothing_and_an_oracle_everything():
    workers = np.array([[[0.8, 0.2], [0.8, 0.2]], [[1, 0], [0, 1]]])
    assert lindley_information(np.array([[0.5, 0.5]]), workers)[0] == pytest.approx([0, 1])


# Brown, Cai and DasGupta 2001, "Interval estimation for a binomial proportion", table 5.
@pytest.mark.parametrize(
    ("taken", "offers", "limit"),
    [(0, 7, 0.292), (1, 7, 0.501), (0, 10, 0.217), (1, 10, 0.381), (5, 10, 0.776)],
)
def test_published_jeffreys_limits(taken, offers, limit):
    assert acceptance_bound(taken, offers) == pytest.approx(limit, abs=6e-4)


def test_a_worker_who_has_declined_nothing_has_a_bound_of_one():
    assert acceptance_bound([0, 5], [0, 5]).tolist() == [1, 1]


@pytest.mark.parametrize("net_gain", [-0.4, 0.4])
def test_reluctance_lowers_utility_whatever_its_sign(net_gain):
    willing, reluctant = utility(np.full(2, net_gain), np.array([1, 0.5]))
    assert willing > reluctant
