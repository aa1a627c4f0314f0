from decimal import Decimal

import numpy as np
import pytest

from tests.learning.texts import sentences
from turkseq.base.predictors import LEARNER
from turkseq.learning import ridge
from turkseq.learning.features import features_of
from turkseq.learning.learner import TextLearner
from turkseq.questions import Choice, Preference, Rating, Tags, Text

CHOICE = Choice(name="kind", ask="Which?", classes=("x", "y", "z"))
TRUTH = np.random.default_rng(1).integers(0, 3, 240)


def predicted(columns, questions, labels, voted=120, vectors=None):
    """Each of the first tasks has one vote."""
    learner, task = TextLearner(features_of(columns, vectors), questions), np.arange(voted)
    return learner.predict(task, task % 3, np.reshape(labels, (len(labels), -1))[:voted])


def test_it_predicts_every_kind_that_has_a_result():
    questions = [CHOICE, Text(name="why", ask="Why?"), Tags(name="tags", ask="Which?", tags=("a", "b"))]
    questions.append(Rating(name="size", ask="How big?", scale=(Decimal(1), Decimal(5))))
    labels = np.column_stack([TRUTH, np.full(len(TRUTH), -1), TRUTH + 1, 2 * TRUTH])
    rows = predicted([sentences(TRUTH)], questions, labels)
    assert rows[1] == {}
    for place in (0, 2, 3):
        assert (
            questions[place].are_right(questions[place].best(rows[place][LEARNER]), labels[:, place]).mean()
            > 0.95
        )


def test_it_tells_which_column_holds_a_word():
    better, question = TRUTH % 2, Preference(name="better", ask="Which?", between=("a", "b"))
    (rows,) = predicted([sentences(better), sentences(1 - better, seed=1)], [question], better)
    assert (rows[LEARNER].argmax(axis=1) == better).mean() > 0.95


def test_it_cannot_learn_a_tasks_own_vote_and_says_nothing_where_the_text_does_not():
    rng = np.random.default_rng(0)
    noise = [" ".join(f"w{n}" for n in rng.integers(0, 500, 12)) for _ in TRUTH]
    (rows,) = predicted([noise], [CHOICE], TRUTH, voted=240)
    assert (rows[LEARNER].argmax(axis=1) == TRUTH).mean() < 0.45
    assert rows[LEARNER].max() < 0.55


def test_the_users_own_vectors_serve_with_no_text():
    vectors = (np.eye(8)[TRUTH] + np.random.default_rng(0).normal(0, 0.2, (240, 8))).astype(np.float32)
    (rows,) = predicted([], [CHOICE], TRUTH, vectors=vectors)
    assert (rows[LEARNER].argmax(axis=1) == TRUTH).mean() > 0.95


def test_a_script_without_spaces_is_learned():
    rng, words = np.random.default_rng(0), ["天气非常好", "服务太差了", "价格很便宜"]
    texts = ["".join(map(chr, rng.integers(0x4E00, 0x5000, 6))) + words[k] for k in TRUTH]
    (rows,) = predicted([texts], [CHOICE], TRUTH)
    assert (rows[LEARNER].argmax(axis=1) == TRUTH).all()


@pytest.mark.parametrize("texts", [[""] * 4, ["same"] * 4, ["a", "b", "", "\N{CAT}"], ["alone"]])
@pytest.mark.parametrize("voted", [0, 1])
def test_with_next_to_nothing_every_item_gets_a_sound_row_or_none_does(texts, voted):
    (rows,) = predicted([texts], [CHOICE], TRUTH, voted)
    assert list(rows) == [LEARNER] * voted
    for each in rows.values():
        np.testing.assert_allclose(each.sum(axis=1), np.ones(len(texts)))


def test_large_and_small_jobs_get_the_same_regression_as_a_direct_solution(monkeypatch):
    features, targets, folds = (
        features_of([sentences(TRUTH)]),
        np.eye(3, dtype="f4")[TRUTH],
        np.arange(240) % 10,
    )
    rows = np.hstack([features.ngrams.toarray() - features.ngram_means, features.dense])
    seen = rows[folds != 0]
    centred = targets[folds != 0] - targets[folds != 0].mean(axis=0)
    direct = rows[folds == 0] @ seen.T @ np.linalg.solve(seen @ seen.T + 2 * np.eye(len(seen)), centred)
    for most in (0, 1000):
        monkeypatch.setattr(ridge, "_MOST_TO_TABULATE", most)
        np.testing.assert_allclose(
            ridge.Ridge(features, folds).fit(targets, 2).held_out[folds == 0], direct, atol=0.04
        )
