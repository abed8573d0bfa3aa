"""A sentence encoder on ONNX Runtime. This needs the `meaning` extra."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

from classifier.bayes.meaning import encoder_files
from classifier.bayes.meaning.encoder_files import Usage
from classifier.errors import Refusal

_MOST_THREADS = 4
_FEW_TEXTS = 8  # not worth starting threads for
_PROBE = "a test"
_XLMR_START, _XLMR_END, _XLMR_UNKNOWN = 0, 2, 3
_Tokenise = Callable[[str, int, bool], list[int]]
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda by_token: by_token.mean(axis=0),
    "max": lambda by_token: by_token.max(axis=0),
    "cls": lambda by_token: by_token[0],
    "lasttoken": lambda by_token: by_token[-1],
}


class Network:
    """The tokenizer and the network in a folder, which give a vector for each token.

    Each text runs through the network alone: a quantised network rounds by the whole batch's range, so in a
    batch a text's vector would depend on its neighbours. Alone, it is still quicker than a float network.
    """

    def __init__(self, name: str, folder: Path) -> None:
        network = encoder_files.network_in(folder)
        if network is None:
            raise Refusal(f"The folder {folder} holds no encoder. {encoder_files.NEEDED}")
        self.name = name
        tokenizer = folder / encoder_files.TOKENIZER
        try:
            self.main_digest = encoder_files.digest([tokenizer, network])
            self.companions_digest = encoder_files.digest(encoder_files.companions_of(network))
            pieces = encoder_files.pieces_beside(network)
            self._tokenise = _sentence_pieces(pieces) if pieces else _tokenizer(tokenizer)
            self._session = _start_session(network)
            self._input_names = [each.name for each in self._session.get_inputs()]
            _, self.dimensions = self.run(self.tokens(_PROBE)).shape
        except Exception as error:  # neither library has an error class of its own to catch
            raise Refusal(f"The encoder “{name}” in {folder} cannot be used: {error}") from error

    def tokens(self, text: str, most: int = encoder_files.MOST_TOKENS, marks: bool = True) -> list[int]:
        """Give a text's first tokens, between any `marks` of its start and end."""
        return self._tokenise(text, most, marks)

    def run(self, tokens: Sequence[int]) -> np.ndarray:
        """Give a row for each token."""
        ids = np.array([tokens], np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return self._session.run(None, {name: offered[name] for name in self._input_names})[0][0]


class OnnxEncoder:
    """Pools a text's tokens into one vector of unit length. A long text's is the mean of its passages'."""

    def __init__(self, network: Network, usage: Usage) -> None:
        self._network = network
        self._usage = usage
        self.name = network.name
        self.dimensions = network.dimensions
        self.digest = network.main_digest
        if usage is not encoder_files.FIRST_RELEASED:
            described = json.dumps([network.main_digest, network.companions_digest, *astuple(usage)])
            self.digest = hashlib.sha256(described.encode()).hexdigest()
        marked, plain = network.tokens(_PROBE), network.tokens(_PROBE, marks=False)
        start_marks = marked.index(plain[0])
        self._opening = start_marks + len(network.tokens(usage.prefix.strip(), marks=False))
        self._closing = len(marked) - len(plain) - start_marks
        if usage.window <= self._opening + self._closing:
            raise Refusal(
                f"The encoder “{self.name}” reads {usage.window} tokens, which leaves none for a text."
            )

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give a row for each text."""
        if len(texts) <= _FEW_TEXTS:
            vectors = list(map(self._encode_one, texts))
        else:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                vectors = list(pool.map(self._encode_one, texts))
        return np.array(vectors, np.float16).reshape(len(texts), self.dimensions)

    def _encode_one(self, text: str) -> np.ndarray:
        usage = self._usage
        text = usage.prefix + text
        tokens = self._network.tokens(text.lower() if usage.lower_case else text, usage.most_tokens)
        pool = _POOLINGS[usage.pooling]
        total = np.sum([pool(self._network.run(passage)) for passage in self._passages(tokens)], axis=0)
        return total / np.linalg.norm(total)

    def _passages(self, tokens: list[int]) -> list[list[int]]:
        """Cut tokens into equal passages that fit the window. Each has the marks and the prefix."""
        if len(tokens) <= self._usage.window:
            return [tokens]
        end = len(tokens) - self._closing
        opening, body, closing = tokens[: self._opening], tokens[self._opening : end], tokens[end:]
        room = self._usage.window - len(opening) - len(closing)
        return [[*opening, *part, *closing] for part in np.array_split(body, math.ceil(len(body) / room))]


def _tokenizer(file: Path) -> _Tokenise:
    compiled = tokenizers.Tokenizer.from_file(str(file)).compile()

    def tokenise(text: str, most: int, marks: bool) -> list[int]:
        truncation = tokenizers.Truncation(most)
        return compiled.encode(text, add_special_tokens=marks, padding=None, truncation=truncation).ids

    return tokenise


def _sentence_pieces(file: Path) -> _Tokenise:
    """For 250,000 pieces this takes 55 MB, where tokenizer.json takes 350. XLM-R numbers them from one on."""
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_file=str(file))

    def tokenise(text: str, most: int, marks: bool) -> list[int]:
        ids = [piece + 1 if piece else _XLMR_UNKNOWN for piece in processor.encode(text)]
        return [_XLMR_START, *ids[: most - 2], _XLMR_END] if marks else ids[:most]

    return tokenise


def _start_session(network: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are shared between threads instead
    graph: str | bytes = str(network)
    if network.name == encoder_files.SAFETENSORS:
        from classifier.bayes.meaning import bert

        weights = network.resolve()
        graph = bert.build(json.loads(network.with_name(encoder_files.ARCHITECTURE).read_bytes()), weights)
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(weights.parent)
        )
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
