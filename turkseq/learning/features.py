"""Items as numbers: n-grams, embeddings and lengths, a set for each column of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from turkseq.base.predictors import VECTORS_FOLDER
from turkseq.base.settings import load_settings
from turkseq.learning.embeddings import Vectors, embedded, user_cache
from turkseq.learning.items import check_size

Sparse: TypeAlias = "sparse.csr_array[np.float32, tuple[int, int]]"

_WORD = re.compile(r"\w+|[^\w\s]")
_LETTERS = 4  # to an n-gram of characters, which serves misspellings and scripts without spaces
_HASH_BITS = 20
_HASH_FACTOR = 2654435761  # Knuth's
_MOST_CHARACTERS = 4000  # of one text
_LEAST_CHARACTERS = 100
_ALL_CHARACTERS = 30_000_000  # texts are cut shorter beyond this, which bounds the memory
_MEASURES_WEIGHT = 0.1  # of the variance of a block, for each length or likeness


@dataclass(frozen=True)
class Features:
    """A row for each item. Columns count as centred, and their variances add up to 1."""

    ngrams: Sparse
    ngram_means: NDArray[np.float32]  # kept apart, since taking them off would fill the matrix
    dense: Vectors

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, rows: NDArray[np.int64]) -> "Features":
        return Features(self.ngrams[rows], self.ngram_means, self.dense[rows])

    def likeness_to(self, others: "Features", weights: Vectors) -> Vectors:
        """The inner products of these items with the others, times the others' weights."""
        by_ngram = others.ngrams.T @ weights - np.outer(self.ngram_means, weights.sum(axis=0))
        from_ngrams = self.ngrams @ by_ngram - self.ngram_means @ by_ngram
        return np.asarray(from_ngrams + self.dense @ (others.dense.T @ weights), np.float32)

    def inner_products(self) -> Vectors:
        """Of each item with each."""
        along_mean = self.ngrams @ self.ngram_means - self.ngram_means @ self.ngram_means / 2
        products = (self.ngrams @ self.ngrams.T).toarray() + self.dense @ self.dense.T
        return np.asarray(products - along_mean - along_mean[:, None], np.float32)


def features_of(
    columns: Sequence[Sequence[str]],
    vectors: Vectors | None = None,
    notes: list[str] | None = None,
    model: str | None = None,
    home: Path | None = None,
) -> Features:
    """From each column's texts. The user's own `vectors` stand in for the sentence embeddings.

    `model` takes the place of TURKSEQ_EMBEDDINGS. Embeddings are cached in `home`, or in the user's cache.
    """
    check_size(len(columns[0]) if vectors is None else len(vectors))
    if vectors is not None:
        return _combined(columns, [vectors])
    setting, cache = model or load_settings().embeddings, (home or user_cache()) / VECTORS_FOLDER
    return _combined(columns, embedded(columns, setting, cache, [] if notes is None else notes))


def _combined(columns: Sequence[Sequence[str]], embeddings: Sequence[Vectors]) -> Features:
    """Columns stay apart, since it may matter which of two answers holds a word."""
    n_items = len(columns[0] if columns else embeddings[0])
    longest = np.clip(_ALL_CHARACTERS // max(1, n_items * len(columns)), _LEAST_CHARACTERS, _MOST_CHARACTERS)
    texts = [[text[:longest].casefold() for text in column] for column in columns]
    words = [_tf_idf(_count_words(column)) for column in texts]
    letters = [_tf_idf(_count_letters(column)) for column in texts]
    vectors = [normalize(each) for each in embeddings]
    measures = [np.log1p(list(map(len, column))) for column in columns]
    measures += [one.multiply(other).sum(axis=1) for one, other in combinations(words, 2)]
    measures += [(one * other).sum(axis=1) for one, other in combinations(vectors, 2)]

    n_blocks = len(words) + len(letters) + len(vectors) + _MEASURES_WEIGHT * len(measures)
    dense = [_standardised(block, 1 / n_blocks) for block in vectors]
    dense += [_standardised(measure[:, None], _MEASURES_WEIGHT / n_blocks) for measure in measures]
    blocks = [_scaled(_recurring(block), 1 / n_blocks) for block in (*words, *letters)]
    ngrams = sparse.hstack([sparse.csr_array((n_items, 0), dtype=np.float32), *blocks], format="csr")
    return Features(ngrams, ngrams.mean(axis=0).astype(np.float32), np.hstack(dense, dtype=np.float32))


def _count_words(texts: Sequence[str]) -> Sparse:
    """And pairs of words."""
    ngrams = ([*words, *map(" ".join, pairwise(words))] for words in map(_WORD.findall, texts))
    hasher = FeatureHasher(1 << _HASH_BITS, input_type="string", alternate_sign=False, dtype=np.float32)
    return sparse.csr_array(hasher.transform(ngrams))


def _count_letters(texts: Sequence[str]) -> Sparse:
    """Each run of letters is hashed where it starts, for all texts at once."""
    gap = " " * (_LETTERS - 1)  # before each text, so that no run spans two texts
    codes = np.frombuffer(gap.join(["", *texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum([0] + [len(text) + len(gap) for text in texts])
    hashes = np.zeros(ends[-1], np.uint32)
    for offset in range(_LETTERS):
        hashes = (hashes + codes[offset : offset + len(hashes)]) * np.uint32(_HASH_FACTOR)
    parts = (
        np.ones(len(hashes), np.float32),
        (hashes >> (32 - _HASH_BITS)).astype(np.int32),
        ends.astype(np.int32),
    )
    counts: Sparse = sparse.csr_array(parts, shape=(len(texts), 1 << _HASH_BITS))
    counts.sum_duplicates()
    return counts


def _tf_idf(counts: Sparse) -> Sparse:
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def _recurring(block: Sparse) -> Sparse:
    """An n-gram that only one item has says nothing of any other."""
    kept = block[:, np.flatnonzero(np.bincount(block.indices) > 1)]
    return sparse.csr_array(normalize(kept)) if kept.nnz else kept


def _scaled(block: Sparse, variance: float) -> Sparse:
    mean: Vectors = block.mean(axis=0)
    return block * _factor(float(block.data @ block.data) / block.shape[0] - float(mean @ mean), variance)


def _standardised(block: NDArray[np.floating], variance: float) -> NDArray[np.floating]:
    return np.asarray((block - block.mean(axis=0)) * _factor(float(block.var(axis=0).sum()), variance))


def _factor(variance: float, wanted: float) -> float:
    """A block that does not vary, but for rounding, counts for nothing."""
    return float(np.sqrt(wanted / variance)) if variance > 1e-5 else 0.0
