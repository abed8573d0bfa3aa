"""A question's answers, from the cells of its columns."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from classifier.columns import Cells
from classifier.tabular.answers import label_lists, ticks
from classifier.tabular.answers.questions import Answer, FileQuestion
from classifier.tabular.names import quote
from classifier.tabular.source import Several, ShortList

TOO_MANY = "it has several labels"  # how the reason starts, where a question takes only one

Faults = dict[int, list[str]]  # a record's place in the batch -> what is wrong with it


class AnswerReader:
    """Reads one question. A blank is no answer here: `blanks.py` says where it means that none applies."""

    def __init__(self, question: FileQuestion, yes_no: str | None = None) -> None:
        self.question = question
        self.yes_no = yes_no
        self.former_labels_seen: set[str] = set()
        self._listed = lru_cache(maxsize=4096, typed=True)(lambda cell: tuple(question.splitter.labels(cell)))

    def warnings(self) -> Iterator[str]:
        for name in sorted(self.former_labels_seen):
            today = self.question.former_labels[name]
            yield f"The label {quote(name)} is read as {quote(today)}, as it has been renamed or merged."

    def read(self, columns: Sequence[Cells], written: Sequence[str], faults: Faults) -> Sequence[Answer]:
        """Each row's answer. `written` is the first column before its blanks became None."""
        question = self.question
        if not question.several:
            cells = list(map(_as_cell, self._ticked(columns, faults))) if question.has_ticks else columns[0]
            return self._named_as_today(self._single(cells, faults))
        lists = self._ticked(columns, faults) if question.has_ticks else self._lists(columns[0], faults)
        if question.blank == "unanswered":
            lists = [() if _is_empty_list(cell) else each for each, cell in zip(lists, written, strict=True)]
        if question.former_labels:
            return [labels and tuple(dict.fromkeys(self._today(labels))) for labels in lists]
        return lists

    def _single(self, column: Cells, faults: Faults) -> Cells:
        if self.yes_no:
            return [label_lists.yes_or_no(cell, self.yes_no) for cell in column]
        if Several in set(map(type, column)):
            for place, cell in enumerate(column):
                if isinstance(cell, Several):
                    faults.setdefault(place, []).append(f"{TOO_MANY}, {quote(cell)}; keep one")
            column = [None if isinstance(cell, Several) else cell for cell in column]
        return without_spaces(column)

    def _lists(self, column: Cells, faults: Faults) -> list[tuple[str, ...] | None]:
        lists: list[tuple[str, ...] | None] = []
        for place, cell in enumerate(without_spaces(column)):
            try:
                lists.append(self._listed(cell) if cell else None)
            except label_lists.NestedList:
                lists.append(None)
                faults.setdefault(place, []).append(f"{quote(cell or '')} is not a plain list of labels")
        return lists

    def _ticked(self, columns: Sequence[Cells], faults: Faults) -> list[tuple[str, ...] | None]:
        """A row with no tick has no labels if a cell says no, and otherwise has no answer."""
        question = self.question
        ticked: list[list[str]] = [[] for _ in columns[0]]
        denied: set[int] = set()
        for name, label, column in zip(question.columns, question.ticked_labels, columns, strict=True):
            for cell in filter(None, set(column)):
                places = [place for place, each in enumerate(column) if each == cell]
                meaning = _own_label(cell, label) if question.ticks_are_labels else ticks.state(cell)
                if meaning is None:
                    for place in places:
                        faults.setdefault(place, [_stray(cell, name, question)])
                elif meaning:
                    for place in places:
                        ticked[place].append(label if meaning is True else meaning)
                elif ticks.says_no(cell):
                    denied.update(places)
        return [
            tuple(dict.fromkeys(labels)) if labels or place in denied else None
            for place, labels in enumerate(ticked)
        ]

    def _named_as_today(self, labels: Cells) -> Cells:
        former = self.question.former_labels
        if former and (seen := former.keys() & labels):
            self.former_labels_seen |= seen
            return [label and former.get(label, label) for label in labels]
        return labels

    def _today(self, labels: Sequence[str]) -> list[str]:
        former = self.question.former_labels
        self.former_labels_seen.update(former.keys() & labels)
        return [former.get(label, label) for label in labels]


def without_spaces(column: Cells) -> Cells:
    """A cell of nothing but spaces is blank."""
    if any(map(str.isspace, filter(None, column))):
        return [None if cell and cell.isspace() else cell for cell in column]
    return column


def _is_empty_list(cell: str) -> bool:
    return isinstance(cell, ShortList) and not cell


def _own_label(cell: str, label: str) -> str | bool:
    """Survey tools write 0 or -99 for a box that was seen and left empty."""
    text = cell.strip()
    if text in ("0", "-99") and text != label:
        return False
    return text or False


def _as_cell(labels: tuple[str, ...] | None) -> str | None:
    if not labels:
        return None
    return labels[0] if len(labels) == 1 else label_lists.as_json(labels)


def _stray(cell: str, column: str, question: FileQuestion) -> str:
    if question.several:
        return f"in column {quote(column)}, {quote(cell)} is no tick; write 1 or x, or leave it blank"
    return f"{quote(cell)} under a label is neither 0 nor 1"
