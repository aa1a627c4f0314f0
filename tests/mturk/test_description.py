"""What a person is shown of an item, and what they are not."""

import json
from collections import Counter

import pytest
from msgspec.structs import replace

from tests.mturk.forms import BETTER, COMPARISON, FAULTS, SECRETS, TOPIC, WHY, asking, pair
from turkseq.base.errors import InputError
from turkseq.jobfile.spec import QuizItem
from turkseq.mturk.answers import answer_xml, read_written
from turkseq.mturk.description import blinded, describe
from turkseq.mturk.lists import _summary
from turkseq.mturk.page import read_description
from turkseq.mturk.question import render_question, too_long
from turkseq.mturk.quiz import read_choices, read_test, render_test, write_choices
from turkseq.questions import NO_LABEL, Preference


def shown(kind, cell, **changes):
    spec = asking(TOPIC, shown={"prompt": kind}, **changes)
    (field,) = read_description(render_question(spec, pair(prompt=cell))).fields
    return field.value


def test_nothing_that_a_worker_gets_names_a_compared_column_or_its_system():
    spec = replace(COMPARISON, quiz=(QuizItem(fields=pair().fields, answer=(0, 4, 0, 1, NO_LABEL)),))
    seen = describe(spec, pair().fields, "a seed")
    texts = [render_question(spec, pair()), render_test(spec), json.dumps(seen.as_json())]
    texts += [str(seen.answers(spec.quiz[0].answer)), _summary(describe(asking(BETTER), {}).questions)]
    assert [secret for secret in SECRETS if secret in "".join(texts)] == []


def test_questions_and_answers_follow_their_columns_through_a_fair_shuffle():
    lefts = Counter()
    for seed in map(str, range(200)):
        seen = describe(COMPARISON, pair(by_large="Right").fields, seed)
        large = next(name for name, _, value in seen.fields if "Right" in value)
        lefts[large] += 1
        assert [field.name for field in seen.fields] == ["prompt", "A", "B"]
        assert blinded(COMPARISON, seed)[1][large] == "by_large"
        answers = dict(seen.answers((0, 4, 0, 0, NO_LABEL)))
        assert (answers["Which is better?"], answers[f"{large}: How helpful?"]) == (large, "5")
        asked = seen.as_json()["questions"]
        assert [question["about"] for question in asked] == [None, "A", "B", None, None]
        assert asked[3]["when"] == {"better": ["first", "second"]}
    assert 80 < lefts["A"] < 120


def test_three_compared_columns_share_one_shuffle_and_keep_clear_of_other_names():
    second = Preference(name="again", ask="And now?", between=("by_small", "third"))
    columns = dict.fromkeys(("by_large", "A", "by_small", "third"), "text")
    spec = asking(BETTER, second, shown=columns)
    orders = {tuple(blinded(spec, str(seed))[1].items()) for seed in range(60)}
    assert len(orders) == 6
    assert {(tuple(dict(order)), dict(order)["A"]) for order in orders} == {(("B", "C", "D", "A"), "A")}


def test_a_page_reads_back_as_what_it_was_made_from():
    spec = replace(
        COMPARISON, instructions="Don't <rush> & \N{CAT}", shown=COMPARISON.shown | {"clip": "video"}
    )
    item = pair(
        prompt='<!--"--> ]]> &amp;', by_small='`]]>` <!--"--> \N{CAT}', clip='https://a.example/?b="&c'
    )
    assert read_description(render_question(spec, item)) == describe(spec, item.fields)


def test_markdown_keeps_its_tables_and_code_and_shows_tags_as_text():
    markup = shown("markdown", "| a |\n|--:|\n| 1 |\n\n```python\nif x: pass\n```\n<b>no</b>\nnext")
    assert '<td style="text-align:right">1</td>' in markup
    assert '<span class="turkseq-keyword">if</span>' in markup
    assert "&lt;b&gt;no&lt;/b&gt;<br>" in markup


def test_code_is_coloured_by_its_language_and_a_chat_by_its_turns():
    assert '"turkseq-added">+a&lt;b' in shown("code", "+a<b\n", languages={"prompt": "diff"})
    assert shown("code", "\n  a<b") == "<pre><code>\n  a&lt;b</code></pre>"
    turns = [{"role": "user", "content": "Hi"}, {"role": "<i>", "content": "*Yes*"}]
    markup = shown("chat", json.dumps(turns))
    assert markup.count("turkseq-turn") == 2
    assert '"turkseq-role">&lt;i&gt;</div><p><em>Yes</em>' in markup


def test_markup_that_would_not_fit_gives_way_to_text_and_only_then_is_an_item_too_long():
    spec = asking(TOPIC, shown={"prompt": "code"}, languages={"prompt": "python"})
    fits, long = pair(1, prompt="if 1: pass\n" * 2000), pair(2, prompt="\N{CAT}" * 8000)
    assert read_description(render_question(spec, fits)).fields[0][1:] == ("text", fits.fields["prompt"])
    assert read_description(render_question(spec, fits, 2_000_000)).fields[0].kind == "html"
    assert list(too_long(spec, [pair(), fits, long], 65_535)) == [long]
    with pytest.raises(InputError, match="item '2'"):
        render_question(spec, long)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"kind":"rating"', '"kind":"other"'), ('["1","5"]', '["1","1e99"]'), ('["A","html"', '["C","html"')],
)
def test_a_page_whose_description_is_not_sound_is_not_taken_for_ours(old, new):
    question = render_question(COMPARISON, pair())
    assert old in question
    assert read_description(question.replace(old, new)) is None


def test_a_quiz_carries_the_labels_of_every_kind():
    labels = (4, 3, 0, 5, NO_LABEL)
    spec = replace(COMPARISON, quiz=(QuizItem(fields=pair().fields, answer=labels),) * 2)
    paper = write_choices(read_test(render_test(spec)), [labels, None])
    assert read_choices(paper, spec) == [labels, (NO_LABEL,) * 5]
    assert read_choices(paper.replace(">4 3", ">4 9"), spec)[0] == (NO_LABEL,) * 5


def test_texts_and_other_fields_are_read_from_a_stored_answer():
    spec = asking(FAULTS, replace(WHY, when={"faults": ("rude",)}))
    fields = {"why": ["a|b <c>\nd"], "days": ["mon", "tue"], "assignmentId": ["1"], "turkseq_comment": ["hm"]}
    others = {"days": "mon|tue"}
    assert read_written(answer_xml(fields | {"faults": ["false", "rude"]}), spec) == (
        {"why": "a|b <c>\nd"},
        others,
    )
    assert read_written(answer_xml(fields | {"faults": ["false"]}), spec) == ({}, others)
    widgets = json.dumps([{"faults": {"labels": ["rude"]}, "why": "so", "age": 7}])
    assert read_written(answer_xml({"taskAnswers": [widgets]}), spec) == ({"why": "so"}, {"age": "7"})
    assert read_written("", spec) == read_written("<a", spec) == ({}, {})
