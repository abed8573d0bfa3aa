"""The frequency table that a lecture draws first: everything that Textbook learnt."""

from dataclasses import dataclass

from classifier import bayes
from classifier.bayes.explain import terms
from classifier.web.calculations import measures, notation
from classifier.web.playground.learning import Learnt

MOST_CELLS = 20_000

Row = tuple[str, list[str]]


@dataclass(frozen=True)
class Section:
    """One column's rows, with a cell for each label. `left_out` rows did not fit the page."""

    title: str
    rows: list[Row]
    totals: Row | None = None
    left_out: int = 0


@dataclass(frozen=True)
class Frequencies:
    """`labels` are names and colours, in the table's order, and `examples` follows them."""

    labels: list[tuple[str, int]]
    examples: list[int]
    sections: list[Section]


def tables_of(learnt: Learnt) -> Frequencies:
    """Every count, and every bell curve's mean and variance, by label."""
    model = learnt.model
    labels = [(name, colour) for name, colour in learnt.colours.items() if name in model.labels]
    order = [model.labels.index(name) for name, _ in labels]
    sections = [
        _counts(learnt, part, order) if isinstance(part, bayes.Counted) else _curves(model, part, order)
        for part in model.parts.values()
    ]
    return Frequencies(labels, [model.examples[index] for index in order], sections)


def _counts(learnt: Learnt, part: bayes.Counted, order: list[int]) -> Section:
    name = learnt.model.columns[part.column].name
    words = learnt.rows(part.column)
    listed = words[: MOST_CELLS // (len(order) * len(learnt.model.parts))]
    rows = [(word.word, [str(word.counts.get(index, 0)) for index in order]) for word in listed]
    totals = [str(part.totals[index]) for index in order]
    left_out = len(words) - len(listed)
    if not part.reading.recipe:
        return Section(f"{name}: K = {part.size}", rows, ("Filled cells", totals), left_out)
    if part.reading.event_model == "bernoulli":
        return Section(f"{name}: the examples with each of {part.size} words", rows, None, left_out)
    return Section(f"{name}: V = {part.size}", rows, ("All words", totals), left_out)


def _curves(model: bayes.Model, part: bayes.Gaussian, order: list[int]) -> Section:
    bells = [terms.bell_of(part, index, 0.0, None) for index in order]
    rows = [
        ("Numbers", [str(bell.examples) for bell in bells]),
        ("Mean ≈", [notation.located(bell.mean, bell.deviation) for bell in bells]),
        ("Variance ≈", [measures.written_variance(bell) for bell in bells]),
    ]
    return Section(model.columns[part.column].name, rows)
