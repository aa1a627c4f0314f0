import base64
import hashlib
import io
import json
import random
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from PIL import Image

from turkseq.base.errors import InputError
from turkseq.jobfile.reading import read_job

KEYS = {
    "name": '"j"',
    "items": '"items.csv"',
    "question": '"Good?"',
    "classes": '["yes", "no"]',
    "reward": '"0.05"',
    "budget": '"1.00"',
}
RADIOS = '<input type="radio" name="label" value="yes"><input type="radio" name="label" value="no">'


def picture(size, format="PNG"):
    file = io.BytesIO()
    Image.frombytes("L", (size, size), random.Random(0).randbytes(size * size)).save(file, format)
    return file.getvalue()


def data_uri(data):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


PNG = picture(2)


def job(table="id,text\na,one\nb,two\n", files=None, tail="", **keys):
    for name, content in {"items.csv": table, **(files or {})}.items():
        path = Path("job", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    lines = [f"{key} = {value}\n" for key, value in (KEYS | keys).items() if value is not None]
    Path("job/job.toml").write_text("\ufeff" + "".join(lines) + tail)
    return read_job(Path("job/job.toml"))


def test_values_as_people_type_them():
    spec = job(
        classes="[1, -1, 0.50, true]",
        reward="0.29",
        budget='"$12"',
        deadline="2030-01-01T01:00:00+01:00",
        tail='Max-Labels = "70"\npolicy = "lindley"\n[requirements]\nlocales = ["US-CA"]\nadult = true',
    ).spec
    assert spec.questions[0].options == ("1", "-1", "0.50", "true")
    assert (spec.reward, spec.budget, spec.max_labels, spec.deadline) == (29, 1200, 70, 1893456000)
    assert (spec.policy, spec.requirements.locales, spec.requirements.adult) == ("lindley", ("US-CA",), True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bugdet": '"1"'}, "'bugdet' is not a key; did you mean 'budget'"),
        ({"budget": None}, "add the key 'budget'"),
        ({"question": None}, "add the key 'question'"),
        ({"reward": "0.015"}, "reward: '0.015' is not an amount in whole cents"),
        ({"reward": "-1"}, "reward: '-1'"),
        ({"classes": '["a"]'}, "classes: list from 2 to 100, not 1"),
        ({"classes": '"a, b"'}, r"classes: expected a \[list\], got text"),
        ({"classes": '["a", "A "]'}, "'A' is listed twice"),
        ({"classes": '["a", "b|c"]'}, 'no "|"'),
        ({"name": '"../j"'}, "name: '../j' will not do"),
        ({"question": "\u201cGood?\u201d"}, "line 3.*use straight quotes"),
        ({"label_cap": "10"}, "label_cap: expected a whole number <= 9"),
        ({"policy": '"lindly"'}, "did you mean 'lindley'"),
        ({"deadline": '"01/02/2030"'}, "deadline: '01/02/2030' is not a date"),
        ({"items": '"gone.csv"'}, "items: there is no"),
        ({"encoding": '"polish"'}, "encoding: 'polish' is unknown"),
        ({"history_task": '"a"'}, "no effect without history"),
        ({"gold_share": "0.1"}, "no effect without gold"),
        ({"tail": '[requirements]\nlocales = ["UK"]'}, '"GB"'),
        ({"tail": "[requirements]\nmin_approval_rate = 0.95"}, "min_approval_rate: expected a whole number"),
        ({"tail": "[requirements]\nmax_labels = 5"}, "'max_labels' is inside a"),
    ],
)
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(InputError, match=rf"job\.toml: .*{message}"):
        job(**keys)


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ("id,text\na,one\na,two\n", {}, "row 3: row 2 has the id 'a' too"),
        ("id,text\na,one\n,two\n", {}, "row 3: 'id' is empty"),
        ("id,text\na,one\nb,\n", {}, "row 3: there is nothing to show"),
        ("id,blank\na,\n", {}, "looks like something to label"),
        ("id,text\na,#REF!\n", {}, "row 2: 'text' is #REF!"),
        ("id,text\n1.29403E+18,one\n", {}, "has changed the ids"),
        ("id,clip\na,a.pdf\n", {}, "'clip' holds PDF files"),
        ("This is the first review of all\nAnother\n", {}, "looks like an item"),
        ("id,text\na,one\n", {"show": '["body"]'}, "no column 'body'"),
        ("text,prediction\none,yse\n", {}, "row 2: 'prediction' holds 'yse', which is not among"),
        ("text,p_yes,p_no\none,0.9,0.9\n", {}, "row 2: .* must add up to 1"),
        ("text,prediction,confidence\none,yes,87\n", {}, "'87', and not from 0 to 1"),
    ],
)
def test_a_bad_item_is_named(table, keys, message):
    with pytest.raises(InputError, match=rf"items\.csv.*{message}"):
        job(table, **keys)


