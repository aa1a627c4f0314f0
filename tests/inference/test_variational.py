from itertools import islice, pairwise, product

import numpy as np
import pytest
from scipy.special import betaln, gammaln, logsumexp

from benchmarks._crowds import simulated
from turkseq.inference import Votes, fit
from turkseq.inference.dawid_skene import DawidSkene
from turkseq.inference.evidence import Evidence
from turkseq.inference.one_coin import OneCoin


def tiny():
    """Eight tasks and five workers, of whom the last guesses."""
    label = np.array(
        [
            [0, 0, 0, 0, 1],
            [1, 1, 1, 1, 1],
            [0, 0, 0, 1, 0],
            [1, 1, 1, 1, 0],
            [0, 0, 0, 0, 0],
            [1, 1, 0, 1, 0],
            [0, 0, 0, 0, 1],
            [1, 1, 1, 0, 1],
        ]
    )
    return Votes(*np.divmod(np.arange(40), 5), label.ravel(), 8, 5, 2)


def one_coin_log_joint(votes, truth):
    right = np.bincount(votes.worker, votes.label == truth[votes.task])
    return (betaln(3 + right, 1 + 8 - right) - betaln(3, 1)).sum() - 8 * np.log(2)


def two_coin_log_joint(votes, truth):
    counts = np.zeros((5, 2, 2))
    np.add.at(counts, (votes.worker, truth[votes.task], votes.label), 1)
    rows = counts + np.array([[2, 1], [1, 2]])
    shares = gammaln(1 + np.bincount(truth, minlength=2)).sum() - gammaln(10)
    return (betaln(rows[..., 0], rows[..., 1]) - betaln(2, 1)).sum() + shares


@pytest.mark.parametrize(
    ("name", "model", "log_joint"),
    [("one-coin", OneCoin, one_coin_log_joint), ("dawid-skene", DawidSkene, two_coin_log_joint)],
)
def test_the_fit_is_close_to_the_posterior_found_by_enumeration(name, model, log_joint):
    votes = tiny()
    truths = np.array(list(product([0, 1], repeat=8)))
    joint = np.array([log_joint(votes, truth) for truth in truths])
    exact = np.exp(joint - logsumexp(joint)) @ truths
    posterior = fit(votes, name).posterior
    # Mean field is known to be a little too sure.
    assert posterior[:, 1] == pytest.approx(exact, abs=0.12)
    assert np.abs(posterior[:, 1] - exact).mean() < 0.05
    field = model(Evidence(votes, np.full(8, -1)))
    assert logsumexp(joint) - 0.5 < field.bound(posterior) <= logsumexp(joint)
    # With no doubt left about the classes, the bound is exact.
    assert field.bound(np.eye(2)[truths[77]]) == pytest.approx(joint[77])


@pytest.mark.parametrize("model", [OneCoin, DawidSkene])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_bound_never_falls(model, classes):
    votes, _ = simulated(tasks=80, classes=classes, overlap=3)
    field = model(Evidence(votes, np.full(80, -1)))
    start = np.random.default_rng(0).dirichlet(np.ones(classes), 80)
    bounds = [field.bound(posterior) for posterior in islice(field.iterate(start), 40)]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(bounds))
    assert bounds[-1] > bounds[0] + 10
