"""One input's answer, with all of its working on request."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from classifier.bayes import formulas
from classifier.bayes.explain import contributions, factors, terms
from classifier.bayes.explain.contributions import Contribution, Flip, Group, Span
from classifier.bayes.explain.factors import Found, Ignored, Key, Struck
from classifier.bayes.explain.terms import Ratio, Working
from classifier.bayes.formulas import Status, Verdicts
from classifier.bayes.model import Counted, Model
from classifier.bayes.settings import Priors, checked_alpha, checked_priors
from classifier.bayes.vocabulary import Lookup, WordCount
from classifier.columns import Cells
from classifier.errors import Refusal

RARE = 2


@dataclass(frozen=True)
class WhatIf:
    """Changes for one calculation; None keeps the model's own. Tuned's weights stay as they are.

    `struck` holds (column index, word) keys, or bare words to strike from every column. A struck
    word takes its pairs and n-grams with it.
    """

    alpha: float | None = None
    priors: Priors | None = None
    struck: frozenset[Key | str] = frozenset()

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", checked_alpha(self.alpha))
        if self.priors is not None:
            object.__setattr__(self, "priors", checked_priors(self.priors))

    def __bool__(self) -> bool:
        return self.alpha is not None or self.priors is not None or bool(self.struck)


class Calculation:
    """`label`, `probability`, `status` and `probabilities` (by name, in the model's order) are the answer.
    Everything else is worked out when first asked for. Labels are passed and returned by name."""

    def __init__(self, model: Model, cells: Cells, lookup: Lookup, what_if: WhatIf, threshold: float) -> None:
        self.model, self.what_if, self.threshold = model, what_if, threshold
        self.alpha = model.alpha if what_if.alpha is None else what_if.alpha
        self.priors = what_if.priors or model.settings.priors
        self._log_priors = formulas.log_priors(model, self.priors)
        self._cells = factors.read(model, cells)
        self._rows = factors.look_up(self._cells, lookup)
        self._found, self._scores, verdicts = self._solve(what_if.struck)
        self._winner = int(verdicts.winners[0])
        self.label: str | None = model.labels[self._winner] if self._winner >= 0 else None
        self.status: Status = formulas.STATUSES[verdicts.statuses[0]]
        self.probability = float(verdicts.confidence[0])
        self.probabilities: dict[str, float] = dict(
            zip(model.labels, verdicts.probabilities[0].tolist(), strict=True)
        )
        self._workings: dict[str, Working] = {}

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        answer: dict[str, Any] = {
            "label": self.label,
            "status": self.status,
            "probabilities": self.probabilities,
            "ignored": [dict(vars(each)) for each in self.ignored],
        }
        if explain:
            answer["calculation"] = [self.working(label).to_json() for label in self.ranking]
        return answer

    @property
    def ignored(self) -> list[Ignored]:
        return list(self._ignored.values())

    @property
    def term_count(self) -> int:
        """How many terms each label's working has, without working any."""
        absent_terms = [each for each in self._found if each.absent is not None]
        return sum(len(each.features) for each in self._found) + len(absent_terms)

    @cached_property
    def ranking(self) -> list[str]:
        """All labels, the verdict first and then by falling score."""
        order = sorted(range(len(self._scores)), key=lambda i: (i != self._winner, -self._scores[i]))
        return [self.model.labels[index] for index in order]

    def working(self, label: str) -> Working:
        """A label's prior, terms and score. Every label has the same terms in the same order."""
        if label not in self._workings:
            index = self._index(label)
            self._workings[label] = terms.work(
                self.model, self._found, self.priors, index, self._scores[index], self.probabilities[label]
            )
        return self._workings[label]

    @cached_property
    def log_evidence(self) -> float | None:
        """log of the sum of all labels' scores; None if every label is ruled out."""
        return terms.finite(np.logaddexp.reduce(self._scores))

    @property
    def evidence(self) -> float | None:
        """The sum of the scores, or None where a float cannot hold it."""
        return terms.as_decimal(self.log_evidence)

    @cached_property
    def exact_evidence(self) -> Fraction | None:
        total: Fraction | None = Fraction(0)
        for label in self.ranking:
            score = self.working(label).exact_score
            if score is None or total is None:
                return None
            total = terms.readable(total + score)
        return total

    def exact_probability(self, label: str) -> Fraction | None:
        score = self.working(label).exact_score
        return (
            terms.readable(score / self.exact_evidence) if score is not None and self.exact_evidence else None
        )

    @property
    def underflows(self) -> bool:
        """Whether the plain product of some label's factors is too small for a float."""
        return bool(((self._scores < -708) & np.isfinite(self._scores)).any())

    @cached_property
    def groups(self) -> list[Group]:
        """The evidence word by word, in the order of the input."""
        return list(contributions.gather(self.model, self._cells, self._found))

    def spans(self, column: int, length: int | None = None) -> list[Span]:
        """A text column's cell, or its first `length` characters, in stretches that join up to it."""
        part, text = self.model.parts.get(column), self._cells[column].text[:length]
        if not isinstance(part, Counted) or not part.reading.recipe:
            return [Span(text)]
        groups = {group.word: group for group in self.groups if group.column == column}
        reasons = {word: each.reason for (at, word), each in self._ignored.items() if at == column}
        recipe = part.reading.recipe
        return list(contributions.spans(text, recipe.punctuation, groups, reasons, recipe.tokeniser))

    def contributions(self, rival: str | None = None) -> list[Contribution]:
        """The prior and then each group, for the winner against a rival (by default the runner-up)."""
        winner, other = self._index(self.ranking[0]), self._index(self.ranking[1] if rival is None else rival)
        return list(contributions.contributions(self.model, self._log_priors, self.groups, winner, other))

    def reasons(self, most: int = 3) -> list[Group]:
        """The groups that most favour the winner over the runner-up, strongest first."""
        if self.label is None:
            return []
        rival = self._index(self.ranking[1])
        pulls = [(group.logs[self._winner] - group.logs[rival], group) for group in self.groups]
        pulls.sort(key=lambda pull: -pull[0])
        return [group for pull, group in pulls if pull > formulas.TIE_TOLERANCE and group.sort != "absent"][
            :most
        ]

    @cached_property
    def flip(self) -> Flip | None:
        """The fewest words (or values) to strike out for another verdict, if any will do it."""
        groups = [group for group in self.groups if group.sort != "absent"]
        if self.status not in ("ok", "unsure"):
            return None

        def verdict_without(places: Sequence[int]) -> int | None:
            winner, status = self._without([groups[place] for place in places])
            return winner if winner != self._winner and status == formulas.OK else None

        gains = contributions.removal_gains(self._found, groups)
        best = contributions.fewest(gains, self._scores, self._winner, verdict_without)
        return best and Flip(tuple(groups[place] for place in best[0]), self.model.labels[best[1]])

    @cached_property
    def rare_words(self) -> list[Group]:
        """Words seen only once or twice in training without which the verdict would not stand."""
        if self.status not in ("ok", "unsure"):
            return []
        rare = [
            group
            for group in self.groups
            if group.seen and group.seen <= RARE and group.logs[self._winner] > group.logs.mean() + 1e-9
        ]
        return rare if rare and self._without(rare) != (self._winner, formulas.OK) else []

    def absent_ratio(self, row: WordCount, label: str) -> Ratio:
        """Bernoulli's 1 − p for any word of the vocabulary, to list the absent words by name."""
        part, index = self.model.parts[row.column], self._index(label)
        assert isinstance(part, Counted)
        return terms.absent_ratio(part, index, row.counts.get(index, 0), self.alpha)

    @cached_property
    def _ignored(self) -> dict[Key, Ignored]:
        return factors.ignored(self.model, self._cells, self._found, self.what_if.struck)

    def _solve(
        self, struck: Struck, threshold: float | None = None
    ) -> tuple[list[Found], np.ndarray, Verdicts]:
        found = factors.find(self.model, self._cells, self._rows, self.what_if.alpha, struck)
        scores = sum((each.total for each in found), self._log_priors)
        informed = np.array([any(each.features for each in found)])
        least = self.threshold if threshold is None else threshold
        return found, scores, formulas.decide(scores[None], informed, least)

    def _without(self, groups: Sequence[Group]) -> tuple[int, int]:
        verdicts = self._solve({*self.what_if.struck, *(group.key for group in groups)}, 0.0)[2]
        return int(verdicts.winners[0]), int(verdicts.statuses[0])

    def _index(self, label: str) -> int:
        if label not in self.probabilities:
            raise Refusal(f"This version has no label “{label}”.")
        return self.model.labels.index(label)


def calculate(
    model: Model, cells: Cells, lookup: Lookup, what_if: WhatIf | None = None, threshold: float = 0.0
) -> Calculation:
    """Classifies one input, whose cells follow `model.columns`. Calls `lookup` at most once."""
    return Calculation(model, cells, lookup, what_if or WhatIf(), threshold)