def test_the_only_candidate_is_shown_whatever_it_is_called():
    assert job("ID,release_notes,prediction,blank\na,It boils,no,\n").spec.shown == {"release_notes": "text"}


def test_among_several_columns_the_author_must_choose():
    table = "id,api_key,note_text,target\na,k-0123456789abcdef,It boils fast,1\n"
    with pytest.raises(InputError, match=r"api_key +'k-0123.*\n  note_text +'It boils fast'") as refusal:
        job(table)
    given = job(table, tail=str(refusal.value).splitlines()[-1])
    assert (given.spec.shown, given.hidden) == ({"note_text": "text"}, ["id", "api_key", "target"])
    assert given.items[0].fields["target"] == "1"


def test_a_column_that_a_workbook_hides_is_no_candidate():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["body", "answer"])
        sheet.write_row(1, 0, ["It boils", "yes"])
        sheet.set_column(1, 1, options={"hidden": True})
    assert list(job(files={"t.xlsx": file.getvalue()}, items='"t.xlsx"').spec.shown) == ["body"]


def test_nested_fields_are_candidates_and_can_be_named():
    task = {"id": 1, "data": {"text": "pear"}, "annotations": [{"result": "yes"}], "inner_id": 4}
    given = job(files={"t.json": json.dumps([task])}, items='"t.json"')
    assert (given.spec.shown, given.items[0].fields["data.text"]) == ({"data.text": "text"}, "pear")
    nested = {"t.jsonl": json.dumps({"doc": {"body": "pear", "by": {"ssn": "1"}}})}
    with pytest.raises(InputError, match=r"doc\.by\.ssn"):
        job(files=nested, items='"t.jsonl"')
    assert job(files=nested, items='"t.jsonl"', show='["doc.body"]').items[0].fields["doc.body"] == "pear"


def test_the_encoding_key_covers_every_file_that_is_not_unicode():
    files = {"gold.csv": "text,label\nżółty,yes\n".encode("cp1250"), "known.csv": "task,label\nł,no\n"}
    job(
        "id,text\nł,dojrzała\n".encode("cp1250"),
        files,
        gold='"gold.csv"',
        known='"known.csv"',
        encoding='"cp1250"',
    )
    path = Path("job/job.toml")
    path.write_bytes(path.read_text("utf-8-sig").replace("Good?", "Dojrzała?").encode("cp1250"))
    given = read_job(path)
    assert [(item.fields["text"], item.known) for item in given.items] == [
        ("dojrzała", (1,)),
        ("żółty", (0,)),
    ]
    assert (given.spec.questions[0].ask, given.notes) == ("Dojrzała?", [])


def test_ids_follow_content_and_only_identical_rows_merge():
    first = job("text,title,user_id\none,A,1\none,A,1\none,A,2\ntwo,B,1\n", show='["text", "title"]')
    again = job("Title;Text\nB;two\nA; one \n", show='["title", "text"]')
    one, two = again.items[1].id, again.items[0].id
    assert [item.id for item in first.items] == [one, f"{one}-2", two]
    assert "left out 1 row that repeated an earlier item; the first is row 3" in first.notes[0]


