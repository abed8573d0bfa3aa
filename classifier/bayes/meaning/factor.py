"""What a model stores of meaning, and the factor that it gives a text.

Each label has a bell curve around the mean μ of its examples' vectors, and all share one covariance Σ.
The log density of a vector x is −½ d², with d² = (x − μ)ᵀ Σ⁻¹ (x − μ). The part xᵀ Σ⁻¹ x is the same for all
labels and cancels, so a slope and an offset for each label are all that need be stored:

    log factor = slope · x + offset − the highest of these = −½ (d² − the least d²)
"""

import base64
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from classifier.bayes.meaning import encoders
from classifier.bayes.progress import Progress
from classifier.bayes.stored.shapes import Count, Mean, PositiveCount, Share, Weight
from classifier.bayes.words import Recipe
from classifier.errors import Unavailable

LONGEST_TEXT = 2_000  # characters, which is well past the encoder's own limit on tokens
SLOPE = np.dtype("<f4")
_LARGEST_BYTE = 127
_ROWS_AT_ONCE = 2_000
_TEXTS_REMEMBERED = 8
_HAS_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Help:
    """What had a part in the curves besides labelled examples. See `bayes.pile`.

    The `stand_ins` are the labels with no example, whose description is counted as their only one.
    """

    unlabelled: Count
    pile_weight: Share
    described: Count
    stand_ins: tuple[str, ...]

    @property
    def notes(self) -> list[str]:
        """The same in plain words."""
        notes = []
        if self.described:
            notes.append(f"Meaning also learnt from the description of {_some(self.described, 'label')}.")
        if self.stand_ins:
            notes.append(
                f"For {_some(len(self.stand_ins), 'label')} with no example, "
                "the description is counted as one, in the priors and the word counts."
            )
        if self.unlabelled:
            notes.append(
                f"{self.pile_weight:.0%} of meaning’s ln comes from curves that were also fitted to "
                f"{self.unlabelled:,} unlabelled texts, with labels guessed from their neighbours. "
                "Those guesses are not stored, counted or used to test it."
            )
        return notes


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


