"""[[questions]] in a job file, and the answers to them that its tables bring."""

import json

import numpy as np
import pytest

from tests.jobfile.test_jobfile import job
from turkseq.base.errors import InputError
from turkseq.jobfile.chat import messages_in
from turkseq.operations.examples import EXAMPLES

ITEMS = "id,prompt,a,b,by_a,by_b\n1,Why?,So,Thus,x,y\n2,How?,Well,Ill,y,x\n3,Who?,I,You,x,y\n"
BETTER = 'name = "better"\nkind = "preference"\nask = "?"\nbetween = ["a", "b"]\nsystems = ["by_a", "by_b"]'
FORM = [
    BETTER,
    'name = "safe"\nask = "?"\nclasses = { yes = "Does no harm", no = "" }',
    'name = "harms"\nkind = "tags"\nask = "?"\ntags = ["rude", "false"]\nwhen = { safe = "No" }',
    'name = "stars"\nKind = "Rating"\nask = "?"\nscale = [1, 3]\nstep = 0.5\nabout = "a"',
    'name = "why"\nkind = "text"\nask = "?"',
]
TAGS = 'name = "topics"\nkind = "tags"\nask = "?"\ntags = ["x", "y"]'


def asking(*questions, table=ITEMS, files=None, **keys):
    tail = "".join(f"[[questions]]\n{question}\n" for question in questions)
    return job(table, files, tail, **{"question": None, "classes": None} | keys)


def test_every_kind_is_read_and_compared_columns_are_shown_but_never_their_systems():
    given = asking(*FORM)
    _, safe, harms, stars, _ = given.spec.questions
    assert [each.kind for each in given.spec.questions] == ["preference", "choice", "tags", "rating", "text"]
    assert (safe.classes, safe.descriptions) == (("yes", "no"), {"yes": "Does no harm"})
    assert (harms.when, stars.options) == ({"safe": ("no",)}, ("1", "1.5", "2", "2.5", "3"))
    assert (list(given.spec.shown), given.hidden) == (["prompt", "a", "b"], ["id", "by_a", "by_b"])
    assert given.items[1].fields["by_a"] == "y"


def test_a_column_beside_the_compared_ones_is_not_shown_unasked():
    table = ITEMS.replace("prompt", "winner")
    with pytest.raises(InputError, match="must not see"):
        asking(BETTER, table=table)
    assert list(asking(BETTER, table=table, show="[]").spec.shown) == ["a", "b"]


CHOICE = 'name = "q"\nask = "?"\nclasses = ["a", "b"]'
RATING = 'name = "r"\nkind = "rating"\nask = "?"\n'


@pytest.mark.parametrize(
    ("questions", "keys", "message"),
    [
        ([CHOICE], {"question": '"?"'}, r"question cannot go with \[\[questions"),
        ([CHOICE, CHOICE.replace('"q"', '"Q"')], {}, "question 'Q': name: the earlier question 'q'"),
        ([BETTER, CHOICE.replace('"q"', '"better_left"')], {}, "the earlier question 'better'"),
        ([CHOICE.replace('"q"', '"worker"')], {}, "own forms or tables use it"),
        ([CHOICE.replace('"q"', '"q.1"')], {}, "leave out the dot"),
        ([CHOICE.replace('name = "q"', "")], {}, "question 1: add the key 'name'"),
        ([CHOICE.replace("ask", "question")], {}, "'ask' in place of 'question'"),
        ([CHOICE + '\nkind = "ratings"'], {}, "did you mean 'rating'"),
        ([CHOICE + "\nscale = [1, 5]"], {}, 'not a key of a choice question; it goes with kind = "rating"'),
        ([CHOICE + "\nmax_labels = 5"], {}, "move it above"),
        ([CHOICE + '\ndescriptions = { c = "?" }'], {}, "descriptions: 'c'"),
        ([CHOICE + '\nwhen = { q = "a" }'], {}, "no question above this one"),
        ([CHOICE + '\nwhen = "q"'], {}, "when: name an earlier question"),
        ([CHOICE, TAGS + '\nwhen = { q = "c" }'], {}, "'c' is not an answer to 'q'"),
        ([RATING + "scale = [5, 1]"], {}, "low end and then"),
        ([RATING + 'scale = ["bad", "good"]'], {}, "expected a number"),
        ([RATING + "scale = [0, 1]\nstep = 0.3"], {}, "do not lead from 0 to 1"),
        ([RATING + "scale = [0, inf]"], {}, "scale"),
        ([FORM[-1]], {}, "add one that is not text"),
        ([CHOICE.replace('"q"', f'"q{n}"') for n in range(21)], {}, "the limit is 20"),
        ([BETTER.replace('"b"', '"c"')], {"show": "[]"}, "no column 'c'"),
        ([BETTER], {"show": '["By A"]'}, "workers would see 'by_a'"),
        ([BETTER], {"show": '["A"]'}, "are one column"),
        ([BETTER], {"side_by_side": '["a", "id"]'}, "'id' is not shown"),
        ([BETTER], {"show": '{ a = "code" }', "languages": '{ a = "pyton" }'}, "did you mean 'python'"),
        ([BETTER], {"show": '{ a = "chat" }'}, "row 2: 'a'.*messages"),
    ],
)
def test_a_mistake_in_a_question_is_named(questions, keys, message):
    with pytest.raises(InputError, match=message):
        asking(*questions, **keys)