def test_prediction_columns_are_one_model():
    (by_class,) = job('text,p_yes,p_no\na,"0,9",10%\na,"0,9",10%\nb,,NaN\n').predictions
    np.testing.assert_allclose(by_class["classifier"], [(0.9, 0.1), (np.nan, np.nan)])
    named = job(
        "text,llm,sure\na,NO,0.7\nb,yes,\nc,,\n", prediction_column='"llm"', confidence_column='"sure"'
    )
    np.testing.assert_allclose(named.predictions[0]["classifier"], [(0.3, 0.7), (0.7, 0.3), (np.nan, np.nan)])
    assert list(named.spec.shown) == ["text"]


def test_a_template_decides_what_is_shown():
    files = {"t.html": "<p>${Text} ${id}</p>" + RADIOS}
    given = job("id,text,other\na,one,x\n", files, template='"t.html"')
    assert list(given.spec.shown) == ["Text", "id"]
    assert given.items[0].fields == {"id": "a", "Text": "one", "other": "x"}
    with pytest.raises(InputError, match="names no column"):
        job("id,other\na,x\n", files, template='"t.html"')


def test_a_folder_of_images():
    files = {
        "pics/b/2.JPG": PNG + b"2",
        "pics/1.png": PNG + b"1",
        "pics/._1.png": b"x",
        "pics/Thumbs.db": b"x",
    }
    given = job(files=files, items='"pics"')
    assert given.spec.shown == {"image": "image"}
    assert [item.id for item in given.items] == ["1.png", "b/2.JPG"]
    assert given.items[1].fields == {"image": f"/media/{hashlib.sha256(PNG + b'2').hexdigest()}.png"}
    assert "and not 'Thumbs.db'" in given.notes[0]


def test_a_folder_of_text_files():
    given = job(files={"docs/a.txt": "café\n".encode("utf-16")}, items='"docs"')
    assert [(item.id, item.fields) for item in given.items] == [("a.txt", {"text": "café"})]


def test_a_table_names_local_and_remote_media():
    given = job("photo\npics\\a.png\nhttps://example.org/b.jpg?size=2\n", {"pics/a.png": PNG})
    assert given.spec.shown == {"photo": "image"}
    assert given.items[0].fields["photo_file"] == "pics\\a.png"
    assert given.items[1].fields["photo"] == "https://example.org/b.jpg?size=2"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("gone.png", "there is no file"),
        ("page.png", "damaged or of another format"),
        ("sound.png", "is not an image"),
        ("cut.png", "damaged"),
        ("cut.jpg", "damaged"),
        ("s3://bucket/a.png", "a browser cannot load"),
        ("https://example.org/a.tiff", "most browsers cannot show"),
        ("https://drive.google.com/file/d/1a/view", "a page about a file"),
        ('"data:image/png;base64,AAAA"', "damaged"),
        ("../private.png", "outside the job's folder"),
    ],
)
def test_media_are_checked(cell, message):
    Path("private.png").write_bytes(PNG)
    files = {"page.png": "<svg onload=x>", "sound.png": b"OggS"}
    files |= {"cut.png": picture(64)[:-99], "cut.jpg": picture(64, "JPEG")[:-99]}
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        job(f"image\n{cell}\n", files)


def test_an_image_in_a_cell_stays_there_unless_it_would_fill_the_page():
    small, large = data_uri(PNG), data_uri(picture(300))
    given = job(f'id,image\na,"{small}"\nb,"{large}"\n')
    assert given.spec.shown == {"image": "image"}
    assert given.items[0].fields == {"image": small}
    given.media.copy_to(Path())
    assert Path(given.items[1].fields["image"].lstrip("/")).read_bytes() == picture(300)


