"""Tuned's choices: features, α and the event model for texts, and bins or a bell curve for numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from classifier.bayes import counts, extractors, features, formulas, leave_one_out
from classifier.bayes.counts import Plan
from classifier.bayes.features import Features
from classifier.bayes.model import Counted, Gaussian, Reading
from classifier.bayes.progress import Tick
from classifier.bayes.settings import Settings
from classifier.bayes.table import Table
from classifier.bayes.tuned import weights
from classifier.bayes.tuned.weights import Terms
from classifier.bayes.words import Recipe

BINS = (5, 10, 20, 50)
NGRAMS = (3, 5)
_WORTHWHILE = 0.003  # of the log loss


@dataclass(frozen=True)
class Step:
    """A change to how texts are read. One that `usually_helps` is kept unless it is shown not to;
    any other must be shown to help."""

    name: str
    usually_helps: bool
    reading: dict[str, Any]
    recipe: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Trial:
    losses: np.ndarray
    accuracy: float
    macro_f1: float

    def beats(self, other: "Trial", usually_helps: bool) -> bool:
        spares_rare_labels = self.macro_f1 > other.macro_f1 - 0.01 - len(self.losses) ** -0.5
        return _gains(other.losses, self.losses, usually_helps) and spares_rare_labels

    def since(self, other: "Trial") -> str:
        return (
            f"accuracy {other.accuracy:.1%} → {self.accuracy:.1%}, "
            f"log loss {other.losses.mean():.3f} → {self.losses.mean():.3f}"
        )


def _gains(before: np.ndarray, after: np.ndarray, usually_helps: bool) -> bool:
    """Whether the losses fall enough. What usually helps has the benefit of one standard error's doubt."""
    falls = before - after
    doubt = falls.std() / len(falls) ** 0.5
    return bool(falls.mean() + (doubt if usually_helps else -doubt) > _WORTHWHILE * before.mean())


def choose(table: Table, textbook: Plan, tick: Tick) -> Plan:
    """Starts from Textbook's plan and keeps each change that improves the calibrated leave-one-out scores."""
    bench = _Bench(table, textbook, tick)
    texts = [reading for reading in textbook.readings if reading.recipe]
    others: list[Reading | int] = [reading for reading in textbook.readings if not reading.recipe]
    best = bench.trial([*texts, *others, *textbook.gaussians])
    notes = [
        f"Choices were compared by leave-one-out on {len(table):,} examples, each on top of the last. "
        f"Textbook's counts, once calibrated, gave {best.accuracy:.1%} accuracy on them."
    ]
    rejected = []
    numbers = [bench.best_for_number(column) for column in textbook.gaussians]
    if binned := [each.column for each in numbers if isinstance(each, Reading)]:
        trial = bench.trial([*texts, *others, *numbers])
        if trial.losses.mean() < best.losses.mean() or any(map(bench.is_spiked, binned)):
            names = ", ".join(f"“{table.columns[column].name}”" for column in binned[:12])
            more = f" and {len(binned) - 12} more" if len(binned) > 12 else ""
            notes.append(f"Ranges in place of a bell curve for {names}{more}: {trial.since(best)}.")
            best = trial
        else:
            rejected.append("ranges in place of bell curves")
            numbers = list(textbook.gaussians)
    others += numbers

    for step in _steps(textbook.settings) if texts else ():
        changed = [_changed(reading, step) for reading in texts]
        if changed == texts:
            continue
        trial = bench.trial([*changed, *others])
        if trial.beats(best, step.usually_helps):
            close = trial.losses.mean() >= best.losses.mean()
            excuse = " That is too close to call, and it usually helps." if close else ""
            notes.append(f"{step.name[0].upper()}{step.name[1:]}: {trial.since(best)}.{excuse}")
            texts, best = changed, trial
        else:
            rejected.append(step.name)
    if rejected:
        notes.append(f"Tried, with no clear gain: {'; '.join(rejected)}.")
    readings = sorted(
        [*texts, *(each for each in others if isinstance(each, Reading))], key=lambda r: r.column
    )
    gaussians = tuple(each for each in numbers if isinstance(each, int))
    return replace(textbook, readings=tuple(readings), gaussians=gaussians, notes=tuple(notes), tuned=True)


def _steps(settings: Settings) -> Iterator[Step]:
    yield Step("scaling the evidence by the text's length", True, {"damping": 0.5}, {})
    yield Step("counting a word once per text", True, {}, {"presence": True})
    if settings.alpha is None:
        yield Step("lighter smoothing, α = 0.3", True, {"alpha": 0.3}, {})
    yield Step("keeping punctuation", True, {}, {"punctuation": True})
    yield Step("word pairs, with the first and last word", True, {}, {"pairs": True, "ends": True})
    yield Step("parts of words, of 3 and 5 characters", True, {}, {"ngrams": NGRAMS})
    if settings.alpha is None:
        for alpha in (0.1, 0.02, 1.0):
            yield Step(f"smoothing with α = {alpha:g}", False, {"alpha": alpha}, {})
    if settings.event_model is None:
        yield Step("the complement event model", False, {"event_model": "complement"}, {})
        yield Step("the Bernoulli event model", False, {"event_model": "bernoulli"}, {"presence": True})


