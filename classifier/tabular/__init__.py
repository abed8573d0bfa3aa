"""Reading and writing users' files: `inspect` says what a file holds, `read` gives its rows."""

from classifier.tabular.answers.questions import Answer, Asked, FileQuestion, KnownQuestion
from classifier.tabular.inspection import inspect
from classifier.tabular.layout import NO_SEPARATOR, SEPARATORS, BadRow, Batch, Choices, Layout, Row
from classifier.tabular.limits import MAX_NAME, Limits
from classifier.tabular.names import lookalike_note, lookalikes
from classifier.tabular.numbers import parse_number
from classifier.tabular.reading import read
from classifier.tabular.writing import CONTENT_TYPES, marks_like, write

__all__ = [
    "CONTENT_TYPES",
    "MAX_NAME",
    "NO_SEPARATOR",
    "SEPARATORS",
    "Answer",
    "Asked",
    "BadRow",
    "Batch",
    "Choices",
    "FileQuestion",
    "KnownQuestion",
    "Layout",
    "Limits",
    "Row",
    "inspect",
    "lookalike_note",
    "lookalikes",
    "marks_like",
    "parse_number",
    "read",
    "write",
]