def test_known_answers_gold_and_quiz():
    files = {
        "known.csv": "task,label\nb,NO\nz,no\n",
        "gold.csv": "Text,label\nthree,yes\n",
        "quiz.csv": "text,answer,feedback\nfour,no,It broke\n",
    }
    given = job(files=files, known='"known.csv"', gold='"gold.csv"', quiz='"quiz.csv"', quiz_pass_mark="1")
    assert [(item.fields, item.known, item.gold) for item in given.items] == [
        ({"text": "one"}, None, False),
        ({"text": "two"}, (1,), False),
        ({"text": "three"}, (0,), True),
    ]
    (question,) = given.spec.quiz
    assert (question.fields, question.answer, question.feedback) == ({"text": "four"}, (1,), "It broke")
    assert "1 answer for no item of this job: 'z'" in given.notes[0]


def test_a_batch_file_is_matched_to_items_by_what_its_workers_saw():
    batch = "HITId,WorkerId,Input.text,Answer.tone\nH1,A1,two,No\nH2,A1,other,yes\n"
    history = job(files={"batch.csv": batch}, history='"batch.csv"').history
    assert (history.tasks, history.workers, history.label.tolist()) == (["b"], ["A1"], [[1]])
    with pytest.raises(InputError, match="no vote on any item"):
        job(files={"votes.csv": "task,worker,label\nx,w,yes\n"}, history='"votes.csv"')


NUMBERED = "id,text\n1,one\n2,two\n"
STUDIO = [{"id": 1, "data": {"text": "two"}, "annotations": [
    {"completed_by": 7, "result": [{"from_name": "good", "value": {"choices": ["no"]}}]}
]}]  # fmt: skip


@pytest.mark.parametrize(
    ("votes", "keys"),
    [
        (json.dumps(STUDIO), {}),
        (json.dumps(STUDIO).replace('"text": "two"', '"id": 2'), {}),
        (json.dumps(STUDIO).replace('"text"', '"review"'), {"history_task": '"data.review"'}),
        ("_unit_id,_worker_id,good,good_gold,text\n1,7,no,,two\n", {}),
        ("HITId,WorkerId,Input.text1,Input.text2,Answer.q1,Answer.q2\nH,7,two,other,no,no\n", {}),
        ("INPUT:text\tOUTPUT:good\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\ntwo\tno\t1\t7\n", {}),
        ("text,worker,label\ntwo,7,no\n", {}),
        (
            "id,ref,by,says\n1,2,7,no\n",
            {"history_task": '"ref"', "history_worker": '"by"', "history_label": '"says"'},
        ),
    ],
    ids=range(8),
)
def test_history_never_takes_a_tools_own_number_for_an_id(votes, keys):
    history = job(NUMBERED, {"votes": votes}, history='"votes"', **keys).history
    assert (history.tasks, history.workers, history.label.tolist()) == (["2"], ["7"], [[1]])


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (json.dumps(STUDIO).replace('"text"', '"review"'), 'history_task = "data.review"'),
        ("id,image_id,worker,label\n1,2,w,no\n", 'history_task = "image_id"'),
        ("id,text,worker,label\n1,two,w,no\n", "the id of item '1' and the content of item '2'"),
        ("task,worker,label\n1,w,maybe\n", "row 2: 'maybe' is not an answer"),
    ],
    ids=range(4),
)
def test_history_that_could_land_on_the_wrong_items_is_refused(votes, message):
    with pytest.raises(InputError, match=message):
        job(NUMBERED, {"votes": votes}, history='"votes"')


@pytest.mark.parametrize("history", ['"team"', '["team/ann.csv", "team/bob.csv"]'])
def test_history_may_be_a_file_for_each_person(history):
    files = {"team/ann.csv": "id,label\na,yes\n", "team/bob.csv": "id,label\na,no\nb,no\n"}
    given = job(files=files, history=history)
    assert (given.history.workers, given.history.label.tolist()) == (["ann", "bob"], [[0], [1], [1]])
    assert Path("job/team/bob.csv").resolve() in given.sources
