"""What callers hand to the readers and get back from them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, NamedTuple, Self

from classifier.columns import Cells, Column, Kind, features_among
from classifier.tabular.answers.questions import Answer, Asked, FileQuestion, KnownQuestion
from classifier.tabular.names import key, shortened
from classifier.tabular.source import Source

Mark = Literal[".", ","]
Sought = tuple[frozenset[str], frozenset[str]]

NO_SEPARATOR = "none"
SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    " ": "spaces",
    NO_SEPARATOR: "one column",
}
FORMATS = {
    "csv": "CSV",
    "tsv": "TSV",
    "xlsx": "Excel workbook",
    "jsonl": "JSON Lines",
    "json": "JSON array",
    "fasttext": "fastText",
    "arff": "ARFF",
    "zip": "Zip with a folder per label",
    "mail zip": "Zip of mails",
    "mbox": "Mailbox",
    "parquet": "Parquet",
}
_NOT_STORED = ("other_names", "removed", "known_questions", "many_questions")


@dataclass(frozen=True)
class Choices:
    """What the user has settled. None means guess."""

    header: bool | None = None
    sheet: str | None = None
    label: str | None = None  # short for a single question, with one label
    questions: tuple[Asked, ...] = ()
    blank: Literal["none", "unanswered"] | None = None  # what it says, where a question takes several labels
    unlabelled: bool = False
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    decimal: Mark | None = None
    encoding: str | None = None
    separator: str | None = None
    expected: tuple[Column, ...] = ()
    expected_label: str | None = None  # short for a single known question, with one label
    renames: Mapping[str, str] = field(default_factory=dict)  # the file's name -> the name to use
    one_hot: bool = False  # the label is spread over columns of 0 and 1
    yes_no: str | None = None  # the one label to ask about: the others all become "not …"
    appending: bool = False  # the expected columns keep their kinds, and any other is ignored
    # These are set afresh each time, and are not stored with a job.
    other_names: Mapping[str, str] = field(default_factory=dict)  # another name of a column -> the expected
    removed: tuple[Column, ...] = ()  # the dataset keeps their cells, out of sight
    known_questions: tuple[KnownQuestion, ...] = ()
    many_questions: bool = False  # a guess may find more than one column of single labels

    @property
    def known(self) -> tuple[KnownQuestion, ...]:
        """The questions of the dataset or model that the file is for."""
        return self.known_questions or ((KnownQuestion(self.expected_label),) if self.expected_label else ())

    def named(self) -> set[str]:
        """The keys of the column names that a header would be likely to hold."""
        expected = [each.name for each in self.expected] + [each.name for each in self.known]
        asked = [each.column for each in self.questions]
        asked += [name for each in self.questions for span in each.ticks for name in span]
        names = [self.label, *asked, *self.kinds, *self.renames, *expected, *self.other_names]
        return {key(shortened(name)) for name in names if name}

    def sought(self) -> Sought:
        """The keys of the names by which to know the right sheet: of features, and then of questions."""

        def keys(names: Collection[str | None]) -> frozenset[str]:
            others = [other for other, name in self.other_names.items() if name in names]
            return frozenset(key(name) for name in [*names, *others] if name)

        features = [column.name for column in features_among(self.expected)]
        return keys(features), keys([question.name for question in self.known])

    def to_json(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in _NOT_STORED}
        expected = [asdict(column) for column in self.expected]
        plain["questions"] = [asdict(question) for question in self.questions]
        return plain | {"kinds": dict(self.kinds), "renames": dict(self.renames), "expected": expected}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        known = {each.name: data[each.name] for each in fields(cls) if each.name in data}
        known["expected"] = tuple(Column(**column) for column in data.get("expected", ()))
        known["questions"] = tuple(map(Asked.from_json, data.get("questions", ())))
        return cls(**known)


class Row(NamedTuple):
    line: int
    cells: Cells  # in the order of Layout.columns
    answers: tuple[Answer, ...]  # in the order of Layout.questions
    raw: Cells  # in the order of Layout.names

    @property
    def label(self) -> str | None:
        """The answer to the first question, if that takes one label."""
        return self.answers[0] if self.answers and isinstance(self.answers[0], str) else None


class AnswerCounts(NamedTuple):
    """A question's answers in the first rows."""

    labels: Mapping[str, int]  # the commonest first
    with_none: int
    unanswered: int


