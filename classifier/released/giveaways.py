"""The released way to ask which columns give the label away."""

from collections.abc import Mapping
from dataclasses import replace

from scipy import sparse

from classifier.bayes.assessment import column_scores, columns
from classifier.bayes.model import Model
from classifier.bayes.table import Table
from classifier.bayes.vocabulary import Tally


def giveaways(
    model: Model, tallies: Mapping[int, Tally], table: Table, leaving: sparse.csr_array
) -> list[dict[str, str]]:
    """Warns of a column that is all but always right by itself, where guessing would not be."""
    if len(model.parts) < 2:
        return []
    plain = replace(model, biases=())
    measured = columns.measure(
        plain, column_scores.score(model, tallies, table, leaving), table, lambda: None
    )
    return [warning for warning in columns.warnings(model, measured) if warning["kind"] == "giveaway"]
