"""The questions that a file answers: as the user asks for them, as a dataset has them, and as read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from classifier.tabular.answers.label_lists import Splitter
from classifier.tabular.names import listed, quote

# A label, or the labels of a question that takes several, which may be none. None is no answer.
Answer = str | tuple[str, ...] | None
# What a blank says where a question takes several labels. "judged" goes by the rows around it.
Blank = Literal["none", "unanswered", "judged"]

_MARKED = re.compile(r"(.*\S) \((one label|several labels)\)\s*", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Asked:
    """A question that the user has chosen: either one column, or runs of columns with a label each."""

    column: str = ""
    ticks: tuple[tuple[str, str], ...] = ()  # each run's first column and its last
    several: bool | None = False  # None leaves it to what tick columns show
    name: str = ""  # without one, it is worked out

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "ticks": tuple(map(tuple, data["ticks"]))})


@dataclass(frozen=True)
class KnownQuestion:
    """A question of the dataset or model that a file is for."""

    name: str
    several: bool = False
    labels: Sequence[str] = ()
    former_labels: Mapping[str, str] = field(default_factory=dict)  # a label's former name -> today's
    is_removed: bool = False  # only a column of its name answers it

    @property
    def every_label(self) -> list[str]:
        return [*self.labels, *self.former_labels]


@dataclass(frozen=True)
class FileQuestion:
    """A question, and how its answers are read from a file's columns."""

    name: str
    columns: tuple[str, ...]
    several: bool = False
    ticked_labels: tuple[str, ...] = ()  # what a tick in each column stands for, if they are tick columns
    ticks_are_labels: bool = False  # a ticked cell holds its label, as a survey tool writes it
    splitter: Splitter = field(default_factory=Splitter)  # for a list in one cell
    blank: Blank = "unanswered"
    gap: int = 0  # where blanks are judged: so many in a row show that nobody has looked at them
    former_labels: Mapping[str, str] = field(default_factory=dict)
    marks: int | None = None  # the place of the column that says which answers are not a person's

    @property
    def has_ticks(self) -> bool:
        return bool(self.ticked_labels)

    def blank_rule(self, *, is_alone: bool) -> str:
        if self.blank == "none":
            return "A blank means that no label applies."
        if self.blank == "unanswered":
            return "A blank means that nobody has answered yet."
        others = "" if is_alone else ", or where the row's other questions are blank too"
        return (
            "A blank means that no label applies. But it means that nobody has answered yet in a run of "
            f"{self.gap} blanks or more ({self.gap // 2} at the end of the file){others}."
        )

    def list_warning(self, cell: str) -> str:
        return (
            f"{quote(self.name)} takes one label, so {quote(cell)} is read as one. If it lists several, "
            "import it as a question with several labels."
        )

    def describe(self) -> str:
        count = "several labels" if self.several else "one label"
        place = f", marked in {listed(self.columns, 3)}" if self.has_ticks else ""
        return f"{quote(self.name)} ({count}{place})"


def labels_in(answer: Answer) -> tuple[str, ...]:
    return (answer,) if isinstance(answer, str) else answer or ()


def marked_heading(name: str, *, several: bool) -> str:
    """A heading that tells an import that its column is a question, and of which sort."""
    return f"{name} ({'several labels' if several else 'one label'})"


def unmarked(heading: str) -> str:
    marked = _MARKED.fullmatch(heading)
    return marked[1] if marked else heading


def marked_columns(headings: Sequence[str]) -> dict[int, bool]:
    """The place of each column that is headed as a question, and whether that takes several labels."""
    marks = enumerate(map(_MARKED.fullmatch, headings))
    return {index: marked[2].lower() == "several labels" for index, marked in marks if marked}