@dataclass(frozen=True)
class BadRow:
    line: int
    reason: str
    raw: Cells  # may be longer than Layout.names
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.unit} {self.line}: {self.reason}"


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    bad: list[BadRow]
    progress: float
    problems: Mapping[int, str] = field(default_factory=dict)  # when lenient: a row's line -> the reason
    warnings: Sequence[str] = ()  # in the last batch: what only reading the whole file showed


@dataclass(frozen=True)
class Layout:
    """What a file was understood to hold."""

    source: Source
    header: bool
    decimal: Mark | None  # None where the file does not show it: then 1.234 makes a bad row
    names: tuple[str, ...]
    columns: tuple[Column, ...]
    questions: tuple[FileQuestion, ...]
    start: int = 0  # the number of the first record below the title and header
    margin: int = 0  # empty columns to the left of the table
    heading: Sequence[str] = ()  # the header as written
    asides: Mapping[int, str] = field(default_factory=dict)  # a record's number -> what it is instead
    preview: list[Row] = field(default_factory=list)
    warnings: Sequence[str] = ()  # what was left out or assumed, which still matters after an import
    remarks: Sequence[str] = ()  # what helps to correct the preview
    flags: tuple[str, ...] = ()  # columns of 0 and 1 that could each stand for a label
    yes_no: str | None = None
    counts: Sequence[AnswerCounts] = ()  # for each question
    witnesses: tuple[int, ...] = ()  # the questions that the first rows answer at all
    unordered: Mapping[str, str] = field(default_factory=dict)  # a column -> the doubt about its dates
    read_as: Mapping[str, str] = field(default_factory=dict)  # the file's name of a column -> that in `names`
    removed: tuple[str, ...] = ()  # the columns that the dataset has removed, which make no row a bad one

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *self.remarks]

    @property
    def label(self) -> str | None:
        """The name of the first question's column or, if it has several, of the question."""
        if not self.questions:
            return None
        first = self.questions[0]
        return first.name if first.has_ticks else first.columns[0]

    @property
    def has_one_label(self) -> bool:
        """Whether there is at most one question, and that takes one label."""
        return len(self.questions) < 2 and not any(question.several for question in self.questions)

    @property
    def format(self) -> str:
        return self.source.format

    @property
    def sheets(self) -> tuple[str, ...]:
        return self.source.sheets

    @property
    def sheet(self) -> str | None:
        return self.source.sheet

    @property
    def separator(self) -> str | None:
        return self.source.separator

    @property
    def encoding(self) -> str | None:
        return self.source.encoding

    def describe(self) -> str:
        facts = [
            FORMATS[self.format],
            self.source.packed and "packed with gzip",
            self.sheet and f"sheet “{self.sheet}”",
            self.encoding,
            self.separator and SEPARATORS[self.separator],
            self.source.names is None and ("with a header" if self.header else "no header"),
            self.decimal == "," and "decimal commas",
        ]
        return "\n".join(
            [
                "Format: " + ", ".join(fact for fact in facts if fact),
                "Columns: " + ", ".join(f"{column.name} ({column.kind})" for column in self.columns),
                *self._describe_questions(),
                *self.notes,
            ]
        )

    def _describe_questions(self) -> list[str]:
        if self.has_one_label:
            return ["Label: " + (self.label or "none, so the examples are unlabelled")]
        return [
            f"Question: {question.describe()}. {self.blank_rule(question)}".strip()
            for question in self.questions
        ]

    def blank_rule(self, question: FileQuestion) -> str:
        """What a blank says, for the user, if the question takes several labels."""
        is_alone = all(self.questions[index] is question for index in self.witnesses)
        return question.blank_rule(is_alone=is_alone) if question.several else ""
