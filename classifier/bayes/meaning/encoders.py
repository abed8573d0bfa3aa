"""The one encoder that a process uses, which is opened when it is first needed.

A model names the encoder that made it, but only the process's own choice is ever downloaded or run.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import numpy as np
import platformdirs

from classifier.bayes.progress import Progress, quiet
from classifier.errors import Refusal, Unavailable

DEFAULT = "Xenova/all-MiniLM-L6-v2"
OFF = "off"
_REVISIONS = {DEFAULT: "751bff37182d3f1213fa05d7196b954e230abad9"}  # so that every installation has the same
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SECONDS_BETWEEN_TRIES = 60

# Gives each text's vector. Training is handed one that remembers the texts that it has seen.
Encode = Callable[[Sequence[str]], np.ndarray]


class Encoder(Protocol):
    """`digest` identifies its files, wherever they are kept."""

    name: str
    digest: str
    dimensions: int

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give a unit vector of float16 for each text, which does not depend on the other texts."""


@dataclass(eq=False)
class Source:
    """Where an encoder comes from: `setting` is a folder, a name on the model hub, or `OFF`."""

    setting: str
    downloads: Path = field(default_factory=lambda: platformdirs.user_cache_path("clearbayes") / "encoders")

    def __post_init__(self) -> None:
        self._opened: Encoder | None = None
        self._opening = threading.Lock()
        self._failure = ""
        self._next_try = 0.0

    @property
    def obstacle(self) -> str:
        """Why meaning cannot be used at all, or ""."""
        if self.setting == OFF:
            return "Meaning is turned off here, as CLEARBAYES_ENCODER is off."
        if not all(map(find_spec, _LIBRARIES)):
            return "Meaning needs libraries that are not installed. Install clearbayes[meaning]."
        return ""

    @property
    def is_on_hub(self) -> bool:
        """Whether the setting is a name to download, and no folder."""
        return bool(_HUB_NAME.fullmatch(self.setting)) and not Path(self.setting).is_dir()

    @property
    def folder(self) -> Path:
        """Where the encoder's files are, or will be once they are downloaded."""
        if self.is_on_hub:
            return self.downloads / self.setting.replace("/", "--")
        return Path(self.setting).expanduser()

    def open(self, progress: Progress | None = None) -> Encoder:
        """Give the encoder, downloading it if need be.

        A job passes `progress`, and always tries. Other callers are answering a request, so after a failure
        they are given its message again for a while, and do not each wait for the network.
        """
        with self._opening:
            if self._opened is not None:
                return self._opened
            if progress is None and time.monotonic() < self._next_try:
                raise Unavailable(self._failure)
            try:
                self._opened = self.load(progress or quiet)
            except Refusal as refusal:
                self._failure = str(refusal)
                self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
                raise Unavailable(self._failure) from refusal
            return self._opened

    def open_promptly(self, progress: Progress) -> Encoder:
        """Give the encoder to a job that can do without it, and so does not wait for a hub that is silent."""
        if self.obstacle:
            raise Unavailable(self.obstacle)
        if self._opened is None and self.is_on_hub:
            from classifier.bayes.meaning import onnx_encoder

            if onnx_encoder.network_in(self.folder) is None:
                onnx_encoder.require_hub(self.setting, _REVISIONS.get(self.setting))
        return self.open(progress)

    def load(self, progress: Progress) -> Encoder:
        """Read the encoder afresh. Use `open`, which keeps it."""
        if self.obstacle:
            raise Refusal(self.obstacle)
        from classifier.bayes.meaning import onnx_encoder

        if not self.is_on_hub:
            return onnx_encoder.OnnxEncoder(self.folder.resolve().name, self.folder)
        if onnx_encoder.network_in(self.folder) is None:
            onnx_encoder.download(self.setting, _REVISIONS.get(self.setting), self.folder, progress)
        return onnx_encoder.OnnxEncoder(self.setting, self.folder)


_source = Source(os.environ.get("CLEARBAYES_ENCODER") or DEFAULT)


def source() -> Source:
    """Give the process's source. Until `use` is called, that is CLEARBAYES_ENCODER or the default."""
    return _source


def use(chosen: Source) -> None:
    """Take the encoder from another source, in this whole process."""
    global _source
    _source = chosen


def matching(name: str, digest: str, progress: Progress | None = None) -> Encoder:
    """Give the process's encoder, if it is the one that a model records. Another's vectors would be noise."""
    encoder = _source.open(progress)
    if encoder.digest != digest:
        raise Unavailable(
            f"This version was made with the encoder “{name}” ({digest[:8]}), and the one here is "
            f"“{encoder.name}” ({encoder.digest[:8]}). Set CLEARBAYES_ENCODER to the first, or train again."
        )
    return encoder
