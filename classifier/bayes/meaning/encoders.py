"""The encoders that a process uses, each of which is opened when it is first needed.

A model names the encoder that made it, but only the process's own are ever downloaded or run.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
import platformdirs

from classifier.bayes.meaning import encoder_files
from classifier.bayes.progress import Progress, quiet
from classifier.errors import Refusal, Unavailable

if TYPE_CHECKING:
    from classifier.bayes.meaning.onnx_encoder import Network

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_MEGABYTES = 485
OFF = "off"
_REVISIONS = {  # so that every installation has the same
    DEFAULT: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_DOWNLOADED = ".downloaded"  # marks a folder that has every file which the hub had
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SECONDS_BETWEEN_TRIES = 60

# Gives an encoder's vector of each text. Training is handed one that remembers the texts that it has seen.
Encode = Callable[["Encoder", Sequence[str]], np.ndarray]


class Encoder(Protocol):
    """`digest` identifies its files, wherever they are kept, and how they are run."""

    name: str
    digest: str
    dimensions: int

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give a unit vector of float16 for each text, which does not depend on the other texts."""


def _user_cache() -> Path:
    return platformdirs.user_cache_path("clearbayes") / "encoders"


@dataclass(eq=False)
class Source:
    """Where an encoder comes from: `setting` is a folder, a name on the model hub, or `OFF`.

    With a `multilingual` source beside it, this is the English one, and each model chooses between the two.
    """

    setting: str
    downloads: Path = field(default_factory=_user_cache)
    multilingual: "Source | None" = None

    def __post_init__(self) -> None:
        self._opened: Encoder | None = None
        self._network: Network | None = None
        self.as_first_released: Encoder | None = None  # for older versions, once the network is loaded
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
        if self._opened is None and self._needs_download:
            from classifier.bayes.meaning import hub

            hub.require(self.setting, _REVISIONS.get(self.setting))
        return self.open(progress)

    def load(self, progress: Progress) -> Encoder:
        """Read the encoder, as new versions run it. Use `open`, which keeps it."""
        if self.obstacle:
            raise Refusal(self.obstacle)
        from classifier.bayes.meaning import onnx_encoder

        if self._needs_download:
            try:
                self._download(progress)
            except Refusal:
                if encoder_files.network_in(self.folder):  # all that older versions need
                    self._load_network()
                raise
        network = self._load_network()
        return onnx_encoder.OnnxEncoder(network, encoder_files.read_usage(network.name, self.folder))

    def for_choice(self, choice: str | None) -> "Source":
        """Give the source of `Settings.encoder`. Where there is only one encoder, it serves for both."""
        return self.multilingual if self.multilingual and choice == "multilingual" else self

    def for_name(self, name: str) -> "Source":
        """Give the source for a model whose encoder had this name, on the hub or as a folder."""
        if self.multilingual and name.endswith(self.multilingual.setting.rpartition("/")[2]):
            return self.multilingual
        return self

    def _load_network(self) -> "Network":
        from classifier.bayes.meaning import onnx_encoder

        if self._network is None:
            name = self.setting if self.is_on_hub else self.folder.resolve().name
            self._network = onnx_encoder.Network(name, self.folder)
            self.as_first_released = onnx_encoder.OnnxEncoder(self._network, encoder_files.FIRST_RELEASED)
        return self._network

    @property
    def _needs_download(self) -> bool:
        if not self.is_on_hub:
            return False
        is_whole = self.setting == DEFAULT or (self.folder / _DOWNLOADED).exists()
        return not is_whole or encoder_files.network_in(self.folder) is None

    def _download(self, progress: Progress) -> None:
        from classifier.bayes.meaning import hub

        revision = _REVISIONS.get(self.setting)
        if encoder_files.network_in(self.folder):  # an earlier release fetched it without its configuration
            hub.require(self.setting, revision)
        hub.Download(self.setting, revision, self.folder, progress).run(
            () if self.setting == DEFAULT else encoder_files.CONFIGURATION,
            [encoder_files.SAFETENSORS] if self.setting == MULTILINGUAL else encoder_files.NETWORKS,
        )
        (self.folder / _DOWNLOADED).touch()


def from_setting(setting: str | None, downloads: Path | None = None) -> Source:
    """Give the one encoder that CLEARBAYES_ENCODER names, or with no setting the two to choose between."""
    downloads = downloads or _user_cache()
    if setting:
        return Source(setting, downloads)
    return Source(DEFAULT, downloads, multilingual=Source(MULTILINGUAL, downloads))


_source = from_setting(os.environ.get("CLEARBAYES_ENCODER"))


def source() -> Source:
    """Give the process's source. Until `use` is called, that is CLEARBAYES_ENCODER's."""
    return _source


def use(chosen: Source) -> None:
    """Take encoders from another source, in this whole process."""
    global _source
    _source = chosen


def is_multilingual(name: str) -> bool:
    """Tell by its name whether an encoder reads many languages."""
    return "multilingual" in name.lower()


def matching(name: str, digest: str, progress: Progress | None = None) -> Encoder:
    """Give the encoder that a model records, if the process has it. Another's vectors would be noise."""
    chosen = _source.for_name(name)
    if earlier := _run_as_first_released(chosen, digest):
        return earlier
    try:
        encoder = chosen.open(progress)
    except Unavailable:
        if earlier := _run_as_first_released(chosen, digest):
            return earlier
        raise
    encoder = _run_as_first_released(chosen, digest) or encoder
    if encoder.digest != digest:
        raise Unavailable(
            f"This version was made with the encoder “{name}” ({digest[:8]}), and the one here is "
            f"“{encoder.name}” ({encoder.digest[:8]}). Set CLEARBAYES_ENCODER to the first, or train again."
        )
    return encoder


def _run_as_first_released(chosen: Source, digest: str) -> Encoder | None:
    encoder = chosen.as_first_released
    return encoder if encoder and encoder.digest == digest else None
