"""A text of several lines may be a list of phrases, so each line gets a verdict of its own as well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier import bayes
from classifier.columns import Cells
from classifier.web.calculations import verdict
from classifier.web.calculations.question import Question
from classifier.web.calculations.subject import Subject

MOST_PHRASES = 100
SHOWN_LENGTH = 300
_RUNS_ON = (",", ":", "，", "：", "،")  # as a greeting, a sign-off or the heading of a quotation does


@dataclass(frozen=True)
class Phrase:
    number: int
    text: str
    status: str
    leader: verdict.Label


def lines_of(question: Question) -> list[Cells]:
    """The one filled cell, a line at a time. There are none if it is one line, or reads as one message."""
    column, text = next((index, cell) for index, cell in enumerate(question.cells) if cell)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    is_message = any(line.endswith(_RUNS_ON) for line in lines[:-1]) and not question.line
    if len(lines) < 2 or question.whole or is_message:
        return []
    return [[line if index == column else None for index in range(len(question.cells))] for line in lines]


def one_lookup(subject: Subject, inputs: Sequence[Cells]) -> bayes.Lookup:
    """Fetch the counts of all these inputs in one query, and give a lookup that needs no other."""
    keys = bayes.needed(subject.model, bayes.Table.from_rows(subject.model.columns, inputs))
    rows = {(row.column, row.word): row for row in subject.lookup(keys)}
    return lambda wanted: [rows[key] for key in wanted if key in rows]


def phrase(number: int, cells: Cells, answer: bayes.Calculation, colours: Mapping[str, int]) -> Phrase:
    """One line, with its verdict."""
    text = "".join(filter(None, cells))
    return Phrase(number, text[:SHOWN_LENGTH], answer.status, verdict.ranked(answer, colours)[0])