def test_a_column_of_messages_is_a_chat():
    chat = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"from": "gpt", "value": "Yes?"}]
    given = job(files={"chats.jsonl": json.dumps({"id": 1, "messages": chat})}, items='"chats.jsonl"')
    assert given.spec.shown == {"messages": "chat"}
    assert messages_in(given.items[0].fields["messages"]) == [("user", "Hi"), ("gpt", "Yes?")]


def known(text, *questions):
    given = asking(*questions, files={"known.csv": text}, known='"known.csv"', show='["prompt"]')
    return [item.known for item in given.items]


def test_known_answers_may_be_partial_and_follow_the_conditions():
    text = "task,Better,safe,harms,stars\n1,b,no,false|rude,'2,50'\n2,,yes,rude,\n3,,,(none),\n".replace(
        "'", '"'
    )
    assert known(text, *FORM) == [(1, 1, 3, 3, -1), (-1, 0, -1, -1, -1), (-1, -1, 0, -1, -1)]


def test_an_empty_cell_of_tags_is_known_only_where_an_export_is_sure_of_it():
    assert known('task,label\n1,"x, y"\n2,\n3,[]\n', TAGS) == [(3,), None, (0,)]
    assert known("task,label,confidence\n1,x,0.9\n2,,0.8\n3,,\n", TAGS) == [(1,), (0,), None]
    export = "task,q.label,topics.label,topics.confidence\n1,b,,0.9\n2,a,,\n"
    assert known(export, CHOICE, TAGS) == [(1, 0), (0, -1), None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,label\n1,a\n", "no column named after a question, 'better', 'safe'"),
        ("task,stars\n1,2\n2,2.2\n", "row 3: '2.2' is not an answer to 'stars'"),
        ("task,safe\n1,yes|no\n", "row 2: 'safe' has several values"),
        ("task,safe\n1,yes\n1,no\n", "row 3: task '1' is 'safe: no' here and 'safe: yes' further up"),
    ],
)
def test_a_bad_answer_is_named(text, message):
    with pytest.raises(InputError, match=message):
        known(text, *FORM)


def test_gold_and_quiz_items_need_no_systems_and_at_least_one_answer():
    files = {"more.csv": "prompt,a,b,better,stars\nP,A,B,tie,\nQ,C,D,,3\n"}
    given = asking(*FORM, files=files, gold='"more.csv"', quiz='"more.csv"')
    answers = [(2, -1, -1, -1, -1), (-1, -1, -1, 4, -1)]
    assert [item.known for item in given.items[3:]] == [each.answer for each in given.spec.quiz] == answers
    with pytest.raises(InputError, match="row 2: 'better' is empty"):
        asking(*FORM, files={"more.csv": "prompt,a,b,better\nP,A,B,\n"}, gold='"more.csv"')


def test_history_keeps_each_question_and_the_side_that_was_seen():
    votes = "task,worker,better,better-left,safe,harms,why\n"
    votes += "1,ann,a,second,no,,Because\n1,bob,tie,,yes,,\n2,ann,,,no,rude,\n3,ann,,,,(none),\n"
    history = asking(*FORM, files={"votes.csv": votes}, history='"votes.csv"').history
    assert history.label[:, :3].tolist() == [[6, 1, -1], [2, 0, -1], [-1, 1, 1], [-1, -1, 0]]


def test_a_persons_empty_answer_has_no_tags():
    files = {"votes.csv": "task,worker,label\n1,ann,y\n1,bob,\n2,bob,(not asked)\n"}
    history = asking(TAGS, files=files, history='"votes.csv"', show='["prompt"]').history
    assert history.label.tolist() == [[2], [0]]
    files = {"votes.csv": "task,worker,better,safe,harms\n1,ann,a,no,\n1,bob,a,,\n"}
    assert asking(*FORM, files=files, history='"votes.csv"').history.label[:, 2].tolist() == [0, -1]


def test_predictions_are_read_for_each_question():
    rows = "task,model,better,safe.label,safe.confidence,harms,stars\n"
    rows += "3,m,tie,no,0.75,,2.25\n1,m,,,,rude,\n9,m,a,,,,\n"
    given = asking(*FORM, files={"models.csv": rows}, predictions='"models.csv"')
    better, safe, harms, stars, why = given.predictions
    assert [each["m"][2].tolist() for each in (better, safe, harms, stars)] == [
        [0, 0, 1],
        [0.25, 0.75],
        [0, 0],
        [2.5],
    ]
    assert (harms["m"][0].tolist(), why) == ([1, 0], {})
    assert np.isnan(harms["m"][1]).all()
    assert np.isnan(better["m"][0]).all()
    assert "left out 1 prediction for other tasks" in given.notes[0]


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_is_a_working_job(turkseq, example):
    turkseq("init", "--example", example)
    added = json.loads(turkseq("add", example, "--json").stdout)
    assert added["loaded"]
    assert added["labels_covered"] > 3 * added["items_added"] > 30
    assert not added["notes"]