def _changed(reading: Reading, step: Step) -> Reading:
    assert reading.recipe
    return replace(reading, recipe=replace(reading.recipe, **step.recipe), **step.reading)


class _Bench:
    """Scores ways of reading the columns. A column's index stands for its bell curve."""

    def __init__(self, table: Table, plan: Plan, tick: Tick) -> None:
        self.table, self.tick, self.settings = table, tick, plan.settings
        self.truth = counts.truth_of(table, plan)
        self.examples = np.bincount(self.truth, minlength=len(plan.labels))
        self.leaving = leave_one_out.leaving_counts(
            leave_one_out.copy_groups(table), self.truth, len(plan.labels)
        )
        self.terms: dict[Reading | int, Terms | None] = {}
        self.texts: dict[int, tuple[Recipe, Features, counts.Counts]] = {}

    def trial(self, readings: Sequence[Reading | int]) -> Trial:
        self.terms = {each: self.terms.get(each) or self._terms(each) for each in readings}
        terms = list(filter(None, self.terms.values()))
        scores = weights.Objective(terms, self.examples.tolist(), self.truth, self.tick).fit_shared(20).scores
        predicted, size = scores.argmax(axis=1), len(self.examples)
        right = np.bincount(self.truth[predicted == self.truth], minlength=size)
        both = self.examples + np.bincount(predicted, minlength=size)
        macro_f1 = np.mean(2 * right[both > 0] / both[both > 0])
        return Trial(weights.log_losses(scores, self.truth)[0], right.sum() / len(predicted), float(macro_f1))

    def best_for_number(self, column: int) -> Reading | int:
        """Bins hold equal shares of the distinct values, so that one common value cannot take them all."""
        values = features.number_values(self.table.cells(column))
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) < 2:
            return column
        alpha = 1.0 if self.settings.alpha is None else self.settings.alpha
        cuts = {
            tuple(np.unique(distinct[np.maximum(np.arange(1, n) * len(distinct) // n, 1)]).tolist())
            for n in BINS
        }
        binned = [Reading(column, alpha=alpha, edges=edges) for edges in sorted(cuts, key=len)]
        losses = {each: self._losses_alone(each) for each in binned}
        best = min(binned, key=lambda each: losses[each].mean())
        helps = self.is_spiked(column) or _gains(
            self._losses_alone(column), losses[best], usually_helps=False
        )
        return best if helps else column

    def is_spiked(self, column: int) -> bool:
        """Whether some label has one value only. Its bell curve would all but rule it out for any other."""
        part = self._counted(column)[0]
        return isinstance(part, Gaussian) and bool(formulas.bells_of(part).floored.any())

    def _losses_alone(self, reading: Reading | int) -> np.ndarray:
        self.tick()
        part, tallies, inputs = self._counted(reading)
        logs = np.zeros(self.leaving.shape)
        if part is not None:
            logs, _ = leave_one_out.column_scores(part, tallies, inputs[part.column], self.leaving)
        priors = formulas.log(np.maximum(self.examples, 0.5))
        tried = (weights.log_losses(priors + logs * weight, self.truth)[0] for weight in (1, 0.6, 0.3))
        return min(tried, key=lambda losses: losses.mean())

    def _terms(self, reading: Reading | int) -> Terms | None:
        self.tick()
        part, tallies, inputs = self._counted(reading)
        if part is None:
            return None
        return replace(weights.terms_of(part, tallies, inputs, self.leaving, self.tick), linear=None)

    def _counted(self, reading: Reading | int) -> tuple[Counted | Gaussian | None, Any, Any]:
        if isinstance(reading, int):
            inputs = {reading: features.number_values(self.table.cells(reading))}
            sums = counts.count_inputs(inputs, self.truth, len(self.examples)).sums[reading]
            return counts.gaussian_part(reading, sums), {}, inputs
        column = reading.column
        if reading.recipe and column in self.texts and self.texts[column][0] == reading.recipe:
            _, found, counted = self.texts[column]
        else:
            found = extractors.extract(reading, self.table.cells(column))
            counted = counts.count_inputs({column: found}, self.truth, len(self.examples))
            if reading.recipe:
                self.texts[column] = reading.recipe, found, counted
        return (
            counts.summarise(reading, counted.tallies[column], self.examples),
            counted.tallies,
            {column: found},
        )


def vocabulary(table: Table, reading: Reading, most: int, tick: Tick) -> pl.Series:
    """The column's commonest features, in sorted order. Rarer ones are dropped early to bound the memory."""
    if reading.edges is not None:
        return pl.Series("word", map(str, range(len(reading.edges) + 1)), pl.String).sort()
    totals = pl.DataFrame(schema={"word": pl.String, "total": pl.Int64})

    def commonest(size: int) -> pl.DataFrame:
        return totals.top_k(size, by=["total", pl.col("word").hash()]) if totals.height > size else totals

    for rows in table.pieces([reading]):
        tick()
        found = extractors.extract(reading, table.take(rows).cells(reading.column))
        piece = pl.DataFrame({"word": found.words, "total": found.matrix.sum(axis=0)}, totals.schema)
        totals = pl.concat([commonest(4 * most), piece]).group_by("word").sum()
    return commonest(most)["word"].sort()
