"""Downloading an encoder from the model hub. This needs the `meaning` extra."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import RemoteEntryNotFoundError
from huggingface_hub.utils import tqdm

from classifier.bayes.meaning import encoder_files
from classifier.bayes.progress import Progress
from classifier.errors import Refusal, Unavailable

DOWNLOADING = "Downloading the encoder"
PATIENCE = 4  # seconds
_MEGABYTE = 1_000_000


def require(name: str, revision: str | None) -> None:
    """Ask the hub once for an encoder. A download would go on trying for minutes."""
    address = huggingface_hub.hf_hub_url(name, encoder_files.TOKENIZER, revision=revision)
    try:
        huggingface_hub.get_hf_file_metadata(address, timeout=PATIENCE)
    except Exception as error:  # as in `Download.fetch`
        raise Unavailable(_why_not_downloaded(name, error)) from error


@dataclass(frozen=True)
class Download:
    """An interrupted download leaves no file that looks whole."""

    name: str
    revision: str | None
    folder: Path
    progress: Progress

    def run(self, configuration: Sequence[str], networks: Sequence[str]) -> None:
        """Fetch the tokenizer, whichever of `configuration` exist, and the first of `networks` that does."""
        self.progress(DOWNLOADING, 0, 1)
        if self.fetch(encoder_files.TOKENIZER):
            for file in configuration:
                self.fetch(file)
        network = encoder_files.network_in(self.folder)
        if network is None and (self.folder / encoder_files.TOKENIZER).exists():
            network = next((self.folder / file for file in networks if self.fetch(file)), None)
        if network is None:
            raise Refusal(f"“{self.name}” on the model hub is not a sentence encoder. {encoder_files.NEEDED}")
        for companion in encoder_files.companions_of(network):
            self.fetch(companion.relative_to(self.folder).as_posix())

    def fetch(self, file: str) -> bool:
        """Fetch a file unless it is here already, and tell whether there is one."""
        if (self.folder / file).is_file():
            return True
        interruptions: list[Exception] = []
        bar = _bar(self.progress, interruptions)
        try:
            huggingface_hub.hf_hub_download(
                self.name, file, revision=self.revision, local_dir=self.folder, tqdm_class=bar
            )
        except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
            if interruptions:
                raise interruptions[0] from None
            if _is_missing_file(error):
                return False
            raise Refusal(_why_not_downloaded(self.name, error)) from error
        return True


def _bar(progress: Progress, interruptions: list[Exception]) -> type[tqdm]:
    """A progress bar that reports each file with its size, and notes whatever `progress` raises."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "disable": False, "file": io.StringIO()})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            size = int(self.total or 0)
            step = f"{DOWNLOADING} ({size / _MEGABYTE:,.0f} MB)" if size >= _MEGABYTE else DOWNLOADING
            try:
                progress(step, int(self.n), size or int(self.n))
            except Exception as interruption:
                interruptions.append(interruption)
                raise

    return Bar


def _is_missing_file(error: Exception) -> bool:
    """A mirror answers a plain 404, where the hub itself says what was not found."""
    response = getattr(error.__cause__, "response", None)
    is_plain_404 = getattr(response, "status_code", None) == HTTPStatus.NOT_FOUND
    return isinstance(error, RemoteEntryNotFoundError) or (
        isinstance(error, FileNotFoundError) and is_plain_404
    )


def _why_not_downloaded(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return (
        f"The encoder “{name}” could not be downloaded ({cause}). Check this machine's connection to the "
        "model hub, or set CLEARBAYES_ENCODER to a folder that holds the encoder."
    )
