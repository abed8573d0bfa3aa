"""What Bernoulli's one factor for the absent words is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from classifier import bayes
from classifier.web.calculations.subject import Subject
from classifier.web.calculations.verdict import Label
from classifier.web.calculations.written_factors import Factor, factor_of_ratio

LISTED_GROUPS = 8

# A factor and a remark on it. Either may be missing.
Remarked = tuple[Factor | None, str]


@dataclass(frozen=True)
class Line:
    """One absent word or, with no name, all of them by how common they are. It has a cell for each label."""

    name: str
    cells: list[tuple[Label, list[Remarked]]]


def lines(
    subject: Subject,
    calculation: bayes.Calculation,
    labels: Sequence[Label],
    terms: Sequence[bayes.Term],
    style: str,
) -> list[Line]:
    """List each absent word by name where there are few. `terms` is the absent term of each label."""
    column = terms[0].column
    vocabulary = subject.small_vocabularies().get(column)
    if vocabulary is None:
        grouped = [_by_count(term.absent, style) for term in terms]
        return [Line("", list(zip(labels, grouped, strict=True)))]

    def cell(word: bayes.WordCount, label: Label) -> tuple[Label, list[Remarked]]:
        return label, [(factor_of_ratio(calculation.absent_ratio(word, label.name), style), "")]

    present = {term.word for term in calculation.working(labels[0].name).terms if term.column == column}
    return [
        Line(bayes.describe(calculation.model, column, word.word).text, [cell(word, each) for each in labels])
        for word in vocabulary
        if word.word not in present
    ]


def _by_count(groups: Sequence[bayes.AbsentWords], style: str) -> list[Remarked]:
    listed: list[Remarked] = [
        (factor_of_ratio(group.ratio, style), f"for {group.words:,} word{pluralize(group.words)}")
        for group in groups[:LISTED_GROUPS]
    ]
    if rarer := sum(group.words for group in groups[LISTED_GROUPS:]):
        listed.append((None, f"and {rarer:,} rarer words"))
    return listed
