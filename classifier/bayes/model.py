"""Everything about a trained model but its word counts."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, TypeAdapter, with_config

from classifier.bayes.meaning.factor import Meaning
from classifier.bayes.settings import LARGEST_ALPHA, Settings
from classifier.bayes.stored.shapes import (
    FORMAT,
    SEVERAL_FORMAT,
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
    A text gives no factor if the share of its words that are known is less than `foreign_below`.
    """

    reading: Reading
    size: Count
    totals: tuple[Count, ...]
    spectrum: tuple[tuple[tuple[Count, Count], ...], ...] = ()
    weight: Weight = 1.0
    foreign_below: Share = 0.0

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


@dataclass(frozen=True)
class Without:
    """One column's figures for the examples that lack each label.

    A counted column has `totals` and `spectrum`, as in `Counted`. A number column has its sizes in `totals`,
    and `means` and `squares`, as in `Gaussian`.
    """

    column: Count
    totals: tuple[Count, ...]
    spectrum: tuple[tuple[tuple[Count, Count], ...], ...] = ()
    means: tuple[Mean, ...] = ()
    squares: tuple[Amount, ...] = ()


@dataclass(frozen=True)
class Several:
    """What a model adds when an example may have any number of labels, each its own yes or no.

    The model's own per-label figures are then those of the examples that have the label, and `without` has
    those of the rest, for each of its parts in order. `examples` counts every example once.
    A label applies if its probability is above its place in `thresholds`.
    """

    examples: PositiveCount
    thresholds: tuple[Annotated[StrictFloat, Field(gt=0, lt=1)], ...]
    without: tuple[Without, ...]
    meaning_weights: tuple[Annotated[Weight, Field(ge=0)], ...] = ()

    def of_column(self, column: int) -> Without:
        """Give one column's figures for the examples that lack each label."""
        return next(each for each in self.without if each.column == column)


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
    several: Several | None = None
    is_untested: bool = False  # it started from a pile, and has too few typical examples for an estimate

    @property
    def size(self) -> int:
        """How many examples it learnt from."""
        return self.several.examples if self.several else sum(self.examples)

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """The labels whose only example is their description."""
        return self.meaning.helped.stand_ins if self.meaning and self.meaning.helped else ()

    @property
    def applies_from(self) -> float | None:
        """For one label of several, the probability that it must exceed. Otherwise the likeliest wins."""
        return None

    def totals_without(self, part: Counted) -> tuple[int, ...]:
        """For each label, the column's total in the examples that lack it."""
        if self.several:
            return self.several.of_column(part.column).totals
        everyone = sum(part.totals)
        return tuple(everyone - total for total in part.totals)

    def label_index(self, label: str) -> int:
        """Give a label's place in `labels`, or refuse it."""
        if label not in self.labels:
            raise Refusal(f"This version has no label “{label}”.")
        return self.labels.index(label)

    def of_label(self, label: str) -> "Model":
        """Give one label of several as an ordinary model of two: the label, and then "not" the label."""
        if label not in self._one_label_models:
            self._one_label_models[label] = _project(self, self.label_index(label))
        return self._one_label_models[label]

    @cached_property
    def _one_label_models(self) -> dict[str, "Model"]:
        return {}

    @cached_property
    def parts(self) -> dict[int, Counted | Gaussian]:
        """The columns in use, by index, in order."""
        both: list[Counted | Gaussian] = [*self.counted, *self.gaussians]
        return {part.column: part for part in sorted(both, key=lambda part: part.column)}

    @cached_property
    def mean_features(self) -> dict[int, float]:
        """How many features an average training example has in each counted column."""
        if self.several:
            return self.of_label(self.labels[0]).mean_features
        means = {}
        for part in self.counted:
            total = sum(part.totals)
            if part.reading.event_model == "bernoulli":
                total = sum(count * words for spectrum in part.spectrum for count, words in spectrum)
            means[part.column] = total / self.size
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
        fields = asdict(self)
        if self.several is None:
            del fields["several"]
        return json.loads(json.dumps(fields))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Model":
        """Read what any release's `to_json` wrote. For a user's upload, call `check_model` instead."""
        made_by = _Numbers.model_validate(data)
        newest = FORMAT if data.get("several") is None else SEVERAL_FORMAT
        if made_by.format > newest or made_by.tokeniser > TOKENISER:
            raise Refusal("This model was made by a newer release of ClearBayes. Upgrade to use it.")
        return _MODEL.validate_python({**data, "format": newest})


@dataclass(frozen=True)
class _OneLabel(Model):
    """One label of several, against its absence. It is never stored."""

    threshold: float = 0.5

    @property
    def applies_from(self) -> float:
        return self.threshold


def opposite(label: str) -> str:
    """Name the absence of a label."""
    return f"not {label}"


def _project(model: Model, index: int) -> Model:
    several = model.several
    if several is None:
        raise TypeError("Only a model of several labels has a model for each.")

    def both(yes: tuple[Any, ...], no: tuple[Any, ...]) -> tuple[Any, ...]:
        return (yes[index], no[index]) if yes else ()

    without = {each.column: each for each in several.without}
    counted = tuple(
        replace(
            part,
            totals=both(part.totals, without[part.column].totals),
            spectrum=both(part.spectrum, without[part.column].spectrum),
        )
        for part in model.counted
    )
    gaussians = tuple(
        replace(
            part,
            sizes=both(part.sizes, without[part.column].totals),
            means=both(part.means, without[part.column].means),
            squares=both(part.squares, without[part.column].squares),
        )
        for part in model.gaussians
    )
    return _OneLabel(
        model.settings,
        model.columns,
        (model.labels[index], opposite(model.labels[index])),
        (model.examples[index], several.examples - model.examples[index]),
        counted,
        gaussians,
        biases=(model.biases[index], 0.0) if model.biases else (),
        notes=model.notes,
        tokeniser=model.tokeniser,
        meaning=model.meaning.of_label(index, several.meaning_weights[index]) if model.meaning else None,
        threshold=several.thresholds[index],
    )


class _Numbers(BaseModel):
    """The two fields that every release's JSON has, however the rest has changed."""

    format: PositiveCount
    tokeniser: PositiveCount


_READING = TypeAdapter(Reading)
_MODEL = TypeAdapter(Model)
