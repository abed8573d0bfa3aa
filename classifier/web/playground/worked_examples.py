"""The tables that the playground offers, each with a question already asked."""

from dataclasses import dataclass
from functools import cached_property

from classifier import tabular
from classifier.columns import Kind
from classifier.services.operations.samples import FOLDER
from classifier.web.playground.counts_table import CountsTable
from classifier.web.playground.grid import Grid


@dataclass(frozen=True)
class WorkedExample:
    """`name` is its file's, and stands in addresses. `query` holds the question.

    One that is given as `counts` has no file.
    """

    name: str
    title: str
    note: str
    kinds: dict[str, Kind]
    query: dict[str, str]
    counts: CountsTable | None = None

    @cached_property
    def grid(self) -> Grid | CountsTable:
        if self.counts:
            return self.counts
        choices = tabular.Choices(header=True, label="label", kinds=self.kinds, encoding="utf-8")
        return Grid.from_file(FOLDER / f"{self.name}.csv", choices)


EXAMPLES = [
    WorkedExample(
        "movies",
        "Movies",
        "Four reviews are enough to learn from. Change any of them, or the text below.",
        {"text": "text"},
        {"text": "a very good movie"},
    ),
    WorkedExample(
        "china",
        "China",
        "Is the document about China? Switch to Bernoulli and the verdict changes. "
        "From Manning, Raghavan and Schütze's Introduction to Information Retrieval.",
        {"text": "text"},
        {"text": "Chinese Chinese Chinese Tokyo Japan"},
    ),
    WorkedExample(
        "tennis",
        "Play tennis",
        "Quinlan's fourteen days of weather, in four category columns. It starts with no smoothing.",
        dict.fromkeys(["outlook", "temperature", "humidity", "windy"], "category"),
        {"c0": "sunny", "c1": "cool", "c2": "high", "c3": "true", "alpha": "0"},
    ),
    WorkedExample(
        "heights",
        "Heights",
        "Gaussian Naive Bayes: each label has a bell curve for each number column. "
        "From Wikipedia’s article “Naive Bayes classifier”.",
        dict.fromkeys(["height", "weight", "foot"], "number"),
        {"c0": "6", "c1": "130", "c2": "8"},
    ),
    WorkedExample(
        "contact-form",
        "Contact form",
        "A text, a category and a number in one model, with some cells blank.",
        {"message": "text", "plan": "category", "seats": "number"},
        {"text": "my invoice is wrong", "c1": "free", "c2": "3"},
    ),
    WorkedExample(
        "symptoms",
        "Dependent features",
        "Three columns of this made-up table say the same thing, so one fever counts three times. "
        "Set two of them to Ignore, and the verdict changes.",
        dict.fromkeys(["fever", "hot forehead", "over 38 °C", "sneezing"], "category"),
        {"c0": "yes", "c1": "yes", "c2": "yes", "c3": "yes"},
    ),
    WorkedExample(
        "rare-spam",
        "Unbalanced labels",
        "Both words point to spam, but spam is so rare here that it loses. "
        "Make the priors the same, and the verdict changes.",
        {"text": "text"},
        {"text": "free prize"},
    ),
    WorkedExample(
        "counts",
        "A table of counts",
        "Exams often give the counts, and not the examples. Type yours over these made-up ones.",
        {},
        {"text": "free money today"},
        CountsTable(
            labels=("spam", "wanted"),
            examples=("4", "8"),
            totals=("", ""),
            vocabulary="",
            rows=(("free", "4", "1"), ("money", "3", "1"), ("lunch", "0", "6"), ("today", "1", "4")),
        ),
    ),
]
BY_NAME = {example.name: example for example in EXAMPLES}
