"""What one input holds, and the log factors that it gives each label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from classifier.bayes import extractors, formulas
from classifier.bayes import words as tokeniser
from classifier.bayes.meaning import foreign
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.stored import held_counts
from classifier.bayes.vocabulary import Lookup, WordCount
from classifier.bayes.words import Recipe
from classifier.columns import Cells

UNSEEN = "not in the training data"
STRUCK = "struck out"
STOP_WORD = "a stop word"
EMPTY = "left empty"
NOT_A_NUMBER = "not a number"
NO_WORDS = "has no words"
CONSTANT = "the column never varied in the training data"
ONLY_PARTS = "not in the training data, though parts of it are"
ONLY_MEANING = "not in the training data, so it counts only through meaning"
FOREIGN = "too few of the text's words are known, as in another language, so it counts only through meaning"

Key = tuple[int, str]
Struck = Collection[Key | str]
# The words that one occurrence of a feature comes from: two for a pair, else one.
Source = tuple[str, ...]


@dataclass(frozen=True)
class Ignored:
    """A word or cell that gave no factor, by its column's name. `feature` is "" for an empty cell."""

    column: str
    feature: str
    reason: str


@dataclass(frozen=True)
class Cell:
    """A cell as typed, its words (or its one value), and each feature's occurrences by their words."""

    text: str
    words: Sequence[str]
    features: Mapping[str, list[Source]]
    number: float | None = None
    is_foreign: bool = False


@dataclass(frozen=True, eq=False)
class Found:
    """A column's known features, and their log factors.

    `plain` and `logs` are features by labels; `logs` includes repeats and weights. A Gaussian column has
    one feature, and no rows or `counts`. `absent` is Bernoulli's term, unweighted.
    """

    part: Counted | Gaussian
    features: Sequence[str]
    sources: Sequence[Sequence[Source]]
    rows: Sequence[WordCount]
    times: Sequence[int]
    weights: np.ndarray
    plain: np.ndarray
    logs: np.ndarray
    alpha: float = 0.0
    absent: np.ndarray | None = None
    absent_weight: float = 1.0
    number: float = 0.0
    counts: np.ndarray | None = None

    @property
    def total(self) -> np.ndarray:
        """What the column adds to each label's log score."""
        total = self.logs.sum(axis=0)
        if self.absent is None:
            return total
        return total + formulas.weigh(self.absent, self.absent_weight)


def recipe_of(part: Counted | Gaussian | None) -> Recipe | None:
    """How a text column is read, or None for any other."""
    if isinstance(part, Counted):
        return part.reading.recipe
    return None


def read(model: Model, cells: Cells) -> dict[int, Cell]:
    """Read every feature column's cell, by index. A missing cell is blank."""
    texts = dict(enumerate(cells))
    return {
        index: _read_cell(model.parts.get(index), texts.get(index) or "")
        for index, column in enumerate(model.columns)
        if column.is_feature
    }


def _read_cell(part: Counted | Gaussian | None, text: str) -> Cell:
    number = tokeniser.number_value(text)
    if not isinstance(part, Counted):
        return Cell(text, extractors.Values().split(text), {}, number)
    extractor = extractors.extractor_for(part.reading)
    words = extractor.split(text)
    features: dict[str, list[Source]] = {}
    for feature, source in extractor.of_cell(text, words):
        features.setdefault(feature, []).append(source)
    return Cell(text, words, features, number)


def look_up(cells: Mapping[int, Cell], lookup: Lookup) -> dict[Key, WordCount]:
    """Fetch the counts of all the cells' features, in one call of `lookup`."""
    keys = [(column, feature) for column, cell in cells.items() for feature in cell.features]
    if not keys:
        return {}
    return {(row.column, row.word): row for row in lookup(keys)}


def mark_foreign(model: Model, cells: Mapping[int, Cell], known: Collection[Key]) -> dict[int, Cell]:
    """Give the cells again. One that is foreign to the model's words has no features."""
    marked = dict(cells)
    for part in model.counted:
        cell = cells[part.column]
        known_words = (word for column, word in known if column == part.column)
        if part.foreign_below and foreign.is_foreign(part, cell.words, set(known_words)):
            marked[part.column] = replace(cell, features={}, is_foreign=True)
    return marked


def find(
    model: Model,
    cells: Mapping[int, Cell],
    rows: Mapping[Key, WordCount],
    alpha: float | None,
    struck: Struck,
) -> list[Found]:
    """Work out the factors of each column that has a usable cell. An `alpha` of None keeps the model's."""
    found = []
    for column, part in model.parts.items():
        cell = cells[column]
        gone = struck_in(column, struck)
        if isinstance(part, Counted):
            if cell.text.strip(tokeniser.BLANKS) and not cell.is_foreign:
                smoothing = part.reading.alpha if alpha is None else alpha
                found.append(_find_counted(part, cell, rows, smoothing, gone))
        elif cell.number is not None and cell.words[0] not in gone:
            found.append(_find_density(part, cell.words[0], cell.number))
    return found


def known_features(model: Model, found: Sequence[Found]) -> list[int]:
    """How many known features each of the model's parts has in this input, repeats included."""
    known = {each.part.column: sum(each.times) for each in found}
    return [known.get(column, 0) for column in model.parts]


