"""Sentence embeddings from an ONNX model, which the `embeddings` extra runs."""

import hashlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from numpy.typing import NDArray

from turkseq.base.errors import InputError

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_CHUNK = 1024  # texts to a file of the cache


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "turkseq"


def chosen_model(setting: str | None) -> str | None:
    """A name on Hugging Face or a folder, from TURKSEQ_EMBEDDINGS. None if there is to be no model."""
    if setting == NO_MODEL:
        return None
    if all(map(find_spec, _EXTRA)):
        return setting or DEFAULT_MODEL
    if setting:
        raise InputError("TURKSEQ_EMBEDDINGS needs an extra: pip install 'turkseq[embeddings]'")
    return None


def files_at_hand(model: str) -> tuple[Path, Path] | None:
    """The tokenizer and the network. None if they would have to be downloaded."""
    from huggingface_hub import try_to_load_from_cache

    if not (folder := Path(model)).is_absolute():
        tokenizer, network = (try_to_load_from_cache(model, name) for name in (_TOKENIZER, _NETWORKS[0]))
        found = isinstance(tokenizer, str) and isinstance(network, str)
        return (Path(str(tokenizer)), Path(str(network))) if found else None
    networks = [folder / name for name in _NETWORKS if (folder / name).is_file()]
    if not networks or not (folder / _TOKENIZER).is_file():
        raise InputError(f"TURKSEQ_EMBEDDINGS: {folder} must hold {_TOKENIZER} and model.onnx")
    return folder / _TOKENIZER, networks[0]


def download_notice(model: str) -> str:
    size = " (24 MB)" if model == DEFAULT_MODEL else ""
    return (
        f"learning downloads the model {model}{size} from Hugging Face, once. No item leaves this computer. "
        f"To do without it, set TURKSEQ_EMBEDDINGS={NO_MODEL}"
    )


def embedded(
    columns: Sequence[Sequence[str]], setting: str | None, cache: Path, notes: list[str]
) -> list[Vectors]:
    """Each column's vectors. There are none without a model, or if it cannot be downloaded."""
    if (model := chosen_model(setting)) is None:
        return []
    if (files := files_at_hand(model)) is None:
        print(download_notice(model), file=sys.stderr)  # before the wait, where a note would come after it
        try:
            files = _download(model)
        except Exception as error:  # the hub's client has no one kind of error
            notes.append(
                f"{model} could not be downloaded ({type(error).__name__}), so only n-grams are learned from"
            )
            return []
    embedder = _Embedder(*files, cache)
    return [embedder.embed(column) for column in columns]


def _download(model: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, _TOKENIZER)), Path(hf_hub_download(model, _NETWORKS[0]))


class _Embedder:
    def __init__(self, tokenizer: Path, network: Path, cache: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._truncation = Truncation(_MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, (os.cpu_count() or 1) // 2)  # the worker site needs the rest
        self._network = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._network.get_inputs()]
        self._identity = f"{network.resolve()} {network.stat().st_size}"
        self._cache = cache
        with suppress(OSError):  # only here, so that it stays gone if `remove` erases it meanwhile
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.vstack([self._cached(texts[at : at + _CHUNK]) for at in range(0, len(texts), _CHUNK)])

    def _cached(self, texts: Sequence[str]) -> Vectors:
        key = hashlib.sha256("\0".join([self._identity, *texts]).encode(errors="replace")).hexdigest()
        path = self._cache / f"{key[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path), np.float32)
        distinct = {text: self._pooled(text) for text in set(texts)}
        vectors = np.array([distinct[text] for text in texts], np.float16)
        with suppress(OSError):  # a cache that cannot be written only costs time
            with NamedTemporaryFile(dir=self._cache, delete=False) as unfinished:
                np.save(unfinished, vectors)
            Path(unfinished.name).replace(path)
        return vectors.astype(np.float32)

    def _pooled(self, text: str) -> Vectors:
        """Alone: in a batch, a quantised network would let one text move another's vector."""
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._network.run(None, {name: offered[name] for name in self._inputs})[0]
        return np.asarray(tokens[0].mean(axis=0), np.float32)
