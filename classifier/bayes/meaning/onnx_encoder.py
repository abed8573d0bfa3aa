"""A sentence encoder on ONNX Runtime, and its download. Only this module needs the `meaning` extra."""

import hashlib
import io
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime
import tokenizers
from huggingface_hub.errors import RemoteEntryNotFoundError
from huggingface_hub.utils import tqdm

from classifier.bayes.progress import Progress
from classifier.errors import Refusal, Unavailable

TOKENIZER_FILE = "tokenizer.json"
NETWORK_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the first that exists
MOST_TOKENS = 128
DOWNLOADING = "Downloading the encoder"
HUB_PATIENCE = 4  # seconds
_MOST_THREADS = 4
_FEW_TEXTS = 8  # not worth starting threads for


class OnnxEncoder:
    """Gives a text the mean of its tokens' vectors, at unit length.

    Each text runs through the network alone: a quantised network rounds by the whole batch's range, so in a
    batch a text's vector would depend on its neighbours. Alone, it is still quicker than a float network.
    """

    def __init__(self, name: str, folder: Path) -> None:
        network = network_in(folder)
        if network is None:
            raise Refusal(
                f"The folder {folder} holds no encoder. It needs {TOKENIZER_FILE}, and one of "
                f"{', '.join(NETWORK_FILES)}."
            )
        self.name = name
        self.digest = _digest([folder / TOKENIZER_FILE, network])
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE)).compile()
            self._session = _start_session(network)
            self._input_names = [each.name for each in self._session.get_inputs()]
            self.dimensions = len(self._encode_one("a test"))
        except Exception as error:  # neither library has an error class of its own to catch
            raise Refusal(f"The encoder in {folder} cannot be used: {error}") from error

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give a row for each text."""
        if len(texts) <= _FEW_TEXTS:
            vectors = list(map(self._encode_one, texts))
        else:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                vectors = list(pool.map(self._encode_one, texts))
        return np.array(vectors, np.float16).reshape(len(texts), self.dimensions)

    def _encode_one(self, text: str) -> np.ndarray:
        tokens = self._tokenizer.encode(text, padding=None, truncation=tokenizers.Truncation(MOST_TOKENS))
        ids = np.array([tokens.ids], np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        by_token = self._session.run(None, {name: offered[name] for name in self._input_names})[0][0]
        mean = by_token.mean(axis=0)
        return mean / np.linalg.norm(mean)


def network_in(folder: Path) -> Path | None:
    """Find the network's file in a folder that holds a whole encoder."""
    if not (folder / TOKENIZER_FILE).is_file():
        return None
    return next((folder / name for name in NETWORK_FILES if (folder / name).is_file()), None)


def require_hub(name: str, revision: str | None) -> None:
    """Ask the hub once for an encoder. A download would go on trying for minutes."""
    address = huggingface_hub.hf_hub_url(name, TOKENIZER_FILE, revision=revision)
    try:
        huggingface_hub.get_hf_file_metadata(address, timeout=HUB_PATIENCE)
    except Exception as error:  # as in `download`
        raise Unavailable(_why_not_downloaded(name, error)) from error


def download(name: str, revision: str | None, folder: Path, progress: Progress) -> None:
    """Fetch an encoder from the model hub. An interrupted download leaves no file that looks whole."""
    interruptions: list[Exception] = []

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "disable": False, "file": io.StringIO()})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            try:
                progress(DOWNLOADING, int(self.n), int(self.total or self.n))
            except Exception as interruption:
                interruptions.append(interruption)
                raise

    def fetch(file: str) -> bool:
        try:
            huggingface_hub.hf_hub_download(name, file, revision=revision, local_dir=folder, tqdm_class=Bar)
        except RemoteEntryNotFoundError:
            return False
        return True

    progress(DOWNLOADING, 0, 1)
    try:
        found = fetch(TOKENIZER_FILE) and any(map(fetch, NETWORK_FILES))
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        if interruptions:
            raise interruptions[0] from None
        raise Refusal(_why_not_downloaded(name, error)) from error
    if not found:
        raise Refusal(
            f"“{name}” on the model hub is not a sentence encoder in ONNX. It needs {TOKENIZER_FILE}, and "
            f"one of {', '.join(NETWORK_FILES)}."
        )


def _why_not_downloaded(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return (
        f"The encoder “{name}” could not be downloaded ({cause}). Check this machine's connection to the "
        "model hub, or set CLEARBAYES_ENCODER to a folder that holds the encoder."
    )


def _start_session(network: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are shared between threads instead
    return onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])


def _digest(files: Sequence[Path]) -> str:
    digests = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digests.update(hashlib.file_digest(file, "sha256").digest())
    return digests.hexdigest()
