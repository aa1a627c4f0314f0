import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.answers import answer_xml, read_reply
from turkseq.mturk.question import COMMENT_FIELD, PROBLEM_FIELD
from turkseq.questions.choice import one_choice

SPEC = JobSpec(
    name="pets", questions=one_choice("?", ("cat", "R&D \N{DOG}")), reward=5, shown={"text": "text"}
)


def crowd(value):
    return answer_xml({"taskAnswers": [json.dumps([{"label": value}])]})


def by_hand(*answers):
    inner = "".join(f"<Answer><QuestionIdentifier>label</QuestionIdentifier>{a}</Answer>" for a in answers)
    return f'<?xml version="1.0" encoding="ASCII"?>\n<QuestionFormAnswers>{inner}</QuestionFormAnswers>'


@pytest.mark.parametrize(
    ("answer", "choice"),
    [
        (answer_xml({"label": ["cat"], "comment": ["\x00 <b>"]}), ((0,), None)),
        (answer_xml({"label": [" R&D \N{DOG}\n"]}), ((1,), None)),
        (by_hand("<SelectionIdentifier>cat</SelectionIdentifier>"), ((0,), None)),
        (crowd("cat"), ((0,), None)),
        (crowd({"label": "cat"}), ((0,), None)),
        (crowd({"cat": True, "dog": False}), ((0,), None)),
        (answer_xml({"label": ["", "cat"]}), ((0,), None)),
        (answer_xml({"label.label": ["cat"]}), ((0,), None)),
        (answer_xml({"label.cat": ["true"], "label.dog": ["false"]}), ((0,), None)),
        ("", (None, "empty")),
        (answer_xml({}), (None, "empty")),
        (by_hand("<FreeText/>"), (None, "empty")),
        (crowd({"cat": False}), (None, "empty")),
        (answer_xml({"label": ["banana"]}), (None, "unknown")),
        (answer_xml({"label": SPEC.questions[0].classes}), (None, "unknown")),
        (by_hand("<FreeText>cat</FreeText>", "<FreeText>dog</FreeText>"), (None, "unknown")),
        (crowd({"labels": SPEC.questions[0].classes}), (None, "unknown")),
        (answer_xml({"taskAnswers": ["[" * 100_000]}), (None, "unknown")),
        ('<!DOCTYPE a [<!ENTITY b "cat">]><a/>', (None, "unknown")),
        (answer_xml({"label": ["cat"], PROBLEM_FIELD: ["cannot tell"]}), (None, "cannot tell")),
        (answer_xml({"label": ["broken item"]}), (None, "broken item")),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_reading_a_choice(answer, choice):
    assert read_reply(answer, SPEC) == (*choice, "")


def test_a_comment_comes_with_a_label_or_a_problem():
    comment = {COMMENT_FIELD: [" blurred | <dark>\n"]}
    assert read_reply(answer_xml({"label": ["cat"]} | comment), SPEC) == ((0,), None, "blurred | <dark>")
    assert read_reply(answer_xml(comment), SPEC) == (None, "empty", "blurred | <dark>")
    assert read_reply(crowd({"label": "cat", "workerComment": "tabby"}), SPEC) == ((0,), None, "tabby")


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["label", "cat"]), inner),
    max_leaves=5,
)


@given(st.text() | JSON.map(crowd) | JSON.map(lambda value: answer_xml({"taskAnswers": [json.dumps(value)]})))
def test_any_answer_is_a_label_or_a_problem(answer):
    label, problem, _ = read_reply(answer, SPEC)
    assert (label is None) != (problem is None)
