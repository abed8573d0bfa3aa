"""The form that adds or edits one example: its cells, and its answer to each question."""

from collections.abc import Sequence
from typing import Any

from django import forms

from classifier.columns import Cells, Column, without_numbers
from classifier.models import Dataset, Example, Question
from classifier.models.datasets import cells_at
from classifier.models.questions import LABEL_LENGTH
from classifier.services import cells
from classifier.services.data import label_book, labels
from classifier.services.data.questions import answering, answers
from classifier.services.data.questions.answering import Given
from classifier.web.datasets.forms import label_input
from classifier.web.labelling.choices import Choice
from classifier.web.labelling.ticks import AnswerField, ticks_for


class ExampleForm(forms.Form):
    """With `with_cells` off, as for a labeller, only the answers can change."""

    def __init__(
        self, dataset: Dataset, example: Example | None, *, with_cells: bool, **options: Any
    ) -> None:
        super().__init__(auto_id=f"id{example.number if example else ''}_%s", **options)
        self.dataset = dataset
        self.with_cells = with_cells
        for index, column in dataset.shown_columns.items() if with_cells else ():
            self.fields[f"cell{index}"] = cell_field(column, cell_of(example, index))
        self.questions = dataset.shown_questions
        for question in self.questions:
            field = _ticks(question, example) if question.several else _label_box(question, example)
            field.label = question.name if question.several or len(self.questions) > 1 else "Label"
            self.fields[field_name(question)] = field

    def cells(self, seen: Example | None = None) -> Cells:
        """The cells, with their numbers read. One that was left as it was shown stays as it is."""
        return self._read(self.dataset.columns, seen, seen.cells if seen else [])

    def written(self, seen: Example | None = None) -> Cells:
        """The same cells, as they were typed."""
        return self._read(without_numbers(self.dataset.columns), seen, seen.written if seen else [])

    def _read(self, columns: Sequence[Column], seen: Example | None, before: Cells) -> Cells:
        found = list(cells_at(range(len(columns)), before))
        width = len(before) if seen else len(columns)
        for index, column in enumerate(columns):
            was = cell_of(seen, index)
            typed = plain_breaks(self.cleaned_data.get(f"cell{index}", was or ""))
            if typed == plain_breaks(was or ""):
                continue
            if index >= width and typed.strip():
                width = len(columns)
            try:
                found[index] = cells.clean(column, typed)
            except cells.BadField as refusal:
                raise cells.BadField(f"cell{index}", str(refusal)) from None
        return found[:width]

    def answers(self, seen: Example | None = None) -> Given:
        """The answers that were sent and, for an example that exists, differ from those that it showed."""
        given = {question: self._answer(question) for question in self.questions if self._was_sent(question)}
        return answering.differing(seen, given) if seen else given

    def _was_sent(self, question: Question) -> bool:
        name = field_name(question)
        return not self.fields[name].widget.value_omitted_from_data(self.data, self.files, name)

    def _answer(self, question: Question) -> Sequence[str] | None:
        sent = self.cleaned_data[field_name(question)]
        if question.several:
            return sent
        book = label_book.read(question)
        # Renaming such a label rewrites no row, so nothing else notices that the box shows a former name.
        [name] = labels.spell(book, [sent if question.holds_names else book.present_name(sent)])
        return [name] if name else None

    def show_answers_of(self, live: Example) -> None:
        """Put an example's present answers in the fields left alone, so that saving again keeps them."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for question in self.questions:
            name = field_name(question)
            if not self._was_sent(question) or _as_set(self[name].data) == _as_set(self[name].initial):
                field = _ticks(question, live) if question.several else _label_box(question, live)
                self.data.setlist(name, field.initial if question.several else [field.initial or ""])


def _as_set(value: list[str] | str | None) -> set[str]:
    return set(value) if isinstance(value, list) else {value or ""}


def field_name(question: Question) -> str:
    return "label" if question.holds_names else question.key


def _label_box(question: Question, example: Example | None) -> forms.Field:
    return forms.CharField(
        required=False,
        strip=False,
        max_length=LABEL_LENGTH,
        initial=example and answers.Reader(question).label(example),
        widget=label_input(question),
        help_text="An existing label or a new one. Leave it empty for none.",
    )


def _ticks(question: Question, example: Example | None) -> forms.Field:
    """The labels that the example has come first, so that they are seen without scrolling."""
    reader = answers.Reader(question)
    answer = reader.answer(example) if example else None
    has = answer or ()
    offered = sorted(reader.book.offered(), key=lambda label: (label.name not in has, label.name.casefold()))
    field = AnswerField(question, reader.book, [Choice(label) for label in offered])
    field.initial = ticks_for(answer, reader.book)
    return field


def cell_of(example: Example | None, index: int) -> str | None:
    stored = example.written if example else []
    return stored[index] if index < len(stored) else None


def plain_breaks(text: str) -> str:
    """A browser sends every line break as CR LF, whatever it was given."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cell_field(column: Column, cell: str | None) -> forms.CharField:
    long = column.is_text or "\n" in plain_breaks(cell or "")
    rows = min(max(len(cell or "") // 80 + 1, 2), 12)
    widget = forms.Textarea({"rows": rows, "dir": "auto"}) if long else forms.TextInput({"dir": "auto"})
    return forms.CharField(label=column.name, required=False, strip=False, initial=cell, widget=widget)
