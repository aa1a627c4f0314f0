"""What is particular to ratings, tags and preferences."""

from decimal import Decimal

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks._forms import PERCENT, PREFERENCE, STARS, TAGS, simulated_form
from turkseq.inference.form_votes import FormVotes
from turkseq.questions import NO_LABEL, Rating
from turkseq.questions.fitting import fit_form
from turkseq.replay.demo import answers_of

pytestmark = pytest.mark.filterwarnings("error")
POINTS = np.array([1, 0, 0.5])  # for the first of two systems, by verdict


def result(question, votes, model="default", known=None):
    return fit_form([question], model, votes, known).results[0]


def win_rate(posterior):
    standings = PREFERENCE.standings(posterior, ["a"] * len(posterior), ["b"] * len(posterior))
    return next(each.win_rate for each in standings if each.system == "a")


@pytest.mark.parametrize("team", [[1], [1, 1], [1, 1, 1], [1, 1, 1, 1, 0] * 4], ids=len)
def test_a_scores_interval_holds_and_it_is_no_worse_than_the_mean(team):
    votes, truth = simulated_form([PERCENT], team, tasks=1000, overlap=min(len(team), 3))
    score, low, high = PERCENT.figures(result(PERCENT, votes)).values()
    assert 0.9 <= np.mean((low <= truth[:, 0]) & (truth[:, 0] <= high)) <= 0.99
    mean = np.bincount(votes.task, votes.labels[:, 0]) / votes.per_task()
    assert np.std(score - truth[:, 0]) < (0.8 if 0 in team else 1.03) * np.std(mean - truth[:, 0])


def test_a_harsh_rater_does_not_lower_the_items_that_they_rate():
    votes, truth = simulated_form([PERCENT], [1] * 6, overlap=2)
    votes.labels[votes.worker == 0] = votes.labels[votes.worker == 0] * 0.6
    errors = PERCENT.figures(result(PERCENT, votes))["score"] - truth[:, 0]
    theirs = np.isin(np.arange(votes.n_tasks), votes.task[votes.worker == 0])
    assert abs(errors[theirs].mean() - errors[~theirs].mean()) < 3


def test_a_stray_click_does_not_move_a_label():
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=400)
    votes = answers_of(np.array([0.95, 0.92, 0.9]), truth, 5, rng)
    assert np.mean(STARS.best(result(STARS, FormVotes.of(votes))) == truth) > 0.96
    assert np.mean((np.bincount(votes.task, votes.label) / 3).round() == truth) < 0.9


def test_known_answers_move_a_generous_crowd_onto_their_scale():
    votes, truth = simulated_form([PERCENT], [1] * 6)
    votes.labels[:] = 40 + 0.6 * votes.labels
    known = np.where(np.arange(votes.n_tasks)[:, None] < 150, truth.round(), NO_LABEL).astype(int)
    assert abs(np.mean(result(PERCENT, votes, known=known)[150:, 0] - truth[150:, 0])) < 4


def test_another_rating_is_worth_most_where_people_differ():
    votes, _ = simulated_form([STARS], [1] * 3, overlap=2)
    votes.labels[:4, 0] = 2, 2, 0, 4
    beliefs = fit_form([STARS], "default", votes)
    agreed, split = beliefs.gain(np.arange(2), beliefs.profiles(np.array([-1])))[:, 0]
    assert split > 1.5 * agreed


def test_a_rating_is_given_in_the_scales_own_points():
    halves = Rating(name="r", ask="?", scale=(Decimal(-1), Decimal(1)), step=Decimal("0.5"))
    columns = halves.columns(np.array([[3.2, 0.5, 1.7], [0, 0, 0]]), np.array([2, 0]))
    assert columns["label"].to_pylist() == ["0.5", "-1"]
    assert np.column_stack([columns[name] for name in ("score", "low", "high")]) == pytest.approx(
        np.array([[0.6, 0.11, 1], [-1, -1, -1]])
    )
    assert columns["confidence"] == pytest.approx([0.8413, 1], abs=3e-4)  # that an expert says 0 or more
    assert halves.chance_of(np.array([[3.5, 1, 2]]), ["1"]) == pytest.approx(0.5)


