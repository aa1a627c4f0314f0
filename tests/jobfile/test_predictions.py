import numpy as np
import pytest

from turkseq.base.errors import InputError
from turkseq.jobfile.reading import job_from

WHY = {"name": "why", "kind": "text", "ask": "Why?"}
PET = {"name": "pet", "ask": "Which?", "classes": ["cat", "dog"]}


def job(questions, cells, **keys):
    return job_from(
        {"name": "j", "reward": 0, "questions": questions, "items": [{"text": "A", **cells}], **keys}
    )


@pytest.mark.parametrize(
    ("question", "cells", "row"),
    [
        (PET, {"prediction": "DOG", "confidence": 0.7}, [0.3, 0.7]),
        ({"name": "size", "kind": "rating", "ask": "Big?", "scale": [1, 5]}, {"prediction": 3.5}, [2.5]),
        (
            {"name": "has", "kind": "tags", "ask": "Has?", "tags": ["a", "b"]},
            {"p_a": 0.9, "p_b": 0.8},
            [0.9, 0.8],
        ),
    ],
)
def test_columns_predict_the_one_question_that_has_a_result_and_are_not_shown(question, cells, row):
    given = job([WHY, question], cells)
    np.testing.assert_allclose(given.predictions[1]["classifier"], [row])
    assert list(given.spec.shown) == ["text"]


def test_with_several_questions_a_column_is_not_guessed_at():
    questions = [PET, PET | {"name": "other"}]
    assert job(questions, {"prediction": "cat"}, show=["text"]).predictions == [{}, {}]
    with pytest.raises(InputError, match="prediction_column is for a job with one question"):
        job(questions, {"guess": "cat"}, prediction_column="guess")


def test_an_embedding_column_is_kept_and_not_shown():
    given = job([PET], {"vector": [0.5, 1]}, learn=True, embedding_column="Vector")
    assert list(given.spec.shown) == ["text"]
    assert given.items[0].fields[given.spec.embedding_column] == "[0.5,1]"


def test_workers_are_not_shown_an_answer_that_counts_as_a_prediction():
    with pytest.raises(InputError, match="workers would see 'prediction'"):
        job([PET], {"prediction": "cat"}, show=["text", "prediction"])
    assert job(
        [PET], {"prediction": "cat"}, show=["text", "prediction"], prediction_column=""
    ).predictions == [{}]
