"""Meaning's part in one calculation: a term in each label's working, and a group beside the words'."""

from dataclasses import dataclass

import numpy as np

from classifier.bayes.explain import contributions, factors
from classifier.bayes.explain.contributions import Group
from classifier.bayes.explain.factors import Struck
from classifier.bayes.explain.terms import Term
from classifier.bayes.meaning import inputs
from classifier.bayes.model import Model
from classifier.columns import Cells

NAME = "(meaning)"
SORT = "meaning"


@dataclass(frozen=True, eq=False)
class MeaningReading:
    """One input's vector, and each label's log factor from it: `plain`, and in `logs` with its weight.

    `nearness` is its cosine to the nearest example. It stands under `column`, the first text column.
    """

    column: int
    weight: float
    vector: np.ndarray
    plain: np.ndarray
    logs: np.ndarray
    nearness: float

    def term(self, model: Model, label: int) -> Term:
        """Give its term in one label's working."""
        return Term(
            column=self.column,
            column_name=model.columns[self.column].name,
            word="",
            feature=NAME,
            sort=SORT,
            times=1,
            weight=self.weight,
            plain_log=float(self.plain[label]),
            log=float(self.logs[label]),
        )

    def group(self, model: Model, term: int) -> Group:
        """Give its group. `term` is its place among each label's terms."""
        return contributions.whole_term_group(model, self.column, NAME, SORT, self.logs, term)


def read_meaning(model: Model, cells: Cells, struck: Struck) -> MeaningReading | None:
    """Encode the input without its struck words. None if the model has no meaning, or the input no words."""
    if model.meaning is None:
        return None
    columns = [reading.column for reading in model.texts]
    text = inputs.text_of(model, cells, {column: factors.struck_in(column, struck) for column in columns})
    if not text:
        return None
    read = model.meaning.read([text])
    weight = model.meaning.weight
    return MeaningReading(
        columns[0], weight, read.vectors[0], read.plain[0], read.logs[0], float(read.nearness[0])
    )
