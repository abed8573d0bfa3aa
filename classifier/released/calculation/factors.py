"""The released table of factors, in which every number is a string."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from classifier import bayes
from classifier.web.calculations import absent_words, charts, factor_table, notation, written_factors
from classifier.web.calculations.subject import Subject
from classifier.web.calculations.verdict import PART_SORTS, Label

USUAL_WORDS = factor_table.USUAL_WORDS
MOST_WORDS = factor_table.MOST_WORDS
MOST_PARTS = factor_table.MOST_PARTS
ABSENT_GROUPS = absent_words.LISTED_GROUPS


@dataclass(frozen=True)
class Factor:
    """`before` `count` `after` = `result`. `log` includes repeats and weight, and `plain_log` does not."""

    result: str
    before: str = ""
    count: str = ""
    after: str = ""
    url: str = ""
    own: str = ""
    log: str = ""
    plain_log: str = ""
    by_rule: bool = False


@dataclass(frozen=True)
class Row:
    """A feature, with a term and a factor for each label on show."""

    name: str
    terms: Sequence[bayes.Term]
    factors: list[Factor]

    @property
    def term(self) -> bayes.Term:
        return self.terms[0]

    @property
    def weight(self) -> str:
        return notation.amount(self.term.weight, factor_table.WEIGHT_DIGITS)


@dataclass(frozen=True)
class Entry:
    """A word's own row and those of its pairs and n-grams, which `sorts` counts."""

    name: str
    row: Row | None
    parts: list[Row]
    logs: list[float | None]
    sorts: list[tuple[str, int]]
    unlisted: int
    unlisted_logs: list[float | None]
    absent: list[tuple[str, list[list[Factor]]]]

    @property
    def written_logs(self) -> list[str]:
        return [notation.logarithm(log) for log in self.logs]


@dataclass(frozen=True)
class Sample:
    """One factor put into the general formula."""

    feature: str
    label: str
    top: str
    bottom: str
    result: str


@dataclass
class Section:
    """The entries that share a formula."""

    method: str
    sample: Sample | None = None
    entries: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Measure:
    """A number column: for each label, its mean, variance, density and curve."""

    row: Row
    chart: charts.Bells | None
    lines: list[tuple[Label, str, str, Factor, bayes.Bell]]


class Factors:
    """The listed words, and how many are in the `rest`. `table` is what they are read from."""

    def __init__(
        self,
        subject: Subject,
        calculation: bayes.Calculation,
        labels: Sequence[Label],
        style: str,
        every: bool,
    ) -> None:
        self.table = factor_table.Factors(subject, calculation, labels, labels[1], style, every_word=every)
        self.subject = subject
        self.calculation = calculation
        self.labels = labels
        self.style = style
        self.workings = self.table.workings
        self.can_list_more = self.table.can_list_more
        self.several_texts = self.table.several_texts
        self.rest = len(self.table.rest)
        self.rest_logs = self.table.rest_logs or [0.0] * len(labels)
        self.entries = [self._entry(entry) for entry in self.table.entries]

    @property
    def sections(self) -> list[Section]:
        return [
            Section(section.method, _sample(section.sample), [self._entry(each) for each in section.entries])
            for section in self.table.sections
        ]

    @property
    def measures(self) -> list[Measure]:
        rows = [entry.row for entry in self.entries if entry.row and entry.row.term.bell]
        found = []
        for row, measure in zip(rows, self.table.measures, strict=True):
            bells = [term.bell for term in row.terms if term.bell]
            lines = [
                (line.label, line.mean, line.variance, factor, bell)
                for line, factor, bell in zip(measure.lines, row.factors, bells, strict=True)
            ]
            found.append(Measure(row, measure.chart, lines))
        return found

    @property
    def written_rest(self) -> list[str]:
        return [notation.logarithm(log) for log in self.rest_logs]

    @property
    def has_parts(self) -> bool:
        return self.table.has_parts

    @property
    def has_absent(self) -> bool:
        return self.table.has_absent

    @property
    def is_damped(self) -> bool:
        return self.table.is_damped

    @property
    def notes(self) -> list[str]:
        return self.table.notes

    def _entry(self, entry: factor_table.Entry) -> Entry:
        sorts = [self.workings[0].terms[index].sort for index, _ in entry.group.shares]
        return Entry(
            name=entry.name,
            row=_row(entry.row) if entry.row else None,
            parts=[_row(part) for part in entry.parts],
            logs=entry.logs,
            sorts=list(Counter(sort for sort in sorts if sort in PART_SORTS).items()),
            unlisted=entry.unlisted,
            unlisted_logs=entry.unlisted_logs,
            absent=[(line.name, _absent_cells(line)) for line in entry.absent],
        )


def _sample(sample: factor_table.Sample | None) -> Sample | None:
    if sample is None:
        return None
    return Sample(sample.feature, sample.label, sample.top, sample.bottom, sample.result.text)


def _row(row: factor_table.Row) -> Row:
    name = row.term.feature if row.term.sort in PART_SORTS else row.name
    return Row(name, row.terms, [_factor(*pair) for pair in zip(row.cells, row.terms, strict=True)])


def _factor(cell: factor_table.Cell, term: bayes.Term) -> Factor:
    factor = cell.factor
    assert factor is not None
    before, count, after = _counts(factor)
    return Factor(
        result=factor.result.text,
        before=before,
        count=count,
        after=after,
        url=factor.url,
        own="" if factor.own is None else str(factor.own),
        log=cell.adds,
        plain_log=notation.logarithm(term.plain_log),
        by_rule=written_factors.is_by_rule(term),
    )


def _absent_cells(line: absent_words.Line) -> list[list[Factor]]:
    return [[_remarked(factor, remark) for factor, remark in remarks] for _, remarks in line.cells]


def _remarked(factor: written_factors.Factor | None, remark: str) -> Factor:
    if factor is None:
        return Factor(remark)
    return Factor(f"{factor.result} {remark}".rstrip(), *_counts(factor))


def _counts(factor: written_factors.Factor) -> tuple[str, str, str]:
    """What stands before a fraction's count, the count, and what stands after it, as plain text."""
    if factor.sum is None:
        return "", "", ""
    before, after = (text.replace("<wbr>", "") for text in (factor.sum.before, factor.sum.after))
    return before, str(factor.sum.count), after