def test_at_least_one_tag_is_given_where_all_name_different_ones():
    votes, _ = simulated_form([TAGS], [0.9] * 5)
    votes.labels[votes.labels == 0] = 8
    votes.labels[:3, 0] = 1, 2, 4
    some = replace(TAGS, at_least_one=True)
    posterior = result(some, votes)
    assert some.best(posterior).all()
    assert (posterior.sum(axis=1) > 1 - 1e-9).all()


def test_more_tags_than_a_label_has_bits():
    many = replace(TAGS, tags=tuple(map(str, range(70))))
    task, worker = np.divmod(np.arange(420), 3)
    labels = np.array([1 << tag | 1 for tag in (task % 70).tolist()], many.label_type)
    assert (
        many.best(result(many, FormVotes(task, worker, labels[:, None], 140, 3))).tolist()
        == labels[::3].tolist()
    )


def test_under_majority_vote_a_tied_tag_is_left_out():
    votes = FormVotes(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([[3], [1], [4]]), 2, 2)
    posterior = result(TAGS, votes, "majority")
    assert posterior[:, :3].tolist() == [[1, 0.5, 0], [0, 0, 1]]
    assert TAGS.best(posterior).tolist() == [1, 4]


@pytest.mark.parametrize(("team", "overlap"), [([1], 1), ([0.9] * 3, 2), ([0.9] * 20, 3)], ids=str)
def test_a_lean_to_the_left_does_not_move_the_win_rate(team, overlap):
    for lean in (0, 0.4):
        votes, truth = simulated_form([PREFERENCE], team, 6000, overlap, lean=lean)
        true = POINTS[truth[:, 0].astype(int)].mean()
        assert win_rate(result(PREFERENCE, votes)).value == pytest.approx(true, abs=0.02)
        bias = PREFERENCE.position_bias(votes.labels[:, 0])
        assert (bias.low > 0.68) if lean else (bias.low < 0.51 and bias.high > 0.49)
    assert POINTS[votes.labels[:, 0] % 3].mean() < true - 0.05


def test_a_vote_against_its_workers_lean_counts_for_more():
    votes, _ = simulated_form([PREFERENCE], [0.9] * 3, overlap=2, lean=0.4)
    votes.labels[:4, 0] = 3, 4, 6, 7  # on each of two items, one chose the left and one the right
    assert PREFERENCE.best(result(PREFERENCE, votes)[:2]).tolist() == [1, 0]
    assert PREFERENCE.position_bias(np.array([0, 1, NO_LABEL, 5])) is None


@pytest.mark.parametrize("ties", [True, False])
def test_systems_are_ranked_with_intervals_that_hold(ties):
    question, names = replace(PREFERENCE, ties=ties), np.array(list("pqrs"))
    strengths, held = np.array([1, 0.2, -0.2, -1]), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        first = rng.integers(4, size=300)
        second = (first + rng.integers(1, 4, 300)) % 4
        lead = strengths[first] - strengths[second]
        odds = np.exp(np.column_stack([lead / 2, -lead / 2, np.full(300, -1)]))[:, : 2 + ties]
        sure = np.eye(2 + ties)[(odds / rng.exponential(size=odds.shape)).argmax(axis=1)]
        standings = question.standings(np.hstack([sure, sure]), names[first].tolist(), names[second].tolist())
        for each in standings:
            place = "pqrs".index(each.system)
            held += [each.strength.low <= strengths[place] <= each.strength.high]
            won = sure @ POINTS[: 2 + ties]
            assert each.win_rate.value == pytest.approx(
                np.append(won[first == place], 1 - won[second == place]).mean(), abs=0.002
            )
            assert each.rank.low <= place + 1 <= each.rank.high
    assert 0.88 <= np.mean(held) < 1
    assert [each.rank.value for each in standings] == [1, 2, 3, 4]


def test_an_unbeaten_system_and_rows_that_are_no_game():
    rows = np.array([[1.0, 0, 0] * 2] * 5 + [[np.nan] * 6])
    best, worst = PREFERENCE.standings(rows, ["p", "p", "p", "q", "", "r"], ["q", "q", "q", "q", "q", "q"])
    assert (best.system, best.games, worst.games) == ("p", 3, 3)
    assert best.win_rate.low < 0.5 < 0.8 < best.win_rate.value < best.win_rate.high < 1
    assert PREFERENCE.standings(rows[5:], ["p"], ["q"]) == []
