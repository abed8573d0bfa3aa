"""An encoder's folder: which files hold it, and how its sentence-transformers files say that it is run."""

import hashlib
import json
import mmap
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from classifier.errors import Refusal

TOKENIZER = "tokenizer.json"
SAFETENSORS = "model.safetensors"
NETWORKS = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    SAFETENSORS,
)  # the first that exists
ARCHITECTURE = "config.json"
PIECES = "sentencepiece.bpe.model"  # XLM-R's tokenizer, which some BERTs have beside tokenizer.json
_MODULES = "modules.json"
_POOLING = "1_Pooling/config.json"
_LENGTH = "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
CONFIGURATION = (ARCHITECTURE, PIECES, _MODULES, _POOLING, _LENGTH, _PROMPTS)
NEEDED = f"It needs {TOKENIZER}, and one of {', '.join(NETWORKS)}."

MOST_TOKENS = 512
_KNOWN_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLINGS = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # the same at unit length
    "cls_token": "cls",
    "max_tokens": "max",
    "lasttoken": "lasttoken",
}
# Only E5's model cards say that it needs a prefix. Copies of the others in ONNX often lack their files.
_E5 = re.compile(r"\be5-(small|base|large)\b(?!.*instruct)", re.IGNORECASE)
_E5_PREFIX = "query: "
_NOT_PLAIN = re.compile(
    r"\b(bge|arctic|mxbai|nomic|gte|instruct|instructor|labse|distiluse)\b", re.IGNORECASE
)
# How protobuf spells an external tensor's key "location", and then the length of the file's name.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


@dataclass(frozen=True)
class Usage:
    """How an encoder is run. A text's first `most_tokens` are read, in passages of at most `window`."""

    pooling: str = "mean"
    prefix: str = ""
    lower_case: bool = False
    window: int = 128
    most_tokens: int = MOST_TOKENS


FIRST_RELEASED = Usage(most_tokens=128)  # how versions from before 0.3 run every encoder


def network_in(folder: Path) -> Path | None:
    """Find the network's file in a folder that holds a whole encoder."""
    if not (folder / TOKENIZER).is_file():
        return None
    return next((folder / name for name in NETWORKS if (folder / name).is_file()), None)


def companions_of(network: Path) -> list[Path]:
    """List the other files that make up a network: its architecture, or weights that are kept outside it."""
    if network.name == SAFETENSORS:
        return [network.with_name(ARCHITECTURE), *filter(None, [pieces_beside(network)])]
    # Parsing the graph would need as much memory again as running it.
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
        names = {graph[found.end() : found.end() + ord(found[1])] for found in _LOCATION.finditer(graph)}
    return [network.with_name(name.decode()) for name in sorted(names)]


def pieces_beside(network: Path) -> Path | None:
    """Find the SentencePiece file of a BERT in safetensors, if it has one."""
    pieces = network.with_name(PIECES)
    return pieces if network.name == SAFETENSORS and pieces.is_file() else None


def digest(files: Iterable[Path]) -> str:
    """Identify these files by their contents."""
    digests = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digests.update(hashlib.file_digest(file, "sha256").digest())
    return digests.hexdigest()


def read_usage(name: str, folder: Path) -> Usage:
    """Read how an encoder is to be run, or refuse one that asks for what cannot be done here."""
    try:
        return _usage(name, folder)
    except (ValueError, TypeError, LookupError, AttributeError, OSError) as error:
        raise Refusal(f"The encoder “{name}” cannot be run as it was made to be: {error}.") from error


def _usage(name: str, folder: Path) -> Usage:
    for module in _json(folder / _MODULES):
        if (kind := module["type"].rpartition(".")[2]) not in _KNOWN_MODULES:
            raise ValueError(f"it has a {kind} module")
    pooling = _json(folder / _POOLING)
    if not pooling and (_NOT_PLAIN.search(name) or _json(folder / _MODULES)):
        raise ValueError(f"it lacks {_POOLING}, which says how its tokens make one vector")
    prompts = _json(folder / _PROMPTS)
    prefix = _E5_PREFIX if _E5.search(name) else ""
    if prompt := prompts.get("default_prompt_name"):
        prefix = str(prompts["prompts"][prompt])
    if prefix and not pooling.get("include_prompt", True):
        raise ValueError("its pooling leaves the prompt out")
    length = _json(folder / _LENGTH)
    window = min(int(length.get("max_seq_length") or Usage.window), MOST_TOKENS)
    return Usage(_pooling_mode(pooling), prefix, bool(length.get("do_lower_case")), window)


def _pooling_mode(pooling: dict[str, Any]) -> str:
    if not pooling:
        return "mean"
    flags = [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    asked = pooling.get("pooling_mode") or " and ".join(flag.removeprefix("pooling_mode_") for flag in flags)
    mode = _POOLINGS.get(asked, asked)
    if mode not in _POOLINGS.values():
        raise ValueError(f"its pooling is {asked or 'not stated'}")
    return mode


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