def struck_in(column: int, struck: Struck) -> set[str]:
    """The words that are struck out of one column."""
    everywhere = {key for key in struck if isinstance(key, str)}
    here = {key[1] for key in struck if isinstance(key, tuple) and key[0] == column}
    return everywhere | here


def _find_density(part: Gaussian, typed: str, number: float) -> Found:
    plain = formulas.log_density(part, formulas.bells_of(part), formulas.standardise(part, [[number]]))
    weights = np.array([part.weight])
    return Found(part, [typed], [[(typed,)]], [], [1], weights, plain, plain * part.weight, number=number)


def _find_counted(
    part: Counted, cell: Cell, known: Mapping[Key, WordCount], alpha: float, gone: set[str]
) -> Found:
    rows, sources = _known_and_unstruck(part, cell, known, gone)
    times = [len(occurrences) for occurrences in sources]
    if part.reading.recipe and part.reading.recipe.presence:
        times = [1] * len(sources)
    counts = dense_counts(rows, len(part.totals))
    scale = float(formulas.damped(part, sum(times)))
    weights = scale * np.array([part.weight if row.weight is None else row.weight for row in rows])
    plain = formulas.log_factors(part, counts, alpha)
    logs = formulas.weigh(plain, (weights * times)[:, None])
    absent = None
    absent_weight = scale * part.weight
    if part.reading.event_model == "bernoulli":
        present = formulas.log_absent(counts, np.array(part.totals, float), alpha).sum(axis=0)
        absent = formulas.settle(formulas.log_empty_text(part, alpha) - present)
        absent_weight *= float(formulas.absent_share(part, sum(times)))
    words = [row.word for row in rows]
    return Found(
        part, words, sources, rows, times, weights, plain, logs, alpha, absent, absent_weight, counts=counts
    )


def _known_and_unstruck(
    part: Counted, cell: Cell, known: Mapping[Key, WordCount], gone: set[str]
) -> tuple[list[WordCount], list[list[Source]]]:
    rows = []
    sources = []
    column = part.column
    is_binned = part.reading.edges is not None  # a bin's index is not the struck number of that spelling
    for feature, occurrences in cell.features.items():
        row = known.get((column, feature))
        if row is None or (feature in gone and not is_binned):
            continue
        kept = occurrences
        if gone:
            kept = [words for words in occurrences if gone.isdisjoint(words)]
        if kept:
            rows.append(row)
            sources.append(kept)
    return rows, sources


def dense_counts(rows: Sequence[WordCount], labels: int) -> np.ndarray:
    """The counts of some rows of one column, as an array of features by labels."""
    if rows and isinstance(rows[0].counts, held_counts.HeldRow):
        return held_counts.dense_rows(cast(list[held_counts.HeldRow], [row.counts for row in rows]))
    counts = np.zeros(len(rows) * labels)
    places = [index * labels + label for index, row in enumerate(rows) for label in row.counts]
    counts[places] = [count for row in rows for count in row.counts.values()]
    return counts.reshape(len(rows), labels)


def distinct_word_counts(
    model: Model, cells: Mapping[int, Cell], found: Sequence[Found], struck: Struck
) -> np.ndarray:
    """The counts of each different word that is not struck out, as words by labels. An unseen one has 0s."""
    blocks = []
    for each in found:
        recipe = recipe_of(each.part)
        if recipe is None or each.counts is None:
            continue
        column = each.part.column
        words = set(cells[column].words) - recipe.stopped - struck_in(column, struck)
        places = [place for place, feature in enumerate(each.features) if feature in words]
        blocks.append(each.counts.take(places, axis=0))
        blocks.append(np.zeros((len(words) - len(places), len(model.labels))))
    if not blocks:
        return np.zeros((0, len(model.labels)))
    return np.concatenate(blocks)


def ignored(
    model: Model, cells: Mapping[int, Cell], found: Sequence[Found], struck: Struck
) -> dict[Key, Ignored]:
    """List the words and cells that gave no factor. Unknown pairs and n-grams are too many to list."""
    by_column = {each.part.column: each for each in found}
    listed = {}
    for column, cell in cells.items():
        reasons = _why_ignored(model, column, cell, by_column.get(column), struck_in(column, struck))
        for word, reason in reasons.items():
            listed[column, word] = Ignored(model.columns[column].name, word, reason)
    return listed


def _why_ignored(model: Model, column: int, cell: Cell, used: Found | None, gone: set[str]) -> dict[str, str]:
    if not cell.words:
        text = tokeniser.category_value(cell.text)
        return {text: NO_WORDS if text else EMPTY}
    part = model.parts.get(column)
    recipe = recipe_of(part)
    if cell.is_foreign:
        return {word: STRUCK if word in gone else FOREIGN for word in cell.words}
    features = set(used.features if used else ())
    unused = [word for word in cell.words if word not in features]
    if not unused or (features and not recipe):
        return {}
    used_in_part = set()
    if used:
        used_in_part = {word for occurrences in used.sources for words in occurrences for word in words}

    def reason_for(word: str) -> str:
        if word in gone:
            return STRUCK
        if part is None:
            return CONSTANT
        if model.columns[column].is_number and cell.number is None:
            return NOT_A_NUMBER
        if recipe and word in recipe.stopped:
            return STOP_WORD
        if word in used_in_part:
            return ONLY_PARTS
        if recipe and model.meaning:
            return ONLY_MEANING
        return UNSEEN

    return {word: reason_for(word) for word in unused}