@dataclass(frozen=True)
class Meaning:
    """`encoder` and `digest` say which encoder made the vectors.

    `slopes` has a row of float32 for each label. `landmarks` has the vectors of some examples, as rows of
    signed bytes, against which a text's familiarity is measured. Both are in base 64.
    """

    encoder: str
    digest: str
    dimensions: Annotated[PositiveCount, Field(le=10_000)]
    weight: Annotated[Weight, Field(ge=0)]
    slopes: str
    offsets: tuple[Mean, ...]
    landmarks: str
    helped: Help | None = field(default=None, kw_only=True)

    @cached_property
    def slope_rows(self) -> np.ndarray:
        """The stored slopes, as a matrix."""
        return _unpack(self.slopes, SLOPE, self.dimensions)

    @cached_property
    def landmark_rows(self) -> np.ndarray:
        """The stored landmarks, as rows of length 1."""
        return unit_rows(_unpack(self.landmarks, np.dtype(np.int8), self.dimensions))

    def open_encoder(self, progress: Progress | None = None) -> encoders.Encoder:
        """Give the encoder that made this model. Refuses if the process has another, or none."""
        encoder = encoders.matching(self.encoder, self.digest, progress)
        if encoder.dimensions != self.dimensions:
            raise Unavailable("This version's vectors are not of the size that its encoder gives.")
        return encoder

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Give the vectors of texts that are all different, and none blank."""
        return self.open_encoder().encode(texts)

    def of_label(self, index: int, weight: float) -> "Meaning":
        """Give one label of several against its absence. Its slope and offset are of the two's log ratio."""
        slope = self.slope_rows[index]
        slopes = pack_slopes(np.stack([slope, np.zeros_like(slope)]))
        offsets = (self.offsets[index], 0.0)
        return _OneLabel(
            self.encoder, self.digest, self.dimensions, weight, slopes, offsets, self.landmarks, self
        )

    @cached_property
    def encode_one(self) -> Callable[[str], np.ndarray]:
        """Encodes a text and remembers it a little while, as each of several labels asks for it in turn."""
        return lru_cache(_TEXTS_REMEMBERED)(lambda text: self.encode([text]))

    def read(self, texts: Sequence[str]) -> "MeaningReadings":
        """Encode texts that `text_of` gave, and measure them against the labels and the landmarks."""
        known = np.array([bool(text) for text in texts], bool)
        vectors = np.zeros((len(texts), self.dimensions))
        if known.any():
            places = {text: place for place, text in enumerate(dict.fromkeys(filter(None, texts)))}
            encoded = self.encode(list(places))
            vectors[known] = encoded[[places[text] for text in texts if text]]
        plain = log_factors(vectors, self.slope_rows, np.array(self.offsets))
        plain[~known] = 0.0
        pieces = np.array_split(vectors, len(vectors) // _ROWS_AT_ONCE + 1)
        nearness = np.concatenate(
            [np.einsum("ij,kj->ik", each, self.landmark_rows).max(axis=1) for each in pieces]
        )
        nearness[~known] = np.nan
        return MeaningReadings(vectors, known, plain, self.weight * plain, nearness)


@dataclass(frozen=True)
class _OneLabel(Meaning):
    """Shares the landmarks and the latest vectors with the other labels of the `whole`."""

    whole: Meaning

    @cached_property
    def landmark_rows(self) -> np.ndarray:
        return self.whole.landmark_rows

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        if len(texts) == 1:
            return self.whole.encode_one(texts[0])
        return self.whole.encode(texts)


@dataclass(frozen=True, eq=False)
class MeaningReadings:
    """A row for each text. A blank is not `known`, and has no factor.

    `plain` holds each label's log factor, and `logs` the same with meaning's weight. `nearness` is the
    cosine to the nearest landmark.
    """

    vectors: np.ndarray
    known: np.ndarray
    plain: np.ndarray
    logs: np.ndarray
    nearness: np.ndarray


def log_factors(vectors: np.ndarray, slopes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Give −½ (d² − the least d²), as vectors by labels.

    >>> centres = np.array([[1.0, 0.0], [0.0, 1.0]])  # with Σ = 1: slope = μ, and offset = −½ μ · μ
    >>> log_factors(np.array([[1.0, 0.0]]), centres, np.array([-0.5, -0.5])).tolist()  # d² is 0 and 2
    [[0.0, -1.0]]
    """
    logs = np.einsum("ij,kj->ik", vectors, slopes) + offsets
    return logs - logs.max(axis=1, keepdims=True)


def text_of(cells: Sequence[tuple[Recipe, str | None, Collection[str]]]) -> str:
    """Join an input's text cells into the one text that is encoded, or "" if they have no words.

    Each cell comes with its recipe and any words that are struck out. Those and the stop words are removed.
    """
    texts = (_without(recipe, cell or "", {*struck, *recipe.stopped}) for recipe, cell, struck in cells)
    joined = "\n".join(filter(None, texts))[:LONGEST_TEXT]
    if not _HAS_WORD.search(joined):
        return ""
    return joined.encode(errors="replace").decode()


def pack_slopes(slopes: np.ndarray) -> str:
    """Spell `Meaning.slopes`."""
    return base64.b64encode(slopes.astype(SLOPE).tobytes()).decode()


def pack_landmarks(vectors: np.ndarray) -> str:
    """Spell `Meaning.landmarks`. Only a vector's direction matters, so each is stretched to fill a byte."""
    stretched = vectors * (_LARGEST_BYTE / np.abs(vectors).max(axis=1, keepdims=True))
    return base64.b64encode(stretched.round().astype(np.int8).tobytes()).decode()


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to a length of 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _unpack(spelled: str, dtype: np.dtype, dimensions: int) -> np.ndarray:
    return (
        np.frombuffer(base64.b64decode(spelled, validate=True), dtype).reshape(-1, dimensions).astype(float)
    )


def _without(recipe: Recipe, cell: str, removed: Collection[str]) -> str:
    text = recipe.for_encoder(cell).strip()[:LONGEST_TEXT]
    if not removed:
        return text
    kept = []
    done = 0
    for start, end, word in recipe.locate(text):
        if word in removed:
            kept.append(text[done:start])
            done = end
    if not done:
        return text
    return " ".join(" ".join([*kept, text[done:]]).split())
