import numpy as np
import pytest

from tests.daemon.crowds import spec
from tests.learning.texts import items_of
from turkseq.base.errors import InputError
from turkseq.learning import embeddings
from turkseq.learning.features import features_of
from turkseq.learning.items import check, text_columns, vectors_in


def test_vectors_are_read_as_programs_write_them():
    cells = ["[0.5, -1e-1]", "[ 0.5\n -0.1]", "0.5;-0.1", "{0.5,-0.1}", ""]
    np.testing.assert_allclose(vectors_in(cells), [[0.5, -0.1]] * 4 + [[0, 0]])


@pytest.mark.parametrize("wrong", ["[1, 2, 3]", "[1 ... 2]", "[1, nan]", "cat dog"])
def test_a_cell_that_is_no_such_vector_is_named(wrong):
    with pytest.raises(InputError, match="item 3 has"):
        vectors_in(["[1, 2]", "", wrong])


def test_only_shown_text_is_learned_from():
    assert text_columns(spec(shown={"photo": "image", "caption": "text"})) == ["caption"]
    with pytest.raises(InputError, match="workers see no text"):
        check(spec(learn=True, shown={"photo": "image"}), items_of(["a"]))


def test_a_download_is_announced_and_its_failure_leaves_the_ngrams(monkeypatch, capsys):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("TURKSEQ_EMBEDDINGS", "nobody/nothing")
    (notice,) = check(spec(learn=True), items_of(["a"]))
    assert "downloads the model nobody/nothing" in notice

    def offline(_):
        raise ConnectionError

    monkeypatch.setattr(embeddings, "_download", offline)
    assert len(features_of([["a cat", "a dog"]], notes=(notes := []))) == 2
    assert notice in capsys.readouterr().err
    assert "could not be downloaded" in notes[0]


def test_a_folder_that_holds_no_model_is_refused(monkeypatch, tmp_path):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("TURKSEQ_EMBEDDINGS", str(tmp_path))
    with pytest.raises(InputError, match="must hold tokenizer"):
        check(spec(learn=True), items_of(["a"]))


def test_embeddings_place_like_sentences_together_and_are_cached(tmp_path):
    """Only where the model has been downloaded already."""
    pytest.importorskip("onnxruntime")
    if not embeddings.files_at_hand(embeddings.DEFAULT_MODEL):
        pytest.skip("the model is not on this computer")
    texts = ["The cat sat on the mat.", "A kitten lay on the rug.", "Interest rates rose.", "word " * 2000]
    (vectors,) = embeddings.embedded([texts], embeddings.DEFAULT_MODEL, tmp_path, [])
    assert vectors[0] @ vectors[1] > 3 * abs(vectors[0] @ vectors[2])
    (cached,) = tmp_path.glob("*.npy")
    np.save(cached, np.ones((4, 2)))
    assert (embeddings.embedded([texts], embeddings.DEFAULT_MODEL, tmp_path, [])[0] == 1).all()
