"""What one input holds, and the log factors that it gives each label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from classifier.bayes import extractors, formulas
from classifier.bayes import words as tokeniser
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.vocabulary import Lookup, WordCount
from classifier.columns import Cells

UNSEEN = "not in the training data"
STRUCK = "struck out"
STOP_WORD = "a stop word"
EMPTY = "left empty"
NOT_A_NUMBER = "not a number"
NO_WORDS = "has no words"
CONSTANT = "the column never varied in the training data"
ONLY_PARTS = "not in the training data, though parts of it are"

Key = tuple[int, str]
Struck = Collection[Key | str]


@dataclass(frozen=True)
class Ignored:
    """`column` is the column's name. `feature` is "" for an empty cell."""

    column: str
    feature: str
    reason: str


@dataclass(frozen=True)
class Cell:
    """A cell as typed, its words (or its one value), and each feature's occurrences by their words."""

    text: str
    words: Sequence[str]
    features: Mapping[str, list[tuple[str, ...]]]
    number: float | None = None


@dataclass(frozen=True, eq=False)
class Found:
    """A column's known features. `plain` and `logs` are features by labels; `logs` includes repeats and
    weights. A Gaussian column has one feature and no rows. `absent` is Bernoulli's term, unweighted."""

    part: Counted | Gaussian
    features: Sequence[str]
    sources: Sequence[Sequence[tuple[str, ...]]]
    rows: Sequence[WordCount]
    times: Sequence[int]
    weights: np.ndarray
    plain: np.ndarray
    logs: np.ndarray
    alpha: float = 0.0
    absent: np.ndarray | None = None
    absent_weight: float = 1.0
    number: float = 0.0

    @property
    def total(self) -> np.ndarray:
        total = self.logs.sum(axis=0)
        return total if self.absent is None else total + formulas.weigh(self.absent, self.absent_weight)


def read(model: Model, cells: Cells) -> dict[int, Cell]:
    """Every feature column's cell, by index."""
    return {
        index: _read_cell(model.parts.get(index), (cells[index] if index < len(cells) else None) or "")
        for index, column in enumerate(model.columns)
        if column.is_feature
    }


def _read_cell(part: Counted | Gaussian | None, text: str) -> Cell:
    number = tokeniser.number_value(text)
    if not isinstance(part, Counted):
        return Cell(text, extractors.Values().split(text), {}, number)
    extractor = extractors.extractor_for(part.reading)
    words = extractor.split(text)
    features: dict[str, list[tuple[str, ...]]] = {}
    for feature, source in extractor.of_cell(text, words):
        features.setdefault(feature, []).append(source)
    return Cell(text, words, features, number)


def look_up(cells: Mapping[int, Cell], lookup: Lookup) -> dict[Key, WordCount]:
    keys = [(column, feature) for column, cell in cells.items() for feature in cell.features]
    return {(row.column, row.word): row for row in lookup(keys)} if keys else {}


def struck_in(column: int, struck: Struck) -> set[str]:
    return {
        key if isinstance(key, str) else key[1] for key in struck if isinstance(key, str) or key[0] == column
    }


def find(
    model: Model,
    cells: Mapping[int, Cell],
    rows: Mapping[Key, WordCount],
    alpha: float | None,
    struck: Struck,
) -> list[Found]:
    found = []
    for column, part in model.parts.items():
        cell, gone = cells[column], struck_in(column, struck)
        if isinstance(part, Counted):
            if cell.text.strip(tokeniser.BLANKS):
                found.append(_counted(part, cell, rows, part.reading.alpha if alpha is None else alpha, gone))
        elif cell.number is not None and cell.words[0] not in gone:
            found.append(_measured(part, cell.words[0], cell.number))
    return found


def _measured(part: Gaussian, typed: str, number: float) -> Found:
    plain = formulas.log_density(part, formulas.bells_of(part), formulas.standardise(part, [[number]]))
    weights = np.array([part.weight])
    return Found(part, [typed], [[(typed,)]], [], [1], weights, plain, plain * part.weight, number=number)


def _counted(
    part: Counted, cell: Cell, known: Mapping[Key, WordCount], alpha: float, gone: set[str]
) -> Found:
    rows, sources, column = [], [], part.column
    for feature, occurrences in cell.features.items():
        if row := known.get((column, feature)):
            kept = [words for words in occurrences if gone.isdisjoint(words)] if gone else occurrences
            if kept and not (feature in gone and part.reading.edges is None):
                rows.append(row)
                sources.append(kept)
    presence = part.reading.recipe and part.reading.recipe.presence
    times = [1 if presence else len(occurrences) for occurrences in sources]
    counts = dense_counts(rows, len(part.totals))
    scale = float(formulas.damped(part, sum(times)))
    weights = scale * np.array([part.weight if row.weight is None else row.weight for row in rows])
    plain = formulas.log_factors(part, counts, alpha)
    logs = formulas.weigh(plain, (weights * times)[:, None])
    absent = None
    if part.reading.event_model == "bernoulli":
        present = formulas.log_absent(counts, np.array(part.totals, float), alpha).sum(axis=0)
        absent = formulas.settle(formulas.log_empty_text(part, alpha) - present)
    features = [row.word for row in rows]
    return Found(
        part, features, sources, rows, times, weights, plain, logs, alpha, absent, scale * part.weight
    )


def dense_counts(rows: Sequence[WordCount], labels: int) -> np.ndarray:
    counts = np.zeros(len(rows) * labels)
    places = [index * labels + label for index, row in enumerate(rows) for label in row.counts]
    counts[places] = [count for row in rows for count in row.counts.values()]
    return counts.reshape(len(rows), labels)


def ignored(
    model: Model, cells: Mapping[int, Cell], found: Sequence[Found], struck: Struck
) -> dict[Key, Ignored]:
    """Words and cells that gave no factor. Unknown pairs and n-grams are too many to be worth listing."""
    by_column = {each.part.column: each for each in found}
    listed = {}
    for column, cell in cells.items():
        name, part, used = model.columns[column].name, model.parts.get(column), by_column.get(column)
        if not cell.words:
            text = tokeniser.category_value(cell.text)
            listed[column, text] = Ignored(name, text, NO_WORDS if text else EMPTY)
        recipe = part.reading.recipe if isinstance(part, Counted) else None
        features, gone = set(used.features if used else ()), struck_in(column, struck)
        unused = [word for word in cell.words if word not in features] if recipe or not features else []
        parts = {word for each in used.sources for words in each for word in words} if used and unused else ()
        for word in unused:
            if word in gone:
                reason = STRUCK
            elif part is None:
                reason = CONSTANT
            elif model.columns[column].is_number and cell.number is None:
                reason = NOT_A_NUMBER
            elif recipe and word in recipe.stopped:
                reason = STOP_WORD
            else:
                reason = ONLY_PARTS if word in parts else UNSEEN
            listed[column, word] = Ignored(name, word, reason)
    return listed
