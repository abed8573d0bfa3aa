"""Keeping the vectors of a version's examples, so that the next training encodes only what is new."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from django.db.models import Exists, OuterRef

from classifier.bayes.meaning import encoders
from classifier.models import ExampleVector, Version, bulk
from classifier.services.background.attempts import Attempt

VECTORS_PER_WRITE = 2_000
_DIGEST_BYTES = 16


class Memory:
    """Encodes texts for a new version, except those that the dataset's last version with vectors had."""

    def __init__(self, version: Version) -> None:
        self._version = version

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give each text's vector."""
        encoder = encoders.source().open()
        digests = {text: _digest(encoder, text) for text in texts}
        new = [text for text in texts if digests[text] not in self._earlier]
        vectors = dict(zip(new, encoder.encode(new), strict=True))
        for text in digests.keys() - vectors.keys():
            vectors[text] = np.frombuffer(self._earlier[digests[text]], ExampleVector.DTYPE)
        return np.array([vectors[text] for text in texts])

    @cached_property
    def _earlier(self) -> dict[str, bytes]:
        has_vectors = Exists(ExampleVector.objects.filter(version=OuterRef("pk")))
        versions = Version.objects.ready().filter(
            has_vectors, classifier__dataset=self._version.classifier.dataset
        )
        last = versions.order_by("-pk").values("pk")[:1]
        stored = ExampleVector.objects.filter(version__in=last).values_list("digest", "vector")
        return {digest: bytes(vector) for digest, vector in stored}


def store(attempt: Attempt, version: Version, vectors: pl.DataFrame) -> None:
    """Write a frame like `Trained.vectors`, while the version is still hidden."""
    encoder = encoders.source().open()
    for some in vectors.iter_slices(VECTORS_PER_WRITE):
        arrays = some["vector"].to_numpy().astype(ExampleVector.DTYPE)
        rows = [
            (version.pk, number, _digest(encoder, text), array.tobytes())
            for number, text, array in zip(some["number"], some["text"], arrays, strict=True)
        ]
        with attempt.fenced():
            bulk.insert(ExampleVector, ("version_id", "number", "digest", "vector"), rows)


def _digest(encoder: encoders.Encoder, text: str) -> str:
    return hashlib.blake2b(f"{encoder.digest}\n{text}".encode(), digest_size=_DIGEST_BYTES).hexdigest()
