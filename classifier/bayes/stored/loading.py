"""Using a downloaded model from Python, with no server, settings or database."""

import math
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from classifier.bayes import several
from classifier.bayes.explain.calculation import Calculation, calculate
from classifier.bayes.model import Model
from classifier.bayes.model_checks import check_model
from classifier.bayes.stored import model_file
from classifier.bayes.vocabulary import Lookup, lookup_in
from classifier.columns import Cells
from classifier.tabular import typed_cells


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A version of a model, with the dial as it was when it was downloaded. Threads may share it."""

    name: str
    version: int | None
    threshold: float
    model: Model
    lookup: Lookup | several.Lookup

    def classify(self, given: str | Mapping[str, Any], explain: bool = False) -> dict[str, Any]:
        """Give the API's answer to a text, or to a value for each column. A column left out is blank.

        An input that the API would refuse raises `classifier.errors.Refusal`.
        """
        columns = self.model.columns
        if isinstance(given, str):
            given = {typed_cells.text_column(columns).name: given}
        elif not hasattr(given, "items"):
            raise TypeError("classify takes a text, or a dict with a value for each column.")
        fields = {name: _as_text(name, value) for name, value in given.items()}
        cells = typed_cells.from_fields(columns, fields, _tidy)
        return {"model": self.name, "version": self.version, **self._answer(cells).to_json(explain)}

    def _answer(self, cells: Cells) -> Calculation | several.Answer:
        if self.model.several:
            return several.answer(self.model, cells, cast(several.Lookup, self.lookup), self.threshold)
        return calculate(self.model, cells, cast(Lookup, self.lookup), threshold=self.threshold)


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Read and check a model that was downloaded from its API page.

    A model with meaning also needs its encoder, which is taken from CLEARBAYES_ENCODER or is the default.
    """
    with Path(path).open("rb") as file:
        found = model_file.read(file, lambda done: None)
    model = check_model(found.model_json, found.words)
    if model.meaning:
        model.meaning.open_encoder()
    lookup = several.lookup_in(found.words) if model.several else lookup_in(found.words)
    return LoadedModel(found.name, found.version, found.threshold, model, lookup)


def _as_text(name: str, value: Any) -> str | None:
    if _is_blank(value):
        return None
    try:
        return typed_cells.as_text(value)
    except ValueError as error:
        raise typed_cells.BadField(name, f"“{name}”: {error}.") from None


def _is_blank(value: Any) -> bool:
    """Whether a value is NaN, or pandas' NA or NaT. Only a caller that has imported pandas can give those."""
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(value) is True  # a list gives an array
    return isinstance(value, float) and math.isnan(value)


def _tidy(name: str, value: str | None) -> str | None:
    text = typed_cells.UNSTORABLE.sub("", value or "")
    if not text.strip():
        return None
    return text
