"""Everything about a trained model but its word counts."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, TypeAdapter, with_config

from classifier.bayes.meaning.factor import Meaning
from classifier.bayes.settings import LARGEST_ALPHA, Settings
from classifier.bayes.stored.shapes import (
    FORMAT,
    Amount,
    Count,
    Mean,
    PositiveCount,
    Share,
    Weight,
    older_json_has,
)
from classifier.bayes.words import TOKENISER, Recipe
from classifier.columns import Column, Evidence
from classifier.errors import Refusal


@dataclass(frozen=True)
class Reading:
    """How a column's cells become counted features: a text by its recipe, a number by its bins' edges,
    and a category, which has neither, by its value. Categories and bins are multinomial, with one
    feature to a cell. With `damping` d, weights are divided by (the cell's known features)^d.
    A text with fewer known features than `short_text` stays nearer the priors."""

    column: Count
    event_model: str = "multinomial"
    alpha: Annotated[StrictFloat, Field(ge=0, le=LARGEST_ALPHA)] = 1.0
    recipe: Annotated[Recipe, older_json_has(tokeniser=1, cuts_mail=False)] | None = None
    edges: Annotated[tuple[StrictFloat, ...], Field(max_length=1_000)] | None = None
    damping: Share = 0.0
    short_text: Amount = 0.0

    @property
    def evidence(self) -> Evidence:
        """What this reading takes from a cell: words, a value or a number."""
        if self.recipe is not None:
            return "words"
        return "value" if self.edges is None else "number"

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Reading":
        """Read a reading that was stored in this format or an older one."""
        return _READING.validate_python(data)


@dataclass(frozen=True)
class Counted:
    """A column whose features are word-count rows.

    `size` is V (or K). `totals` is each label's denominator before smoothing: its words, its filled
    cells or, for Bernoulli, its examples. `spectrum`, for Bernoulli, gives each label's pairs of
    (count, how many words have that count). `weight` applies to features with no weight of their own.
    """

    reading: Reading
    size: Count
    totals: tuple[Count, ...]
    spectrum: tuple[tuple[tuple[Count, Count], ...], ...] = ()
    weight: Weight = 1.0

    @property
    def column(self) -> int:
        """The place of the column that was counted."""
        return self.reading.column

    @cached_property
    def kept_logs(self) -> dict[str, Any]:
        """Where `formulas` keeps what it has worked out for the column's own α."""
        return {}


@dataclass(frozen=True)
class Gaussian:
    """A number column's moments for each label: how many values, their mean, and the sum of their squared
    deviations. They are in units of (value − centre) ÷ scale, so that no size of number overflows."""

    column: Count
    centre: StrictFloat
    scale: Annotated[StrictFloat, Field(gt=0)]
    sizes: tuple[Count, ...]
    means: tuple[Mean, ...]
    squares: tuple[Amount, ...]
    weight: Weight = 1.0


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class Model:
    """`labels` are sorted, and every per-label tuple follows them, as `examples` does.

    A feature column in neither `counted` nor `gaussians` was constant or empty, and is left out.
    `biases` is empty unless weights were fitted. `notes` says in plain words what training chose.
    `tokeniser` is the newest that its recipes may name. `stored/shapes.py` says how to add a field.
    """

    settings: Annotated[Settings, older_json_has(whole_text=True, meaning=False)]
    columns: tuple[Column, ...]
    labels: tuple[str, ...]
    examples: tuple[PositiveCount, ...]
    counted: tuple[Counted, ...]
    gaussians: tuple[Gaussian, ...]
    biases: tuple[Weight, ...] = ()
    notes: tuple[str, ...] = ()
    format: int = FORMAT
    tokeniser: int = TOKENISER
    meaning: Meaning | None = None
    familiar_from: Share | None = None  # see `familiarity`. None for a version that cannot tell
    familiar_by_words: Share = 0.0  # how far words count beside meaning there

    @cached_property
    def parts(self) -> dict[int, Counted | Gaussian]:
        """The columns in use, by index, in order."""
        both: list[Counted | Gaussian] = [*self.counted, *self.gaussians]
        return {part.column: part for part in sorted(both, key=lambda part: part.column)}

    @cached_property
    def mean_features(self) -> dict[int, float]:
        """How many features an average training example has in each counted column."""
        means = {}
        for part in self.counted:
            total = sum(part.totals)
            if part.reading.event_model == "bernoulli":
                total = sum(count * words for spectrum in part.spectrum for count, words in spectrum)
            means[part.column] = total / sum(self.examples)
        return means

    @cached_property
    def kept_logs(self) -> dict[str, Any]:
        """Where `formulas` keeps what it has worked out for the model's own priors."""
        return {}

    @property
    def weighted(self) -> bool:
        """False for Textbook, and for Tuned with too few examples to tune."""
        return bool(self.biases)

    @property
    def alpha(self) -> float:
        """The α of the text columns, or else of the other counted columns."""
        readings = self.texts or [part.reading for part in self.counted]
        if not readings:
            return 1.0
        return readings[0].alpha

    @property
    def event_model(self) -> str:
        """The event model of the text columns."""
        if not self.texts:
            return "multinomial"
        return self.texts[0].event_model

    @property
    def uses_priors(self) -> bool:
        """Whether scores start from a prior. Plain complement has none, and gives a normalised score."""
        return self.weighted or self.event_model != "complement"

    @property
    def vocabulary(self) -> int:
        """How many word-count rows the model has."""
        return sum(part.size for part in self.counted)

    @property
    def texts(self) -> list[Reading]:
        """How each text column is read."""
        return [part.reading for part in self.counted if part.reading.recipe]

    def to_json(self) -> dict[str, Any]:
        """Give the model as it is stored, in the present format."""
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Model":
        """Read what any release's `to_json` wrote. For a user's upload, call `check_model` instead."""
        made_by = _Numbers.model_validate(data)
        if made_by.format > FORMAT or made_by.tokeniser > TOKENISER:
            raise Refusal("This model was made by a newer release of ClearBayes. Upgrade to use it.")
        return _MODEL.validate_python({**data, "format": FORMAT})


class _Numbers(BaseModel):
    """The two fields that every release's JSON has, however the rest has changed."""

    format: PositiveCount
    tokeniser: PositiveCount


_READING = TypeAdapter(Reading)
_MODEL = TypeAdapter(Model)
